"""The shortest loopless routes between two nodes (Yen 1971, with Lawler's rule against repeats)."""

import numpy as np
from numba import njit

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.roads.search import Graph, Links, search, trace, with_room


@njit(cache=True)
def shortest_routes(graph: Graph, costs: Floats, source: int, target: Ints, count: int) -> tuple[Ints, Links]:
    """The lengths and the links of up to `count` routes to the one node in `target`, the cheapest first."""
    open_costs, links = costs.copy(), np.empty(2 * len(graph.through), np.int32)
    distances, via = search(graph, open_costs, source, target)
    end = trace(graph.tails, via, source, target[0], links, np.int64(0))
    # A candidate is its cost, its start and end in `links`, and how many links it shares with the route it came from.
    candidates = [(distances[target[0]], 0, end, 0)]
    chosen = candidates[:0]
    while candidates:
        best = 0
        for at in range(len(candidates)):
            if candidates[at][0] < candidates[best][0]:
                best = at
        chosen.append(candidates.pop(best))
        if len(chosen) == count:
            break
        _, first, last, shared = chosen[-1]
        for _, start, stop, _ in chosen:
            step = 0
            while step < shared and start + step < stop and links[start + step] == links[first + step]:
                step += 1
            if step == shared and start + step < stop:
                open_costs[links[start + step]] = np.inf
        root = 0.0
        for step in range(last - first):
            link, spur = links[first + step], graph.tails[links[first + step]]
            if step >= shared:
                open_costs[link] = np.inf
                distances, via = search(graph, open_costs, spur, target)
                if distances[target[0]] < np.inf:
                    links = with_room(links, end + len(via))
                    for at in range(step):
                        links[end + at] = links[first + at]
                    stop = trace(graph.tails, via, spur, target[0], links, end + step)
                    candidates.append((root + distances[target[0]], end, stop, step))
                    end = stop
            root += costs[link]
            for place in range(graph.starts[spur], graph.starts[spur + 1]):
                open_costs[graph.leaving[place]] = np.inf
        for link in range(len(costs)):
            open_costs[link] = costs[link]
    lengths, found, end = np.empty(len(chosen), np.int64), np.empty(end, np.int32), 0
    for route in range(len(chosen)):
        _, start, stop, _ = chosen[route]
        lengths[route] = stop - start
        for at in range(start, stop):
            found[end] = links[at]
            end += 1
    return lengths, found[:end].copy()
