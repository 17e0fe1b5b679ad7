"""An event loop on a thread of its own, on which blocking code can have coroutines run."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.SelectorEventLoop()  # Windows's default loop can't serve MQTT
    threading.Thread(target=loop.run_forever, daemon=True, name="quidpro event loop").start()
    return loop


if hasattr(os, "register_at_fork"):  # a thread does not survive a fork
    os.register_at_fork(after_in_child=_loop.cache_clear)


def start(coroutine: Coroutine[Any, Any, Result]) -> Future[Result]:
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


def wait_for(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """If the wait is interrupted, the coroutine is cancelled."""

    async def caught() -> tuple[Any, BaseException | None]:
        try:
            return await coroutine, None
        except BaseException as error:  # a `SystemExit` would otherwise stop the loop
            return None, error

    future = start(caught())
    try:
        result, error = future.result()
    finally:
        future.cancel()
    if error is not None:
        raise error
    return result
