"""Variable elimination for one weighted sum, exact or by mini-buckets (Dechter and Rish 2003)."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numba import njit

from quidpro.frozen import Floats, Ints
from quidpro.planning.graphs.order import Scope
from quidpro.planning.sets import starts_of


class Ragged(NamedTuple):
    """Lists end to end."""

    starts: Ints
    entries: Ints

    @staticmethod
    def of(lists: Sequence[Sequence[int]]) -> "Ragged":
        return Ragged(starts_of([len(part) for part in lists]), np.fromiter(chain.from_iterable(lists), np.int64))


class Tables(NamedTuple):
    """Tables end to end, each with an entry per joint action of its scope, the last agent changing fastest."""

    actions: Ints
    offsets: Ints
    scopes: Ragged

    @staticmethod
    def of(actions: Sequence[int], scopes: Sequence[Scope]) -> "Tables":
        sizes = [math.prod(map(actions.__getitem__, scope)) for scope in scopes]
        return Tables(np.array(actions, np.int64), starts_of(sizes), Ragged.of(scopes))


class Schedule(NamedTuple):
    """A *step* adds up tables and chooses one agent's action for each joint action of the others.

    The factors come first among the tables, and then the result of each step.
    """

    tables: Tables
    factors: int
    agents: Ints
    """In the order of their elimination."""
    steps: Ints
    """Where each of those agents' steps start. An agent has one, unless its bucket was split."""
    inputs: Ragged
    roots: Ints
    """The tables that have one entry. They add up to the best sum, or with split buckets to a bound on it."""
    largest: int


def schedule(actions: Sequence[int], factors: Sequence[Scope], agents: Sequence[int], most: float) -> Schedule:
    """A bucket whose table would pass `most` entries is split."""
    turn = dict(zip(agents, range(len(agents)), strict=True))
    scopes: list[Scope] = []
    buckets: dict[int | None, list[int]] = {agent: [] for agent in (*agents, None)}

    def file(scope: Scope) -> None:
        buckets[min(scope, key=turn.__getitem__, default=None)].append(len(scopes))
        scopes.append(scope)

    for scope in factors:
        file(scope)
    inputs, counts, largest = [], [], 1
    for agent in agents:
        parts: list[tuple[set[int], list[int]]] = [({agent}, [])]
        for table in sorted(buckets[agent], key=lambda table: -len(scopes[table])):
            for joined, members in parts:
                if not members or math.prod(map(actions.__getitem__, joined.union(scopes[table]))) <= most:
                    joined.update(scopes[table])
                    members.append(table)
                    break
            else:
                parts.append((set(scopes[table]), [table]))
        counts.append(len(parts))
        for joined, members in parts:
            largest = max(largest, math.prod(map(actions.__getitem__, joined)))
            inputs.append(members)
            file(tuple(sorted(joined - {agent})))
    tables, order, roots = Tables.of(actions, scopes), np.array(agents, np.int64), np.array(buckets[None], np.int64)
    return Schedule(tables, len(factors), order, starts_of(counts), Ragged.of(inputs), roots, largest)


@njit(cache=True, inline="always")
def positions(tables: Tables, table: int, agent: int, result: int, strides: Ints, out: Ints) -> None:
    """Where `table` holds each joint action of `agent`, which changes slowest, and the scope of table `result`.

    `strides` is scratch space with a 0 per agent.
    """
    actions, (starts, members) = tables.actions, tables.scopes
    size = 1
    for place in range(starts[table + 1] - 1, starts[table] - 1, -1):
        strides[members[place]], size = size, size * actions[members[place]]
    out[0], size = 0, 1
    for place in range(starts[result + 1] - 1, starts[result] - 2, -1):
        member = members[place] if place >= starts[result] else agent
        stride = strides[member]
        for entry in range(size, size * actions[member]):
            out[entry] = out[entry - size] + stride
        size *= actions[member]
    for place in range(starts[table], starts[table + 1]):
        strides[members[place]] = 0


