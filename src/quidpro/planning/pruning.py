"""The arithmetic of each kind of coverage set, so that one dynamic programme serves them all.

An *item* is a value vector or a return distribution. In all of them, more is better.
"""

import math
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quidpro.frozen import Floats, Ints
from quidpro.planning.effort import Effort, TooLargeError
from quidpro.planning.hull import vertices
from quidpro.planning.stochastic_order import merged, tails, undominated_in_order
from quidpro.preferences.dominance import TIE, tie_ranks, undominated

Items = NDArray[Any]

_MOST_SUMS = 4e7
"""Work is counted in sums of two vectors, each of which takes about 0.3 µs to make and compare."""
_MOST_NUMBERS = 2e7
_CALL, _HULL, _DISTRIBUTION, _COMPARISONS = 500, 1500, 15, 60


class ParetoPruner:
    """With a `cell`, each pruning may lose that much in each objective, and `lossy` tells whether any did."""

    def __init__(self, noise: Floats, effort: Effort, cell: Floats | None = None) -> None:
        self.noise, self.effort, self.cell, self.spent = noise, effort, cell, 0.0
        self.lossy = False
        self.largest = 0
        self._most = _MOST_SUMS * effort.factor

    @property
    def share(self) -> float:
        """Of the work allowed, how much is spent."""
        return self.spent / self._most

    def spend(self, sums: float) -> None:
        self.spent += sums
        if self.spent > self._most or time.monotonic() > self.effort.deadline:
            limit = "the limit of work" if self.spent > self._most else "the time limit"
            raise TooLargeError(f"{limit} is reached, with partial sets of up to {self.largest:,} members")
        self.effort.tell(f"partial sets of up to {self.largest:,}; {self.share:.0%} of the work allowed")

    def expect(self, sums: float) -> None:
        """Charge for making this many items, before they take any memory."""
        self.spend(_CALL + sums * max(1, len(self.noise) - 2))

    def hold(self, items: int) -> None:
        """Refuse more items at once than memory should hold."""
        if items * (len(self.noise) + 4) > _MOST_NUMBERS * self.effort.factor:
            self.spend(math.inf)

    def certain(self, vectors: Floats) -> Items:
        return vectors

    def after(self, items: Items, chances: Floats, rewards: Floats, discount: float) -> Items:
        """Each item's part in a total, when a step that pays a reward leads to it by some chance."""
        return chances[:, None] * (rewards + discount * items)

    def add(self, first: Items, second: Items) -> Items:
        return first + second

    def exact(self, items: Items, groups: Ints) -> Ints:
        """The rows that each group needs, in ascending order. Of equal items, the first is kept."""
        return undominated(items, groups, self.noise)

    def thin(self, items: Items, groups: Ints, cell: Floats) -> Ints:
        """Rows such that, with `cell` added, one of them is as good as any item of its group."""
        cells = np.floor(items / np.where(cell > 0, cell, 1))
        return undominated(np.where(cell > 0, cells, items), groups, self.noise * (cell == 0))

    def prune(self, items: Items, groups: Ints) -> Ints:
        rows = self.exact(items, groups) if len(items) else groups
        if self.cell is not None and len(rows):
            fewer = rows[self.thin(items[rows], groups[rows], self.cell)]
            self.lossy, rows = self.lossy or len(fewer) < len(rows), fewer
        self.largest = max(self.largest, int(np.bincount(groups[rows]).max(initial=0)))
        return rows


class ConvexPruner(ParetoPruner):
    def exact(self, items: Items, groups: Ints) -> Ints:
        rows = super().exact(items, groups)
        rows = rows[np.argsort(groups[rows], kind="stable")]
        parts = np.split(rows, np.flatnonzero(np.diff(groups[rows])) + 1)
        self.spend(sum(_HULL + len(part) * 3 ** len(self.noise) for part in parts if len(part) > 2))
        return np.sort(np.concatenate([part[vertices(items[part], self.noise)] for part in parts]))


class DistributionPruner(ParetoPruner):
    """Its items are tables of atoms. Their sum is that of the probabilities, as over the branches of a chance move."""

    def expect(self, sums: float) -> None:
        self.spend(_CALL + sums * _DISTRIBUTION)

    def certain(self, vectors: Floats) -> Items:
        return as_tables(np.column_stack([vectors, np.ones(len(vectors))])[:, None])

    def after(self, items: Items, chances: Floats, rewards: Floats, discount: float) -> Items:
        if not len(items):
            return items
        atoms, starts = self._packed(items)
        owners = np.repeat(np.arange(len(items)), np.diff(starts))
        atoms[:, :-1] = rewards[owners] + discount * atoms[:, :-1]
        atoms[:, -1] *= chances[owners]
        return as_tables(np.split(atoms, starts[1:-1]))

    def add(self, first: Items, second: Items) -> Items:
        self.spend(sum(map(len, first)) + sum(map(len, second)))
        return as_tables([merged(a, b, self.noise) for a, b in zip(first, second, strict=True)])

    def exact(self, items: Items, groups: Ints) -> Ints:
        return self.thin(items, groups, np.zeros_like(self.noise))

    def thin(self, items: Items, groups: Ints, cell: Floats) -> Ints:
        atoms, starts = self._packed(items)
        low, spans, width = atoms[:, :-1].min(axis=0), np.ptp(atoms[:, :-1], axis=0), len(cell)
        moments = tails(atoms, starts, low, spans)
        play = cell + self.noise + 4 * TIE * np.abs(atoms[:, :-1]).max(axis=0)
        # Whatever dominates has the higher mean, and so comes first.
        units = np.maximum(spans, 1e6 * (play - cell) + 1e-300)  # a spread that is only noise must not decide
        merit = tie_ranks((moments[:, :width] / units).sum(axis=1, keepdims=True))
        order = np.lexsort((-merit[:, 0], groups))
        room = (self._most - self.spent) * _COMPARISONS
        play = np.tile(play, moments.shape[1] // width)
        rows, spent = undominated_in_order(atoms, starts, moments, order, groups, cell + self.noise, play, room)
        self.spend(1 + spent / _COMPARISONS)
        return np.sort(rows)

    def _packed(self, items: Items) -> tuple[Floats, Ints]:
        starts = np.cumsum([0, *map(len, items)])
        self.spend(starts[-1] / 2)
        return np.concatenate(list(items)), starts


PRUNERS = {"pareto": ParetoPruner, "convex": ConvexPruner, "esr": DistributionPruner}


def means_of(items: Items) -> Floats:
    return np.array([atoms[:, -1] @ atoms[:, :-1] for atoms in items]) if items.dtype == object else items


def as_tables(tables: Any) -> Items:
    return np.fromiter(tables, object, len(tables))


def lorenz_rows(values: Floats, noise: Floats) -> Ints:
    """The rows whose running sums, from the worst objective up, no other row beats. Rows that tie are all kept."""
    ranks = tie_ranks(np.sort(values).cumsum(axis=1), np.full(len(noise), noise.sum()))
    distinct, which = np.unique(ranks, axis=0, return_inverse=True)
    return np.flatnonzero(np.isin(which.ravel(), undominated(distinct)))
