"""Rationality, efficiency, budget and envy, measured where nobody lies."""

from typing import NamedTuple

import numpy as np

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.divisions.division import Division
from quidpro.mechanisms.mechanism import BALANCED, EFFICIENT, ENVY_FREE, NO_DEFICIT, RATIONAL, Strategy
from quidpro.mechanisms.play import FaultError, Game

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
    """Each property that applies; and the bidders, from the one with the most at stake, a loser after each winner."""
    market, types = game.market, game.market.types
    count = int(np.clip(min(tries, _MOST_NUMBERS / max(types.fixed.size, 1)), 1, _MOST_PROFILES))
    finite = types.count <= count and not game.mechanism.random
    profiles = types.every()[0] if finite else types.evenly(count, generator)
    table, luck = strategy(honest := market.honest(profiles)), game.luck(len(profiles), generator)
    allocation, payments, values, revenue, welfare = game.outcomes(profiles, table, luck)
    game.require_feasible(table, allocation)
    again = game.awards(table[:64], None if luck is None else luck[:64], None)
    if not all(np.allclose(a, b[:64], 1e-9, 0) for a, b in zip(again, (allocation, payments), strict=True)):
        raise FaultError(
            f"{game.mechanism.name}: the same bids gave two awards; set `random = True`, and draw on `bids.luck` alone"
        )
    utilities = values - payments
    shortfalls = {
        RATIONAL: -utilities.min(axis=1),
        EFFICIENT: market.best_welfare(honest, values) - welfare,
        NO_DEFICIT: utilities.sum(axis=1) - welfare,
        BALANCED: np.abs(revenue),
    }
    if isinstance(market, Division):
        shortfalls[ENVY_FREE] = market.envy(profiles, allocation)
    stakes, found = np.abs(values) + np.abs(payments), {}
    for name, shortfall in shortfalls.items():
        if not np.isnan(shortfall).any():
            shortfall = shortfall * (shortfall > _TOLERANCE * (stakes.sum(axis=1) + np.abs(np.nan_to_num(welfare))))
            bids = table[shortfall.argmax()] if shortfall.any() else None
            found[name] = Property(shortfall.max().item() + 0.0, bids, len(profiles), finite and len(profiles) > 1)
    order = np.lexsort((generator.random(len(market.bidders)), -stakes.sum(axis=0)))
    winning = stakes.sum(axis=0)[order] > 0
    turns = np.where(winning, winning.cumsum(), (~winning).cumsum() + 1.5)
    return found, order[np.argsort(turns, kind="stable")]
