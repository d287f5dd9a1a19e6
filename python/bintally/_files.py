"""The JSON file round a histogram's description."""

import json
import os
import secrets
import shutil
from pathlib import Path
from typing import Any


def save_json(description: dict[str, Any], path: str | os.PathLike[str]) -> None:
    text = json.dumps(
        {"histogram": description}, default=lambda array: array.tolist(), allow_nan=False
    )
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        target.write_text(text + "\n")
        return
    temporary = target.with_name(f"{target.name}.{secrets.token_hex(4)}")
    try:
        with temporary.open("x") as stream:
            stream.write(text + "\n")
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def _is_histogram(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("axes"), list)


def load_json(path: str | os.PathLike[str], name: str | None) -> Any:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not a saved histogram, which is JSON: {error}") from None
    if _is_histogram(document):
        return document
    named = document.items() if isinstance(document, dict) else ()
    found = {key: value for key, value in named if _is_histogram(value)}
    if not found:
        raise ValueError("it holds no UHI histogram")
    if name is None and len(found) == 1:
        return found.popitem()[1]
    if name not in found:
        raise ValueError(f"give the name of one of its histograms: {', '.join(found)}")
    return found[name]
