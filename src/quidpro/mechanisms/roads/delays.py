"""The time that each link takes at a given flow, in a form that compiled code can evaluate."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba import njit

from quidpro.frozen import Floats, Ints, read_only

_LEAST_FLOW = 1e-100

Arrays = TypeVar("Arrays", bound=tuple[Any, ...])


class Delays(NamedTuple):
    """A link takes `free + scale * flow**power`, or, if its power is 0, the value of its cubic pieces."""

    free: Floats
    """The time at no flow, of every link."""
    scale: Floats
    power: Floats
    piece_starts: Ints
    pieces: Floats
    """Rows of the flow at which a piece starts, and the coefficients of powers 0 to 3 of the flow beyond that."""


class Curve(NamedTuple):
    """The delay of one link."""

    free: float
    scale: float = 0.0
    power: float = 1.0
    pieces: Floats = read_only(np.empty((0, 5)))


def sealed(arrays: Arrays) -> Arrays:
    """A read-only copy of a named tuple. Numba would compile a kernel again for one that is writable."""
    return type(arrays)(*(read_only(array, array.dtype) for array in arrays))


def gather(curves: Sequence[Curve]) -> Delays:
    free, scale, power, pieces = zip(*curves, strict=True)
    starts = np.cumsum([0, *map(len, pieces)], dtype=np.int64)
    return sealed(
        Delays(np.array(free, float), np.array(scale, float), np.array(power, float), starts, np.concatenate(pieces))
    )


def marginal(delays: Delays) -> Delays:
    """What one more driver adds to everybody's time: t(x) + x·t'(x)."""
    start, a, b, c, d = delays.pieces.T
    pieces = np.column_stack([start, a + start * b, 2 * (b + start * c), 3 * (c + start * d), 4 * d])
    return sealed(delays._replace(scale=delays.scale * (1 + delays.power), pieces=pieces))


@njit(cache=True)
def delay(delays: Delays, link: int, flow: float) -> tuple[float, float]:
    """The link's time and its derivative. Both are finite, and a flow that rounding took below 0 counts as 0."""
    free, scale, power = delays.free[link], delays.scale[link], delays.power[link]
    flow = max(flow, 0.0)
    if power == 4:
        cubed = scale * flow * flow * flow
        return free + cubed * flow, 4 * cubed
    if power == 1:
        return free + scale * flow, scale
    if power > 0:
        rate = scale * max(flow, _LEAST_FLOW) ** (power - 1)
        return free + rate * flow, power * rate
    pieces, low, high = delays.pieces, delays.piece_starts[link], delays.piece_starts[link + 1]
    while high - low > 1:
        middle = (low + high) // 2
        if pieces[middle, 0] <= flow:
            low = middle
        else:
            high = middle
    x, b, c, d = flow - pieces[low, 0], pieces[low, 2], pieces[low, 3], pieces[low, 4]
    return pieces[low, 1] + x * (b + x * (c + x * d)), b + x * (2 * c + 3 * x * d)


@njit(cache=True)
def evaluate(delays: Delays, flows: Floats) -> tuple[Floats, Floats]:
    """Every link's time and its derivative."""
    times, slopes = np.empty(len(flows)), np.empty(len(flows))
    for link in range(len(flows)):
        times[link], slopes[link] = delay(delays, link, flows[link])
    return times, slopes
