"""Rationality, efficiency, budget and envy, measured where nobody lies."""

import time
from typing import NamedTuple

import numpy as np

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.audits.liar import NOISE
from quidpro.mechanisms.divisions.division import Division
from quidpro.mechanisms.mechanism import BALANCED, EFFICIENT, ENVY_FREE, NO_DEFICIT, RATIONAL, FaultError, Strategy
from quidpro.mechanisms.play import Game

_TOLERANCE, _MOST_PROFILES, _MOST_NUMBERS = 1e-10, 2**16, 2**22


class Property(NamedTuple):
    shortfall: float
    """The worst that was seen: a bidder's loss, the welfare forgone, the host's deficit or its balance, or envy."""
    bids: Floats | None
    """With which that happened."""
    profiles: int
    exhaustive: bool

    @property
    def verdict(self) -> str:
        if self.shortfall:
            return f"fails by {self.shortfall:.6g}"
        if self.exhaustive:
            return "holds: proved for all types"
        return "holds for these bids" if self.profiles == 1 else f"held in {self.profiles:,} profiles"


def measured(
    game: Game, strategy: Strategy, tries: float, generator: np.random.Generator
) -> tuple[dict[str, Property], Ints]:
    """Each property that applies; and the bidders, from the one with the most at stake, a loser after each winner.

    It takes no new batch of profiles once a fifth of the time is gone.
    """
    market, types, enough = game.market, game.market.types, game.clock.share(0.2).deadline
    count = int(np.clip(min(tries, _MOST_NUMBERS / max(types.fixed.size, 1)), 1, _MOST_PROFILES))
    finite = types.count <= count and not game.mechanism.random
    profiles = types.every()[0] if finite else types.evenly(count, generator)
    worst, stakes, done = dict[str, tuple[float, Floats]](), np.zeros(len(market.bidders)), 0
    while done < len(profiles) and not (done and time.monotonic() > enough):
        part = profiles[done : done + min(game.batch, 4 * done + 1)]
        table, shortfalls, at_stake = _shortfalls(game, strategy, part, game.luck(len(part), generator))
        for name, shortfall in shortfalls.items():
            if not shortfall.max() <= worst.get(name, (-1,))[0] and not np.isnan(worst.get(name, (0,))[0]):
                worst[name] = shortfall.max().item() + 0.0, table[shortfall.argmax()]
        stakes, done = stakes + at_stake, done + len(part)
    found = {
        name: Property(shortfall, bids if shortfall else None, done, finite and done == len(profiles) > 1)
        for name, (shortfall, bids) in worst.items()
        if not np.isnan(shortfall)
    }
    order = np.lexsort((generator.random(len(stakes)), -stakes))
    winning = stakes[order] > 0
    return found, order[np.argsort(np.where(winning, winning.cumsum(), (~winning).cumsum() + 1.5), kind="stable")]


def _shortfalls(
    game: Game, strategy: Strategy, profiles: Floats, luck: Floats | None
) -> tuple[Floats, dict[str, Floats], Floats]:
    """With the bids before them, and each bidder's stake after. A shortfall is NaN where it has no measure."""
    market = game.market
    table = strategy(honest := market.honest(profiles))
    allocation, payments, values, revenue, welfare = game.outcomes(profiles, table, luck)
    game.require_feasible(table, allocation)
    again = game.awards(table[:16], None if luck is None else luck[:16], market.delivered(profiles[:16], table[:16]))
    if not all(np.allclose(a, b[:16], 1e-9, 0) for a, b in zip(again, (allocation, payments), strict=True)):
        raise FaultError(
            f"{game.mechanism.name}: the same bids gave two awards; set `random = True`, and draw on `bids.luck` alone"
        )
    utilities, stakes = values - payments, np.abs(values) + np.abs(payments)
    if not market.quasilinear:
        return table, {}, stakes.sum(axis=0)
    shortfalls = {
        RATIONAL: -utilities.min(axis=1),
        EFFICIENT: market.best_welfare(honest, values) - welfare,
        NO_DEFICIT: utilities.sum(axis=1) - welfare,
        BALANCED: np.abs(revenue),
    }
    if isinstance(market, Division):
        shortfalls[ENVY_FREE] = market.envy(profiles, allocation)
    noise = _TOLERANCE * (stakes.sum(axis=1) + np.abs(np.nan_to_num(welfare))) + NOISE * market.at_stake(table)
    return table, {name: one * (one > noise) for name, one in shortfalls.items()}, stakes.sum(axis=0)
