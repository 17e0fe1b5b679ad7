"""The two steps of path-based gradient projection (Jayakrishnan, Tsai, Prashker and Rajadhyaksha 1994)."""

import numpy as np
from numba import njit

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.roads.delays import Delays, delay, evaluate
from quidpro.mechanisms.roads.search import Graph, Routes, search, trace, with_room

_TIE = 1e-14
_MOST_STEPS = 60


@njit(cache=True, error_model="numpy")
def renew(
    graph: Graph, origins: Ints, destinations: Ints, demands: Floats, costs: Floats, routes: Routes, loads: Floats
) -> tuple[Routes, Floats, float]:
    """Drop the routes without drivers, and add each pair's cheapest route, which takes them all if it is the first.

    Gives the routes, their loads, and what all drivers would pay on their cheapest routes.
    """
    old_pairs, old_starts, old_links = routes
    pairs = len(origins)
    pair_starts, starts = np.empty(pairs + 1, np.int64), np.empty(len(loads) + pairs + 1, np.int64)
    links, kept = np.empty(len(old_links) * 5 // 4, np.int32), np.empty(len(loads) + pairs)
    pair_starts[0] = starts[0] = 0
    count, end, least, first = 0, np.int64(0), 0.0, 0
    while first < pairs:
        last = first
        while last < pairs and origins[last] == origins[first]:
            last += 1
        distances, via = search(graph, costs, origins[first], destinations[first:last])
        for pair in range(first, last):
            held = old_starts[old_pairs[pair + 1]] - old_starts[old_pairs[pair]]
            if end + held + len(via) > len(links):
                links = with_room(links, end + held + len(via))
            best = np.inf
            for route in range(old_pairs[pair], old_pairs[pair + 1]):
                if loads[route] > 0:
                    cost = 0.0
                    for at in range(old_starts[route], old_starts[route + 1]):
                        links[end] = old_links[at]
                        cost += costs[old_links[at]]
                        end += 1
                    best = min(best, cost)
                    kept[count], starts[count + 1] = loads[route], end
                    count += 1
            least += demands[pair] * distances[destinations[pair]]
            if distances[destinations[pair]] < best * (1 - _TIE):
                end = trace(graph.tails, via, origins[pair], destinations[pair], links, end)
                kept[count], starts[count + 1] = demands[pair] if count == pair_starts[pair] else 0.0, end
                count += 1
            pair_starts[pair + 1] = count
        first = last
    return Routes(pair_starts, starts[: count + 1], links[:end]), kept[:count], least


@njit(cache=True, error_model="numpy")
def balance(
    delays: Delays, routes: Routes, loads: Floats, flows: Floats, pairs: Ints, enough: float, sweeps: int
) -> None:
    """Sweep over `pairs`, moving drivers to the cheapest route of each, until they overpay at most `enough` in all.

    Each move is a Newton step on the links that the two routes don't share. A step that leaves the routes more than
    half as far apart as they were is corrected within a bracket, since slopes may be 0, huge or about to change.
    """
    pair_starts, starts, links = routes
    costs, slopes = evaluate(delays, flows)
    signs, differing = np.zeros(len(flows)), np.empty(len(flows), np.int64)
    for _ in range(sweeps):
        excess = 0.0
        for pair in pairs:
            best, least, paid, drivers = 0, np.inf, 0.0, 0.0
            for route in range(pair_starts[pair], pair_starts[pair + 1]):
                cost = 0.0
                for at in range(starts[route], starts[route + 1]):
                    cost += costs[links[at]]
                paid += cost * loads[route]
                drivers += loads[route]
                if cost < least:
                    best, least = route, cost
            excess += paid - least * drivers
            if paid - least * drivers <= 0.1 * enough / len(pairs):
                continue
            for route in range(pair_starts[pair], pair_starts[pair + 1]):
                if route == best or loads[route] == 0:
                    continue
                for at in range(starts[best], starts[best + 1]):
                    signs[links[at]] = 1.0
                count, apart, slope = 0, 0.0, 0.0
                for at in range(starts[route], starts[route + 1]):
                    signs[links[at]] -= 1.0
                for either in (route, best):
                    for at in range(starts[either], starts[either + 1]):
                        link = links[at]
                        if signs[link]:
                            differing[count] = link
                            count += 1
                            apart -= signs[link] * costs[link]
                            slope += slopes[link]
                moved, low, high, close = 0.0, 0.0, np.inf, 0.5 * apart
                for _ in range(_MOST_STEPS if apart > _TIE * least else 0):
                    aim = min(moved + apart / slope, loads[route])
                    if not low < aim < high:
                        aim = (low + min(high, loads[route])) / 2
                    apart = slope = 0.0
                    for link in differing[:count]:
                        flows[link] += signs[link] * (aim - moved)
                        costs[link], slopes[link] = delay(delays, link, flows[link])
                        apart -= signs[link] * costs[link]
                        slope += slopes[link]
                    moved = aim
                    if abs(apart) <= close or (apart > 0 and moved == loads[route]):
                        break
                    low, high = (moved, high) if apart > 0 else (low, moved)
                loads[route] -= moved
                loads[best] += moved
                for link in differing[:count]:
                    signs[link] = 0.0
        if excess <= enough:
            break


@njit(cache=True)
def link_flows(routes: Routes, loads: Floats, links: int) -> Floats:
    """The drivers on each link, given those on each route."""
    flows = np.zeros(links)
    for route in range(len(loads)):
        for at in range(routes.link_starts[route], routes.link_starts[route + 1]):
            flows[routes.links[at]] += loads[route]
    return flows
