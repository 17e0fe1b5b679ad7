"""Agents whose one function is compiled, so that whole negotiations run without Python."""

import math
import struct
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numba import types
from numpy.typing import NDArray

from quidpro.frozen import Floats, read_only, remembered
from quidpro.negotiation.agent import Action, Agent, Turn
from quidpro.negotiation.contracts import Contract, Machine, compile_function
from quidpro.negotiation.course import IllegalMoveError
from quidpro.negotiation.protocols import PROTOCOLS
from quidpro.negotiation.protocols.board import ASKED
from quidpro.negotiation.referee import ACCEPT, Signal
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.space import Outcome
from quidpro.scenarios.scenario import Party

UTILITY, KEY, LEVELS = range(3)
"""The columns of `Seat.stances`. The levels of the issues run from `LEVELS` to the end."""
RESERVATION, APPRAISALS = range(2)
"""The columns of `Seat.views`. There is an appraisal for each row of `Seat.stances`."""
UNDISCLOSED = read_only(np.empty((0, 0)))
_SIGNALS = {int(signal): signal for signal in Signal}


class Seat(NamedTuple):
    """What a compiled strategy sees."""

    utilities: Floats
    """Its ladder's utilities, best first."""
    levels: NDArray[np.uint8]
    """A row for each rung, with the level of each issue's value."""
    stances: Floats
    """A row for each other party about the offer that it last made or accepted.

    `UTILITY` is that offer's worth to this seat, and `KEY` is a number that stands for the outcome, or -1
    before the party has moved. The rows follow the order of play, so under alternating offers, or with two
    parties, the last one is the standing offer. Under the other protocols they are as `Turn.standing`.
    """
    memory: Floats
    """Its own to change. It starts as `CompiledAgent.memory()`."""
    reservation: float
    discount: float
    rounds: int
    seed: int
    protocol: int
    """Its number in `quidpro.negotiation.protocols`, where alternating offers is 0."""
    asked: int
    """`MOVE`, `OFFER`, `VOTE` or `SIGN` of `quidpro.negotiation.protocols.board`."""
    text: float
    """Under single text, the working text's worth to this seat. It is -inf while there is none."""
    own: float
    """The `KEY` of its own offer as the others last saw it, which tells whether a later one was void.

    It is -1 before there is one, and under alternating offers, where every offer counts. Under
    one-to-many it means nothing.
    """
    others: Floats
    """With full information, a row for each other party, as in `stances`, with its utility for each rung."""
    views: Floats
    """With full information, a row for each other party: its `RESERVATION` value, and then its utility for each stance.

    Like `others`, it is otherwise empty.
    """


_ASKED = Seat._fields.index("asked")
SEAT = types.NamedTuple(
    [
        types.Array(types.float64, 1, "C", readonly=True),
        types.Array(types.uint8, 2, "C", readonly=True),
        types.float64[:, ::1],
        types.float64[::1],
        *(types.float64, types.float64, types.int64, types.int64),
        *(types.int64, types.int64, types.float64, types.float64),
        types.Array(types.float64, 2, "C", readonly=True),
        types.float64[:, ::1],
    ],
    Seat,
)
STRATEGY = Contract(
    (SEAT, types.int64, types.float64, types.float64), types.int64,
    "seat, round, time, offered", "ACCEPT, WALK_AWAY or a rung's number",
)  # fmt: skip


class CompiledAgent(Agent):
    """Write `strategy` in Numba's subset of Python, in place of `act`."""

    @staticmethod
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        """Return `ACCEPT`, `WALK_AWAY`, `REJECT`, or the rung to offer.

        `offered` is the standing offer's utility, or -inf if there is none.
        """
        raise NotImplementedError

    def memory(self) -> Floats:
        """The strategy's parameters and starting state."""
        return np.zeros(0)

    @cached_property
    def disclosed(self) -> Floats:
        """What `Seat.others` will be, for use in `memory`."""
        return _disclosed(self.ladder, self.others) if self.others else UNDISCLOSED

    @cached_property
    def _start(self) -> Floats:
        return np.array(self.memory(), float).ravel()

    @property
    def _keeps_to_its_ladder(self) -> bool:
        """If not, it plays in the Python loop, through a relay of its own."""
        return True

    @cached_property
    def _relay(self) -> "Relay":
        return Relay(self)

    def act(self, turn: Turn) -> Action:
        return self._relay.act(turn)


