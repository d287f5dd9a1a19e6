"""Fails if a module uses one that is not below it, or if files include each other in a circle."""

import ast
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A module may use itself and those of earlier rows.
LIBRARY = [
    ["include"],
    ["src/base"],
    ["src/device"],
    ["src/array"],
    ["src/scan", "src/reduce", "src/filter"],
    ["src/histogram"],
    ["src/sort"],
    ["src/select", "src/window"],
    ["src/image"],
    ["src/group"],
]
TOOL = [
    ["include"],
    ["support", "src/uhi"],
    ["cli/app"],
    ["cli/store"],
    ["cli/input"],
    ["cli/pipeline"],
    ["cli/output"],
    ["cli/commands"],
    ["cli/mpi", "cli/main.c"],
]
CLIENTS = [["include"], ["src/base", "src/uhi"], ["src/mpi", "python/native"]]
PACKAGE = [
    ["python/bintally/_arrays", "python/bintally/_threads.py"],
    ["python/bintally/_calls"],
    ["python/bintally/_histograms"],
    ["python/bintally/_operations"],
    ["python/bintally/_libraries"],
    ["python/bintally/__init__.py"],
]
STACKS = [LIBRARY, TOOL, CLIENTS, PACKAGE]
MODULES = {module for stack in STACKS for row in stack for module in row}

# Files that only these modules may use.
PRIVATE = {Path("cli/pipeline/ranks.h"): {"cli/pipeline", "cli/mpi"}}

INCLUDE_PATH = [Path("src"), Path("cli"), Path("support"), Path("include")]
SUFFIXES = {".c", ".h", ".cpp", ".cu", ".cuh", ".py"}


def module_of(file: Path) -> str | None:
    return next((module for module in MODULES if file.is_relative_to(module)), None)


def included_by(file: Path) -> Iterator[Path]:
    for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
        places = (folder / name for folder in [file.parent, *INCLUDE_PATH])
        yield next(place for place in places if place.exists())


def imported_by(file: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level > 0:
            base = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            places = [base, *(base / alias.name for alias in node.names)]
            yield from filter(Path.exists, (place.with_suffix(".py") for place in places))


def is_below(used: str | None, user: str | None) -> bool:
    return any(
        used in lower and user in upper
        for stack in STACKS
        for height, upper in enumerate(stack)
        for lower in stack[:height]
    )


def faults() -> Iterator[str]:
    folders = [*INCLUDE_PATH, Path("python")]
    files = sorted(f for folder in folders for f in folder.rglob("*") if f.suffix in SUFFIXES)
    uses = {f: set(imported_by(f) if f.suffix == ".py" else included_by(f)) for f in files}
    for file in files:
        user = module_of(file)
        if user is None:
            yield f"{file} is in no module that {Path(__file__).name} lists"
        for other in sorted(uses[file]):
            if module_of(other) != user and not is_below(module_of(other), user):
                yield f"{file} uses {other}, which is not below {user}"
            if user not in PRIVATE.get(other, {user}):
                yield f"{file} uses {other}, which is for {' and '.join(sorted(PRIVATE[other]))}"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "a circle: " + " <- ".join(map(str, error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
