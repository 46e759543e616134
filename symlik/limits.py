"""The time limit on every public call."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from symlik.errors import SymlikError

T = TypeVar("T")

DEFAULT_SECONDS = 10.0
# Library code can swallow an exception (a bare `except`, a `__del__`), so it is raised again until it lands.
_REPEAT_SECONDS = 0.1

_seconds: ContextVar[float] = ContextVar("seconds", default=DEFAULT_SECONDS)


class OutOfTimeError(SymlikError):
    """Work was stopped at its time limit."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds

    def __str__(self) -> str:
        return f"the time limit of {self.seconds:g} s ran out; symlik.time_limit(seconds) raises it"


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Give each call inside the `with` block this many seconds."""
    if not isinstance(seconds, int | float) or not seconds > 0:
        raise SymlikError(f"a time limit must be a positive number of seconds, not {seconds!r}")
    token = _seconds.set(min(seconds, threading.TIMEOUT_MAX))
    try:
        yield
    finally:
        _seconds.reset(token)


def bounded(work: Callable[[], T], seconds: float | None = None) -> T:
    """Run `work` in this thread, and raise `OutOfTimeError` if it outlasts the limit. Calls may nest.

    Signals reach only the main thread and Windows has no alarm, so a watcher thread interrupts this one.
    """
    allowed = _seconds.get() if seconds is None else seconds

    class Expired(BaseException):
        """One class for each call, so that an inner call never catches an outer call's expiry."""

    worker = ctypes.c_ulong(threading.get_ident())
    running = threading.Lock()
    running.acquire()

    def watch() -> None:
        wait = allowed
        while not running.acquire(timeout=wait):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(Expired))
            wait = _REPEAT_SECONDS

    watcher = threading.Thread(target=watch, name="symlik time limit", daemon=True)
    try:
        try:
            watcher.start()
            return work()
        finally:
            running.release()
            watcher.join()
    except Expired:
        watcher.join()
        raise OutOfTimeError(allowed) from None
