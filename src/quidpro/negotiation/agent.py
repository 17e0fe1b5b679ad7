"""What a user's agent is, and all that it sees."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple, TypeVar, overload

from quidpro.errors import InputError
from quidpro.negotiation.forum import Announcement, Desk, refuse
from quidpro.negotiation.referee import Signal
from quidpro.negotiation.rules import Rules
from quidpro.preferences.comparisons import Preference
from quidpro.preferences.declaration import Declaration
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.space import Outcome, OutcomeSpace
from quidpro.preferences.utility import Utility
from quidpro.scenarios.scenario import Party

Action = Outcome | Signal
"""A counter-offer, `ACCEPT`, `WALK_AWAY` or, where the protocol has it, `REJECT`."""
Item = TypeVar("Item")


class PublicMove(NamedTuple):
    round: int
    seat: int
    action: Action


class Vote(NamedTuple):
    round: int
    seat: int
    asked: str
    offer: Outcome
    accepted: bool


class History(Sequence[Item]):
    """The moves that a party has been told of, oldest first. It is a read-only view, and grows as play goes on."""

    def __init__(self, length: Callable[[], int], move: Callable[[int], Item]) -> None:
        self._length, self._move = length, move

    def __len__(self) -> int:
        return self._length()

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        chosen = range(self._length())[index]
        return self._move(chosen) if isinstance(chosen, int) else list(map(self._move, chosen))

    def __repr__(self) -> str:
        return f"<History of {len(self)} moves>"


class Context(NamedTuple):
    """What the protocols other than alternating offers add to a turn. `Turn` says what each field means."""

    asked: str = "move"
    standing: tuple[Outcome | None, ...] = ()
    votes: Sequence[Vote] = ()
    text: Outcome | None = None
    thread: int | None = None


OPEN = Context()


@dataclass(slots=True)
class Turn:
    """What an agent sees when it is to move. Each move gets its own."""

    offer: Outcome | None
    """The standing offer, or the one to vote on. It is None while the party has seen none."""
    time: float
    """From 0 at the start to 1 at the deadline."""
    round: int
    """From 0."""
    proposer: int | None
    """The seat that made that offer, or -1 for a mediator."""
    history: History[PublicMove]
    context: Context = OPEN

    @property
    def asked(self) -> str:
        """`move` (accept or counter), `offer`, `vote`, or `sign` (a binding vote on a mediator's text)."""
        return self.context.asked

    @property
    def standing(self) -> tuple[Outcome | None, ...]:
        """By seat, the last offer that this party has seen from it. It is empty under alternating offers."""
        return self.context.standing

    @property
    def votes(self) -> Sequence[Vote]:
        return self.context.votes

    @property
    def text(self) -> Outcome | None:
        """Under single text, the last draft that everyone accepted."""
        return self.context.text

    @property
    def thread(self) -> int | None:
        """Under one-to-many, the seat of the seller whose thread this is."""
        return self.context.thread


class Conclusion(NamedTuple):
    """How a negotiation ended, as one party may know it."""

    ending: str
    agreement: Outcome | None
    time: float
    history: History[PublicMove]


Act = Callable[[Turn], Action]


class Briefing(NamedTuple):
    """All that an agent is told before it starts."""

    party: Party
    ladder: Ladder
    seat: int
    parties: int
    rules: Rules
    seed: int
    others: tuple[Party, ...] = ()
    desk: Desk = Desk([], refuse)


class Agent:
    """Holds one utility and bargains. Subclass it and write `act`.

    Each negotiation makes a new instance. The attributes below are ready before its `__init__` runs.
    """

    def act(self, turn: Turn) -> Action | Awaitable[Action]:
        """Return `ACCEPT`, `WALK_AWAY`, or an outcome as a counter-offer. It may be `async`."""
        raise NotImplementedError(f"{type(self).__name__} has no `act` method")

    def finish(self, conclusion: Conclusion) -> Awaitable[None] | None:
        """Write this to be told how it ended. Nothing that it does changes the result. It may be `async`."""

    def model_of(self, seat: int) -> Callable[[Outcome], float] | None:
        """Write this to give its estimate of another party's utility, which the score `anl-2026` rewards."""
        return None

    def declare(self, declaration: Declaration) -> None:
        """Say something of its preferences, in its constructor or in a move. Unless verified, it need not be true."""
        self._briefing.desk.post(declaration)

    @cached_property
    def declarations(self) -> History[Announcement]:
        """The public ones so far, its own included, each with its `seat` and `round`."""
        heard = self._briefing.desk.heard
        return History(heard.__len__, heard.__getitem__)

    @cached_property
    def _briefing(self) -> Briefing:
        kind = type(self).__name__
        raise InputError(f"this {kind} has no seat yet; give the class, or quidpro.entrant({kind}, **parameters)")

    @cached_property
    def utility(self) -> Utility:
        """Call it with an outcome. It is undiscounted."""
        return self._briefing.party.utility

    @cached_property
    def comparisons(self) -> tuple[Preference, ...]:
        """What its party has said about pairs of outcomes. In an uncertain profile, `utility` is fitted to these."""
        return self._briefing.party.comparisons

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
    def protocol(self) -> str:
        return self._briefing.rules.protocol

    @cached_property
    def others(self) -> tuple[Party, ...]:
        """With full information, the other parties, from the next seat round. Otherwise it is empty."""
        return self._briefing.others

    @cached_property
    def random(self) -> Random:
        """A generator seeded for this seat of this negotiation."""
        return Random(self._briefing.seed)
