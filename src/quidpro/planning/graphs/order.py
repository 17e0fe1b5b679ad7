"""In which order to eliminate agents, and what that costs."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

Scope = tuple[int, ...]
_HOPELESS = 40  # neighbours, whose table could never be held
_CHEAP = 200  # entries per agent, at which a better order would save less than the search for it costs


class Order(NamedTuple):
    agents: list[int]
    width: int
    """The most neighbours that an agent has when its turn comes: the induced width."""
    total: int
    """The entries of all tables."""
    sums: int
    """The same if each entry is a set that grows with the agents eliminated into it."""


def best_order(actions: Sequence[int], scopes: Sequence[Scope], for_sets: bool) -> Order:
    """The cheapest of: the given order, a sweep along the graph, the smallest table first, and the least fill first."""
    orders = []
    for agents in _candidates(actions, scopes):
        orders.append(_costed(agents, actions, scopes))
        if not for_sets and orders[-1].total <= _CHEAP * len(actions) + sum(map(len, scopes)):
            break
    return min(orders, key=lambda order: order.sums if for_sets else order.total)


def _candidates(actions: Sequence[int], scopes: Sequence[Scope]) -> Iterator[list[int]]:
    yield list(range(len(actions)))
    yield _greedy(actions, scopes, by_fill=False)
    pairs = np.array([pair for scope in scopes for pair in combinations(scope, 2)], np.int32).reshape(-1, 2)
    yield reverse_cuthill_mckee(csr_array((np.ones(len(pairs)), pairs.T), (len(actions),) * 2)).tolist()
    yield _greedy(actions, scopes, by_fill=True)


def _greedy(actions: Sequence[int], scopes: Sequence[Scope], by_fill: bool) -> list[int]:
    neighbours: dict[int, set[int]] = {agent: set() for agent in range(len(actions))}
    for scope in scopes:
        for agent in scope:
            neighbours[agent].update(other for other in scope if other != agent)

    def cost(agent: int) -> tuple[float, int, int]:
        around = neighbours[agent]
        if len(around) > _HOPELESS:
            return math.inf, len(around), agent
        fill = sum(len(around - neighbours[other]) - 1 for other in around) if by_fill else 0
        return fill, math.prod(actions[other] for other in around), agent

    costs = {agent: cost(agent) for agent in neighbours}
    heap, order = sorted(costs.values()), []
    while heap:
        agent = (entry := heapq.heappop(heap))[-1]
        if costs.get(agent) != entry:
            continue
        order.append(agent)
        del costs[agent]
        if entry[0] == math.inf:
            continue
        around = neighbours.pop(agent)
        for other in around:
            neighbours[other] |= around
            neighbours[other] -= {agent, other}
        for other in around:
            costs[other] = cost(other)
            heapq.heappush(heap, costs[other])
    return order


def _costed(agents: list[int], actions: Sequence[int], scopes: Sequence[Scope]) -> Order:
    turn = dict(zip(agents, range(len(agents)), strict=True))
    buckets: dict[int, set[int]] = {agent: {agent} for agent in agents}
    below: dict[int, list[int]] = {agent: [] for agent in agents}
    for scope in filter(None, scopes):
        buckets[min(scope, key=turn.__getitem__)].update(scope)
    width = total = sums = 0
    for agent in agents:
        joined, sizes = buckets.pop(agent), sorted([1, 1, *below.pop(agent)])
        entries = math.prod(map(actions.__getitem__, joined))
        width, total = max(width, len(joined) - 1), total + entries
        sums += entries * sizes[-1] * sizes[-2]
        joined.remove(agent)
        if joined:
            heir = min(joined, key=turn.__getitem__)
            buckets[heir] |= joined
            below[heir].append(sum(sizes))
        if width > 1000:
            break  # far past any limit, and to go on would take time in the square of the agents
    return Order(agents, width, total, sums)
