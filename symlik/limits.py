"""The time limit on every public call."""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from symlik.errors import SymlikError

T = TypeVar("T")

DEFAULT_SECONDS = 10.0
# How often the watcher looks. Library code can swallow an exception (a bare `except`, a `__del__`), so an expiry is
# raised again at each look until it lands.
_TICK_SECONDS = 0.1

_seconds: ContextVar[float] = ContextVar("seconds", default=DEFAULT_SECONDS)
_this_thread = threading.local()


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
    """Run `work` in this thread, and raise `OutOfTimeError` if it outlasts the limit. Calls may nest."""
    allowed = _seconds.get() if seconds is None else seconds

    class Expired(BaseException):
        """One class for each call, so that an inner call never catches an outer call's expiry."""

    with watching() as watcher:
        depth = len(watcher.deadlines)
        try:
            try:
                watcher.expect(time.monotonic() + allowed, Expired)
                return work()
            finally:
                watcher.forget(depth)
        except Expired:
            watcher.forget(depth)
            raise OutOfTimeError(allowed) from None


class _Watcher(threading.Thread):
    """Interrupts the thread that made it. Signals reach only the main thread, and Windows has no alarm."""

    def __init__(self) -> None:
        super().__init__(name="symlik time limit", daemon=True)
        self.worker = threading.get_ident()
        self.deadlines: list[tuple[float, type[BaseException]]] = []
        """Of the calls under way, outermost first."""
        self.finished = threading.Event()
        self._deciding = threading.Lock()

    def expect(self, deadline: float, expiry: type[BaseException]) -> None:
        self.deadlines.append((deadline, expiry))
        if self.ident is None:
            self.start()

    def forget(self, depth: int) -> None:
        """Once this returns, the calls from that depth on can be interrupted no more."""
        with self._deciding:
            del self.deadlines[depth:]

    def run(self) -> None:
        while not self.finished.wait(self._interrupt_if_due()):
            pass

    def _interrupt_if_due(self) -> float:
        """The seconds until the next look."""
        with self._deciding:
            now, calls = time.monotonic(), list(self.deadlines)
            for deadline, expiry in calls:
                if deadline <= now:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.worker), ctypes.py_object(expiry))
                    return _TICK_SECONDS
        return min([_TICK_SECONDS, *(deadline - now for deadline, _ in calls)])


@contextmanager
def watching() -> Iterator[_Watcher]:
    """The bounded calls inside the block share one watcher: on a busy machine each new thread costs milliseconds."""
    if (watcher := getattr(_this_thread, "watcher", None)) is not None:
        yield watcher
        return
    watcher = _Watcher()
    try:
        _this_thread.watcher = watcher
        yield watcher
    finally:
        _this_thread.watcher = None
        watcher.finished.set()
        if watcher.is_alive():
            watcher.join()
