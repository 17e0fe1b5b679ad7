"""Dijkstra's search for shortest routes."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.roads.network import Network

Links = NDArray[np.int32]


class Routes(NamedTuple):
    """Pair p has the routes from `pair_starts[p]` up to the next start, and route r the links from `link_starts[r]`."""

    pair_starts: Ints
    link_starts: Ints
    links: Links
    """In order from the origin. A trip within a zone has one route, without links."""


class Graph(NamedTuple):
    starts: Ints
    """Where each node's links begin in `leaving`."""
    leaving: Ints
    tails: Ints
    heads: Ints
    through: NDArray[np.bool_]


def graph_of(network: Network, backwards: bool = False) -> Graph:
    tails, heads = (network.heads, network.tails) if backwards else (network.tails, network.heads)
    leaving = np.argsort(tails, kind="stable")
    return Graph(
        np.searchsorted(tails[leaving], np.arange(len(network.nodes) + 1)), leaving, tails, heads, network.through
    )


@njit(cache=True)
def search(graph: Graph, costs: Floats, source: int, targets: Ints) -> tuple[Floats, Ints]:
    """Each node's distance, and the link by which it is reached. Only those of the targets' routes are final."""
    starts, leaving, _, heads, through = graph
    distances, via = np.empty(len(through)), np.empty(len(through), np.int64)
    wanted = np.empty(len(through), np.bool_)
    for node in range(len(through)):
        distances[node], wanted[node] = np.inf, False
    left = 0
    for node in targets:
        left += not wanted[node]
        wanted[node] = True
    keys, queued = np.empty(len(heads) + 2), np.empty(len(heads) + 2, np.int64)
    distances[source], keys[1], queued[1], size = 0.0, 0.0, source, 1
    while size and left:
        distance, node = keys[1], queued[1]
        key, last, at = keys[size], queued[size], 1
        keys[size] = np.inf
        size -= 1
        while 2 * at <= size:
            child = 2 * at + (keys[2 * at + 1] < keys[2 * at])
            if keys[child] >= key:
                break
            keys[at], queued[at], at = keys[child], queued[child], child
        keys[at], queued[at] = key, last
        if distance > distances[node]:
            continue
        left -= wanted[node]
        if not (through[node] or node == source):
            continue
        for place in range(starts[node], starts[node + 1]):
            link = leaving[place]
            head, key = heads[link], distance + costs[link]
            if key < distances[head]:
                distances[head], via[head] = key, link
                size += 1
                at = size
                while at > 1 and keys[at // 2] > key:
                    keys[at], queued[at], at = keys[at // 2], queued[at // 2], at // 2
                keys[at], queued[at] = key, head
    return distances, via


@njit(cache=True)
def trace(tails: Ints, via: Ints, source: int, target: int, links: Links, start: int) -> int:
    """Write the route that `search` found into `links` from `start` on, and give its end."""
    end = start
    while target != source:
        links[end] = via[target]
        target = tails[via[target]]
        end += 1
    for step in range((end - start) // 2):
        links[start + step], links[end - 1 - step] = links[end - 1 - step], links[start + step]
    return end


@njit(cache=True)
def with_room(links: Links, size: int) -> Links:
    if size <= len(links):
        return links
    larger = np.empty(2 * size, np.int32)
    for at in range(len(links)):
        larger[at] = links[at]
    return larger