def compile_strategy(strategy: Any) -> Machine:
    return compile_function(strategy, STRATEGY)


_describers: WeakKeyDictionary[Ladder, Callable[[Outcome], bytes]] = WeakKeyDictionary()
_disclosures: WeakKeyDictionary[Ladder, Floats] = WeakKeyDictionary()


def _disclosed(ladder: Ladder, others: tuple[Party, ...]) -> Floats:
    if ladder not in _disclosures:
        rows = ladder.rows()
        _disclosures[ladder] = read_only([party.utility.evaluate(rows) for party in others])
    return _disclosures[ladder]


class Relay:
    """Keeps a `Seat` up to date from `Turn`s, so that a compiled strategy can meet Python agents."""

    def __init__(self, agent: CompiledAgent) -> None:
        party, self.ladder, self.place, parties, rules, seed, self.others, _ = agent._briefing
        stances = np.full((parties - 1, LEVELS + len(self.ladder.space.issues)), -1.0)
        views = np.full((len(self.others), parties), -1.0)
        views[:, RESERVATION] = [other.reservation for other in self.others]
        self.seat = Seat(
            self.ladder.utilities, self.ladder.levels, stances, agent._start,
            party.reservation, party.discount, rules.most_rounds, seed,
            PROTOCOLS[rules.protocol].number, 0, -math.inf, -1.0, agent.disclosed, views,
        )  # fmt: skip
        self.call = compile_strategy(type(agent).strategy).call
        self.rows = [row.data.cast("B") for row in stances]
        self.standing = stances[-1].data
        self.backed: Outcome | None = None
        self.noted: list[Outcome | None] = [None] * len(stances)
        if self.ladder not in _describers:
            _describers[self.ladder] = _describer(party.utility)
        self.describe = _describers[self.ladder]

    def act(self, turn: Turn) -> Action:
        offer, seat = turn.offer, self.seat
        if seat.protocol:
            for row, outcome in enumerate(turn.standing[self.place + 1 :] + turn.standing[: self.place]):
                if outcome is not None and outcome is not self.noted[row]:
                    self.noted[row] = outcome
                    self._note(row, outcome)
            offered, text, own = (
                self._glance(offer)[UTILITY],
                self._glance(turn.text),
                self._glance(turn.standing[self.place]),
            )
            seat = Seat(*seat[:_ASKED], ASKED.index(turn.asked), text[UTILITY], own[KEY], seat.others, seat.views)  # type: ignore[call-arg, arg-type]
        elif offer is None:
            offered = -math.inf
        else:
            if len(self.rows) > 1:
                moves, backed = turn.history[-len(self.rows) :], self.backed
                for row, move in enumerate(moves, len(self.rows) - len(moves)):
                    backed = backed if move.action is ACCEPT else move.action  # type: ignore[assignment]
                    self._note(row, backed)  # type: ignore[arg-type]
            elif self.others:
                self._note(0, offer)
            else:
                self.rows[0][:] = self.describe(offer)
            offered = self.standing[UTILITY]
        rung = self.call(seat, turn.round, turn.time, offered)
        if 0 <= rung < len(seat.utilities):
            self.backed = self.ladder.outcome(rung)
            return self.backed
        if rung not in _SIGNALS:
            raise IllegalMoveError(f"named rung {rung}, and its ladder has rungs 0 to {len(seat.utilities) - 1}")
        self.backed = offer
        return _SIGNALS[rung]

    def _note(self, row: int, outcome: Outcome) -> None:
        self.rows[row][:] = self.describe(outcome)
        if self.others:
            codes = np.array([self.ladder.space.encode(outcome)], float)
            self.seat.views[:, APPRAISALS + row] = [other.utility.evaluate(codes).item() for other in self.others]

    def _glance(self, outcome: Outcome | None) -> tuple[float, ...]:
        """Its `UTILITY` and `KEY`."""
        return (-math.inf, -1.0) if outcome is None else struct.unpack_from("2d", self.describe(outcome))


def _describer(utility: Any) -> Callable[[Outcome], bytes]:
    space = utility.space

    @remembered
    def stance(outcome: Outcome) -> bytes:
        row = np.array([space.encode(outcome)], float)
        return np.concatenate([utility.evaluate(row), space.keys(row), space.levels(row)[0]]).tobytes()

    return stance
