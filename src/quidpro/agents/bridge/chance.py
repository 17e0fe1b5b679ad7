"""Gives each negotiator the global random generators to itself.

Negotiators draw from `random` and `numpy.random`, and many make generators without a seed. While one runs, all of
these come from its seat's seed, so it plays alike in every loop, beside any agent and among any other negotiations.
"""

import ctypes
import os
import random
import struct
import sys
import threading
from typing import Any

import numpy as np
from negmas.helpers.rand import apply_seed

_Random, _default_rng = random.Random, np.random.default_rng
_GLOBAL: Any = vars(random)["_inst"]
_numpy: Any = np.random
_PATIENCE = 2.0
"""The seconds for which a thread waits for the generators. Then it shares them, lest a hung agent fault others."""


class _DerivedRandom(random.Random):
    def __init__(self, x: Any = None) -> None:
        super().__init__(random.getrandbits(64) if x is None else x)


def _derived_rng(seed: Any = None) -> np.random.Generator:
    return _default_rng(random.getrandbits(64) if seed is None else seed)


def _twister() -> memoryview | None:
    """The memory of `random`'s generator, if it is laid out as in CPython.

    Copying it is far quicker than `getstate` and `setstate`, which would cost as much as a simple agent's move.
    """
    words = random.getstate()[1]
    expected = struct.pack("i624I", words[-1], *words[:-1])
    if sys.implementation.name != "cpython" or _Random.__basicsize__ < object.__basicsize__ + len(expected):
        return None
    view = memoryview((ctypes.c_char * len(expected)).from_address(id(_GLOBAL) + object.__basicsize__)).cast("B")
    return view if view == expected else None


_TWISTER = _twister()


class Generators:
    """Enter it around every call of the negotiator. It leaves the caller's generators as they were."""

    _lock = threading.RLock()

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._own: tuple[Any, ...] = (None, None, np.random.MT19937(seed))

    def __enter__(self) -> None:
        self._locked = self._lock.acquire(timeout=_PATIENCE)
        self._makers = random.Random, _numpy.default_rng
        random.Random, _numpy.default_rng = _DerivedRandom, _derived_rng  # type: ignore[misc]
        self._callers = _exchange(*self._own)
        if self._own[0] is None:
            random.seed(self._seed)

    def __exit__(self, *_: object) -> None:
        try:
            random.Random, _numpy.default_rng = self._makers  # type: ignore[misc]
            self._own = _exchange(*self._callers)
        finally:
            if self._locked:
                self._lock.release()

    def restart(self) -> None:
        """From the seed again. Packages that have told NegMAS of generators of their own get it too."""
        with self:
            apply_seed(self._seed)


def _exchange(state: Any, spare_normal: float | None, bits: Any) -> tuple[Any, ...]:
    before = _TWISTER.tobytes() if _TWISTER else random.getstate(), _GLOBAL.gauss_next, _numpy.get_bit_generator()
    if state and _TWISTER:
        _TWISTER[:] = state
    elif state:
        random.setstate(state)
    _GLOBAL.gauss_next = spare_normal
    _numpy.set_bit_generator(bits)
    return before


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(Generators, "_lock", threading.RLock()))
