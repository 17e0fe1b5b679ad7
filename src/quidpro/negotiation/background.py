"""Event loops on threads of their own, on which blocking code can have coroutines run.

One is quidpro's. Users' agents get another, which is replaced if one of them blocks it.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from quidpro.negotiation.threads import Stop, interrupt

Result = TypeVar("Result")
_TO_ANSWER = 0.5  # seconds

_loops: dict[bool, tuple[asyncio.AbstractEventLoop, threading.Thread]] = {}
_lock = threading.Lock()


def _forget() -> None:
    global _lock
    _lock = threading.Lock()
    _loops.clear()


if hasattr(os, "register_at_fork"):  # a thread does not survive a fork
    os.register_at_fork(after_in_child=_forget)


def _run(loop: asyncio.AbstractEventLoop) -> None:
    with suppress(Stop):
        loop.run_forever()


def start(coroutine: Coroutine[Any, Any, Result], users: bool = False) -> Future[Result]:
    with _lock:
        if users not in _loops:
            loop = asyncio.SelectorEventLoop()  # Windows's default loop can't serve MQTT
            _loops[users] = loop, threading.Thread(target=_run, args=[loop], daemon=True, name="quidpro event loop")
            _loops[users][1].start()
        return asyncio.run_coroutine_threadsafe(coroutine, _loops[users][0])


def wait_for(coroutine: Coroutine[Any, Any, Result], users: bool = False) -> Result:
    """If the wait is interrupted, the coroutine is cancelled."""

    async def caught() -> tuple[Any, BaseException | None]:
        try:
            return await coroutine, None
        except BaseException as error:  # a `SystemExit` would otherwise stop the loop
            return None, error

    future = start(caught(), users)
    try:
        result, error = future.result()
    except BaseException:
        future.cancel()
        if users:
            _replace_if_blocked()
        raise
    if error is not None:
        raise error
    return result


def _replace_if_blocked() -> None:
    if not (held := _loops.pop(True, None)):  # first, as this wait may be interrupted too
        return
    (loop, thread), answered = held, threading.Event()
    loop.call_soon_threadsafe(answered.set)
    try:
        answered.wait(_TO_ANSWER)
    finally:
        if not answered.is_set() or _loops.setdefault(True, held) is not held:
            loop.call_soon_threadsafe(loop.stop)
            interrupt(thread.ident or 0)
