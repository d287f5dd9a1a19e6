"""The JSON file round a histogram's description."""

import json
import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any


def _is_descriptor(path: Path) -> bool:
    """Whether the path leads to an open descriptor, as /dev/stdout does."""
    for _ in range(40):
        if path.parent.as_posix() in ("/dev/fd", "/proc/self/fd"):
            return True
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return False


def _replace(target: Path, old: os.stat_result | None, text: str) -> None:
    """Raises PermissionError if no new file can stand in for the old one."""
    temporary = target.with_name(f".bintally-{secrets.token_hex(4)}")
    try:
        with temporary.open("x") as stream:
            if old:
                os.fchown(stream.fileno(), old.st_uid, old.st_gid)
                os.fchmod(stream.fileno(), stat.S_IMODE(old.st_mode))
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _write(path: Path, text: str) -> None:
    """Leaves the file as the shell's > would, and if it can, whole after a failure."""
    if _is_descriptor(path):
        with path.open("a") as stream:
            stream.write(text)
        return
    old = path.stat() if path.exists() else None
    if not old or (stat.S_ISREG(old.st_mode) and old.st_nlink == 1 and os.access(path, os.W_OK)):
        with suppress(PermissionError):
            _replace(path.resolve(), old, text)
            return
    path.write_text(text)


def save_json(description: dict[str, Any], path: str | os.PathLike[str]) -> None:
    text = json.dumps(
        {"histogram": description}, default=lambda array: array.tolist(), allow_nan=False
    )
    try:
        _write(Path(path), text + "\n")
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def load_json(path: str | os.PathLike[str]) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not a saved histogram, which is JSON: {error}") from None
