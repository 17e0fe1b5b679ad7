"""The best score within budgets on other attributes (after Grandoni, Krysta, Leonardi and Ventre 2010).

Each bid's use of a budget B is rounded down to steps of εB/n, for a demand of n units, and a dynamic programme finds
the exact best among the awards that then fit. They include every award within the true budgets, and none that is more
than εB over. No price moves that set, so the rule is monotone, and VCG's payments within it are the critical ones.
"""

from collections.abc import Collection, Iterator
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from quidpro.documents import Number
from quidpro.errors import InputError, located
from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.mechanism import NO_DEFICIT, TRUTHFUL, Award, Bids
from quidpro.mechanisms.tenders.rules import TenderRule, require_linear
from quidpro.mechanisms.tenders.score import field
from quidpro.mechanisms.tenders.tender import Tender

_MOST_CELLS, _MOST_WORK = 2**28, 2e10
_RESERVE = -1


class _Option(NamedTuple):
    row: int
    units: int
    gain: float
    steps: tuple[int, ...]


class _Stage(NamedTuple):
    """One supplier's menu for one lot, or the reserve's."""

    owner: int
    options: list[_Option]


class Budgeted(TenderRule):
    """At least the best score that fits the `budgets`, with none exceeded by more than the share `epsilon`."""

    vectorised: ClassVar[bool] = False
    guarantees: ClassVar[Collection[str]] = (TRUTHFUL,)
    budgets: dict[str, Annotated[Number, Field(gt=0)]] = Field(min_length=1)
    epsilon: Number = Field(0.05, gt=0, le=1)

    def check(self, market: Tender) -> None:
        require_linear(market, "it")
        if np.isfinite(market.capacities).any() or market.model:
            raise InputError("it takes bids, with a capacity for each but none for a supplier as a whole")
        for name, place in zip(self.budgets, self._places(market), strict=True):
            if not place or market.score.objectives.signs[place] > 0 or market.types.extremes[..., place].min() < 0:
                raise InputError(f"a budget is on an attribute to minimise that is never negative, not on {name!r}")
        cells = (market.demands[market.lot_of] + 1) * float(self._room(market) + 1) ** len(self.budgets)
        if (
            cells.sum() > _MOST_CELLS
            or cells @ market.most * min(market.demands.sum(), len(market.bidders)) > _MOST_WORK
        ):
            raise InputError(
                f"its table would be too large for {market.demands.sum():,.0f} units and {len(self.budgets)} budgets; "
                "allow a larger `epsilon`, or count the demand in larger units"
            )

    def claims(self, market: Tender) -> Collection[str]:
        """If the reserve would break a budget, a supplier can be worth more than it."""
        uses = np.nan_to_num(market.outside_options[:, 1:][:, self._places(market)]).any()
        return [name for name in super().claims(market) if name != NO_DEFICIT or not uses]

    def unpriced(self, market: Tender, bidder: str) -> str:
        return (
            f"no award fits the budgets without {bidder}, so no rival sets its price; give a `reserve` that fits them"
        )

    def run(self, bids: Bids[Tender]) -> Award:
        tender, lots = bids.market, list(self._lots(bids))
        total, amounts = self._best(bids, lots, None)
        if total == -np.inf:
            raise InputError("no award meets the demand within the budgets")
        payments = tender.per_bidder(-amounts * bids.price)
        for winner in np.unique(tender.owners[amounts > 0]):
            payments[winner] -= max(total - self._best(bids, lots, winner)[0], 0) / (tender.score.slope or 1)
        return Award(amounts, payments)

    def reprice(self, bids: Bids[Tender], award: Award, delivered: Floats) -> Floats:
        """A supplier who uses more of a budget than it promised is in breach, and is not paid."""
        over = (delivered > bids.table)[:, self._places(bids.market)].any(axis=1) & (award.allocation > 0)
        return np.where(bids.market.per_bidder(over) > 0, 0, super().reprice(bids, award, delivered))

    def details(self, bids: Bids[Tender], award: Award) -> dict[str, Any]:
        found, tender, places = super().details(bids, award), bids.market, self._places(bids.market)
        unmet = tender.unmet(award.allocation)
        used = award.allocation @ bids.table[:, places] + unmet @ np.nan_to_num(
            tender.outside_options[:, 1:][:, places]
        )
        found["budgets"] = {}
        for (name, budget), amount in zip(self.budgets.items(), used.tolist(), strict=True):
            overshoot = amount - budget if amount > budget * (1 + 1e-12) else 0.0
            found["budgets"][name] = {"budget": budget, "used": amount, "overshoot": overshoot}
            verdict = f"an overshoot of {overshoot / budget:.2%}" if overshoot else "within it"
            found["notes"].append(f"{name}: {amount:,.6g} of a budget of {budget:,.6g}, which is {verdict}.")
        return found

    def microseconds(self, market: Tender) -> float:
        cells = float(self._room(market) + 1) ** len(self.budgets) * market.demands.mean()
        return (1 + min(market.demands.sum(), len(market.bidders))) * (market.most.sum() + 5) * (10 + cells / 400)

    def _places(self, tender: Tender) -> list[int]:
        with located("budgets"):
            return [field(name, tender.score.objectives) for name in self.budgets]

    def _room(self, tender: Tender) -> int:
        """How many steps each budget has."""
        return int(tender.demands.sum() / self.epsilon + 1e-9)

    def _lots(self, bids: Bids[Tender]) -> Iterator[list[_Stage]]:
        tender, places, room = bids.market, self._places(bids.market), self._room(bids.market)
        sizes = np.array(list(self.budgets.values())) * self.epsilon / max(tender.demands.sum(), 1)
        gains = tender.gains(bids.table)

        def options(row: int, most: float, gain: float, use: Floats) -> list[_Option]:
            steps = np.floor(np.outer(np.arange(1, most + 1), use.clip(min=0)) / sizes).clip(max=room + 1).astype(int)
            every = (_Option(row, units, units * gain, tuple(used)) for units, used in enumerate(steps.tolist(), 1))
            return [option for option in every if max(option.steps) <= room and np.isfinite(gain)]

        for lot, demand in enumerate(tender.demands):
            stages: dict[int, list[_Option]] = {}
            for row in np.flatnonzero(tender.lot_of == lot).tolist():
                found = options(row, tender.most[row], gains[row], bids.table[row, places])
                stages.setdefault(tender.owners[row], []).extend(found)
            if np.isfinite(tender.reserves[lot]):
                stages[_RESERVE] = options(_RESERVE, demand, 0, np.nan_to_num(tender.outside_options[lot, 1:][places]))
            yield [_Stage(*stage) for stage in stages.items()]

    def _best(self, bids: Bids[Tender], lots: list[list[_Stage]], without: int | None) -> tuple[float, Floats]:
        """The table holds the best gain by the units bought of this lot, and by the most steps used of each budget."""
        tender, size = bids.market, self._room(bids.market) + 1
        done, history = np.zeros((size,) * len(self.budgets)), list[tuple[int, _Stage, Ints]]()
        for lot, stages in enumerate(lots):
            table = np.full((int(tender.demands[lot]) + 1, *done.shape), -np.inf)
            table[0] = done
            for stage in (stage for stage in stages if stage.owner != without):
                bids.clock.require_time()
                before = table.copy()
                picks = np.zeros(table.shape, np.min_scalar_type(len(stage.options)))
                for pick, option in enumerate(stage.options, 1):
                    shifts = (option.units, *option.steps)
                    later = tuple(slice(shift, None) for shift in shifts)
                    reached = before[tuple(slice(None, -shift or None) for shift in shifts)] + option.gain
                    if without is None:
                        picks[later][reached > table[later]] = pick
                    np.maximum(table[later], reached, out=table[later])
                history += [(lot, stage, picks)] * (without is None)
            done = table[-1]
        amounts, left, steps = np.zeros(len(tender.owners)), tender.demands.astype(int), np.array(done.shape) - 1
        for lot, stage, picks in reversed(history):
            if pick := int(picks[left[lot], *steps]):
                option = stage.options[pick - 1]
                left[lot], steps = left[lot] - option.units, steps - option.steps
                if option.row != _RESERVE:
                    amounts[option.row] = option.units
        return done.flat[-1].item(), amounts
