"""Prints docs/reference.md, from the docstrings of the installed package."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

import bintally

INTRODUCTION = """# Python reference

This page is made from the docstrings by `scripts/write_reference.py`. The examples assume
`import numpy as np` and `from bintally import *`. [Python](python.md) is the guide.
"""


def signature_of(item: Any) -> str:
    """Without the annotations, as most are only `Any`."""
    found = inspect.signature(item)
    own = (each for each in found.parameters.values() if each.name not in ("self", "cls"))
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in own]))


def describe(name: str, item: Any, level: int) -> Iterator[str]:
    yield f"{'#' * level} {name}\n"
    if inspect.isroutine(item) or inspect.isclass(item):
        yield f"```text\n{name}{signature_of(item)}\n```\n"
    yield re.sub(r"(?m)^>>>.*(\n.+)*", "```pycon\n\\g<0>\n```", inspect.getdoc(item) or "") + "\n"
    for member, each in inspect.getmembers(item) if inspect.isclass(item) else ():
        is_ours = getattr(getattr(each, "fget", each), "__module__", None) or ""
        if is_ours.startswith("bintally") and each.__doc__ and not member.startswith("_"):
            yield from describe(f"{name}.{member}", each, level + 1)


def reference() -> str:
    names = sorted((name for name in bintally.__all__ if name[0] != "_"), key=str.lower)
    entries = (part for name in names for part in describe(name, getattr(bintally, name), 2))
    return "\n".join([INTRODUCTION, *entries])


if __name__ == "__main__":
    print(reference(), end="")
