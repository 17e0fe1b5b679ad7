"""Identical units for sale, to bidders who each want one."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from numba import njit
from pydantic import Field

from quidpro.documents import Document, Number, validate
from quidpro.errors import InputError, counted
from quidpro.frozen import Floats
from quidpro.mechanisms.market import MOST_BIDS, Disguise, Market, numbered
from quidpro.mechanisms.priors import Types, Uncertain

_FEW_UNITS = 16
Count = Annotated[int, Field(ge=0, le=MOST_BIDS)]


class SaleTerms(Document):
    bidders: dict[str, Uncertain] | list[Uncertain] | Count
    value: Uncertain | None = None
    units: int = Field(1, ge=1, le=MOST_BIDS)
    bids: dict[str, Number] | None = None


class Sale(Market):
    """`bidders` gives each one's value, as a number or a prior, by name or in a list. Or it is a count, and all have
    the same `value`. Beside priors, `bids` may give one real auction's bids by name.

    >>> Sale({"north": 10, "south": {"uniform": [0, 20]}}), Sale(3, value={"exponential": 1}, units=2)
    (<Sale 'sale': 2 bidders, 1 unit>, <Sale 'sale': 3 bidders, 2 units>)
    """

    kind = "sale"
    fields = ("price",)

    def __init__(self, bidders: Any, *, name: str = "sale", **terms: Any) -> None:
        given = validate({"bidders": bidders, **terms}, SaleTerms)
        values = given.bidders
        if isinstance(values, int) == (given.value is None):
            raise InputError("give a count of `bidders` and their `value`, or else each bidder's own value")
        if isinstance(values, int):
            values = [given.value or 0] * values
        named = values if isinstance(values, dict) else dict(zip(numbered(len(values)), values, strict=True))
        self.name, self.units, self.types = name, given.units, Types.of([[value] for value in named.values()], 1)
        self._seat(list(named))
        self._submit({bidder: [bid] for bidder, bid in (given.bids or {}).items()})

    def values(self, types: Floats, table: Floats, allocation: Floats) -> Floats:
        return allocation * types[..., 0]

    def best_welfare(self, honest: Floats, values: Floats) -> Floats:
        if self.units == 1:
            return honest[..., 0].max(axis=1, initial=0)
        return (highest(honest[..., 0], self.units, 0)[0] * honest[..., 0]).sum(axis=1)

    def excess(self, allocation: Floats) -> Floats:
        outside = np.maximum(-allocation, allocation - 1).max(axis=1, initial=0)
        return np.maximum(outside, allocation.sum(axis=1) - self.units)

    def describe(self, table: Floats, allocation: Floats) -> list[dict[str, Any]]:
        return [
            {"bidder": self.bidders[row], "bid": table[row, 0].item(), "units": allocation[row].item()}
            for row in np.flatnonzero(allocation)
        ]

    def disguises(self, bidder: int) -> Iterator[Disguise]:
        def worth(types: Floats, table: Floats, allocation: Floats) -> Floats:
            return types[:, bidder, 0] * np.minimum(allocation[:, bidder] + allocation[:, -1], 1)

        yield Disguise(*self._with_alias(bidder, [bidder]), worth)

    @property
    def size(self) -> str:
        return f"{super().size}, {counted(self.units, 'unit')}"


def highest(bids: Floats, units: int, reserve: float) -> tuple[Floats, Floats]:
    """1 for each of the highest bids that reach the reserve, and a column with the next bid or else the reserve.

    Ties go to the first.
    """
    bids, units = np.asfortranarray(bids), min(units, bids.shape[1])
    if units <= _FEW_UNITS:
        ranks = _ranked(bids, units + 1)
    else:
        ranks = np.ascontiguousarray(
            np.sort(np.pad(bids, [(0, 0), (1, 0)], constant_values=-np.inf)).T[::-1][: units + 1]
        )
    return _winners(bids, ranks, float(reserve)), np.maximum(ranks[units], reserve)[:, None]


@njit(cache=True)
def _ranked(bids: Floats, count: int) -> Floats:
    """Each bid sinks through the ranks by minima and maxima, which run over many auctions at once with no branch."""
    ranks, sinking = np.full((count, len(bids)), -np.inf), np.empty(len(bids))
    for bid in range(bids.shape[1]):
        for auction in range(len(bids)):
            sinking[auction] = bids[auction, bid]
        for rank in range(min(bid + 1, count)):
            for auction in range(len(bids)):
                held = ranks[rank, auction]
                ranks[rank, auction], sinking[auction] = max(held, sinking[auction]), min(held, sinking[auction])
    return ranks


@njit(cache=True)
def _winners(bids: Floats, ranks: Floats, reserve: float) -> Floats:
    won, spare, lowest = np.empty(bids.shape[::-1]), np.zeros(len(bids)), ranks[len(ranks) - 2]
    for rank in range(len(ranks) - 1):  # how many of the bids that equal the lowest winning one may win
        for auction in range(len(bids)):
            spare[auction] += ranks[rank, auction] == lowest[auction]
    for bid in range(bids.shape[1]):
        for auction in range(len(bids)):
            own = bids[auction, bid]
            tied = (own == lowest[auction]) & (spare[auction] > 0)
            spare[auction] -= tied
            won[bid, auction] = ((own > lowest[auction]) | tied) & (own >= reserve)
    return won.T
