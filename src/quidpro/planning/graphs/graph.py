"""Agents that each choose one action, for a payoff that is a sum of local factors."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from quidpro.errors import InputError, counted, listing, located
from quidpro.frozen import Floats
from quidpro.planning.effort import Effort, TooLargeError
from quidpro.planning.graphs.elimination import Ragged, Schedule, Tables, climb, eliminate, payoff, schedule
from quidpro.planning.graphs.order import Order, Scope, best_order
from quidpro.planning.graphs.set_elimination import eliminate_sets
from quidpro.planning.labels import Labels, label_data, label_text
from quidpro.planning.linear_support import Solution, Solver
from quidpro.planning.problem import Problem
from quidpro.planning.pruning import Items
from quidpro.planning.sets import Ledger
from quidpro.preferences.distribution import Distribution
from quidpro.preferences.dominance import noise_of
from quidpro.preferences.objectives import Objectives, ObjectivesLike, finite_array, objectives_for
from quidpro.preferences.space import describe_size

Actions = int | Iterable[Hashable]
MOST_ACTIONS = 10_000
_OUTLINED = 8
_MOST_ENTRIES = 2**26
_MOST_SET_ENTRIES = 2**23
_MINI_BUCKET_ENTRIES = 2**22


def agents_with(actions: Sequence[Actions] | Mapping[Any, Actions]) -> tuple[Labels, list[Labels]]:
    """The agents' names, and those of each one's actions."""
    if not isinstance(actions, Iterable) or isinstance(actions, str):
        raise InputError(f"actions must list each agent's count of actions, or their names, not {actions!r}")
    choices = list(actions.values() if isinstance(actions, Mapping) else actions)
    agents, labels = Labels(actions if isinstance(actions, Mapping) else len(choices), "agent"), []
    for agent, choice in zip(agents.names, choices, strict=True):
        with located(f"agent {agent!r}"):
            labels.append(Labels(choice, "action"))
            if labels[-1].names[MOST_ACTIONS:]:
                raise InputError(f"may have at most {MOST_ACTIONS:,} actions")
    return agents, labels


class CoordinationGraph(Problem):
    """`actions` gives each agent's count of actions or their names, in a list or by the agents' names.

    A factor is its agents and an array with an axis for each of them, in that order, and a last axis for the
    objectives. A policy is a joint action: a tuple with each agent's action, by number or by name as given.

    >>> u1, u2 = [[(4, 1), (0, 0)], [(1, 2), (3, 6)]], [[(3, 1), (1, 3)], [(0, 0), (1, 1)]]
    >>> graph = CoordinationGraph(actions=[2, 2, 2], factors=[((0, 1), u1), ((1, 2), u2)])
    >>> plan(graph, set="convex").values.tolist()
    [[4.0, 7.0], [7.0, 2.0]]
    """

    subject = "agent"
    methods: ClassVar = {"linear-support": "VELS", "pareto": "PMOVE", "convex": "CMOVE"}
    random = False

    def __init__(
        self,
        actions: Sequence[Actions] | Mapping[Any, Actions],
        factors: Iterable[tuple[Sequence[Any], ArrayLike]],
        objectives: ObjectivesLike | None = None,
        name: str = "graph",
    ) -> None:
        self.name = name
        self.agents, self.actions = agents_with(actions)
        self._counts = [len(labels) for labels in self.actions]
        self._named = any(isinstance(labels.names, tuple) for labels in self.actions)
        self.factors: list[tuple[Scope, Floats]] = []
        """With agents by number."""
        known = None if objectives is None else Objectives(objectives)
        for number, factor in enumerate(factors, 1):
            with located(f"factor {number}"):
                self.factors.append(self._checked(factor, known))
                known = known or objectives_for(None, self.factors[0][1].shape[-1], "the payoffs")
        if not self.factors or known is None:
            raise InputError("a coordination graph needs at least one factor")
        self.objectives = known
        # An agent with no choice would only make tables look wider.
        self._scopes = [tuple(agent for agent in scope if self._counts[agent] > 1) for scope, _ in self.factors]
        self._tables = Tables.of(self._counts, self._scopes)
        self._payoffs = np.concatenate([table.reshape(-1, len(known)) for _, table in self.factors]) * known.signs
        self.noise = noise_of(self._payoffs)

    def _checked(self, factor: Any, objectives: Objectives | None) -> tuple[Scope, Floats]:
        if not (isinstance(factor, tuple | list) and len(factor) == 2):
            raise InputError("must be a pair: its agents, and its payoffs")
        members = factor[0] if isinstance(factor[0], Iterable) and not isinstance(factor[0], str) else [factor[0]]
        scope = tuple(self.agents.number(member, or_position=True) for member in members)
        if len(set(scope)) < len(scope):
            raise InputError(f"names an agent twice: {listing(members)}")
        table, shape = finite_array(factor[1], "payoffs"), tuple(self._counts[agent] for agent in scope)
        if table.shape[:-1] != shape or not table.ndim or (objectives and table.shape[-1] != len(objectives)):
            wanted = ", ".join(map(str, [*shape, len(objectives) if objectives else "objectives"]))
            axes = f"an axis for the actions of each of agents {listing(members)}, and a last one for the objectives"
            raise InputError(f"its payoffs have shape {table.shape}, not ({wanted}): {axes}")
        return scope, table

    @property
    def size(self) -> str:
        joint = describe_size(math.prod(self._counts))
        return f"{counted(len(self.agents), 'agent')}, {counted(len(self.factors), 'factor')}, {joint} joint actions"

    def policy(self, given: Any) -> tuple[Any, ...]:
        return self._policy_of(self._numbers(given).tolist())

    def _policy_of(self, numbers: Sequence[int]) -> tuple[Any, ...]:
        return tuple(map(Labels.__getitem__, self.actions, numbers) if self._named else numbers)

    def _numbers(self, given: Any) -> Any:
        if isinstance(given, Mapping):
            chosen = {self.agents.number(agent): action for agent, action in given.items()}
            if missing := [name for agent, name in enumerate(self.agents.names) if agent not in chosen]:
                raise InputError(f"the joint action has no action for {listing(missing)}")
            given = [chosen[agent] for agent in range(len(chosen))]
        if not isinstance(given, list | tuple | np.ndarray) or len(given) != len(self.agents):
            raise InputError(f"a joint action has an action for each of the {counted(len(self.agents), 'agent')}")
        numbers: list[int] = []
        try:
            for labels, action in zip(self.actions, given, strict=True):
                numbers.append(labels.number(action, or_position=True))
        except InputError as error:
            raise InputError(f"agent {self.agents[len(numbers)]!r}: {error}") from None
        return np.array(numbers, np.int64)

    def outline(self, policy: Any, previous: Any = None) -> str:
        if previous is None or len(policy) <= _OUTLINED:
            return listing(map(label_text, policy), _OUTLINED)
        moves = zip(self.agents.names, policy, previous, strict=True)
        return f"as above, but {listing((f'{agent}: {label_text(new)}' for agent, new, old in moves if new != old), 2)}"

    def _describe(self, policy: Any) -> Any:
        return {label_text(agent): label_data(action) for agent, action in zip(self.agents.names, policy, strict=True)}

    def _distribution(self, policy: Any) -> Distribution:
        value = payoff(self._tables, self._payoffs, len(self.factors), self._numbers(policy))
        return Distribution([value * self.objectives.signs])

    @cached_property
    def _order(self) -> Order:
        return best_order(self._counts, self._scopes, for_sets=False)

    @cached_property
    def _order_for_sets(self) -> Order:
        return best_order(self._counts, self._scopes, for_sets=True)

    def _schedule(self, order: Order, most: float) -> Schedule:
        if order.total > most:
            raise TooLargeError(
                f"too wide to solve exactly: in the best order found, one agent has {order.width:,} neighbours at its "
                f"turn, and the tables have {describe_size(order.total)} entries against a limit of {most:,.0f}"
            )
        return schedule(self._counts, self._scopes, order.agents, math.inf)

    def solver(self, effort: Effort, exact: bool) -> Solver:
        order, most, payoffs = self._order, effort.factor * _MOST_ENTRIES + len(self._payoffs), self._payoffs
        if exact := exact or order.total <= most:
            plan = self._schedule(order, most)
        else:
            each = effort.factor * _MINI_BUCKET_ENTRIES / (len(self.agents) + len(self.factors) / 4)
            plan = schedule(self._counts, self._scopes, order.agents, each)
        worth = np.empty(plan.tables.offsets[-1])

        def solve(weights: Floats, earlier: Solution | None) -> Solution:
            joint, value, bound = eliminate(plan, payoffs, weights, worth)
            if exact:
                return Solution(value, joint.astype(np.int16))
            for start in [joint] if earlier is None else [joint.copy(), earlier.policy.astype(np.int64)]:
                climb(self._tables, worth, self._factors_of, start)
                if (climbed := payoff(self._tables, payoffs, plan.factors, start)) @ weights >= value @ weights:
                    joint, value = start, climbed
            return Solution(value, joint.astype(np.int16), max(bound - value @ weights, 0))

        name = f"variable elimination of width {order.width}" if exact else "mini-buckets and local search"
        operations = (8 if exact else 40) * len(worth) + 2 * payoffs.size
        return Solver(solve, operations, name, lambda joint: self._policy_of(joint.tolist()))

    @cached_property
    def _factors_of(self) -> Ragged:
        factors: list[list[int]] = [[] for _ in self._counts]
        for number, scope in enumerate(self._scopes):
            for agent in scope:
                factors[agent].append(number)
        return Ragged.of(factors)

    def solve_sets(self, ledger: Ledger) -> tuple[Items, Sequence[Any], float]:
        plan = self._schedule(self._order_for_sets, ledger.pruner.effort.factor * _MOST_SET_ENTRIES)
        return eliminate_sets(plan, self._payoffs, ledger, self._policy_of)
