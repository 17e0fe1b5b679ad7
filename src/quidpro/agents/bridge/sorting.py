"""Spares negotiators the sorting of every outcome in every negotiation, and with a discount at every move.

The orders are those that NegMAS and the ports would reach themselves, ties included.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import product
from typing import Any

import numpy as np
from negmas.preferences import PresortingInverseUtilityFunction
from negmas.preferences.inv_ufun._common import EPS

from quidpro.frozen import Floats, Ints, read_only
from quidpro.preferences.space import Outcome
from quidpro.preferences.utility import Utility


class Table:
    """All outcomes of a listed space and one party's utilities, by outcome number. Nothing in it ever changes."""

    def __init__(self, utility: Utility) -> None:
        space = utility.space
        values = ([issue.decode(issue.low + step) for step in range(int(issue.size))] for issue in space.issues)
        self.outcomes: tuple[Outcome, ...] = tuple(product(*values) if space.allowed is None else space)
        self.utilities = read_only(utility.tabulate())
        self.worth: Callable[[Any], float] = dict(zip(self.outcomes, self.utilities.tolist(), strict=True)).__getitem__
        self.order = read_only(np.argsort(self.utilities, kind="stable"), np.int64)
        self.ascending = read_only(self.utilities[self.order])
        self.descending = lru_cache(maxsize=2)(partial(_descending, self.outcomes, self.utilities))
        self.ranking = lru_cache(maxsize=2)(partial(_ranking, self.utilities))
        self._utility = utility

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self._utility,)

    def __deepcopy__(self, _: object) -> "Table":
        return self


def _descending(outcomes: Sequence[Outcome], utilities: Floats, scale: float) -> tuple[tuple[Outcome, ...], Floats]:
    order = np.argsort(-(scaled := scale * utilities), kind="stable")
    return tuple([outcomes[number] for number in order.tolist()]), read_only(scaled[order])


def _ranking(utilities: Floats, scale: float, floor: float) -> Ints:
    """Those worth `floor` or more from the worst up, then the rest. Ties fall as NumPy's default sort has them."""
    scaled = scale * utilities
    kept = np.flatnonzero(scaled >= floor)
    return read_only(np.concatenate([kept[np.argsort(scaled[kept])], np.flatnonzero(scaled < floor)]), np.int64)


class _Ranked(Sequence[Outcome]):
    """An inverter's outcomes. Nothing is sorted as long as it is asked only for those that tie with no other."""

    def __init__(self, table: Table, scale: float, floor: float, kept: Floats) -> None:
        self._table, self._key, self._kept = table, (scale, floor), kept

    def __len__(self) -> int:
        return len(self._table.outcomes)

    def __getitem__(self, index: Any) -> Any:
        table, kept = self._table, self._kept
        if isinstance(index, slice):
            return self._all[index]
        if 0 <= index < len(kept):
            worth = kept[index]
            if (index == 0 or kept[index - 1] < worth) and (index + 1 == len(kept) or worth < kept[index + 1]):
                return table.outcomes[table.order[index - len(kept)]]
        return table.outcomes[table.ranking(*self._key)[index]]

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self._all)

    @cached_property
    def _all(self) -> list[Outcome]:
        return list(map(self._table.outcomes.__getitem__, self._table.ranking(*self._key).tolist()))


class _Bisecting(PresortingInverseUtilityFunction):
    def worst_in(self, rng: Any, normalized: bool, cycle: bool = True, eps: float = EPS) -> Any:
        """NegMAS scans every outcome for one that is just under the range. Mostly, a look at one neighbour will do."""
        if not self._ufun.is_stationary():
            self.init()
        if type(rng) is tuple and not normalized:
            utilities, count = self.utils.data, self._last_rational + 1
            index = bisect_left(utilities, rng[0], 0, count)
            if 0 < index < count and utilities[index - 1] < rng[0] - eps and utilities[index] <= rng[1]:
                return self.outcomes[index]
        return super().worst_in(rng, normalized, cycle, eps)


class Presorted:
    """Mixed into a NegMAS utility function whose values are a `table`'s, times `shrinkage()`."""

    table: Table | None = None

    def shrinkage(self) -> float:
        return 1.0

    def restore_inverse_from_cache(self: Any, inverter: Any) -> bool:
        """NegMAS asks this before it sorts."""
        table: Any = self.table
        if self._constraints or not isinstance(inverter, PresortingInverseUtilityFunction):
            return False
        space = self.outcome_space
        if not table or space.constraints or id(getattr(space, "table", None)) != id(table):
            return False
        if len(table.outcomes) > inverter.max_cache_size:
            return False
        scale, floor = self.shrinkage(), self.reserved_value
        floor = floor if inverter.rational_only and floor is not None else -np.inf
        if type(inverter) is PresortingInverseUtilityFunction:
            inverter.__class__ = _Bisecting
        elif isinstance(inverter.outcomes, _Ranked) and inverter.outcomes._key == (scale, floor):
            return True
        ascending = table.ascending if scale == 1 else scale * table.ascending
        kept = ascending[ascending.searchsorted(floor) :]
        if len(kept) < len(ascending):
            scaled = scale * table.utilities
            ascending = np.concatenate([kept, scaled[scaled < floor]])
        worst, best = self.extreme_outcomes()
        low, high = scale * table.worth(worst), scale * table.worth(best)
        vars(inverter).update(
            outcomes=_Ranked(table, scale, floor, kept), utils=ascending, _last_rational=len(kept) - 1,
            _worst=worst, _best=best, _min=low, _max=high, _range=high - low, _initialized=True,
        )  # fmt: skip
        return True

    def invert(self: Any, inverter: Any = None, **settings: Any) -> Any:
        inverse = super().invert(inverter, **settings)  # type: ignore[misc]
        outcomes = getattr(getattr(inverse, "delegate", None), "outcomes", None)
        if isinstance(outcomes, _Ranked) and not hasattr(inverse, "_genius_sorted"):
            # The ports of Genius's agents look here before they make their own list, best first.
            inverse._genius_sorted = outcomes._table.descending(outcomes._key[0])
        return inverse
