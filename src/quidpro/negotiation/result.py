"""A finished negotiation."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quidpro.documents import without_nan
from quidpro.errors import counted
from quidpro.frozen import Floats
from quidpro.negotiation.referee import ACCEPT, AGREEMENT, ENDINGS, discounted, time_in
from quidpro.negotiation.rules import Rules
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import Fault
from quidpro.preferences.pareto import evaluate_all
from quidpro.preferences.space import Outcome
from quidpro.scenarios.analysis import Analysis, analyse
from quidpro.scenarios.scenario import Scenario

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure


class Move(NamedTuple):
    round: int
    time: float
    seat: int
    agent: str
    action: str
    """`offer`, `accept` or `walk-away`."""
    outcome: Outcome | None
    """What was offered or accepted."""
    utilities: tuple[float, ...] | None
    """That outcome's undiscounted utility to each party."""


@dataclass(frozen=True, eq=False)
class Negotiation:
    scenario: Scenario
    agents: tuple[str, ...]
    """In the order of the scenario's parties."""
    first: int
    rules: Rules
    transcript: Transcript
    known_analysis: Analysis | None = field(default=None, repr=False)

    @property
    def ending(self) -> str:
        """`agreement`, `walk-away`, `fault`, or the deadline that passed: `rounds` or `seconds`."""
        return ENDINGS[self.transcript.ending]

    @property
    def rounds(self) -> int:
        return self.transcript.rounds

    @property
    def time(self) -> float:
        return self.transcript.time

    @property
    def fault(self) -> Fault | None:
        return self.transcript.fault

    @cached_property
    def deal(self) -> Floats | None:
        """The agreement as a table with one row of codes."""
        if self.transcript.ending != AGREEMENT:
            return None
        return self.transcript.last_offer(self.scenario.space, len(self.agents))

    @property
    def agreement(self) -> Outcome | None:
        return None if self.deal is None else self.scenario.space.decode(self.deal[0].tolist())

    @cached_property
    def undiscounted(self) -> tuple[float, ...]:
        """The deal's utilities, or else the reservation values. A private party's is NaN."""
        if self.deal is None:
            return tuple(math.nan if party.private else party.reservation for party in self.scenario.parties)
        return tuple(utility.evaluate(self.deal).item() for utility in self.scenario.utilities)

    @cached_property
    def utilities(self) -> tuple[float, ...]:
        """What each party gets, discounted to the time at which the negotiation ended."""
        discounts = np.array([party.discount for party in self.scenario.parties])
        return tuple(discounted(np.array([self.undiscounted]), discounts, np.array([self.time]))[0].tolist())

    @cached_property
    def analysis(self) -> Analysis:
        return self.known_analysis or analyse(self.scenario)

    @cached_property
    def trace(self) -> tuple[Move, ...]:
        space, moves, times = self.scenario.space, self.transcript.moves, self.transcript.times
        distinct = np.unique(moves[moves >= 0])
        rows = self.transcript.offers(space, distinct)
        worth = map(tuple, evaluate_all(self.scenario.utilities, rows).tolist())
        offers = dict(zip(distinct.tolist(), zip(map(space.decode, rows.tolist()), worth, strict=True), strict=True))
        trace = []
        standing: tuple[Any, Any] = (None, None)
        for index, move in enumerate(moves.tolist()):
            round, offset = divmod(index, len(self.agents))
            seat = (self.first + offset) % len(self.agents)
            time = time_in(round, self.rules.most_rounds) if times is None else float(times[index])
            action = "offer" if move >= 0 else "accept" if move == ACCEPT else "walk-away"
            standing = standing if move == ACCEPT else offers.get(move, (None, None))
            trace.append(Move(round, time, seat, self.agents[seat], action, *standing))
        return tuple(trace)

    @property
    def summary(self) -> str:
        if self.fault:
            when = "before its first move" if self.fault.round < 0 else f"in round {self.fault.round}"
            culprit = f"{self.agents[self.fault.seat]} ({self.scenario.parties[self.fault.seat].name})"
            return f"Fault by {culprit} {when}, {self.fault.kind}: {self.fault.message}"
        rounds = counted(self.rounds, "round")
        if self.ending == "agreement":
            return f"Agreement after {rounds}"
        if self.ending == "walk-away":
            leaver = (self.first + len(self.transcript.moves) - 1) % len(self.agents)
            return f"No deal: {self.agents[leaver]} walked away after {rounds}"
        return f"No deal: the deadline in {self.ending} passed after {rounds}"

    def to_dict(self) -> dict[str, Any]:
        found = {
            "scenario": self.scenario.name,
            "notes": list(self.scenario.notes),
            "issues": list(self.scenario.space.names),
            "parties": [party.name for party in self.scenario.parties],
            "agents": list(self.agents),
            "first": self.first,
            "ending": self.ending,
            "rounds": self.rounds,
            "time": self.time,
            "agreement": self.agreement,
            "utilities": self.utilities,
            "undiscounted": self.undiscounted,
            "fault": self.fault and {"agent": self.agents[self.fault.seat], **self.fault._asdict()},
            "trace": [move._asdict() for move in self.trace],
        }
        return without_nan(found) if self.scenario.private else found

    def to_frame(self) -> "pandas.DataFrame":
        """The trace, a row per move."""
        import pandas

        return pandas.DataFrame(self.trace, columns=Move._fields)

    def plot(self) -> "Figure":
        """The offers against the Pareto front, and over time."""
        from quidpro.negotiation.figure import negotiation_figure

        return negotiation_figure(self)

    def __repr__(self) -> str:
        utilities = ", ".join(f"{a} {u:.4g}" for a, u in zip(self.agents, self.utilities, strict=True))
        deal = "" if self.agreement is None else f" on {self.agreement}"
        return f"<Negotiation: {self.summary}{deal}; {utilities}>"
