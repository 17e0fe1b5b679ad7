"""A finished negotiation."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quidpro.documents import without_nan
from quidpro.errors import counted
from quidpro.frozen import Floats
from quidpro.negotiation.forum import Announcement
from quidpro.negotiation.minutes import blank_board, zero_list
from quidpro.negotiation.protocols import PROTOCOLS
from quidpro.negotiation.protocols.board import (
    ASKED,
    KEPT,
    LEAVE,
    MEDIATOR,
    NO,
    NO_MOVE,
    NONE,
    OFFER,
    START,
    THREAD,
    VOTE,
    YES,
    Call,
)
from quidpro.negotiation.referee import AGREEMENT, ENDINGS, discounted, time_in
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
    """It is -1 for a mediator."""
    agent: str
    action: str
    """`offer`, `accept`, `walk-away`, `reject` in a vote, or `stand-firm`."""
    outcome: Outcome | None
    """What was offered, accepted or rejected."""
    utilities: tuple[float, ...] | None
    """That outcome's undiscounted utility to each party."""
    asked: str = "move"
    thread: int | None = None
    """These two are as in a `Turn`."""


_ACTIONS = {YES: "accept", LEAVE: "walk-away", NO: "reject"}


def thread_of(scenario: Scenario, seller: int) -> Scenario:
    """The buyer of one-to-many with one of its sellers."""
    return Scenario([scenario.parties[0], scenario.parties[seller]], scenario.name)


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
        """`agreement`, `walk-away`, `stalemate`, `fault`, or the deadline that passed: `rounds` or `seconds`."""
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

    @property
    def declarations(self) -> tuple[Announcement, ...]:
        """In order, also those that only a mediator would hear."""
        return self.transcript.declarations

    @cached_property
    def deal(self) -> Floats | None:
        """The agreement as a table with one row of codes."""
        if self.transcript.ending != AGREEMENT:
            return None
        return self._settled.agreed(self.scenario.space)

    @property
    def seller(self) -> int | None:
        """Under one-to-many, the seat that closed with the buyer, if one did."""
        return self._settled.seller or None

    @cached_property
    def _settled(self) -> Transcript:
        if self.transcript.ending != AGREEMENT or self.transcript.deal is not None:
            return self.transcript
        call, thread = self._calls[-1]
        return self.transcript._replace(deal=call[3], seller=max(thread, 0))

    @property
    def agreement(self) -> Outcome | None:
        return None if self.deal is None else self.scenario.space.decode(self.deal[0].tolist())

    @cached_property
    def undiscounted(self) -> tuple[float, ...]:
        """The deal's utility for its parties, and the reservation values of the rest. A private party's is NaN."""
        deal, seller = self.deal, self.seller
        return tuple(
            party.utility.evaluate(deal).item()
            if deal is not None and (not seller or seat in (0, seller))
            else (math.nan if party.private else party.reservation)
            for seat, party in enumerate(self.scenario.parties)
        )

    @cached_property
    def utilities(self) -> tuple[float, ...]:
        """What each party gets, discounted to the time at which the negotiation ended."""
        discounts = np.array([party.discount for party in self.scenario.parties])
        return tuple(discounted(np.array([self.undiscounted]), discounts, np.array([self.time]))[0].tolist())

    @cached_property
    def analysis(self) -> Analysis:
        return self.known_analysis or analyse(self.scenario)

    @cached_property
    def _offers(self) -> dict[int, tuple[Outcome, tuple[float, ...]]]:
        space, moves = self.scenario.space, self.transcript.moves
        distinct = np.unique(moves[moves >= 0])
        rows = self.transcript.offers(space, distinct)
        worth = map(tuple, evaluate_all(self.scenario.utilities, rows).tolist())
        return dict(zip(distinct.tolist(), zip(map(space.decode, rows.tolist()), worth, strict=True), strict=True))

    @cached_property
    def _calls(self) -> list[tuple[Call, int]]:
        """The call that each move answered, and the one after the last, with their threads: the step is run again."""
        rows = self.transcript.offers(self.scenario.space, np.array(list(self._offers), np.int64))
        known = zip(self._offers, evaluate_all(self.scenario.known_utilities, rows).tolist(), strict=True)
        worth = {(offer, seat): u for offer, row in known for seat, u in enumerate(row)}
        board = blank_board(self.scenario, self.rules, self.first, worth, zero_list)
        step, call, calls = PROTOCOLS[self.rules.protocol].step, (START, self.first, 0, NONE, NONE), []
        for move in (NO_MOVE, *self.transcript.moves.tolist()):
            call = step(board, call, move)
            calls.append((call, board.notes[THREAD]))
        return calls

    @cached_property
    def trace(self) -> tuple[Move, ...]:
        times, trace = self.transcript.times, []
        for index, move in enumerate(self.transcript.moves.tolist()):
            (asked, seat, round, offer, _), thread = self._calls[index]
            time = time_in(round, self.rules.most_rounds) if times is None else float(times[index])
            action = "stand-firm" if move == NO and asked < VOTE else _ACTIONS.get(move, "offer")
            subject: Any = self._offers.get(offer if action in ("accept", "reject") else move, (None, None))
            agent = "mediator" if seat == MEDIATOR else self.agents[seat]
            question = ASKED[asked if asked < KEPT else OFFER]
            trace.append(Move(round, time, seat, agent, action, *subject, question, thread if thread > 0 else None))  # type: ignore[call-arg]
        return tuple(trace)

    @property
    def summary(self) -> str:
        if self.fault:
            when = "before its first move" if self.fault.round < 0 else f"in round {self.fault.round}"
            culprit = f"{self.agents[self.fault.seat]} ({self.scenario.parties[self.fault.seat].name})"
            return f"Fault by {culprit} {when}, {self.fault.kind}: {self.fault.message}"
        rounds = counted(self.rounds, "round")
        if self.ending == "agreement":
            seller = f" with {self.scenario.parties[self.seller].name}" if self.seller else ""
            return f"Agreement{seller} after {rounds}"
        if self.ending == "walk-away":
            return f"No deal: {self.agents[self._calls[-1][0][1]]} walked away after {rounds}"
        if self.ending == "stalemate":
            return f"No deal: nobody conceded any more after {rounds}"
        return f"No deal: the deadline in {self.ending} passed after {rounds}"

    def to_dict(self) -> dict[str, Any]:
        found = {
            "scenario": self.scenario.name,
            "notes": list(self.scenario.notes),
            "issues": list(self.scenario.space.names),
            "parties": [party.name for party in self.scenario.parties],
            "agents": list(self.agents),
            "first": self.first,
            "protocol": self.rules.protocol,
            "ending": self.ending,
            "rounds": self.rounds,
            "time": self.time,
            "agreement": self.agreement,
            "seller": self.seller,
            "utilities": self.utilities,
            "undiscounted": self.undiscounted,
            "fault": self.fault and {"agent": self.agents[self.fault.seat], **self.fault._asdict()},
            "declarations": [
                {"seat": seat, "round": round, "declared": said.summary} for seat, round, said in self.declarations
            ],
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
