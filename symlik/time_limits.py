"""The time limit on every public call, in the CPU time of the calling thread, so that load does not change results."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import TypeVar

from symlik.errors import OutOfMemoryError, SymlikError

T = TypeVar("T")

DEFAULT_SECONDS = 10.0
# Library code can swallow an exception (a bare `except`, a `__del__`), so an expiry is raised again after each
# further tick of work.
_TICK_SECONDS = 0.1
_SHORTEST_WAIT = 0.001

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
    """Give each call inside the `with` block this many seconds of CPU time."""
    if not isinstance(seconds, int | float) or not seconds > 0:
        raise SymlikError(f"a time limit must be a positive number of seconds, not {seconds!r}")
    token = _seconds.set(min(seconds, threading.TIMEOUT_MAX))
    try:
        yield
    finally:
        _seconds.reset(token)


def allowed_seconds() -> float:
    """The limit now in force. A part of a call takes a share of it, so that raising the limit raises all its parts."""
    return _seconds.get()


def cpu_time() -> float:
    """This thread's time, on the clock by which limits are counted."""
    return _cpu_clock()()


def _cpu_clock() -> Callable[[], float]:
    """A clock of this thread's CPU time that other threads can read. macOS and Windows have only the process's."""
    if hasattr(time, "pthread_getcpuclockid"):
        return partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
    return time.process_time


def bounded(work: Callable[[], T], seconds: float | None = None) -> T:
    """Run `work` in this thread, and raise `OutOfTimeError` if it outlasts the limit. Calls may nest."""
    allowed = _seconds.get() if seconds is None else seconds
    watcher = _own_watcher()
    depth = len(watcher.deadlines)
    expiry = _expiry_at(depth)
    try:
        try:
            watcher.expect(allowed, expiry)
            if watcher.retiring and not depth:
                watcher.forget(depth)
                watcher = _own_watcher(renew=True)
                watcher.expect(allowed, expiry)
            return work()
        finally:
            watcher.forget(depth)
    except expiry:
        watcher.forget(depth)
        raise OutOfTimeError(allowed) from None
    except MemoryError:
        raise OutOfMemoryError from None


@cache
def _expiry_at(depth: int) -> type[BaseException]:
    """One class for each depth, so that an inner call never catches an outer call's expiry."""
    return type("Expired", (BaseException,), {})


class _Watcher(threading.Thread):
    """Interrupts the thread that made it. Signals reach only the main thread, and Windows has no alarm.

    It serves a run of calls and ends when it finds none under way, since on a busy machine a new thread costs
    milliseconds. The two threads share no lock: an interrupt that came just as the worker took one would leave it held.
    """

    def __init__(self) -> None:
        super().__init__(name="symlik time limit", daemon=True)
        self.worker = threading.get_ident()
        self.clock = _cpu_clock()
        self.deadlines: list[tuple[float, type[BaseException]]] = []
        """Of the calls under way, outermost first."""
        self.retiring = False
        """Whether it may have decided to end before it saw the newest deadline."""
        self._wake_ups: SimpleQueue[None] = SimpleQueue()
        self._interrupting = False
        self._last_interrupt: tuple[object, float] = (None, 0.0)

    def expect(self, seconds: float, expiry: type[BaseException]) -> None:
        self.deadlines.append((self.clock() + seconds, expiry))
        if is_new := self.ident is None:
            self.start()
        if is_new or seconds < _TICK_SECONDS:
            self.wake()

    def forget(self, depth: int) -> None:
        """Once this returns, the calls from that depth on can be interrupted no more."""
        del self.deadlines[depth:]
        while self._interrupting:
            time.sleep(_SHORTEST_WAIT)

    def wake(self) -> None:
        self._wake_ups.put(None)

    def run(self) -> None:
        self._sleep(_TICK_SECONDS)  # until the worker is out of `start`, which takes a lock
        with suppress(OSError):  # the worker has ended, and its clock with it
            while self._is_needed():
                now = self.clock()
                left = min((deadline - now for deadline, _ in list(self.deadlines)), default=_TICK_SECONDS)
                if left <= 0:
                    self._interrupt(now)
                self._sleep(min(max(left, _SHORTEST_WAIT), _TICK_SECONDS) if left > 0 else _TICK_SECONDS / 10)

    def _sleep(self, seconds: float) -> None:
        with suppress(Empty):
            self._wake_ups.get(timeout=seconds)

    def _is_needed(self) -> bool:
        # The flag goes up before the deadlines are read, so a new call is either seen here or sees the flag.
        self.retiring = not self.deadlines
        if self.retiring and not self.deadlines:
            return False
        self.retiring = False
        return True

    def _interrupt(self, now: float) -> None:
        # The flag goes up before the deadlines are read, so `forget` either empties them first or waits.
        self._interrupting = True
        try:
            due = next((call for call in list(self.deadlines) if call[0] <= now), None)
            last, then = self._last_interrupt
            if due and (due is not last or now >= then + _TICK_SECONDS) and not self._is_importing():
                self._last_interrupt = due, now
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.worker), ctypes.py_object(due[1]))
        finally:
            self._interrupting = False

    def _is_importing(self) -> bool:
        """An import is left to finish: an extension module that is half loaded cannot be loaded again."""
        frame = sys._current_frames().get(self.worker)
        while frame is not None and frame.f_code is not bounded.__code__:
            if frame.f_code.co_filename == "<frozen importlib._bootstrap>":
                return True
            frame = frame.f_back
        return False


def _own_watcher(renew: bool = False) -> _Watcher:
    watcher: _Watcher | None = getattr(_this_thread, "watcher", None)
    if renew or watcher is None or not watcher.is_alive():
        watcher = _this_thread.watcher = _Watcher()
    return watcher


def _end_idle_watcher() -> None:
    """Python warns when a process with several threads forks."""
    watcher = _own_watcher()
    if watcher.is_alive() and not watcher.deadlines:
        watcher.wake()
        watcher.join()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_end_idle_watcher)
