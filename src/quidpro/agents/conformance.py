"""A test of any agent, for users to run on their own."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import product

from quidpro.agents.names import resolve
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.result import Negotiation
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.issues import Real
from quidpro.preferences.space import OutcomeSpace
from quidpro.preferences.utility import TableUtility
from quidpro.scenarios.generators import generate_scenario
from quidpro.scenarios.scenario import Party, Scenario

Game = tuple[list[Entrant], int]
"""A line-up and its first mover."""
Referee = Callable[[Scenario, list[Game], int], Generator[Negotiation, None, None]]
"""Plays games on a scenario in order, with a deadline in rounds."""


@dataclass(frozen=True)
class AgentCheck:
    agent: str
    negotiations: int
    problems: tuple[str, ...]

    def __bool__(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        if not self.problems:
            return f"{self.agent} passed {self.negotiations} negotiations."
        return "\n".join([f"{self.agent} failed:", *(f"- {problem}" for problem in self.problems)])


def check(entrant: Entrant, referee: Referee) -> AgentCheck:
    """It tells of each problem once, and gives up on an agent that is over a time limit."""
    problems: dict[str, str] = {}
    played = 0
    for scenario, rounds in product(awkward_scenarios(), (20, 1)):
        games = list(_games(entrant, len(scenario.parties)))
        with closing(referee(scenario, [game for game in games for _ in range(2)], rounds)) as negotiations:
            for lineup, _ in games:
                once, seat = next(negotiations), lineup.index(entrant)
                played += 1
                if found := _problem(once, seat) or _difference(once, next(negotiations)):
                    where = f"on {scenario.name}, in seat {seat} against {lineup[seat - 1].name} with {rounds} rounds"
                    problems.setdefault(found[0], f"{where}: {found[1]}")
                    break
        if any(kind.endswith("-limit") for kind in problems):
            break
    return AgentCheck(entrant.name, played, tuple(problems.values()))


def _games(entrant: Entrant, parties: int) -> Iterator[Game]:
    for name, seat in product(("conceder", "hardliner", "random"), (0, parties - 1)):
        opponent = resolve(name, name)  # a new entrant, even if this very agent is under test
        for first in (seat, (seat + 1) % parties):
            yield [entrant if at == seat else opponent for at in range(parties)], first


def _problem(negotiation: Negotiation, seat: int) -> tuple[str, str] | None:
    """A kind, so that each is told once, and its description."""
    if fault := negotiation.fault:
        kind = fault.kind if fault.kind.endswith("-limit") else fault.traceback or fault.message
        return kind, f"{fault.kind}: {fault.message}\n{fault.traceback}".rstrip()
    reservation = negotiation.scenario.parties[seat].reservation
    for move in negotiation.trace:
        draft = negotiation.rules.protocol == "single-text" and move.asked == "vote"  # a yes to it binds nobody
        if (
            move.seat == seat
            and move.action != "reject"
            and not draft
            and move.utilities
            and move.utilities[seat] < reservation
        ):
            worth = f"{move.utilities[seat]:.4g}, under its reservation value of {reservation:.4g}"
            return "irrational", f"it {move.action}ed an outcome worth {worth}"
    return None


def _difference(once: Negotiation, again: Negotiation) -> tuple[str, str] | None:
    if once.trace == again.trace:
        return None
    return ("unrepeatable", "one seed gave two different negotiations; draw from self.random, and keep state on self")


@cache
def awkward_scenarios() -> tuple[Scenario, ...]:
    return tuple(_scenarios())


def _scenarios() -> Iterator[Scenario]:
    yield generate_scenario(name="a small scenario", issues=3, values=4, seed=1)
    yield generate_scenario(name="opposed interests with a discount", opposition=1, reservation=0.4, discount=0.5)
    yield generate_scenario(name="three parties", issues=3, parties=3, reservation=0.2)
    yield generate_scenario(name="a nonlinear space of 10^20 outcomes", kind="rectangles", issues=20, values=10)
    space = OutcomeSpace({"price": Real(100, 200), "days": range(1, 31), "colour": ["red", "blue"]})
    buyer = AdditiveUtility(space, [0.6, 0.3, 0.1], [{100: 1, 200: 0}, {1: 1, 30: 0}, [1, 0]])
    seller = AdditiveUtility(space, [0.8, 0.1, 0.1], [{100: 0, 200: 1}, {1: 0, 30: 1}, [1, 1]])
    yield Scenario([Party("buyer", buyer, 0.3), Party("seller", seller, 0.3)], "real and integer issues")
    only = TableUtility(OutcomeSpace({"deal": ["yes"]}), [1])
    yield Scenario([Party("one", only), Party("other", only)], "a single outcome")
