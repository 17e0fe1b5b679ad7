"""The routes that each pair's drivers choose from."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from quidpro.errors import InputError
from quidpro.frozen import Floats, Ints, read_only
from quidpro.mechanisms.interrupts import interrupt_deferred
from quidpro.mechanisms.roads.network import Network
from quidpro.mechanisms.roads.projection import renew
from quidpro.mechanisms.roads.search import Links, Routes, graph_of, search
from quidpro.mechanisms.roads.yen import shortest_routes
from quidpro.planning.sets import ranges, starts_of

if TYPE_CHECKING:
    from quidpro.mechanisms.roads.assignment import Assignment

__all__ = ["Routes", "cheapest_routes", "free_flow_routes", "route_set", "select", "united"]


def route_set(network: Network, assignments: Iterable["Assignment"], shortest: int) -> Routes:
    """For each pair, its `shortest` fastest loopless routes at free flow, and then the others that the assignments use.

    No route is given twice, and the fastest comes first.
    """
    found = [assignment.routes for assignment in assignments]
    if shortest < (least := 0 if found else 1):
        raise InputError(f"the number of shortest routes must be at least {least}, not {shortest}")
    if shortest:
        found.insert(0, free_flow_routes(network) if shortest == 1 else _several(network, shortest))
    return united(network, found)


def united(network: Network, found: Sequence[Routes]) -> Routes:
    """Each pair's routes from all of these, in their order, with none twice."""
    pairs = np.concatenate([np.repeat(np.arange(len(network.demands)), np.diff(part.pair_starts)) for part in found])
    starts, links = _joined([(np.diff(part.link_starts), part.links) for part in found])
    # A loopless route is known by its set of links, and so by the sum of a random 64-bit label for each.
    labels = np.random.default_rng(0).integers(2**64, size=len(network.tails), dtype=np.uint64)
    sums = np.diff(np.append(np.uint64(0), np.cumsum(labels[links]))[starts])
    order = np.lexsort((sums, pairs))
    firsts = np.sort(order[np.append(True, (np.diff(pairs[order]) != 0) | (np.diff(sums[order]) != 0))])
    return _by_pair(pairs, starts, links, firsts, len(network.demands))


def free_flow_routes(network: Network) -> Routes:
    return cheapest_routes(network, network.delays.free)


def cheapest_routes(network: Network, costs: Floats) -> Routes:
    """One for each pair, by these costs of the links."""
    none = Routes(np.zeros(len(network.demands) + 1, np.int64), np.zeros(1, np.int64), np.empty(0, np.int32))
    trips = network.origins, network.destinations, network.demands
    with interrupt_deferred():
        return renew(graph_of(network), *trips, costs.copy(), none, np.empty(0))[0]


def select(routes: Routes, chosen: Ints) -> Routes:
    """Only the routes with these numbers."""
    count = len(routes.pair_starts) - 1
    pairs = np.repeat(np.arange(count), np.diff(routes.pair_starts))
    return _by_pair(pairs, routes.link_starts, routes.links, chosen, count)


def _by_pair(pairs: Ints, starts: Ints, links: Links, chosen: Ints, count: int) -> Routes:
    chosen = chosen[np.argsort(pairs[chosen], kind="stable")]
    lengths, pair_starts = np.diff(starts)[chosen], np.searchsorted(pairs[chosen], np.arange(count + 1))
    return Routes(pair_starts, starts_of(lengths), links[ranges(starts[chosen], lengths)])


def _joined(parts: Sequence[tuple[Ints, Links]]) -> tuple[Ints, Links]:
    lengths, links = map(np.concatenate, zip(*parts, strict=True))
    return starts_of(lengths), links


def _several(network: Network, count: int) -> Routes:
    """Each link costs the detour that it makes on the way to the destination, which leads a search straight there."""
    forwards, backwards, free = graph_of(network), graph_of(network, backwards=True), network.delays.free.copy()
    everywhere = read_only(np.arange(len(network.nodes)), np.int64)
    found = {}
    for destination in np.unique(network.destinations):
        with interrupt_deferred():
            left, _ = search(backwards, free, destination, everywhere)
        usable = np.isfinite(left[network.heads]) & (network.through[network.heads] | (network.heads == destination))
        detours = np.full(len(free), np.inf)
        detours[usable] = np.maximum(free[usable] + left[network.heads[usable]] - left[network.tails[usable]], 0)
        with interrupt_deferred():
            for pair in np.flatnonzero(network.destinations == destination).tolist():
                target = network.destinations[pair : pair + 1]
                found[pair] = shortest_routes(forwards, detours, network.origins[pair], target, count)
    parts = [found[pair] for pair in range(len(found))]
    return Routes(starts_of([len(lengths) for lengths, _ in parts]), *_joined(parts))
