"""The episodes of stateless ε-greedy Q-learning, for all drivers at once.

An *option* is a route with a report. A learner keeps its best option, that option's value and the next best value
at hand, so a step reads its whole table only when the best one is overtaken. Explorers are found by skipping ahead.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.roads.delays import Delays, delay
from quidpro.mechanisms.tolls.schemes import DELAY, DIFFERENCE, EXTERNAL, FEEDBACK, Pricing
from quidpro.mechanisms.tolls.setting import Tree
from quidpro.preferences.chance import uniform

Singles = NDArray[np.float32]
Indices = NDArray[np.uint32]


class Learners(NamedTuple):
    """Values are costs, so the least is the best. Those who have more than one option come first."""

    choosers: int
    weights: Singles
    """Each one's η."""
    firsts: Indices
    """Its first option, and how many it has."""
    starts: Ints
    """Where its values begin."""
    values: Singles
    held: Indices
    best: Singles
    """The value of the option that it holds, which is newer than the copy in `values`."""
    second: Singles


class Options(NamedTuple):
    """Route r with report k is option r × reports + k."""

    holders: Floats
    """How many learners hold each."""
    vehicles: Floats
    """For each route, how many one learner stands for."""
    terms: Floats
    """For each report, the scheme's (a, b, c)."""
    costs: Singles
    """For each option, a learner's cost at η = 0, and what each unit of η adds."""


@njit(cache=True, nogil=True, error_model="numpy")
def play(
    learners: Learners,
    options: Options,
    tree: Tree,
    delays: Delays,
    pricing: Pricing,
    alphas: Floats,
    epsilons: Floats,
    seeds: Ints,
    totals: Floats,
) -> Floats:
    """An episode for each seed. It gives their total times, and adds link flows, times and prices to `totals`."""
    found, links = np.empty(len(seeds)), np.zeros((2, len(pricing.prices)))
    explorers, twigs = np.empty((learners.choosers + 1, 2), np.uint32), np.empty((len(tree.parents), 2))
    for episode, seed in enumerate(seeds):
        users = options.holders.copy()
        count = _explore(learners, epsilons[episode], seed, explorers, users)
        _load(options, users, tree, twigs, links[0])
        found[episode] = _price(delays, pricing, alphas[episode], links[0], links[1])
        _charge(options, tree, links[1], pricing.prices, twigs)
        _learn(learners, options, np.float32(alphas[episode]), explorers[:count])
        for link in range(len(pricing.prices)):
            totals[0, link] += links[0, link]
            totals[1, link] += links[1, link]
            totals[2, link] += pricing.prices[link]
    return found


@njit(cache=True, error_model="numpy")
def _explore(learners: Learners, epsilon: float, seed: int, explorers: Indices, users: Floats) -> int:
    """Lists each learner who tries another option than its best, with that option."""
    stride, place, count, draws = 1 / np.log1p(-min(epsilon, 1 - 1e-16)), -1.0, 0, 0
    while True:
        place += 1 + np.floor(np.log(1 - uniform(seed, draws)) * stride)
        if not place < learners.choosers:
            return count
        learner = np.uint32(place)
        option = learners.firsts[learner, 0] + np.uint32(uniform(seed, draws + 1) * learners.firsts[learner, 1])
        explorers[count, 0], explorers[count, 1] = learner, option
        users[learners.held[learner]] -= 1
        users[option] += 1
        count, draws = count + (option != learners.held[learner]), draws + 2


@njit(cache=True, error_model="numpy")
def _load(options: Options, users: Floats, tree: Tree, twigs: Floats, flows: Floats) -> None:
    twigs[:, 0], flows[:], reports = 0, 0, len(options.terms)
    for route, tip in enumerate(tree.tips):
        for report in range(reports):
            twigs[tip, 0] += users[route * reports + report] * options.vehicles[route]
    for twig in range(len(twigs) - 1, 0, -1):
        twigs[tree.parents[twig], 0] += twigs[twig, 0]
        flows[tree.links[twig]] += twigs[twig, 0]


