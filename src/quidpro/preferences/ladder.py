"""One party's outcomes, best first."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from quidpro.errors import InputError
from quidpro.frozen import Floats, Frozen, read_only, remembered
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.pareto import neighbours, pareto_front, trace_back
from quidpro.preferences.space import Outcome
from quidpro.preferences.utility import Utility

_TOP = 4096
_WALKED = 2**14
_MOST_CODES = 2**21  # with hundreds of issues there are fewer rungs


class Ladder(Frozen, Sequence[Outcome]):
    """Outcomes in descending order of one utility. `utilities[k]` belongs to `ladder[k]`, its k-th *rung*.

    A listed space is here in full, with ties in the outcomes' own order. Of a larger one it holds about
    20,000 outcomes that span the utility's range, chosen from that utility alone, or else the given `rows`.
    """

    def __init__(self, utility: Utility, rows: Floats | None = None) -> None:
        self.space = utility.space
        found = None if self.space.listed else _spread(utility) if rows is None else rows
        values = utility.tabulate() if found is None else utility.evaluate(found)
        order = np.argsort(-values, kind="stable")
        self._utilities = read_only(values[order])
        self._order = read_only(order, np.int64)
        self._rows = None if found is None else read_only(found[order])

    @property
    def utilities(self) -> Floats:
        return self._utilities.view()  # even a read-only array can be given another shape

    def rows(self, rungs: Any = slice(None)) -> Floats:
        return self.space.rows(self._order[rungs]) if self._rows is None else self._rows[rungs]

    @property
    def numbers(self) -> NDArray[np.int64]:
        """The outcome number of each rung, in a listed space."""
        return self._order

    @cached_property
    def levels(self) -> NDArray[np.uint8]:
        """`OutcomeSpace.levels` of each rung."""
        parts = [self.rows(slice(start, start + _WALKED)) for start in range(0, len(self), _WALKED)]
        return read_only(np.concatenate([self.space.levels(part) for part in parts]), np.uint8)

    @cached_property
    def _shortfalls(self) -> memoryview:
        return read_only(-self.utilities).data

    def count_above(self, threshold: float) -> int:
        """How many rungs are worth `threshold` or more."""
        if threshold != threshold:
            raise InputError("a threshold must be a number, not NaN")
        return bisect_right(self._shortfalls, -threshold)

    @cached_property
    def worst_above(self) -> Callable[[float], Outcome]:
        """Gives the worst outcome that is worth a threshold or more, or the best one if none is."""
        return remembered(lambda threshold: self.outcome(max(self.count_above(threshold) - 1, 0)))

    @cached_property
    def outcome(self) -> Callable[[int], Outcome]:
        """Gives the outcome on a rung, as indexing does."""
        return remembered(lambda rung: self.space.decode(self.rows([rung])[0].tolist()))

    @overload
    def __getitem__(self, rung: int) -> Outcome: ...
    @overload
    def __getitem__(self, rung: slice) -> list[Outcome]: ...
    def __getitem__(self, rung: int | slice) -> Outcome | list[Outcome]:
        if isinstance(rung, slice):
            return [self.space.decode(row) for row in self.rows(rung).tolist()]
        return self.outcome(rung)

    def __len__(self) -> int:
        return len(self._utilities)

    def __repr__(self) -> str:
        return f"<Ladder of {len(self):,} outcomes from {self.utilities[0]:.4g} to {self.utilities[-1]:.4g}>"


def _spread(utility: Utility) -> Floats:
    """Distinct outcomes of a large space: the best ones, and random walks from there to the worst."""
    space, generator = utility.space, np.random.default_rng(0)
    issues = len(space.issues)
    count = min(_WALKED, _MOST_CODES // issues)
    grids = [utility.landmarks(position) for position in range(issues)]
    if isinstance(utility, AdditiveUtility):
        terms = [utility.terms(position, grid) for position, grid in enumerate(grids)]
        top, bottom = _best_sums(grids, terms, _TOP), _best_sums(grids, [-term for term in terms], 1)
    else:
        bottom = space.sample(count // 4, generator)
        bottom = bottom[[utility.evaluate(bottom).argmin()]]
        best = pareto_front([utility]).rows
        top = np.vstack([best, neighbours(best, grids)[:_TOP]])
    # Each walk replaces a share of its start's values at random.
    starts = np.where(np.arange(count)[:, None] < count * 3 // 4, top[:1], bottom)
    shares = generator.random((count, 1))
    moved = np.where(generator.random((count, issues)) < shares, space.sample(count, generator), starts)
    rows = np.vstack([top, bottom, moved])
    return rows[np.sort(np.unique(space.keys(rows), return_index=True)[1])]


def _best_sums(grids: Sequence[Floats], terms: Sequence[Floats], count: int) -> Floats:
    """The `count` rows with the greatest sum of terms, best first. Each extends one of the best shorter sums."""
    sums, steps = np.zeros(1), []
    for grid, term in zip(grids, terms, strict=True):
        ranked = np.argsort(-term, kind="stable")[:count]
        # The k-th best term is beaten by k - 1 others, so it needs only the best count / k sums.
        takes = np.minimum(len(sums), count // np.arange(1, len(ranked) + 1))
        options, parents = np.repeat(ranked, takes), np.concatenate([np.arange(take) for take in takes])
        sums = sums[parents] + term[options]
        keep = np.argsort(-sums, kind="stable")[:count]
        sums = sums[keep]
        steps.append((parents[keep], grid[options[keep]]))
    return trace_back(steps, np.arange(len(sums)))
