"""Divisible items that two parties share out, with no money."""

from typing import Any

import numpy as np

from quidpro.documents import Document, validate
from quidpro.errors import InputError, located
from quidpro.frozen import Floats
from quidpro.mechanisms.market import Market, require_distinct
from quidpro.mechanisms.priors import Types, Uncertain, in_order

POINTS = 100


class DivisionTerms(Document):
    items: list[str]
    parties: dict[str, dict[str, Uncertain] | list[Uncertain]]


class Division(Market):
    """Each of two `parties` weighs the `items`, by name or in order. A party's weights are scaled to 100 points.

    >>> Division(["house", "boat"], {"one": [3, 1], "other": {"house": 1, "boat": 1}})
    <Division 'division': 2 bidders>
    """

    kind = "division"
    has_money = False

    def __init__(self, items: Any, parties: Any, *, name: str = "division") -> None:
        given = validate({"items": items, "parties": parties}, DivisionTerms)
        if len(given.parties) != 2 or not given.items:
            raise InputError("a division needs two parties and at least one item")
        require_distinct(given.items, "items")
        self.name, self.fields = name, tuple(given.items)
        self._seat(list(given.parties))
        self.types = Types.of(in_order(given.parties, self.fields, "item"), len(self.fields))
        for party, least, most in zip(self.bidders, *self.types.extremes, strict=True):
            with located(party):
                if (least < 0).any() or not most.any():
                    raise InputError("weights must not be negative, and at least one must be above 0")

    @property
    def allocation_shape(self) -> tuple[int, ...]:
        return 2, len(self.fields)

    def values(self, types: Floats, table: Floats, allocation: Floats) -> Floats:
        return (points(types) * allocation).sum(axis=2)

    def best_welfare(self, honest: Floats, values: Floats) -> Floats:
        """The most points in all that leave neither party worse off."""
        own, other, _ = by_ratio(points(honest))
        # Along the Pareto front the first party takes a leading run of the items. The sum peaks where the ratio is 1.
        peak = (own * (own > other)).sum(axis=1)
        most = (own * (1 - taken(other[:, ::-1], values[:, 1])[:, ::-1])).sum(axis=1)
        first = peak.clip(values[:, 0], np.maximum(most, values[:, 0]))
        return first + (other * (1 - taken(own, first))).sum(axis=1)

    def at_stake(self, table: Floats) -> Floats:
        return np.full(len(table), POINTS, float)

    def envy(self, types: Floats, allocation: Floats) -> Floats:
        return (points(types) * (allocation[:, ::-1] - allocation)).sum(axis=2).max(axis=1)

    def excess(self, allocation: Floats) -> Floats:
        return np.maximum(-allocation.min(axis=1), allocation.sum(axis=1) - 1).max(axis=1)

    def describe(self, table: Floats, allocation: Floats) -> list[dict[str, Any]]:
        return [
            {"bidder": self.bidders[party], "item": self.fields[item], "share": allocation[party, item].item()}
            for party, item in np.argwhere(allocation)
        ]


def points(weights: Floats) -> Floats:
    """Weights that are all 0 count as equal."""
    weights = weights + ~weights.any(axis=-1, keepdims=True)
    return weights * (POINTS / weights.sum(axis=-1, keepdims=True))


def by_ratio(both: Floats) -> tuple[Floats, Floats, Any]:
    """Each party's points for the items, from the one that the first wants relatively most; and that order."""
    order = np.argsort(np.arctan2(both[:, 1], both[:, 0]), axis=1, kind="stable")
    return np.take_along_axis(both[:, 0], order, 1), np.take_along_axis(both[:, 1], order, 1), order


def taken(sizes: Floats, total: Floats | float) -> Floats:
    """The share of each item in the shortest leading run whose sizes add up to `total`."""
    wanted = np.reshape(total, (-1, 1)) - (sizes.cumsum(axis=1) - sizes)
    wanted = wanted * (np.abs(wanted) > 1e-14 * POINTS)
    return np.where(wanted >= sizes - 1e-14 * POINTS, wanted > 0, wanted.clip(min=0) / sizes.clip(min=1e-300))
