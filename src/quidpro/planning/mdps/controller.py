"""A policy that may remember what has happened, and what follows from executing one.

Its memory is a node of a `Ledger`. A choice below the count of pairs is a pair to take, after which the chain of sums
on its left holds the next node for each of the pair's edges. A higher choice is a table to follow from there on.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from quidpro.frozen import Floats, Ints
from quidpro.planning.effort import EndlessError, TooLargeError
from quidpro.planning.mdps.model import Mask, Model
from quidpro.planning.mdps.scalar import Tabular
from quidpro.planning.sets import NOTHING, choice_code
from quidpro.preferences.dominance import tidy

_NEGLIGIBLE = 1e-13
_MOST_BRANCHES = 3_000_000
_MOST_STEPS = 2_000_000_000


class Controller(NamedTuple):
    nodes: NDArray[Any]
    tables: Ints
    firsts: Ints
    """The node to start from in each of the model's origins."""

    @staticmethod
    def of_tables(model: Model, tables: Ints) -> "Controller":
        nodes = np.array([[NOTHING, choice_code(np.array(len(model.states)))]], np.int32)
        return Controller(nodes, tables[None], np.zeros(len(model.origins), np.int64))


@njit(cache=True, inline="always")
def _table(model: Model, policy: Controller, node: int) -> int:
    """Negative unless the node follows a table."""
    return choice_code(policy.nodes[node, 1]) - len(model.states)


@njit(cache=True, inline="always")
def _pair(model: Model, policy: Controller, node: int, state: int, time: int) -> int:
    table = _table(model, policy, node)
    if table < 0:
        return table + len(model.states)
    return model.pair_starts[state] + policy.tables[table, time % policy.tables.shape[1], state]


@njit(cache=True)
def links(nodes: Ints, chain: int, length: int) -> Ints:
    """The nodes that were summed, in order, into `chain`."""
    found = np.empty(length, np.int64)
    for position in range(length - 1, 0, -1):
        chain, found[position] = nodes[chain, 0], nodes[chain, 1]
    found[0] = chain
    return found


@njit(cache=True, inline="always")
def _next(model: Model, policy: Controller, node: int, pair: int, edge: int) -> int:
    if _table(model, policy, node) >= 0:
        return node
    chain = policy.nodes[node, 0]
    for _ in range(model.edge_starts[pair + 1] - 1 - edge):
        chain = policy.nodes[chain, 0]
    return policy.nodes[chain, 1] if edge > model.edge_starts[pair] else chain


@njit(cache=True)
def branches(model: Model, policy: Controller, nodes: Ints, states: Ints, time: int) -> tuple[Ints, Ints, Ints]:
    """All that can happen in one step from these states, which must not be terminal: from which, the edge, the node."""
    pairs, count = np.empty(len(nodes), np.int64), 0
    for row in range(len(nodes)):
        pairs[row] = _pair(model, policy, nodes[row], states[row], time)
        count += model.edge_starts[pairs[row] + 1] - model.edge_starts[pairs[row]]
    found, count = np.empty((3, count), np.int64), 0
    for row, pair in enumerate(pairs):
        for edge in range(model.edge_starts[pair], model.edge_starts[pair + 1]):
            found[0, count], found[1, count], found[2, count] = row, edge, _next(model, policy, nodes[row], pair, edge)
            count += 1
    return found[0], found[1], found[2]


def simulate(tabular: Tabular, policy: Controller, episodes: int, generator: np.random.Generator) -> Floats:
    model = tabular.model
    done = np.array([tabular.done(tables[0]) for tables in policy.tables])
    origins = generator.choice(len(model.origins), episodes, p=model.origin_chances)
    returns = np.zeros((episodes, model.rewards.shape[1]))
    if not _run(model, policy, done, origins, generator, returns):
        raise TooLargeError(f"{episodes:,} episodes take more than {_MOST_STEPS:,} steps; ask for fewer")
    return returns


@njit(cache=True)
def _run(
    model: Model, policy: Controller, done: Mask, origins: Ints, generator: np.random.Generator, returns: Floats
) -> bool:
    steps = 0
    for episode, origin in enumerate(origins):
        state, node, time, weight = model.origins[origin], policy.firsts[origin], 0, 1.0
        while weight > _NEGLIGIBLE and (time < model.horizon or not model.horizon):
            table = _table(model, policy, node)
            if table >= 0 and done[table, state]:
                break
            pair = _pair(model, policy, node, state, time)
            edge, last = model.edge_starts[pair], model.edge_starts[pair + 1] - 1
            luck = generator.random() if edge < last else 0.0
            while edge < last and luck >= model.chances[edge]:
                luck, edge = luck - model.chances[edge], edge + 1
            for k in range(returns.shape[1]):
                returns[episode, k] += weight * model.rewards[edge, k]
            state, node = model.targets[edge], _next(model, policy, node, pair, edge)
            time, weight, steps = time + 1, weight * model.discount, steps + 1
            if steps > _MOST_STEPS:
                return False
    return True


def outcomes(tabular: Tabular, policy: Controller, noise: Floats | None) -> Iterator[tuple[Floats, Floats]]:
    """Returns and their chances, found by following every branch, and merging those that come to the same.

    Without `noise`, branches that meet are merged into their mean, which gives the right expected return alone.
    """
    model = tabular.model
    rest = np.zeros((len(policy.tables), len(tabular.ends), model.rewards.shape[1]))
    settled = np.tile(tabular.ends, (len(policy.tables), 1))
    for number, tables in enumerate(() if model.horizon else policy.tables):
        rest[number] = tabular.values(tables[0])
        settled[number] = True if noise is None else tabular.certain(tables[0], rest[number], noise)
    nodes, states, chances = policy.firsts, model.origins, model.origin_chances
    returns, time, spent = np.zeros((len(nodes), rest.shape[2])), 0, 0
    while len(nodes):
        weight, table = model.discount**time, choice_code(policy.nodes[nodes, 1]) - len(model.states)
        over = (table >= 0) & settled[table.clip(0), states]
        if 0 < model.horizon == time or (table.min() >= 0 and min(weight, chances.sum()) < _NEGLIGIBLE):
            over[:] = True
        yield returns[over] + weight * rest[table[over], states[over]], chances[over]
        rows, edges, nodes = branches(model, policy, nodes[~over], states[~over], time)
        states, chances = model.targets[edges], chances[~over][rows] * model.chances[edges]
        returns, time, spent = returns[~over][rows] + weight * model.rewards[edges], time + 1, spent + len(rows) + 10
        if noise is not None and spent > _MOST_BRANCHES:
            raise EndlessError("the policy has too many possible returns to list; give the problem a short horizon")
        keys = np.column_stack([nodes, states] if noise is None else [nodes, states, tidy(returns)])
        order = np.lexsort(keys.T)
        order = order[chances[order] > 0]
        firsts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-1).any(axis=1))
        totals = np.add.reduceat(chances[order], firsts)
        returns = np.add.reduceat(returns[order] * chances[order, None], firsts) / totals[:, None]
        nodes, states, chances = nodes[order[firsts]], states[order[firsts]], totals
