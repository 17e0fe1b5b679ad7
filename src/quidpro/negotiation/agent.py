"""What a user's agent is, and all that it sees."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple, overload

from quidpro.errors import InputError
from quidpro.negotiation.referee import Signal
from quidpro.negotiation.rules import Rules
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.space import Outcome, OutcomeSpace
from quidpro.preferences.utility import Utility
from quidpro.scenarios.scenario import Party

Action = Outcome | Signal
"""A counter-offer, `ACCEPT` or `WALK_AWAY`."""


class PublicMove(NamedTuple):
    round: int
    seat: int
    action: Action


class History(Sequence[PublicMove]):
    """Everyone's moves so far, oldest first. It is a read-only view, and grows as play goes on."""

    def __init__(self, length: Callable[[], int], move: Callable[[int], PublicMove]) -> None:
        self._length, self._move = length, move

    def __len__(self) -> int:
        return self._length()

    @overload
    def __getitem__(self, index: int) -> PublicMove: ...
    @overload
    def __getitem__(self, index: slice) -> list[PublicMove]: ...
    def __getitem__(self, index: int | slice) -> PublicMove | list[PublicMove]:
        chosen = range(self._length())[index]
        return self._move(chosen) if isinstance(chosen, int) else list(map(self._move, chosen))

    def __repr__(self) -> str:
        return f"<History of {len(self)} moves>"


@dataclass(slots=True)
class Turn:
    """What an agent sees when it is to move. Each move gets its own."""

    offer: Outcome | None
    """The standing offer. It is None on the very first move."""
    time: float
    """From 0 at the start to 1 at the deadline."""
    round: int
    """From 0. Every party moves once in a round."""
    proposer: int | None
    """The seat that made the standing offer."""
    history: History


Act = Callable[[Turn], Action]


class Briefing(NamedTuple):
    """All that an agent is told before it starts."""

    party: Party
    ladder: Ladder
    seat: int
    parties: int
    rules: Rules
    seed: int


class Agent:
    """Holds one utility and bargains. Subclass it and write `act`.

    Each negotiation makes a new instance. The attributes below are ready before its `__init__` runs.
    """

    def act(self, turn: Turn) -> Action | Awaitable[Action]:
        """Return `ACCEPT`, `WALK_AWAY`, or an outcome as a counter-offer. It may be `async`."""
        raise NotImplementedError(f"{type(self).__name__} has no `act` method")

    @cached_property
    def _briefing(self) -> Briefing:
        kind = type(self).__name__
        raise InputError(f"this {kind} has no seat yet; give the class, or quidpro.entrant({kind}, **parameters)")

    @cached_property
    def utility(self) -> Utility:
        """Call it with an outcome. It is undiscounted."""
        return self._briefing.party.utility

    @cached_property
    def reservation(self) -> float:
        return self._briefing.party.reservation

    @cached_property
    def discount(self) -> float:
        return self._briefing.party.discount

    @cached_property
    def space(self) -> OutcomeSpace:
        return self._briefing.ladder.space

    @cached_property
    def ladder(self) -> Ladder:
        """Outcomes from best to worst, with their `utilities`."""
        return self._briefing.ladder

    @cached_property
    def best(self) -> Outcome:
        return self._briefing.ladder[0]

    @cached_property
    def worst_above(self) -> Callable[[float], Outcome]:
        """Call it with a utility for the worst outcome worth that or more, or the best if none is."""
        return self._briefing.ladder.worst_above

    @cached_property
    def seat(self) -> int:
        """Which of the scenario's parties this is, from 0."""
        return self._briefing.seat

    @cached_property
    def parties(self) -> int:
        return self._briefing.parties

    @cached_property
    def rounds(self) -> int | None:
        """The deadline in rounds, if there is one."""
        return self._briefing.rules.rounds

    @cached_property
    def seconds(self) -> float | None:
        """The deadline in seconds, if there is one."""
        return self._briefing.rules.seconds

    @cached_property
    def random(self) -> Random:
        """A generator seeded for this seat of this negotiation."""
        return Random(self._briefing.seed)
