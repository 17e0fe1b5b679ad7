"""One run of learning under one scheme, and where it ends."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from quidpro.errors import InputError
from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.tolls.episodes import Learners, Options, least_costs, play
from quidpro.mechanisms.tolls.schemes import DIFFERENCE, TRUTH, Pricing, Scheme
from quidpro.mechanisms.tolls.setting import Setting

BANDS = 10
_MOST_LEARNERS, _MOST_VALUES = 50_000_000, 1_000_000_000
_END = 0.01
"""The share of the episodes over which the end of learning is measured."""
_CHUNK_STEPS = 20_000_000
_MOST_REGRET, _MOST_DRIFT = 0.01, 0.003


class Schedule(NamedTuple):
    """In episode t, α is `alpha_decay`**t and ε is `epsilon_decay`**t."""

    episodes: int
    alpha_decay: float
    epsilon_decay: float
    vehicles: float
    """The most that one learner stands for."""


class Run(NamedTuple):
    """All but the curve is from the last hundredth of the episodes. Money is per episode."""

    curve: Floats
    """The mean travel time in each episode."""
    mean_time: float
    flows: Floats
    prices: Floats
    revenue: float
    refunds: float
    bands: Floats
    """A row for each tenth of the range of η: its vehicles, and their total time, toll and refund."""
    reports: Floats
    """The share of the vehicles that make each of the scheme's reports."""
    regret: float
    """The share of their cost that drivers would save by each taking its best option."""
    exploring: float = 0.0
    """The last ε."""

    @property
    def drift(self) -> float:
        """By what share the mean time differs between the last two twentieths of the episodes."""
        part = max(len(self.curve) // 20, 1)
        earlier, last = self.curve[-2 * part :][:part].mean(), self.curve[-part:].mean()
        return float(abs(earlier - last) / last) if last else 0.0

    @property
    def converged(self) -> bool:
        return max(self.regret, self.exploring) <= _MOST_REGRET and self.drift <= _MOST_DRIFT


def learner_counts(setting: Setting, vehicles: float) -> Ints:
    """A pair's demand is shared equally among its learners, so that no fraction is lost."""
    counts = np.ceil(setting.network.demands / vehicles * (1 - 1e-12))
    if counts.sum() > _MOST_LEARNERS or counts @ setting.choices > _MOST_VALUES:
        raise InputError(f"{counts.sum():,.0f} learners are too many; let each stand for more `vehicles`")
    return counts.astype(np.int64)


def learn(
    setting: Setting,
    scheme: Scheme,
    pricing: Pricing,
    schedule: Schedule,
    seed: list[int],
    advance: Callable[[int], None],
) -> Run:
    """The drivers depend on the seed alone, so that schemes can be compared on them."""
    generator, episodes = np.random.default_rng(seed), schedule.episodes
    learners, options, pairs = _seated(setting, scheme, schedule.vehicles, generator)
    pricing, totals = pricing._replace(prices=pricing.prices.copy()), np.zeros((3, len(pricing.prices)))
    if pricing.rule == DIFFERENCE:
        pricing = pricing._replace(rate=min(1.0, schedule.vehicles))
    alphas, epsilons = (decay ** np.arange(episodes, dtype=float) for decay in schedule[1:3])
    seeds, curve, last = generator.integers(2**62, size=episodes), np.empty(episodes), max(1, int(_END * episodes))
    step = max(1, _CHUNK_STEPS // (learners.choosers + len(setting.tree.parents) + 100))
    edges = np.unique([*range(0, episodes - last, step), *range(episodes - last, episodes, step), episodes])
    for part in map(slice, edges, edges[1:]):
        totals *= part.start > episodes - last
        curve[part] = play(
            learners,
            options,
            setting.tree,
            setting.network.delays,
            pricing,
            alphas[part],
            epsilons[part],
            seeds[part],
            totals,
        )
        advance(int(part.stop - part.start))
    curve /= setting.network.drivers
    run = _ended(setting, scheme, learners, options, pairs, curve, curve[-last:].mean().item(), totals / last)
    return run._replace(exploring=epsilons[-1].item())


def _seated(
    setting: Setting, scheme: Scheme, vehicles: float, generator: np.random.Generator
) -> tuple[Learners, Options, Ints]:
    """And each learner's pair. A pair's learners draw their η from equal slices of the population."""
    counts, reports, demands = learner_counts(setting, vehicles), len(scheme.reports), setting.network.demands
    order = np.argsort(setting.choices == 1, kind="stable")
    pairs = np.repeat(order, counts[order])
    places = np.arange(len(pairs)) - np.repeat(counts[order].cumsum() - counts[order], counts[order])
    weights = setting.population.quantile((places + generator.random(len(pairs))) / counts[pairs]).astype(np.float32)
    firsts = np.column_stack([setting.routes.pair_starts[pairs], setting.choices[pairs]]).astype(np.uint32) * np.uint32(
        reports
    )
    sizes = firsts[:, 1].astype(np.int64)
    held = (firsts[:, 0] + generator.integers(sizes)).astype(np.uint32)
    # Every option starts out free, but for a trifle that settles ties by chance.
    values = generator.random(sizes.sum(), np.float32) * np.float32(1e-30)
    nothing, count = np.zeros(len(pairs), np.float32), setting.routes.pair_starts[-1] * reports
    learners = Learners(
        int((sizes > 1).sum()), weights, firsts, sizes.cumsum() - sizes, values, held, nothing, nothing.copy()
    )
    terms = np.array([scheme.costs(report) for report in scheme.reports], float)
    holders, each = np.bincount(held, minlength=count).astype(float), np.repeat(demands / counts, setting.choices)
    return learners, Options(holders, each, terms, np.zeros((count, 2), np.float32)), pairs


def _ended(
    setting: Setting,
    scheme: Scheme,
    learners: Learners,
    options: Options,
    pairs: Ints,
    curve: Floats,
    mean_time: float,
    links: Floats,
) -> Run:
    (times, prices), weights = (setting.incidence @ links[1:].T).T, learners.weights.astype(float)
    routes, kinds = np.divmod(learners.held.astype(np.int64), len(scheme.reports))
    told, vehicles = np.array(scheme.reports)[kinds], options.vehicles[routes]
    tolls = scheme.tolls(times[routes], prices[routes], np.where(told == TRUTH, weights, told))
    # A refund is a share of what the pair's other learners pay, so nothing that a driver does can change its own.
    # Those who are alone in their pairs make one group.
    groups, paid = np.where(np.bincount(pairs)[pairs] > 1, pairs + 1, 0), vehicles * tolls
    refunds = getattr(scheme, "refund", 0) * (np.bincount(groups, paid)[groups] - paid)
    refunds /= np.maximum(np.bincount(groups)[groups] - 1, 1) * vehicles
    a, b, c = options.terms.T
    costs = np.stack([times[:, None] + np.outer(prices, a), np.outer(prices, b) + np.outer(times, c)], axis=2).reshape(
        -1, 2
    )
    felt = vehicles @ (costs[learners.held, 0] + weights * costs[learners.held, 1])
    scale = min(felt, 3 * vehicles @ times[routes])  # a toll that no route avoids must not hide a bad choice
    regret = (felt - vehicles @ least_costs(learners, costs)) / scale if scale > 0 else 0.0
    band = np.minimum(weights * BANDS + 1e-6, BANDS - 1).astype(int)
    bands: Any = np.column_stack(
        [np.bincount(band, vehicles * part, BANDS) for part in (1, times[routes], tolls, refunds)]
    )
    shares = np.bincount(kinds, vehicles, len(scheme.reports)) / vehicles.sum()
    revenue, returned = bands[:, 2:].sum(axis=0).tolist()
    return Run(curve, mean_time, links[0], links[2], revenue, returned, bands, shares, float(max(regret, 0)))
