"""Linear interpolation for millions of points in no order, where the search in `numpy.interp` would dominate."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from quidpro.frozen import Floats


class Curve:
    """Through points whose `xs` rise strictly. It is level beyond its ends."""

    def __init__(self, xs: Floats, ys: Floats) -> None:
        self._pieces = np.column_stack([xs, np.append(xs[1:], np.inf), ys, np.append(np.diff(ys) / np.diff(xs), 0)])
        """A row for each: where it starts and ends, its first height, and its slope."""
        starts = np.linspace(xs[0], xs[-1], 4 * len(xs) + 1)
        self._guide = (np.searchsorted(xs, starts, "right") - 1).astype(np.uint32)
        """For each of many equal steps, the piece in which it starts."""

    def __call__(self, points: Floats) -> Floats:
        return _interpolated(points.ravel("F"), self._pieces, self._guide).reshape(points.shape, order="F")


@njit(cache=True)
def _interpolated(points: Floats, pieces: Floats, guide: NDArray[np.uint32]) -> Floats:
    found, first, last = np.empty(len(points)), pieces[0, 0], pieces[-1, 0]
    scale = (len(guide) - 1) / (last - first) if last > first else 0.0
    for place in range(len(points)):
        point = min(points[place], last) if points[place] > first else first
        at = np.uint64(guide[np.uint32((point - first) * scale)])
        at += np.uint64(pieces[at, 1] <= point)
        while pieces[at, 1] <= point:
            at += np.uint64(1)
        found[place] = pieces[at, 2] + pieces[at, 3] * (point - pieces[at, 0])
    return found
