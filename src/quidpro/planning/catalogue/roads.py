"""Road maintenance by contractors who share one network (after Scharpff, Spaan, Volker and de Weerdt 2013)."""

import math
from collections.abc import Iterable
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from quidpro.documents import Document, Number
from quidpro.errors import InputError, located
from quidpro.planning.catalogue.recipe import ProblemRecipe
from quidpro.planning.labels import Labels
from quidpro.planning.mdps.mdp import MDP

_WAIT, _CARRY_ON, _DONE = "wait", "carry on", "done"


class Work(Document):
    duration: int = Field(1, ge=1)
    overrun: Number = Field(0.0, ge=0, le=1)
    """The probability that it takes one period longer."""
    cost: Number | list[Number]
    """For each period that it lasts: one number, or one per period of the plan."""
    hindrance: Number = Field(ge=0)
    """For each period that it lasts."""


class _Crew(NamedTuple):
    """One contractor's state."""

    left: tuple[str, ...]
    """The works that it has not begun."""
    current: str = ""
    periods: int = 0
    """How long the current work has lasted."""


class RoadMaintenance(ProblemRecipe):
    """Contractors schedule works that may overrun, trading their cost against the hindrance to traffic.

    Each does one work at a time, and must begin early enough to finish all within `periods` even if all overrun. Two
    works that coincide add `interference` times the geometric mean of their hindrances.
    """

    contractors: int | dict[str, dict[str, Work]] = 2
    """Each one's works by name, or how many contractors to make up."""
    works: int = Field(2, ge=1, le=10)
    """How many works a made-up contractor has."""
    periods: int = Field(6, ge=1, le=1000)
    interference: Number = Field(1.0, ge=0)
    separate_costs: bool = False
    """Whether each contractor's cost is an objective of its own."""
    seed: int = Field(0, ge=0)

    def build(self, name: str) -> MDP:
        contractors = self._made_up(self.contractors) if isinstance(self.contractors, int) else self.contractors
        if not 1 <= len(contractors) <= 8:
            raise InputError("there must be 1 to 8 contractors")
        for contractor, works in contractors.items():
            with located(f"contractors.{contractor}"):
                self._check(works)
        books = list(contractors.values())

        def rules(state: tuple[Any, ...]) -> dict[Any, Any]:
            period, crews = state[0], [_Crew(*crew) for crew in state[1:]]
            if not any(crew.left or crew.current for crew in crews):
                return {}
            choices = {}
            for joint in product(*(self._moves(c, w, period).items() for c, w in zip(crews, books, strict=True))):
                busy = [works.get(work) for works, (_, (work, _)) in zip(books, joint, strict=True)]
                reward = self._reward(busy, period)
                choices[tuple(action for action, _ in joint)] = [
                    (math.prod(chance for chance, _ in luck), (period + 1, *(tuple(crew) for _, crew in luck)), reward)
                    for luck in product(*(results for _, (_, results) in joint))
                ]
            return choices

        costs = [f"{contractor} cost" for contractor in contractors] if self.separate_costs else ["cost"]
        start = (0, *(tuple(_Crew(tuple(works))) for works in books))
        mdp = MDP.explore(start, rules, objectives=dict.fromkeys([*costs, "hindrance"], "min"), name=name)
        mdp.states = Labels([_state_text(state, contractors) for state in mdp.states.names], "state")
        return mdp

    def _made_up(self, count: int) -> dict[str, dict[str, Work]]:
        generator = np.random.default_rng(self.seed)
        season = 1 + np.cos(np.linspace(0, 2 * np.pi, self.periods))  # the middle periods are cheap for everyone

        def work() -> Work:
            cost = generator.uniform(2, 6) * (1 + season * generator.uniform(0.3, 1, self.periods))
            overrun, hindrance = round(generator.uniform(0.1, 0.5), 1), round(generator.uniform(1, 5), 1)
            return Work(overrun=overrun, cost=cost.round(1).tolist(), hindrance=hindrance)

        letters = "ABCDEFGHI"[: max(count, 0)]
        return {letter: {f"{letter}{number + 1}": work() for number in range(self.works)} for letter in letters}

    def _check(self, works: dict[str, Work]) -> None:
        if (longest := sum(map(_longest, works.values()))) > self.periods:
            raise InputError(f"its works can take {longest} periods, and there are only {self.periods}")
        for name, work in works.items():
            if name in ("", _WAIT, _CARRY_ON, _DONE):
                raise InputError(f"a work can't be named {name!r}")
            if isinstance(work.cost, list) and len(work.cost) != self.periods:
                raise InputError(f"{name}: has {len(work.cost)} costs for {self.periods} periods")

    def _moves(self, crew: _Crew, works: dict[str, Work], period: int) -> dict[str, tuple[str, list[Any]]]:
        """For each action, the work that is under way, and the chance of each next state."""

        def progress(name: str, lasted: int) -> tuple[str, list[Any]]:
            left, work = tuple(other for other in crew.left if other != name), works[name]
            goes_on = 1 if lasted < work.duration else work.overrun * (lasted == work.duration)
            results = [(goes_on, _Crew(left, name, lasted)), (1 - goes_on, _Crew(left))]
            return name, [result for result in results if result[0]]

        if crew.current:
            return {_CARRY_ON: progress(crew.current, crew.periods + 1)}
        moves = {name: progress(name, 1) for name in crew.left}
        if period + sum(_longest(works[name]) for name in crew.left) < self.periods:
            moves[_WAIT if crew.left else _DONE] = ("", [(1, crew)])
        return moves

    def _reward(self, busy: list[Work | None], period: int) -> list[float]:
        costs = [0 if w is None else w.cost[period] if isinstance(w.cost, list) else w.cost for w in busy]
        hindrances = [work.hindrance for work in busy if work]
        shared = self.interference * sum(math.sqrt(a * b) for a, b in combinations(hindrances, 2))
        return [*(costs if self.separate_costs else [sum(costs)]), sum(hindrances) + shared]


def _state_text(state: tuple[Any, ...], contractors: Iterable[str]) -> str:
    parts = [f"period {state[0] + 1}"]
    for contractor, (left, current, periods) in zip(contractors, state[1:], strict=True):
        status = [f"{current} for {periods} so far"] * bool(current) + [f"{' + '.join(left)} to do"] * bool(left)
        parts.append(f"{contractor}: {', '.join(status) or _DONE}")
    return "; ".join(parts)


def _longest(work: Work) -> int:
    return work.duration + (work.overrun > 0)
