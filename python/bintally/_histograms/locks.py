"""A lock that does not hang in a forked child."""

import os
import threading
import weakref


class Lock:
    """A child has only the thread that forked. What another was changing stays half done there."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._abandoned = False
        _locks.add(self)

    def __enter__(self) -> None:
        if self._abandoned:
            raise RuntimeError("another thread was using this histogram when the process forked")
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


_locks: "weakref.WeakSet[Lock]" = weakref.WeakSet()


def _abandon_held_locks() -> None:
    for lock in _locks:
        lock._abandoned = lock._lock.locked()


os.register_at_fork(after_in_child=_abandon_held_locks)
