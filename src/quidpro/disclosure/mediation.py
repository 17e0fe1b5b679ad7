"""Mechanisms that settle a scenario from its parties' declarations."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from quidpro.frozen import Floats
from quidpro.mechanisms.choices.rules import clarke
from quidpro.mechanisms.divisions.rules import AdjustedWinner
from quidpro.mechanisms.mechanism import Bids
from quidpro.negotiation.forum import Staged
from quidpro.preferences.declaration import Declaration, Hearsay
from quidpro.preferences.pareto import evaluate_all, pareto_front
from quidpro.preferences.projection import sample_of, terms_of
from quidpro.preferences.welfare import Welfare
from quidpro.scenarios.scenario import Scenario

_MOST_OPTIONS = 2**15
_SILENCE = Declaration()


class Settlement(NamedTuple):
    utilities: Floats
    """What each party truly gets, before payments."""
    payments: Floats
    deal: Floats | None
    """The outcome that everyone sees, as a table of one row."""


class Table:
    """The options before a mechanism, which no declaration changes: all outcomes, or the true front and a sample."""

    def __init__(self, truth: Scenario) -> None:
        self.truth, space = truth, truth.space
        few = space.size <= _MOST_OPTIONS
        self.rows = (
            space.rows(np.arange(len(space)))
            if few
            else np.vstack([pareto_front(truth.utilities).rows, sample_of(space)])
        )
        self.reservations = np.array([party.reservation for party in truth.parties])
        self.no_deal = Settlement(self.reservations, np.zeros(len(truth.parties)), None)

    @cached_property
    def worth(self) -> Floats:
        return evaluate_all(self.truth.utilities, self.rows)

    @cached_property
    def room(self) -> Floats:
        """From each party's reservation value to its best, as in a tournament's advantage."""
        room = self.worth.max(axis=0) - self.reservations
        return np.where(room > 0, room, 1)

    def heard(self, staged: Staged) -> list[Hearsay]:
        said = {seat: declaration for seat, _, declaration in staged.opening}
        return [said.get(seat, _SILENCE).heard(self.truth.space) for seat in range(len(self.truth.parties))]

    def gains(self, staged: Staged) -> Floats:
        """Declared utilities less declared reservation values, a column per party."""
        truths = self.truth.utilities
        columns = [
            (self.worth[:, seat] if heard.utility is truths[seat] else heard.utility.evaluate(self.rows))
            - heard.reservation
            for seat, heard in enumerate(self.heard(staged))
        ]
        return np.column_stack(columns)

    def offered(self, utilities: Floats, deal: Floats) -> Settlement:
        """A party refuses what is truly worse than no deal."""
        return (
            self.no_deal._replace(utilities=utilities, deal=deal)
            if (utilities >= self.reservations - 1e-12).all()
            else self.no_deal
        )


def _mediator(welfare: str, by_range: bool = False) -> Callable[[Table, Staged], Settlement]:
    """Of the options that nobody has declared worse than no deal. Gains count as shares of the most that each can gain,
    or of its range, so that no declaration's scale matters."""

    def settle(table: Table, staged: Staged) -> Settlement:
        gains = table.gains(staged)
        if not len(rational := np.flatnonzero((gains >= -1e-12).all(axis=1))):
            return table.no_deal
        units = np.ptp(gains, axis=0) if by_range else gains[rational].max(axis=0)
        shares = np.divide(
            gains[rational].clip(min=0), units, out=np.ones((len(rational), len(units))), where=units > 0
        )
        rule = Welfare(welfare)
        scores = rule.of_rows(shares)
        leaders = np.flatnonzero(scores >= scores.max() * (1 - 1e-6))
        chosen = rational[leaders[rule.best(shares[leaders]) if len(leaders) > 1 else 0]]
        return table.offered(table.worth[chosen], table.rows[[chosen]])

    return settle


def _vcg(table: Table, staged: Staged) -> Settlement:
    """Utility is money, no deal is an option too, and the result binds."""
    gains = table.gains(staged)
    chosen, payments = clarke(np.vstack([np.zeros(gains.shape[1]), gains]).T[None])
    if chosen[0] == 0:
        return table.no_deal._replace(payments=payments[0])
    return Settlement(table.worth[chosen[0] - 1], payments[0], table.rows[[chosen[0] - 1]])


def _adjusted_winner(table: Table, staged: Staged) -> Settlement:
    """An issue is an item, and its winner's favourite value is taken. The one that is split is drawn by lot."""
    heard = table.heard(staged)
    favourites, terms = np.empty((2, len(table.truth.space.issues))), [terms_of(own.utility) for own in heard]
    for issue, parts in enumerate(zip(*terms, strict=True)):
        codes = np.union1d(parts[0][0], parts[1][0])
        added = np.array([np.interp(codes, *part) for part in parts])
        favourites[:, issue] = [codes[np.lexsort((added[1 - seat], added[seat].round(12)))[-1]] for seat in (0, 1)]
    worth = np.array([[np.interp(favourites[:, issue], *part) for issue, part in enumerate(own)] for own in terms])
    stakes = np.array([worth[0, :, 0] - worth[0, :, 1], worth[1, :, 1] - worth[1, :, 0]]).clip(min=0)
    market: Any = None  # the rule reads only the points
    shares = AdjustedWinner().run(Bids(market, stakes[None])).allocation[0, 0]
    rows = np.array([np.where(won, *favourites) for won in (shares > 0, shares == 1)])
    chance = shares[(shares > 0) & (shares < 1)].max(initial=0)
    lottery = np.array([chance, 1 - chance])
    if any(lottery @ own.utility.evaluate(rows) < own.reservation - 1e-12 for own in heard):
        return table.no_deal
    return table.offered(lottery @ evaluate_all(table.truth.utilities, rows), rows[[lottery.argmax()]])


MECHANISMS: dict[str, Callable[[Table, Staged], Settlement]] = {
    "nash-mediator": _mediator("nash"),
    "kalai-smorodinsky-mediator": _mediator("leximin"),
    "utilitarian-mediator": _mediator("utilitarian", by_range=True),
    "adjusted-winner": _adjusted_winner,
    "vcg": _vcg,
}


def unfit(mechanism: str, scenario: Scenario) -> str | None:
    """Why a mechanism can't settle a scenario, if it can't."""
    if mechanism == "adjusted-winner" and (len(scenario.parties) != 2 or scenario.space.allowed is not None):
        return "it needs two parties, and issues that can be combined freely"
    return None
