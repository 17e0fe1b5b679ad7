"""A network with all that its toll schemes share: its two reference flows, its routes and its drivers."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.interrupts import interrupt_deferred
from quidpro.mechanisms.roads.assignment import DEFAULT_GAP, equilibrium, optimum
from quidpro.mechanisms.roads.delays import evaluate
from quidpro.mechanisms.roads.network import Network
from quidpro.mechanisms.roads.routes import Routes, cheapest_routes, route_set, select, united
from quidpro.mechanisms.tolls.population import Population

_FEW_PAIRS, _PROBES, _WORTHWHILE = 2000, 8, 0.01


class Tree(NamedTuple):
    """The routes, with the starts that they share held once. Twig 0 is the root, and a twig follows its parent."""

    parents: Ints
    links: Ints
    tips: Ints
    """Each route's last twig."""


class Setting:
    def __init__(
        self,
        network: Network,
        population: Population,
        shortest: int | None = None,
        gap: float | None = None,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        self.network, self.population = network, population
        self._shortest = shortest or (4 if len(network.demands) <= _FEW_PAIRS else 1)
        self.equilibrium = equilibrium(network, gap or DEFAULT_GAP, progress)
        self.optimum = optimum(network, gap or DEFAULT_GAP, progress)

    @cached_property
    def routes(self) -> Routes:
        return route_set(self.network, [self.equilibrium, self.optimum], self._shortest)

    def with_routes(self, more: Sequence[Routes]) -> "Setting":
        made = copy.copy(self)
        for name in ("choices", "incidence", "tree"):
            vars(made).pop(name, None)
        made.routes = united(self.network, [self.routes, *more])
        return made

    def detours(self, times: Floats, prices: Floats, least_eta: float) -> tuple[list[Routes], float]:
        """Routes beyond its own by which some drivers would dodge these prices; and the share of drivers who would.

        A route counts if, for one of a few values of η, it saves more than 1% of the trip's time.
        """
        found, dodging, demands = [], 0.0, self.network.demands
        levels = (np.sin(np.pi * (np.linspace(0, 1, 2 * _PROBES + 1) - 0.5)) + 1) / 2  # closer towards the ends
        for weight, share in zip(self.population.quantile(levels[1::2]), np.diff(levels[::2]), strict=True):
            weight = np.clip(weight, least_eta, 1 - 1e-6)
            costs = times + prices * (weight / (1 - weight))
            routes = cheapest_routes(self.network, costs)
            links, known = (
                incidence_of(routes, len(times)),
                np.minimum.reduceat(self.incidence @ costs, self.routes.pair_starts[:-1]),
            )
            if (better := known - links @ costs > _WORTHWHILE * (links @ times) + 1e-9 * known).any():
                found.append(select(routes, np.flatnonzero(better)))
                dodging += share * demands[better].sum() / demands.sum()
        return found, dodging

    @cached_property
    def choices(self) -> Ints:
        """How many routes each pair has."""
        return np.diff(self.routes.pair_starts)

    @cached_property
    def incidence(self) -> sparse.csr_array:
        return incidence_of(self.routes, len(self.network.tails))

    @cached_property
    def tree(self) -> Tree:
        _, starts, links = self.routes
        with interrupt_deferred():
            return Tree(*_grown(starts, links))

    @cached_property
    def external_costs(self) -> Floats:
        """At the optimum, the time that one more vehicle on each link costs the others."""
        return self.optimum.flows * evaluate(self.network.delays, self.optimum.flows)[1]


def incidence_of(routes: Routes, links: int) -> sparse.csr_array:
    """A row per route, with a 1 for each of its links."""
    _, starts, used = routes
    return sparse.csr_array((np.ones(len(used)), used, starts), (len(starts) - 1, links))


@njit(cache=True)
def _grown(starts: Ints, route_links: Ints) -> tuple[Any, Any, Any]:
    parents, links = np.zeros(len(route_links) + 1, np.uint32), np.zeros(len(route_links) + 1, np.uint32)
    children, siblings, tips, count = parents.copy(), parents.copy(), np.zeros(len(starts) - 1, np.uint32), 1
    for route in range(len(tips)):
        twig = np.uint32(0)
        for link in route_links[starts[route] : starts[route + 1]]:
            child = children[twig]
            while child and links[child] != link:
                child = siblings[child]
            if not child:
                child, count = np.uint32(count), count + 1
                parents[child], links[child], siblings[child] = twig, link, children[twig]
                children[twig] = child
            twig = child
        tips[route] = twig
    return parents[:count].copy(), links[:count].copy(), tips
