"""Gives each negotiator the global random generators to itself.

Negotiators draw from `random` and `numpy.random`, and many make generators without a seed. While one runs, all of
these come from its seat's seed, so it plays alike in every loop, beside any agent and among any other negotiations.
"""

import os
import random
import threading
from typing import Any

import numpy as np

_Random, _default_rng = random.Random, np.random.default_rng
_numpy: Any = np.random
_PATIENCE = 2.0
"""The seconds for which a thread waits for the generators. Then it shares them, lest a hung agent fault others."""


class _DerivedRandom(random.Random):
    def __init__(self, x: Any = None) -> None:
        super().__init__(random.getrandbits(64) if x is None else x)


def _derived_rng(seed: Any = None) -> np.random.Generator:
    return _default_rng(random.getrandbits(64) if seed is None else seed)


class Generators:
    """Enter it around every call of the negotiator. It leaves the caller's generators as they were."""

    _lock = threading.RLock()

    def __init__(self, seed: int) -> None:
        self._own: tuple[Any, ...] = (_Random(seed).getstate(), np.random.MT19937(seed), _DerivedRandom, _derived_rng)

    def __enter__(self) -> None:
        self._locked = self._lock.acquire(timeout=_PATIENCE)
        self._callers = _exchange(*self._own)

    def __exit__(self, *_: object) -> None:
        try:
            self._own = (*_exchange(*self._callers)[:2], _DerivedRandom, _derived_rng)
        finally:
            if self._locked:
                self._lock.release()


def _exchange(state: Any, bits: Any, kind: Any, maker: Any) -> tuple[Any, ...]:
    before = random.getstate(), _numpy.get_bit_generator(), random.Random, np.random.default_rng
    random.setstate(state)
    _numpy.set_bit_generator(bits)
    random.Random, np.random.default_rng = kind, maker  # type: ignore[misc]
    return before


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(Generators, "_lock", threading.RLock()))
