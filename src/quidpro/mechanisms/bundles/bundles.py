"""Goods that are sold in bundles, to bidders whose bids are exclusive alternatives."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field
from scipy import sparse

from quidpro.documents import Document, Number, validate
from quidpro.errors import InputError, counted, listing, suggest
from quidpro.frozen import Floats
from quidpro.mechanisms.market import Disguise, Market, require_distinct
from quidpro.mechanisms.mechanism import Clock, StoppedError
from quidpro.mechanisms.packing.programme import Programme
from quidpro.mechanisms.priors import Prior, Types
from quidpro.planning.sets import starts_of

_SPLITS = 6


class _Bid(Document):
    goods: list[str] = Field(min_length=1)
    price: Annotated[Number, Field(ge=0)] | Prior


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, dict) else given


class BundlesTerms(Document):
    bidders: dict[str, Annotated[list[_Bid], BeforeValidator(_as_list)]]
    goods: list[str] | None = None


class Bundles(Market):
    """Each of the `bidders` has one bid or a list, of which at most one wins. `goods` guards against misspelt ones.

    >>> Bundles({"local": {"goods": ["A"], "price": 8}, "global": {"goods": ["A", "B"], "price": 10}})
    <Bundles 'bundles': 2 bidders, 2 goods>
    """

    kind = "bundles"
    fields = ("price",)
    _per_bid = ("wanted",)

    def __init__(self, bidders: Any, goods: Any = None, *, name: str = "bundles") -> None:
        given = validate({"bidders": bidders, "goods": goods}, BundlesTerms)
        bids = [(owner, bid) for owner, own in enumerate(given.bidders.values()) for bid in own]
        names = given.goods or list(dict.fromkeys(good for _, bid in bids for good in bid.goods))
        require_distinct([good.casefold() for good in names], "goods (in any letter case)")
        places = {good.casefold(): place for place, good in enumerate(names)}
        for owner, bid in bids:
            for good in (good for good in bid.goods if good.casefold() not in places):
                raise InputError(f"{list(given.bidders)[owner]}: there is no good {good!r}; {suggest(good, names)}")
        bundles = [[places[good.casefold()] for good in bid.goods] for _, bid in bids]
        self._seat(list(given.bidders), [owner for owner, _ in bids])
        self._stock(name, names, bundles, Types.of([[bid.price] for _, bid in bids], 1))

    def _stock(self, name: str, goods: Sequence[str], bundles: Sequence[Sequence[int]], types: Types) -> None:
        self.name, self.goods, self.types = name, tuple(goods), types
        self.wanted = incidence(bundles, len(goods))
        """A sparse table with a row for each bid, and a 1 for each of its goods."""

    @cached_property
    def _limits(self) -> sparse.csr_array:
        """A row for each good and for each bidder, which at most one winning bid may have."""
        return sparse.hstack([self.wanted, incidence(self.owners[:, None].tolist(), len(self.bidders))]).T.tocsr()

    @cached_property
    def _programme(self) -> Programme:
        return Programme(self._limits, np.ones(self._limits.shape[0]), self.owners, len(self.bidders))

    @property
    def needs_solver(self) -> bool:
        return True

    def solve(self, prices: Floats, clock: Clock, margins: bool = False) -> tuple[Floats, Any]:
        """1 for each of the bids of the greatest total price that can win together; and the margins, if asked for."""
        solved = self._programme.solve(
            prices, 1.0 * (prices > 0), margins=margins, deadline=clock.deadline, progress=clock.progress
        )
        if not solved.proved or solved.amounts is None:
            raise StoppedError(solved.amounts, solved.bound)
        return solved.amounts, solved.margins

    def values(self, types: Floats, table: Floats, allocation: Floats) -> Floats:
        """A bundle is worth the best of the bidder's bids that it holds."""
        prices = types[..., 0].copy("F")
        for larger, smaller in self._nested:
            np.maximum(prices[:, larger], types[:, smaller, 0], out=prices[:, larger])
        return self.per_bidder(allocation * prices)

    @cached_property
    def _nested(self) -> list[tuple[int, int]]:
        """Pairs of one bidder's bids of which the first holds all the goods of the second."""
        cells = self.wanted.tocoo()
        _, own_goods = np.unique(self.owners[cells.row] * len(self.goods) + cells.col, return_inverse=True)
        own = sparse.csr_array((cells.data, (cells.row, own_goods)), (len(self.owners), len(own_goods)))
        shared = (own @ own.T).tocoo()
        inside = (shared.data == self.wanted.sum(axis=1)[shared.col]) & (shared.row != shared.col)
        return list(zip(shared.row[inside].tolist(), shared.col[inside].tolist(), strict=True))

    def best_welfare(self, honest: Floats, values: Floats) -> Floats:
        return np.array([self.solve(prices, Clock())[0] @ prices for prices in honest[..., 0]])

    def excess(self, allocation: Floats) -> Floats:
        return np.hstack([-allocation, (self._limits @ allocation.T).T - 1]).max(axis=1, initial=0)

    def goods_of(self, row: int) -> list[int]:
        return self.wanted.indices[self.wanted.indptr[row] : self.wanted.indptr[row + 1]].tolist()

    def bid_name(self, row: int) -> str:
        return f"{super().bid_name(row)}, for {listing(self.goods[good] for good in self.goods_of(row))}"

    def describe(self, table: Floats, allocation: Floats) -> list[dict[str, Any]]:
        return [
            {
                "bidder": self.bidders[self.owners[row]],
                "bid": table[row, 0].item(),
                "goods": [self.goods[good] for good in self.goods_of(row)],
            }
            for row in np.flatnonzero(allocation).tolist()
        ]

    def disguises(self, bidder: int) -> Iterator[Disguise]:
        """One of its bundles is split in two, and the false name bids for the second part."""
        rows, count = np.flatnonzero(self.owners == bidder).tolist(), len(self.owners)
        cuts = [(row, cut) for row in rows for cut in {1, len(self.goods_of(row)) // 2, len(self.goods_of(row)) - 1}]
        for row, cut in [(row, cut) for row, cut in cuts if 0 < cut < len(self.goods_of(row))][:_SPLITS]:
            market, sources = self._with_alias(bidder, [row])
            bundles = [*map(self.goods_of, range(count)), self.goods_of(row)[cut:]]
            bundles[row] = bundles[row][:cut]
            market.wanted, own = incidence(bundles, len(self.goods)), np.append(rows, count)
            parts, wholes = market.wanted[own].toarray(), self.wanted[rows].toarray()

            def worth(
                types: Floats, _: Floats, allocation: Floats, parts: Floats = parts, wholes: Floats = wholes
            ) -> Floats:
                held = (allocation[:, [*rows, count]] @ parts) @ wholes.T >= wholes.sum(axis=1)
                return (held * types[:, rows, 0]).max(axis=1)

            yield Disguise(market, sources, worth)

    @property
    def size(self) -> str:
        return f"{super().size}, {counted(len(self.goods), 'good')}"


def incidence(sets: Sequence[Sequence[int]], width: int) -> sparse.csr_array:
    members = [sorted(set(one)) for one in sets]
    starts = starts_of(list(map(len, members)))
    columns = np.array([member for one in members for member in one], np.int64)
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(sets), width))
