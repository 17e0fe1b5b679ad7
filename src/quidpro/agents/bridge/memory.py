"""Keeps a negotiator that lists a huge space from taking the machine's memory."""

import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quidpro.preferences.space import describe_size

ALLOWANCE = 2**30
"""The bytes by which a process may grow in one move."""
_setting = threading.Lock()


class TooManyOutcomes(MemoryError):
    def __init__(self, size: float) -> None:
        super().__init__(f"it tried to list a space of {describe_size(size)} outcomes")


@contextmanager
def memory_capped(size: float) -> Iterator[None]:
    """On Linux, an allocation past the allowance raises `MemoryError`. Elsewhere only the move limit stops it."""
    try:
        with _limited():
            yield
    except MemoryError as error:
        traceback.clear_frames(error.__traceback__)  # they hold what it has listed so far
        if isinstance(error, TooManyOutcomes):
            raise
        cause = f"it took over {ALLOWANCE >> 20:,} MB in one move, on a space of {describe_size(size)} outcomes"
        raise MemoryError(cause).with_traceback(error.__traceback__) from None


@contextmanager
def _limited() -> Iterator[None]:
    """The limit is the whole process's, so a thread that finds it set plays under that one."""
    if sys.platform != "linux" or not _setting.acquire(blocking=False):
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    try:
        cap = int(Path("/proc/self/statm").read_bytes().split()[5]) * os.sysconf("SC_PAGE_SIZE") + ALLOWANCE
        resource.setrlimit(resource.RLIMIT_DATA, (soft if 0 <= soft <= cap else cap, hard))
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
        _setting.release()
