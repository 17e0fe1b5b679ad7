"""Runs each scheme over the seeds, with settings that suit the network."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from pydantic import Field

from quidpro.documents import Document, Number
from quidpro.errors import located
from quidpro.mechanisms.audits.audit import AFTER_THE_FACT, examine
from quidpro.mechanisms.bidding import bidding_in
from quidpro.mechanisms.play import Game
from quidpro.mechanisms.priors import Uncertain
from quidpro.mechanisms.roads.delays import evaluate
from quidpro.mechanisms.roads.network import Network
from quidpro.mechanisms.tolls.learning import Run, Schedule, learn, learner_counts
from quidpro.mechanisms.tolls.population import UNIFORM, Population
from quidpro.mechanisms.tolls.prices import LEAST_ETA
from quidpro.mechanisms.tolls.results import SchemeResult, Tolls
from quidpro.mechanisms.tolls.schemes import GTQ, Posted, Pricing, Scheme
from quidpro.mechanisms.tolls.setting import Setting
from quidpro.mechanisms.tolls.traffic import GTQToll, PostedToll, Traffic

_LAST_ALPHA, _LAST_EPSILON = 0.01, 1.5e-4
_FEWEST_LEARNERS = 1000
"""With fewer, one learner's move would outweigh the difference between routes."""
_USUAL_STEPS, _AUDIT_TRIES = 2e9, 40_000


class TollSettings(Document):
    eta: Uncertain = UNIFORM
    episodes: int | None = Field(None, ge=0, le=10_000_000)
    seeds: int | None = Field(None, ge=1, le=10_000)
    seed: int = 0
    vehicles: Number | None = Field(None, gt=0)
    routes: int | None = Field(None, ge=1, le=100)
    alpha_decay: Number | None = Field(None, gt=0, le=1)
    epsilon_decay: Number | None = Field(None, gt=0, le=1)
    gap: Number | None = Field(None, ge=1e-14, lt=1)
    audit: bool = True


def studied(
    network: Network, schemes: Sequence[Scheme], given: TollSettings, progress: Callable[[str], None] | None
) -> Tolls:
    setting = Setting(network, Population(given.eta), given.routes, given.gap, progress)
    vehicles = given.vehicles or min(1, network.drivers / _FEWEST_LEARNERS)
    if given.episodes == 0:
        return Tolls(setting, Schedule(0, 1, 1, vehicles), ())
    schedule, seed = _schedule(setting, schemes, given, vehicles), given.seed % 2**64
    steps = learner_counts(setting, vehicles).sum() * schedule.episodes
    seeds = [[seed, number] for number in range(given.seeds or int(np.clip(_USUAL_STEPS / steps, 1, 5)))]
    results = [
        SchemeResult(
            scheme,
            runs,
            setting.optimum.mean_time,
            _lying_gain(own, scheme, runs[0], seed) if given.audit else None,
            _dodging(own, scheme, runs[0]),
        )
        for scheme, (own, runs) in zip(schemes, _runs(setting, schemes, schedule, seeds, progress), strict=True)
    ]
    return Tolls(setting, schedule, tuple(results))


def _schedule(setting: Setting, schemes: Sequence[Scheme], given: TollSettings, vehicles: float) -> Schedule:
    """More options need more episodes, and so do the huge costs of the first, random ones, which must be unlearned.

    α and ε end at the same values however many episodes there are, with α near the root of ε. If α is larger, drivers
    leave a route in herds; if smaller, stale values freeze.
    """
    network = setting.network
    options = np.average(setting.choices, weights=network.demands) * max(len(one.reports) for one in schemes)
    flows = np.repeat(network.demands / setting.choices, setting.choices) @ setting.incidence
    overload = flows @ evaluate(network.delays, flows)[0] / (network.drivers * setting.optimum.mean_time or 1)
    episodes = given.episodes or 1000 * round(5 * np.sqrt(options) * np.clip(2 * np.log10(overload + 1) - 3, 1, 10))
    alpha, epsilon = (last ** (1 / episodes) for last in (_LAST_ALPHA, _LAST_EPSILON))
    return Schedule(episodes, given.alpha_decay or alpha, given.epsilon_decay or epsilon, vehicles)


def _runs(
    setting: Setting,
    schemes: Sequence[Scheme],
    schedule: Schedule,
    seeds: list[list[int]],
    progress: Callable[[str], None] | None,
) -> list[tuple[Setting, tuple[Run, ...]]]:
    """In threads: episodes run without the interpreter's lock, and each run depends on its seed alone."""
    done, over = list[int](), threading.Event()

    def priced(scheme: Scheme) -> tuple[Setting, Pricing]:
        with located(scheme.name):
            own, pricing = scheme.prepared(setting)
        _ = own.tree, own.incidence  # made once, before each seed's thread would make them
        return own, pricing

    def advance(episodes: int) -> None:
        done.append(episodes)
        if over.is_set():
            raise CancelledError

    def awaited(futures: list[Future[Any]], text: Callable[[], str]) -> list[Any]:
        while wait(futures, 0.2).not_done:
            if progress:
                progress(text())
        return [future.result() for future in futures]

    pool, total = ThreadPoolExecutor(min(os.cpu_count() or 1, 8)), len(schemes) * len(seeds) * schedule.episodes
    try:
        pricings = awaited([pool.submit(priced, scheme) for scheme in schemes], lambda: "computing the prices")
        jobs = [(own, scheme, pricing) for scheme, (own, pricing) in zip(schemes, pricings, strict=True)]
        futures = [pool.submit(learn, *job, schedule, seed, advance) for job in jobs for seed in seeds]
        runs = iter(awaited(futures, lambda: f"{sum(done):,} of {total:,} episodes"))
        return [(own, tuple(next(runs) for _ in seeds)) for own, _ in pricings]
    finally:
        over.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _dodging(setting: Setting, scheme: Scheme, run: Run) -> float | None:
    if not scheme.charges_prices:
        return None
    return float(setting.detours(evaluate(setting.network.delays, run.flows)[0], run.prices, LEAST_ETA)[1])


def _lying_gain(setting: Setting, scheme: Scheme, run: Run, seed: int) -> float | None:
    unpriced = isinstance(scheme, GTQ) and setting.population.has_zero
    if unpriced or not isinstance(scheme, GTQ | Posted) or not setting.optimum.mean_time:
        return None
    traffic = Traffic(setting)
    traffic.posted = traffic.along_routes(run.prices)
    game = Game(GTQToll() if isinstance(scheme, GTQ) else PostedToll(), traffic)
    found = examine(game, bidding_in(game, "truthful", seed), _AUDIT_TRIES, seed, {AFTER_THE_FACT: 1})
    types = traffic.types.evenly(1024, np.random.default_rng(seed))
    outcomes, gain = game.outcomes(types, types, None), found.findings[AFTER_THE_FACT].mean_gain
    cost = (traffic.worth_of_money(types) * outcomes.payments - outcomes.values).mean()
    return float(gain.mean / cost) if gain and cost else 0.0