@njit(cache=True, inline="always")
def _entry(tables: Tables, table: int, joint: Ints) -> int:
    position = 0
    for place in range(tables.scopes.starts[table], tables.scopes.starts[table + 1]):
        member = tables.scopes.entries[place]
        position = position * tables.actions[member] + joint[member]
    return tables.offsets[table] + position


@njit(cache=True, inline="always")
def _respond(tables: Tables, worth: Floats, among: Ints, first: int, end: int, agent: int, joint: Ints) -> bool:
    """Give `agent` its best action by the tables `among[first:end]`, and tell whether that is a change."""
    before, chosen, best = joint[agent], 0, -np.inf
    for shift in range(tables.actions[agent]):
        joint[agent] = (before + shift) % tables.actions[agent]
        total = 0.0
        for place in range(first, end):
            total += worth[_entry(tables, among[place], joint)]
        if total > best:
            chosen, best = joint[agent], total
    joint[agent] = chosen
    return chosen != before


@njit(cache=True)
def payoff(tables: Tables, payoffs: Floats, factors: int, joint: Ints) -> Floats:
    total = np.zeros(payoffs.shape[1])
    for table in range(factors):
        entry = _entry(tables, table, joint)
        for k in range(len(total)):
            total[k] += payoffs[entry, k]
    return total


@njit(cache=True)
def eliminate(plan: Schedule, payoffs: Floats, weights: Floats, worth: Floats) -> tuple[Ints, Floats, float]:
    """The best joint action, its payoff, and a bound on the best sum. `worth` is filled with every table."""
    tables, inputs = plan.tables, plan.inputs
    for entry in range(len(payoffs)):
        worth[entry] = 0
        for k in range(len(weights)):
            worth[entry] += payoffs[entry, k] * weights[k]
    strides, where = np.zeros(len(tables.actions), np.int64), np.empty(plan.largest, np.int64)
    sums, peaks = np.empty(plan.largest), np.empty(tables.actions.max())
    for turn, agent in enumerate(plan.agents):
        count, parts = tables.actions[agent], plan.steps[turn + 1] - plan.steps[turn]
        peaks[:count] = 0
        # The parts of a split bucket first agree on what each action is worth, which tightens the bound.
        for final in range(parts == 1, 2):
            for step in range(plan.steps[turn], plan.steps[turn + 1]):
                result = plan.factors + step
                offset, size = tables.offsets[result], tables.offsets[result + 1] - tables.offsets[result]
                sums[: size * count] = 0
                for place in range(inputs.starts[step], inputs.starts[step + 1]):
                    positions(tables, inputs.entries[place], agent, result, strides, where)
                    source = tables.offsets[inputs.entries[place]]
                    for entry in range(size * count):
                        sums[entry] += worth[source + where[entry]]
                for action in range(count):
                    peak = sums[action * size : (action + 1) * size].max() if parts > 1 else 0.0
                    if not final:
                        peaks[action] += peak / parts
                        continue
                    for entry in range(size):
                        total = sums[action * size + entry] + (peaks[action] - peak)
                        worth[offset + entry] = max(worth[offset + entry], total) if action else total
    joint = np.zeros(len(tables.actions), np.int64)
    for turn in range(len(plan.agents) - 1, -1, -1):
        first, end = inputs.starts[plan.steps[turn]], inputs.starts[plan.steps[turn + 1]]
        _respond(tables, worth, inputs.entries, first, end, plan.agents[turn], joint)
    bound = 0.0
    for root in plan.roots:
        bound += worth[tables.offsets[root]]
    return joint, payoff(tables, payoffs, plan.factors, joint), bound


@njit(cache=True)
def climb(tables: Tables, worth: Floats, factors_of: Ragged, joint: Ints) -> None:
    """Change one agent's action at a time for as long as that helps."""
    for _ in range(1000):
        changed = False
        for agent in range(len(joint)):
            first, end = factors_of.starts[agent], factors_of.starts[agent + 1]
            changed |= _respond(tables, worth, factors_of.entries, first, end, agent, joint)
        if not changed:
            break
