"""Keeps a negotiator that lists a huge space from taking the machine's memory."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quidpro.preferences.space import describe_size

ALLOWANCE = 2**30
"""The bytes by which a process may grow in one move."""


class TooManyOutcomes(MemoryError):
    def __init__(self, size: float) -> None:
        super().__init__(f"it tried to list a space of {describe_size(size)} outcomes")


@contextmanager
def memory_capped() -> Iterator[None]:
    """On Linux, an allocation past the allowance raises `MemoryError`. Elsewhere only the move limit stops it."""
    if sys.platform != "linux":
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    cap = int(Path("/proc/self/statm").read_bytes().split()[5]) * os.sysconf("SC_PAGE_SIZE") + ALLOWANCE
    if 0 <= soft <= cap:
        yield
        return
    resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
