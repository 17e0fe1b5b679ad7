"""Runs agents' plain code off the event loop, on as many threads as it takes for none to wait behind a blocked one.

A standard pool has a fixed size, which enough hung agents would fill, and it keeps the process from ending.
"""

import asyncio
import ctypes
import os
import queue
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

_MOST_THREADS = 4096
_LOOK, _IDLE = 0.005, 5.0  # seconds
_BUSY_LOOKS = 10


class Stop(BaseException):
    pass


def interrupt(thread: int) -> None:
    """Raise `Stop` in a thread, as soon as it runs Python code."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stop))


class _Returns:
    """Results on their way to one event loop. To wake it for each would cost more than most moves do."""

    def __init__(self) -> None:
        self.results: deque[tuple[asyncio.Future[Any], Any]] = deque()
        self.announced = False

    def settle(self) -> None:
        self.announced = False  # first, so that a result that comes meanwhile is taken here or announced anew
        while self.results:
            future, value = self.results.popleft()
            if not future.done():
                future.set_result(value)


_returns: WeakKeyDictionary[asyncio.AbstractEventLoop, _Returns] = WeakKeyDictionary()


class Call:
    """Starts `function`. `result` is a future of what it returns; it must raise nothing."""

    def __init__(self, function: Callable[[], Any]) -> None:
        self._function, self._loop = function, asyncio.get_running_loop()
        self._thread: int | None = None
        self._lock, self._stopped = threading.Lock(), False
        self.result: asyncio.Future[Any] = self._loop.create_future()
        self._returns = _returns.get(self._loop) or _returns.setdefault(self._loop, _Returns())
        _pool().submit(self)

    def stack(self) -> list[traceback.FrameSummary]:
        frame = sys._current_frames().get(self._thread or 0)
        return traceback.extract_stack(frame) if frame else []

    def stop(self) -> None:
        """Interrupt it. A loop that never ends would slow every other thread."""
        with self._lock:
            if self._thread is not None and not self._stopped:
                interrupt(self._thread)
            self._stopped = True
        self.result.cancel()

    def run(self) -> bool:
        """Tells whether the thread is fit to use again."""
        with self._lock:
            if self._stopped or self.result.cancelled():
                return True
            self._thread = threading.get_ident()
        try:
            value = self._function()
        finally:
            with self._lock:
                self._thread = None
        self._returns.results.append((self.result, value))
        if not self._returns.announced:
            self._returns.announced = True
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._returns.settle)
        return not self._stopped


class _Pool:
    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
        self._threads: set[threading.Thread] = set()
        self._wanted = threading.Event()
        threading.Thread(target=self._supervise, daemon=True, name="quidpro threads").start()

    def submit(self, call: Call) -> None:
        self._calls.put(call)
        if not self._threads:
            self._add(1)
        if not self._wanted.is_set():
            self._wanted.set()

    def _add(self, count: int) -> None:
        for _ in range(min(count, _MOST_THREADS - len(self._threads))):
            self._threads.add(thread := threading.Thread(target=self._work, daemon=True, name="quidpro agent"))
            try:
                thread.start()
            except RuntimeError:  # the system allows no more
                self._threads.remove(thread)
                return

    def _work(self) -> None:
        with suppress(queue.Empty, Stop):
            while self._calls.get(timeout=_IDLE).run():
                pass
        self._threads.discard(threading.current_thread())

    def _supervise(self) -> None:
        """Calls that wait while the processor idles are behind blocked ones. If it is busy, threads help little."""
        looks = 0
        while self._wanted.wait():
            self._wanted.clear()
            started, used = time.monotonic(), time.process_time()
            time.sleep(_LOOK)
            looks = looks + 1 if (waiting := self._calls.qsize()) else 0
            if waiting:
                self._wanted.set()
                if time.process_time() - used < 0.5 * (time.monotonic() - started):
                    self._add(min(waiting, len(self._threads) + 1))
                elif looks % (_BUSY_LOOKS + len(self._threads)) == 0:
                    self._add(1)


_pool = cache(_Pool)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
