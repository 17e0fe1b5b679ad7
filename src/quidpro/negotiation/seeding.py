"""The global random generators, so that agents that draw from them are reproducible too."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numba import njit

from quidpro.negotiation.entrant import Entrant


def seed_global_generators(entrants: Sequence[Entrant], seed: int) -> None:
    if users := [entrant for entrant in entrants if not (entrant.built_in or entrant.stands_in)]:
        _seed.py_func(seed)
        if any(entrant.compiled for entrant in users):  # Numba has generators of its own
            _seed(seed)


@njit(cache=True)
def _seed(seed: int) -> None:
    random.seed(seed & 0xFFFFFFFF)
    np.random.seed(seed >> 31)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Puts them back for the caller."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