@njit(cache=True, error_model="numpy")
def _price(delays: Delays, pricing: Pricing, alpha: float, flows: Floats, times: Floats) -> float:
    total, prices = 0.0, pricing.prices
    for link, flow in enumerate(flows):
        times[link], slope = delay(delays, link, flow)
        total += flow * times[link]
        if pricing.rule == EXTERNAL:
            prices[link] = flow * slope
        elif pricing.rule == DIFFERENCE:
            others = max(flow - pricing.rate, 0.0)
            prices[link] = others * (times[link] - delay(delays, link, others)[0]) / pricing.rate
        elif pricing.rule == DELAY:
            prices[link] += pricing.rate * (pricing.gains[link] * (times[link] - pricing.anchors[link]) - prices[link])
        elif pricing.rule == FEEDBACK:
            # Prices move no faster than the drivers learn. They also leak, less and less: explorers overfill links
            # whatever the price, which would otherwise rise without end.
            push = pricing.gains[link] * (flow - pricing.anchors[link]) - pricing.rate * alpha * prices[link]
            prices[link] = max(prices[link] + alpha * push, 0.0)
    return total


@njit(cache=True, error_model="numpy")
def _charge(options: Options, tree: Tree, times: Floats, prices: Floats, twigs: Floats) -> None:
    twigs[0], terms = 0, options.terms
    for twig in range(1, len(twigs)):
        parent, link = tree.parents[twig], tree.links[twig]
        twigs[twig, 0], twigs[twig, 1] = twigs[parent, 0] + times[link], twigs[parent, 1] + prices[link]
    for route, tip in enumerate(tree.tips):
        time, price = twigs[tip, 0], twigs[tip, 1]
        for report in range(len(terms)):
            option = route * len(terms) + report
            options.costs[option, 0] = time + terms[report, 0] * price
            options.costs[option, 1] = terms[report, 1] * price + terms[report, 2] * time


@njit(cache=True, error_model="numpy")
def _learn(learners: Learners, options: Options, alpha: np.float32, explorers: Indices) -> None:
    _, weights, firsts, starts, values, held, best, second = learners
    costs, holders, met = options.costs, options.holders, 0
    explorer = explorers[0, 0] if len(explorers) else np.uint32(learners.choosers)
    for learner in range(np.uint32(learners.choosers)):
        option = held[learner]
        if learner != explorer:
            best[learner] += alpha * (costs[option, 0] + weights[learner] * costs[option, 1] - best[learner])
            if best[learner] <= second[learner]:
                continue
        own = starts[learner] - np.int64(firsts[learner, 0])
        if learner == explorer:
            tried, met = explorers[met, 1], met + 1
            explorer = explorers[met, 0] if met < len(explorers) else np.uint32(learners.choosers)
            values[own + tried] += alpha * (costs[tried, 0] + weights[learner] * costs[tried, 1] - values[own + tried])
        values[own + option] = best[learner]
        least, next_least, chosen = np.float32(np.inf), np.float32(np.inf), option
        for other in range(firsts[learner, 0], firsts[learner, 0] + firsts[learner, 1]):
            value = values[own + np.int64(other)]
            chosen = np.uint32(other) if value < least else chosen
            least, next_least = min(least, value), min(next_least, max(least, value))
        holders[option] -= 1
        holders[chosen] += 1
        held[learner], best[learner], second[learner] = chosen, least, next_least


@njit(cache=True)
def least_costs(learners: Learners, costs: Floats) -> Floats:
    """For each learner, the cost of its cheapest option."""
    least = np.full(len(learners.held), np.inf)
    for learner, (first, count) in enumerate(learners.firsts):
        for option in range(first, first + count):
            least[learner] = min(least[learner], costs[option, 0] + learners.weights[learner] * costs[option, 1])
    return least
