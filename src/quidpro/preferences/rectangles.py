"""Nonlinear utility as a sum of hyper-rectangles (Ito, Hattori and Klein 2007; ANAC 2014)."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numba import njit

from quidpro.errors import InputError, located
from quidpro.frozen import Floats, Ints, read_only
from quidpro.preferences.issues import Discrete, Issue, Real, Value, finite
from quidpro.preferences.space import OutcomeSpace
from quidpro.preferences.utility import Utility


class Rectangle(NamedTuple):
    """Pays `utility` when all its bounds hold or, if `outside`, when any of them fails.

    A bound is an inclusive (low, high) pair on a numeric issue, or a single value of any issue.
    """

    utility: float
    bounds: Mapping[str, Value]
    outside: bool = False


class Boxes(NamedTuple):
    """Rectangles as arrays. The bounds of rectangle r are those from `starts[r]` to `starts[r + 1]`."""

    if_inside: Floats
    if_outside: Floats
    starts: Ints
    positions: Ints
    low: Floats
    high: Floats


class RectangleUtility(Utility):
    """min(cap, Σ what the rectangles pay / scale)."""

    def __init__(
        self, space: OutcomeSpace, rectangles: Iterable[Rectangle], scale: float = 1, cap: float | None = None
    ) -> None:
        self.space = space
        self.scale = finite(scale, "the scale")
        self.cap = math.inf if cap is None else finite(cap, "the cap")
        if self.scale <= 0:
            raise InputError(f"the scale must be positive, not {scale}")
        coded = []
        for number, (utility, bounds, outside) in enumerate(rectangles, 1):
            with located(f"rectangle {number}"):
                spans = [(space.position(name), bound) for name, bound in bounds.items()]
                limits = tuple(sorted((i, *_span(space.issues[i], bound)) for i, bound in spans))
                coded.append((finite(utility, "its utility"), limits, bool(outside)))
        if not coded:
            raise InputError("there are no rectangles")
        self.coded = tuple(coded)
        flat = np.array([limit for _, limits, _ in coded for limit in limits]).reshape(-1, 3)
        self.boxes = Boxes(
            read_only([0 if outside else utility for utility, _, outside in coded]),
            read_only([utility if outside else 0 for utility, _, outside in coded]),
            read_only(np.cumsum([0, *(len(limits) for _, limits, _ in coded)]), np.int64),
            read_only(flat[:, 0], np.int64),
            read_only(flat[:, 1]),
            read_only(flat[:, 2]),
        )

    @property
    def rectangles(self) -> list[Rectangle]:
        def bound(issue: Issue, low: float, high: float) -> Value:
            return issue.decode(low) if isinstance(issue, Discrete) else (low, high)

        names, issues = self.space.names, self.space.issues
        return [
            Rectangle(utility, {names[i]: bound(issues[i], low, high) for i, low, high in limits}, outside)
            for utility, limits, outside in self.coded
        ]

    def evaluate(self, rows: Floats) -> Floats:
        return np.minimum(_add_rectangles(np.array(rows, order="C"), *self.boxes) / self.scale, self.cap)

    def landmarks(self, position: int) -> Floats:
        """One code from each stretch between the rectangles' edges, where nothing changes."""
        issue, here = self.space.issues[position], self.boxes.positions == position
        low, high = self.boxes.low[here], self.boxes.high[here]
        if isinstance(issue, Real):
            edges = np.unique(np.concatenate([[issue.low, issue.high], low, high]).clip(issue.low, issue.high))
            return np.union1d(edges, (edges[1:] + edges[:-1]) / 2)
        return np.unique(np.concatenate([[issue.low], np.ceil(low), np.floor(high) + 1]).clip(issue.low, issue.high))

    def content(self) -> bytes:
        return repr((self.coded, self.scale, self.cap)).encode()


def _span(issue: Issue, bound: Value) -> tuple[float, float]:
    if not isinstance(bound, tuple | list):
        return (float(issue.encode(bound)),) * 2
    if isinstance(issue, Discrete):
        raise InputError(f"a bound on a discrete issue is a single value, not {bound}")
    if len(bound) != 2:
        raise InputError(f"a bound is a pair [low, high], not {bound}")
    low, high = (finite(edge, "a bound") for edge in bound)
    if low > high:
        raise InputError(f"the bound {bound} starts above its end")
    return low, high


@njit(cache=True)
def _add_rectangles(
    rows: Floats, if_inside: Floats, if_outside: Floats, starts: Ints, positions: Ints, low: Floats, high: Floats
) -> Floats:
    totals = np.zeros(len(rows))
    for k in range(len(rows)):
        for r in range(len(if_inside)):
            inside = True
            for b in range(starts[r], starts[r + 1]):
                code = rows[k, positions[b]]
                inside &= (low[b] <= code) & (code <= high[b])
            totals[k] += if_inside[r] if inside else if_outside[r]
    return totals
