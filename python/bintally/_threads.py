"""The number of CPU threads. This module is the first to load the library."""

import contextlib


def _has_inherited_openmp() -> bool:
    """Whether this is a forked child whose parent, through PyTorch say, had loaded OpenMP.

    The child would wait for ever for the parent's threads. The library itself sees only those forks
    that come after it has been loaded.
    """
    forked_without_exec = 0x40
    with contextlib.suppress(OSError), open("/proc/self/stat", "rb") as status:
        if int(status.read().rpartition(b")")[2].split()[6]) & forked_without_exec:
            with open("/proc/self/maps", "rb") as maps:
                return b"libgomp" in maps.read()
    return False


_confined = _has_inherited_openmp()

from . import _native  # noqa: E402 - it loads OpenMP too


def set_threads(threads: int | None) -> None:
    """Set the most CPU threads that a call may use, for the whole process. No result depends on it.

    None restores OpenMP's default, which OMP_NUM_THREADS sets. A forked child always uses one.

    >>> set_threads(1)
    >>> get_threads()
    1
    >>> set_threads(None)
    """
    if threads is not None and threads < 1:
        raise ValueError(f"threads is {threads}; it must be at least 1, or None")
    _native.set_threads(1 if _confined else threads or 0)


def get_threads() -> int:
    """Return the most CPU threads that a call may use."""
    return _native.get_threads()


set_threads(None)
