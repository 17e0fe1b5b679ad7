"""One bidder, a pair, or a bidder with a false name, and what their reports earn them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from quidpro.errors import InputError
from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.market import Disguise, Market
from quidpro.mechanisms.mechanism import StoppedError
from quidpro.mechanisms.play import Game

NOISE = 1e-12
"""A gain below this share of the money at stake is a rounding error."""


class Situations(NamedTuple):
    """The first axis is the case, in which the liar picks one report. The second is what it doesn't know then."""

    types: Floats
    table: Floats
    """The bids if nobody lies."""
    luck: Floats | None
    chances: Floats
    """Of each entry along the second axis."""

    def take(self, cases: slice | Ints) -> "Situations":
        return Situations(
            self.types[cases], self.table[cases], None if self.luck is None else self.luck[cases], self.chances
        )


@dataclass
class Tally:
    tries: int = 0
    stopped: bool = False


@dataclass(frozen=True, eq=False)
class Liar:
    game: Game
    bidders: tuple[int, ...]
    alias: int | None = None
    """Which of the market's disguises it wears."""

    @cached_property
    def _disguise(self) -> Disguise | None:
        if self.alias is None:
            return None
        if (found := next(islice(self.game.market.disguises(self.bidders[0]), self.alias, None), None)) is None:
            raise InputError("the false name doesn't fit this market")
        return found

    @cached_property
    def market(self) -> Market:
        """As the mechanism sees it."""
        return self._disguise.market if self._disguise else self.game.market

    @cached_property
    def _names(self) -> list[int]:
        return [*self.bidders, *[len(self.market.bidders) - 1] * bool(self._disguise)]

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(np.isin(self.market.owners, self._names))

    @cached_property
    def _sources(self) -> Ints:
        return self._disguise.sources if self._disguise else np.arange(len(self.market.owners))

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        low, high = self.game.market.report_range
        return np.tile(low, len(self.rows)), np.tile(high, len(self.rows))

    def usual(self, situations: Situations) -> Floats:
        """A report for each case: the numbers of its own bids, end to end."""
        return situations.table[:, 0, self._sources[self.rows]].reshape(len(situations.table), -1)

    def honest_utilities(self, situations: Situations) -> Floats:
        plain = Liar(self.game, self.bidders)
        return plain.utilities(situations, plain.usual(situations)[:, None])[:, 0]

    def noise(self, situations: Situations) -> Floats:
        table = situations.table[:, :16]
        return NOISE * self.game.market.at_stake(table.reshape(-1, *table.shape[2:])).reshape(len(table), -1).max(
            axis=1
        )

    def utilities(self, situations: Situations, reports: Floats, tally: Tally | None = None) -> Floats:
        """With the axes (case, report, unknown). NaN for a report that the mechanism refuses or can't price.

        With a `tally`, the reports that there is no time for are NaN too.
        """
        game, (cases, count, _), unknowns = (
            self.game._replace(market=self.market),
            reports.shape,
            len(situations.chances),
        )
        found, reports = np.full((cases * count, unknowns), np.nan), reports.reshape(cases * count, len(self.rows), -1)
        types, tables = (np.ascontiguousarray(part.transpose(3, 2, 0, 1)) for part in situations[:2])
        tables, step = tables[:, self._sources], max(1, game.batch // unknowns)
        for first in range(0, len(found), step):
            at = np.arange(first, min(first + step, len(found))) // count
            table = tables.take(at, axis=2)
            table[:, self.rows] = reports[first : first + step].T[..., None]
            true, table = (part.reshape(*part.shape[:2], -1).T for part in (types.take(at, axis=2), table))
            luck = None if situations.luck is None else situations.luck[at].ravel()
            try:
                if tally:
                    game.clock.require_time()
                found[first : first + step] = self._earned(game, true, table, luck).reshape(-1, unknowns)
            except StoppedError:
                if not tally:
                    raise
                tally.stopped = True
                break
            if tally:
                tally.tries += len(table)
        return found.reshape(cases, count, unknowns)

    def _earned(self, game: Game, types: Floats, table: Floats, luck: Floats | None) -> Floats:
        own = types[:, self._sources] if self._disguise else types
        allocation, payments = game.awards(table, luck, self.market.delivered(own, table), lenient=True)
        with np.errstate(all="ignore"):
            if self._disguise:
                worth = self._disguise.worth(types, table, allocation)
            else:
                worth = self.market.values(types, table, allocation)[:, self._names].sum(axis=1)
            paid = payments if self.market.quasilinear else payments * self.market.worth_of_money(own)
            return np.where(np.isfinite(payments.sum(axis=1)), worth - paid[:, self._names].sum(axis=1), np.nan)
