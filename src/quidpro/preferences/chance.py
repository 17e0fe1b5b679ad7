"""Random numbers without state, which come out the same on every machine and in every order of play."""

import numpy as np
from numba import njit


@njit(cache=True)
def mix(seed: int, counter: int) -> int:
    """The `counter`-th output of SplitMix64 (Steele, Lea and Flood 2014) from `seed`, cut to 63 bits."""
    z = np.uint64(seed) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@njit(cache=True)
def uniform(seed: int, counter: int) -> float:
    """A number in [0, 1) that depends on `seed` and `counter` alone."""
    return (mix(seed, counter) >> 10) / 2.0**53
