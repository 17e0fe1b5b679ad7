"""One buyer and one seller of one good, neither of whom knows what it is worth to the other."""

from typing import Any

import numpy as np

from quidpro.documents import Document, Number, validate
from quidpro.frozen import Floats
from quidpro.mechanisms.market import Market
from quidpro.mechanisms.priors import Types, Uncertain

SIDES = np.array([1.0, -1.0])
"""The buyer gains the good, and the seller gives it up."""


class TradeTerms(Document):
    buyer: Uncertain
    seller: Uncertain
    bids: dict[str, Number] | None = None


class Trade(Market):
    """The buyer's value and the seller's cost, each a number or a prior. Beside priors, `bids` may give one real
    auction's. An allocation is the chance of trade, once for each of the two.

    >>> Trade(buyer={"uniform": [0, 1]}, seller=0.3)
    <Trade 'trade': a buyer and a seller>
    """

    kind = "trade"
    fields = ("price",)
    one_role = False

    def __init__(self, buyer: Any, seller: Any, *, name: str = "trade", **terms: Any) -> None:
        given = validate({"buyer": buyer, "seller": seller, **terms}, TradeTerms)
        self.name, self.types = name, Types.of([[given.buyer], [given.seller]], 1)
        self._seat(["buyer", "seller"])
        self._submit({bidder: [bid] for bidder, bid in (given.bids or {}).items()})

    def values(self, types: Floats, table: Floats, allocation: Floats) -> Floats:
        return allocation * types[..., 0] * SIDES

    def best_welfare(self, honest: Floats, values: Floats) -> Floats:
        return np.maximum(honest[:, 0, 0] - honest[:, 1, 0], 0)

    def excess(self, allocation: Floats) -> Floats:
        return np.maximum(np.maximum(-allocation, allocation - 1).max(axis=1), np.ptp(allocation, axis=1))

    def describe(self, table: Floats, allocation: Floats) -> list[dict[str, Any]]:
        return [
            {"bidder": self.bidders[row], "bid": table[row, 0].item(), "units": (allocation * SIDES)[row].item()}
            for row in np.flatnonzero(allocation)
        ]

    def deals(self, allocation: Floats) -> float:
        return float(allocation[:, 0].sum())

    def shaded(self, table: Floats, shares: Floats) -> Floats:
        return table - np.abs(table) * (shares * SIDES)[:, None]

    @property
    def size(self) -> str:
        return "a buyer and a seller"
