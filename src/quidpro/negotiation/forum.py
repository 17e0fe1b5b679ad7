"""Where declarations are made: before the first move, or with any move."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from quidpro.errors import InputError
from quidpro.preferences.declaration import Declaration
from quidpro.scenarios.scenario import Party, Scenario

if TYPE_CHECKING:
    from quidpro.negotiation.transcript import Transcript

MOST_DECLARATIONS = 100
"""By one party in one negotiation."""


class Announcement(NamedTuple):
    seat: int
    round: int
    """It is -1 before the first move."""
    declaration: Declaration


class Staged(Scenario):
    """A scenario after its disclosure stage. A party's `known` utility is the one that its agent is to act on."""

    def __init__(self, truth: Scenario, parties: Iterable[Party], opening: Iterable[Announcement]) -> None:
        super().__init__(parties, truth.name, truth.notes, truth.planned)
        self.truth, self.opening = truth, tuple(opening)


class Desk(NamedTuple):
    """A seat's share of the forum. Nothing in it leads to another party's utility, or to what only a mediator hears."""

    heard: list[Announcement]
    post: Callable[[Declaration], None]


def refuse(declaration: Declaration) -> None:
    raise InputError("there is nobody here to hear a declaration")


def opening_of(scenario: Scenario) -> tuple[Announcement, ...]:
    return scenario.opening if isinstance(scenario, Staged) else ()


def closed_desk(scenario: Scenario) -> Desk:
    return Desk([said for said in opening_of(scenario) if said.declaration.public], refuse)


class Forum:
    """The referee's side of one negotiation's declarations."""

    def __init__(self, scenario: Scenario, now: Callable[[], int]) -> None:
        self._scenario, self._now, self._public = scenario, now, closed_desk(scenario).heard
        self._own: list[list[Announcement]] = []

    def desk(self, seat: int) -> Desk:
        self._own.append(own := list[Announcement]())
        truth = self._scenario.truth if isinstance(self._scenario, Staged) else self._scenario
        return desk_of(truth.parties[seat].as_known, seat, self._public, own, self._now)

    def noted(self, transcript: "Transcript") -> "Transcript":
        """With what the agents themselves have declared, by round."""
        if not any(self._own):
            return transcript
        return transcript._replace(declarations=tuple(sorted(chain(*self._own), key=lambda said: said.round)))


def desk_of(
    party: Party, seat: int, public: list[Announcement], own: list[Announcement], now: Callable[[], int]
) -> Desk:
    """`party` is the truth that a verified declaration is held to. All that it posts goes into `own`."""

    def post(declaration: Declaration) -> None:
        if not isinstance(declaration, Declaration):
            raise InputError(f"declare a quidpro.Declaration, not {type(declaration).__name__}")
        if len(own) >= MOST_DECLARATIONS:
            raise InputError(f"a party may declare at most {MOST_DECLARATIONS} times")
        declaration.check(party.utility.space)
        if declaration.verified and (party.private or not declaration.is_true_of(party.utility, party.reservation)):
            cause = "the referee doesn't know its utility" if party.private else "it is false"
            raise InputError(f"its declaration can't be verified: {cause}")
        own.append(said := Announcement(seat, now(), declaration))
        if declaration.public:
            public.append(said)

    return Desk(public, post)
