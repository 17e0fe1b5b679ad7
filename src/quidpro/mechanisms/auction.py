"""One auction: who wins, and what is paid."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from quidpro.documents import without_nan
from quidpro.frozen import Floats
from quidpro.mechanisms.bidding import Bidding
from quidpro.mechanisms.market import Market
from quidpro.mechanisms.mechanism import Award, Bids, Mechanism, StoppedError, claimed
from quidpro.mechanisms.play import Game

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Auction:
    """Values and welfare take the bids for the truth."""

    market: Market
    mechanism: Mechanism
    allocation: list[dict[str, Any]]
    """A record for each thing that is awarded."""
    values: dict[str, float]
    """What the outcome is worth to each bidder. A supplier's is minus its cost."""
    payments: dict[str, float] | None
    """What each bidder pays, so a supplier's is negative. None if it stopped at the time limit."""
    welfare: float
    """Everyone's gain together. NaN in a tender whose score gives it no measure in money."""
    bound: float
    """If it stopped, no allocation has more welfare than this."""
    details: dict[str, Any]

    @property
    def stopped(self) -> bool:
        return self.payments is None

    @property
    def status(self) -> str:
        return "stopped" if self.stopped else "exact"

    @property
    def revenue(self) -> float | None:
        """What the host takes in. A buyer's is negative."""
        return None if self.payments is None else sum(self.payments.values()) + 0.0

    @property
    def utilities(self) -> dict[str, float] | None:
        paid = self.payments
        return None if paid is None else {name: value - paid[name] + 0.0 for name, value in self.values.items()}

    @property
    def surplus(self) -> float | None:
        """The host's gain: a seller's revenue, or what the purchase is worth to a buyer less what it pays."""
        return None if self.revenue is None else self.welfare - sum(self.values.values()) + self.revenue

    @property
    def winners(self) -> list[str]:
        return list(dict.fromkeys(record["bidder"] for record in self.allocation if "bidder" in record))

    @property
    def notes(self) -> list[str]:
        return [*self.market.notes, *self.details.get("notes", ())]

    def to_dict(self) -> dict[str, Any]:
        found = {
            "name": self.market.name,
            "market": self.market.kind,
            "mechanism": self.mechanism.name,
            "guarantees": sorted(claimed(self.mechanism, self.market)) if self.market.bidders else [],
            "status": self.status,
            "welfare": self.welfare,
            "bound": self.bound if np.isfinite(self.bound) else None,
            "revenue": self.revenue,
            "surplus": self.surplus,
            "winners": self.winners,
            "allocation": self.allocation,
            "payments": self.payments,
            "utilities": self.utilities,
        }
        return without_nan(self.details | found | {"notes": self.notes})

    def to_frame(self) -> "pandas.DataFrame":
        """A row per bidder."""
        import pandas

        columns = {"value": self.values, "payment": self.payments, "utility": self.utilities}
        return pandas.DataFrame(columns, list(self.values), dtype=float).rename_axis("bidder")

    def plot(self) -> "Figure":
        from quidpro.mechanisms.figure import auction_figure

        return auction_figure(self)

    def __repr__(self) -> str:
        end = f"stopped, with a bound of {self.bound:.9g}" if self.stopped else f"revenue {self.revenue:.9g}"
        return f"<Auction by {self.mechanism.name}: welfare {self.welfare:.9g}, {end}>"


def hold(game: Game, types: Floats, table: Floats, bidding: Bidding | None, seed: int) -> Auction:
    """`types` and `table` hold one auction. With a `bidding`, those bids count as honest, and others are made."""
    mechanism, market, clock, _ = game
    table, luck = bidding.strategy(table) if bidding else table, game.luck(1, np.random.default_rng(seed))
    notes = [bidding.remark] if bidding and bidding.remark else []
    try:
        allocation, payments, values, _, welfare = game.outcomes(types, table, luck)
        game.require_feasible(table, allocation)
        bids, award = Bids(market, table[0], luck and luck[0], clock), Award(allocation[0], payments[0])
        details = mechanism.details(bids, award) if market.bidders else {"notes": ["There are no bids."]}
        if not np.array_equal(types, table) and market.delivered(types, table) is not None:
            agreed = game.awards(table, luck, None).payments[0]
            notes += [
                f"{market.bidders[at]} delivered worse than it promised, so it is paid {-payments[0, at]:,.2f}, "
                f"not {-agreed[at]:,.2f}."
                for at in np.flatnonzero(agreed != payments[0])
            ]
        paid, bound = dict(zip(market.bidders, (payments[0] + 0.0).tolist(), strict=True)), welfare.item()
    except StoppedError as stop:
        allocation = np.zeros((1, *market.allocation_shape)) if stop.allocation is None else stop.allocation[None]
        values, details, paid, bound = market.values(types, table, allocation), {}, None, stop.bound
        welfare = values.sum(axis=1) + market.host_value(types, table, allocation)
    details = details | {"notes": [*details.get("notes", ()), *notes]}
    worth = dict(zip(market.bidders, (values[0] + 0.0).tolist(), strict=True))
    return Auction(
        market, mechanism, market.describe(table[0], allocation[0]), worth, paid, welfare.item(), bound, details
    )
