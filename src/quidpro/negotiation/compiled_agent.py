"""Agents whose one function is compiled, so that whole negotiations run without Python."""

import inspect
import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numba import njit, types
from numba.core.errors import NumbaError
from numba.extending import is_jitted
from numpy.typing import NDArray

from quidpro.errors import InputError
from quidpro.frozen import Floats, remembered
from quidpro.negotiation.agent import Action, Agent, Turn
from quidpro.negotiation.referee import ACCEPT, WALK_AWAY
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.space import Outcome

UTILITY, KEY, LEVELS = range(3)
"""The columns of `Seat.stances`. The levels of the issues run from `LEVELS` to the end."""


class Seat(NamedTuple):
    """What a compiled strategy sees."""

    utilities: Floats
    """Its ladder's utilities, best first."""
    levels: NDArray[np.uint8]
    """A row for each rung, with the level of each issue's value."""
    stances: Floats
    """A row for each other party about the offer that it last made or accepted.

    `UTILITY` is that offer's worth to this seat, and `KEY` is a number that stands for the outcome, or -1
    before the party has moved. The rows follow the order of play, so the last one is the standing offer.
    """
    memory: Floats
    """Its own to change. It starts as `CompiledAgent.memory()`."""
    reservation: float
    discount: float
    rounds: int
    seed: int


SEAT = types.NamedTuple(
    [
        types.Array(types.float64, 1, "C", readonly=True),
        types.Array(types.uint8, 2, "C", readonly=True),
        types.float64[:, ::1],
        types.float64[::1],
        *(types.float64, types.float64, types.int64, types.int64),
    ],
    Seat,
)
ARGUMENTS = (SEAT, types.int64, types.float64, types.float64)


class CompiledAgent(Agent):
    """Write `strategy` in Numba's subset of Python, in place of `act`."""

    @staticmethod
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        """Return `ACCEPT`, `WALK_AWAY`, or the rung to offer.

        `offered` is the standing offer's utility, or -inf on the very first move.
        """
        raise NotImplementedError

    def memory(self) -> Floats:
        """The strategy's parameters and starting state."""
        return np.zeros(0)

    @cached_property
    def _start(self) -> Floats:
        return np.array(self.memory(), float).ravel()

    @cached_property
    def _relay(self) -> "_Relay":
        return _Relay(self)

    def act(self, turn: Turn) -> Action:
        return self._relay.act(turn)


class Machine(NamedTuple):
    """A compiled strategy's two doors."""

    call: Callable[[Seat, int, float, float], int]
    address: int


@cache
def compile_strategy(strategy: Any) -> Machine:
    dispatcher = strategy if is_jitted(strategy) else njit(strategy, boundscheck=True)
    name = dispatcher.py_func.__qualname__
    if len(inspect.signature(dispatcher.py_func).parameters) != len(ARGUMENTS):
        raise InputError(f"{name} must be a static method of (seat, round, time, offered)")
    try:
        dispatcher.compile(ARGUMENTS)
        if (returned := dispatcher.overloads[ARGUMENTS].signature.return_type) != types.int64:
            if not isinstance(returned, types.Integer | types.IntEnumMember):
                raise InputError(f"{name} must always return ACCEPT, WALK_AWAY or a rung's number, not {returned}")
            dispatcher = njit(types.int64(*ARGUMENTS), boundscheck=True)(dispatcher.py_func)
    except NumbaError as error:
        raise InputError(f"Numba can't compile {name}:\n{error}") from None
    compiled = dispatcher.overloads[ARGUMENTS]
    _alive.append(dispatcher)
    return Machine(compiled.entry_point, compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


_alive: list[Any] = []  # machine code lasts only as long as its dispatcher
_describers: WeakKeyDictionary[Ladder, Callable[[Outcome], bytes]] = WeakKeyDictionary()


class _Relay:
    """Keeps a `Seat` up to date from `Turn`s, so that a compiled strategy can meet Python agents."""

    def __init__(self, agent: CompiledAgent) -> None:
        party, self.ladder, _, parties, rules, seed = agent._briefing
        stances = np.full((parties - 1, LEVELS + len(self.ladder.space.issues)), -1.0)
        self.seat = Seat(
            self.ladder.utilities, self.ladder.levels, stances, agent._start,
            party.reservation, party.discount, rules.most_rounds, seed,
        )  # fmt: skip
        self.call = compile_strategy(type(agent).strategy).call
        self.rows = [row.data.cast("B") for row in stances]
        self.standing = stances[-1].data
        self.backed: Outcome | None = None
        if self.ladder not in _describers:
            _describers[self.ladder] = _describer(party.utility)
        self.describe = _describers[self.ladder]

    def act(self, turn: Turn) -> Action:
        offer = turn.offer
        if offer is not None:
            if len(self.rows) > 1:
                moves, backed = turn.history[-len(self.rows) :], self.backed
                for row, move in zip(self.rows[-len(moves) :], moves, strict=True):
                    backed = backed if move.action is ACCEPT else move.action  # type: ignore[assignment]
                    row[:] = self.describe(backed)  # type: ignore[arg-type]
            else:
                self.rows[0][:] = self.describe(offer)
        rung = self.call(self.seat, turn.round, turn.time, -math.inf if offer is None else self.standing[UTILITY])
        if 0 <= rung < len(self.seat.utilities):
            self.backed = self.ladder.outcome(rung)
            return self.backed
        self.backed = offer
        return ACCEPT if rung == ACCEPT else WALK_AWAY if rung == WALK_AWAY else rung  # type: ignore[return-value]


def _describer(utility: Any) -> Callable[[Outcome], bytes]:
    space = utility.space

    @remembered
    def stance(outcome: Outcome) -> bytes:
        row = np.array([space.encode(outcome)], float)
        return np.concatenate([utility.evaluate(row), space.keys(row), space.levels(row)[0]]).tobytes()

    return stance
