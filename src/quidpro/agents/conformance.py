"""A test of any agent, for users to run on their own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from quidpro.agents.names import resolve
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.result import Negotiation
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.issues import Real
from quidpro.preferences.space import OutcomeSpace
from quidpro.preferences.utility import TableUtility
from quidpro.scenarios.generators import generate_scenario
from quidpro.scenarios.scenario import Party, Scenario

Referee = Callable[[Scenario, list[Entrant], int, int], Negotiation]
"""Plays a scenario between entrants, with a deadline in rounds and a first mover."""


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
    """It stops at the first problem of a scenario, and altogether at an agent that is over a time limit."""
    problems: dict[str, str] = {}
    played = 0
    for scenario in _scenarios():
        for lineup, seat, rounds, first in _games(entrant, len(scenario.parties)):
            once = referee(scenario, lineup, rounds, first)
            played += 1
            if found := _problem(once, seat) or _difference(once, referee(scenario, lineup, rounds, first)):
                where = f"on {scenario.name}, in seat {seat} against {lineup[seat - 1].name} with {rounds} rounds"
                problems.setdefault(found[0], f"{where}: {found[1]}")
                break
        if any(kind.endswith("-limit") for kind in problems):
            break
    return AgentCheck(entrant.name, played, tuple(problems.values()))


def _games(entrant: Entrant, parties: int) -> Iterator[tuple[list[Entrant], int, int, int]]:
    for opponent, rounds in (("conceder", 20), ("hardliner", 20), ("random", 20), ("linear", 1)):
        for seat in (0, parties - 1):
            for first in (seat, (seat + 1) % parties):
                yield ([entrant if at == seat else resolve(opponent) for at in range(parties)], seat, rounds, first)


def _problem(negotiation: Negotiation, seat: int) -> tuple[str, str] | None:
    """A kind, so that each is told once, and its description."""
    if fault := negotiation.fault:
        kind = fault.kind if fault.kind.endswith("-limit") else fault.traceback or fault.message
        return kind, f"{fault.kind}: {fault.message}\n{fault.traceback}".rstrip()
    reservation = negotiation.scenario.parties[seat].reservation
    for move in negotiation.trace:
        if move.seat == seat and move.utilities and move.utilities[seat] < reservation:
            worth = f"{move.utilities[seat]:.4g}, under its reservation value of {reservation:.4g}"
            return "irrational", f"it {move.action}ed an outcome worth {worth}"
    return None


def _difference(once: Negotiation, again: Negotiation) -> tuple[str, str] | None:
    if once.trace == again.trace:
        return None
    return ("unrepeatable", "one seed gave two different negotiations; draw from self.random, and keep state on self")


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
