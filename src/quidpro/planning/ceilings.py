"""The most that any policy could give, in the light of the weighted sums that have been solved."""

from typing import NamedTuple

import moocore
import numpy as np
from numba import njit
from scipy.spatial import KDTree

from quidpro.frozen import Floats, Ints

_NEIGHBOURS = 256
_CELLS = 2**22
_MOST_OPERATIONS = 1e9


class Ceilings(NamedTuple):
    """No policy's value v has `weights[k] @ v` above `heights[k]`. The first rows are the unit vectors, in order."""

    weights: Floats
    heights: Floats

    def at(self, weights: Floats, units: Floats, thorough: bool = False) -> Floats:
        """A bound on the best sum under each row of `weights`. `units` are the objectives' rough sizes.

        Of many ceilings only the nearest are used, unless it is to be `thorough`.
        """
        width = len(units)
        known_sizes, sizes = self.weights @ units, weights @ units
        known, asked = self.weights * units / known_sizes[:, None], weights * units / sizes[:, None]
        # Measured from the ideal point, the unit vectors cost nothing, and the sums lose less to rounding.
        ideal = self.heights[:width]
        costs = (self.heights - self.weights @ ideal) / known_sizes
        if thorough or len(known) <= 4 * _NEIGHBOURS:
            return weights @ ideal + sizes * _cheapest_blends(known, costs, asked, np.arange(len(known))[None])
        tree, step = KDTree(known), _CELLS // _NEIGHBOURS
        parts = (asked[i : i + step] for i in range(0, len(asked), step))
        count = min(_NEIGHBOURS, 2 ** (width + 1))
        blends = [_cheapest_blends(known, costs, part, tree.query(part, count)[1]) for part in parts]
        return weights @ ideal + sizes * np.concatenate(blends)

    def pareto_gap(self, points: Floats, units: Floats) -> float:
        """A t such that, whatever the policy, one of `points` plus t × `units` is as good in every objective.

        What the points don't dominate lies above some *nadirs*. t is the most room between one and the ceilings.
        The nadir with the most room is split by a point above it until there is none. Every stage gives a true bound.
        """
        points, ceilings = points / units, self.weights * units
        ceilings, heights = ceilings / ceilings.sum(axis=1, keepdims=True), self.heights / ceilings.sum(axis=1)
        nadirs, rooms, spent = points.min(axis=0, keepdims=True) - 1e6, np.array([np.inf]), 0
        columns, sides = np.ascontiguousarray(points.T), np.eye(len(units), dtype=bool)
        while spent < _MOST_OPERATIONS:
            leads = (columns - nadirs[rooms.argmax(), :, None]).min(axis=0)
            if leads.max() <= 0:
                break
            below = (nadirs < (point := points[leads.argmax()])).all(axis=1)
            raised = np.where(sides, point, nadirs[below, None]).reshape(-1, len(point))
            raised = raised[moocore.is_nondominated(raised)] if below.sum() > 1 else raised
            nadirs = np.vstack([nadirs[~below], raised])
            rooms = np.concatenate([rooms[~below], (heights - raised @ ceilings.T).min(axis=1)])
            spent += 20_000 + points.size + 10 * nadirs.size + raised.size * len(heights)
        return max(0.0, float(rooms.max()))


@njit(cache=True)
def _cheapest_blends(known: Floats, costs: Floats, asked: Floats, choices: Ints) -> Floats:
    """The least cost at which `known` weights blend into each `asked` one, by the simplex method.

    Any blend is a true bound, so stopping early is safe. It starts from the unit vectors, at no cost.
    """
    width = known.shape[1]
    totals = np.zeros(len(asked))
    inverse, prices, column = np.empty((width, width)), np.empty(width), np.empty(width)
    for row in range(len(asked)):
        shares = asked[row].copy()
        prices[:] = 0
        for i in range(width):
            for j in range(width):
                inverse[i, j] = i == j
        for _ in range(20 * width):
            entering, saving = -1, -1e-15
            for k in choices[row % len(choices)]:
                reduced = costs[k]
                for i in range(width):
                    reduced -= prices[i] * known[k, i]
                if reduced < saving:
                    entering, saving = k, reduced
            if entering < 0:
                break
            leaving, amount = -1, np.inf
            for i in range(width):
                column[i] = 0
                for j in range(width):
                    column[i] += inverse[i, j] * known[entering, j]
                if column[i] > 1e-12 and max(shares[i], 0) / column[i] < amount:
                    leaving, amount = i, max(shares[i], 0) / column[i]
            if leaving < 0 or column[leaving] < 1e-7:  # so small a pivot would ruin the inverse
                break
            totals[row] += amount * saving
            for j in range(width):
                inverse[leaving, j] /= column[leaving]
                prices[j] += saving * inverse[leaving, j]
            for i in range(width):
                shares[i] = amount if i == leaving else shares[i] - amount * column[i]
                if i != leaving:
                    for j in range(width):
                        inverse[i, j] -= column[i] * inverse[leaving, j]
    return totals
