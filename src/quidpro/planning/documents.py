"""How each kind of problem is written in YAML or JSON."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from quidpro.documents import Document, Number
from quidpro.errors import InputError, listing, located
from quidpro.planning.catalogue.recipe import ProblemRecipe
from quidpro.planning.graphs.graph import CoordinationGraph, agents_with
from quidpro.planning.labels import Labels, as_label
from quidpro.planning.mdps.mdp import MDP, Timing
from quidpro.planning.options import Options
from quidpro.preferences.distribution import Distribution
from quidpro.preferences.objectives import Objectives

_MOST_RULE_ENTRIES = 2**24


def _as_number(given: Any) -> Any:
    """A probability may be typed as 1/3 or as 25%."""
    if not (isinstance(given, str) and len(given) < 40 and ("/" in given or given.endswith("%"))):
        return given
    try:
        return float(given[:-1]) / 100 if given.endswith("%") else float(Fraction(given.replace(" ", "")))
    except (ValueError, ZeroDivisionError):
        return given


Probability = Annotated[Number, BeforeValidator(_as_number)]
Vector = list[Number] | dict[str, Number] | Number
Names = dict[str, str] | list[str] | int


class Chance(Document):
    probability: Probability
    value: Vector


def returns_of(given: list[Chance] | Vector, objectives: Objectives) -> Distribution:
    """Of a vector, or of a list of chances."""
    if not (isinstance(given, list) and given and isinstance(given[0], Chance)):
        return Distribution([objectives.vector(given)])
    chances = [chance for chance in given if isinstance(chance, Chance)]
    return Distribution([objectives.vector(c.value) for c in chances], [c.probability for c in chances])


def _objectives(given: Names | None, sample: Any) -> Objectives:
    """If they are not stated, as many as `sample` has numbers, to be maximised."""
    if given is None and isinstance(sample, Mapping):
        raise InputError("'objectives' is missing; give each one's name and direction, such as {gold: max, cost: min}")
    with located("objectives"):
        return Objectives(np.size(sample) if given is None else given)


class OptionsDocument(ProblemRecipe):
    objectives: Names | None = None
    options: dict[str, list[Chance] | Vector] | list[list[Chance] | Vector] = Field(min_length=1)

    def build(self, name: str) -> Options:
        named = self.options if isinstance(self.options, dict) else dict(enumerate(self.options, 1))
        first: Any = next(iter(named.values()))
        objectives = _objectives(self.objectives, first[0].value if _is_lottery(first) else first)
        entries: dict[Any, Any] = {}
        for option, given in named.items():
            with located(f"options.{option}"):
                entries[option] = returns_of(given, objectives) if _is_lottery(given) else objectives.vector(given)
        return Options(entries if named is self.options else list(entries.values()), objectives, name)


def _is_lottery(given: Any) -> bool:
    return isinstance(given, list) and bool(given) and isinstance(given[0], Chance)


class _Factor(Document):
    agents: list[Any]
    payoffs: list[Any]


class _Rule(Document):
    agents: list[Any]
    actions: list[Any]
    value: Vector


class GraphDocument(ProblemRecipe):
    objectives: Names | None = None
    actions: dict[str, int | list[Any]] | list[int | list[Any]]
    factors: list[_Factor] = Field(default_factory=list)
    rules: list[_Rule] = Field(default_factory=list)

    def build(self, name: str) -> CoordinationGraph:
        factors: list[tuple[Any, Any]] = [(factor.agents, factor.payoffs) for factor in self.factors]
        if not self.rules:
            return CoordinationGraph(self.actions, factors, self.objectives, name)
        objectives = _objectives(self.objectives, self.rules[0].value)
        agents, actions = agents_with(self.actions)
        tables: dict[tuple[int, ...], Any] = {}
        entries = 0
        for number, rule in enumerate(self.rules, 1):
            with located(f"rules.{number}"):
                scope = tuple(agents.number(agent, or_position=True) for agent in rule.agents)
                if len(rule.actions) != len(scope):
                    raise InputError(f"has {len(rule.actions)} actions for {len(scope)} agents")
                if scope not in tables:
                    shape = [len(actions[agent]) for agent in scope]
                    if (entries := entries + math.prod(shape)) > _MOST_RULE_ENTRIES:
                        raise InputError(f"the rules' agents have more than {_MOST_RULE_ENTRIES:,} joint actions")
                    tables[scope] = np.zeros([*shape, len(objectives)])
                joint = (actions[a].number(act, or_position=True) for a, act in zip(scope, rule.actions, strict=True))
                tables[scope][*joint] += objectives.vector(rule.value, default=0)
        factors += [([agents[agent] for agent in scope], table) for scope, table in tables.items()]
        return CoordinationGraph(self.actions, factors, objectives, name)


class _Transition(Document):
    state: Any
    action: Any
    next: Any = None
    probability: Probability = 1.0
    reward: Vector | None = None


class _Process(Timing, ProblemRecipe):
    objectives: Names | None = None
    start: Any = None
    terminal: Any = ()

    def terms(self) -> dict[str, Any]:
        start = self.start
        if isinstance(start, dict):
            start = {state: _as_number(chance) for state, chance in start.items()}
        return {"discount": self.discount, "horizon": self.horizon, "start": start, "terminal": self.terminal or ()}


class TransitionsDocument(_Process):
    agents: list[str] | None = None
    transitions: list[_Transition] = Field(min_length=1)

    def build(self, name: str) -> MDP:
        sample = next((row.reward for row in self.transitions if row.reward is not None), {})
        objectives, agents = _objectives(self.objectives, sample), self.agents and Labels(self.agents, "agent")
        rows = []
        for number, row in enumerate(self.transitions, 1):
            with located(f"transitions.{number}"):
                action = _joint(row.action, agents) if agents else row.action
                reward = objectives.vector({} if row.reward is None else row.reward, default=0)
            rows.append((as_label(row.state), as_label(action), as_label(row.next), reward, row.probability))
        return MDP.from_transitions(rows, objectives=objectives, name=name, **self.terms())


def _joint(given: Any, agents: Labels) -> list[Any]:
    if isinstance(given, dict):
        given = [action for _, action in sorted({agents.number(a): action for a, action in given.items()}.items())]
    if not isinstance(given, list) or len(given) != len(agents):
        raise InputError(f"its action must have an entry for each of {listing(agents.names)}")
    return given


class ArraysDocument(_Process):
    transitions: list[Any]
    rewards: list[Any]
    available: list[Any] | None = None

    def build(self, name: str) -> MDP:
        terms: dict[str, Any] = self.terms() | ({"start": 0} if self.start is None else {})
        return MDP(
            self.transitions, self.rewards, available=self.available, objectives=self.objectives, name=name, **terms
        )
