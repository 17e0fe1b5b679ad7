"""Tolls as mechanisms, for the auditor: a driver reports its η, and gets the best route for that, and a toll."""

from abc import abstractmethod
from collections.abc import Collection
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from quidpro.frozen import Floats
from quidpro.mechanisms.market import Market
from quidpro.mechanisms.mechanism import TRUTHFUL, Award, Bids, Rule
from quidpro.mechanisms.priors import Prior, Types
from quidpro.mechanisms.tolls.schemes import GTQ, Posted
from quidpro.mechanisms.tolls.setting import Setting, incidence_of

_DRIVERS, _KINDS = 24, 100


class Traffic(Market):
    """A few typical drivers, while the rest keep the optimum's flows. None is large enough to move a link's time."""

    kind = "traffic"
    fields = ("eta",)
    quasilinear = False

    def __init__(self, setting: Setting) -> None:
        network, self.setting, self.name = setting.network, setting, setting.network.name
        best = setting.optimum
        trips = (best.route_flows * (np.diff(best.routes.link_starts) > 0)).cumsum()
        taken = np.searchsorted(trips, (np.arange(_DRIVERS) + 0.5) / _DRIVERS * trips[-1])
        pairs = np.searchsorted(best.routes.pair_starts, taken, "right") - 1
        ends = enumerate(zip(network.origins[pairs], network.destinations[pairs], strict=True), 1)
        self._seat([f"driver {number} ({network.nodes[a]} to {network.nodes[b]})" for number, (a, b) in ends])
        choices, prior = setting.choices[pairs], setting.population.prior
        self._routes = setting.routes.pair_starts[pairs, None] + np.minimum(
            np.arange(choices.max()), choices[:, None] - 1
        )
        """A row per driver. A short one repeats its last route."""
        if not (prior.uniform or prior.choice):
            prior = Prior(choice=tuple(setting.population.quantile((np.arange(_KINDS) + 0.5) / _KINDS)))
        self.types, self.times = Types.of([[prior]] * len(pairs), 1), self.along_routes(setting.optimum.times)
        own = incidence_of(best.routes, len(network.tails))[taken] @ best.times
        self.own_routes = np.abs(self.times - own[:, None]) <= 1e-9 * own[:, None]
        """Those that take as long as the driver's route in the optimum."""

    def along_routes(self, per_link: Floats) -> Floats:
        """The sum for each driver and route."""
        return (self.setting.incidence[self._routes.ravel()] @ per_link).reshape(self._routes.shape)

    @cached_property
    def posted(self) -> Floats:
        return self.along_routes(Posted().prepared(self.setting)[1].prices)

    @cached_property
    def external(self) -> Floats:
        return self.along_routes(self.setting.external_costs)

    @property
    def allocation_shape(self) -> tuple[int, ...]:
        return self._routes.shape

    @cached_property
    def report_range(self) -> tuple[Floats, Floats]:
        return np.zeros(1), np.ones(1)

    def values(self, types: Floats, table: Floats, allocation: Floats) -> Floats:
        return (types[..., 0] - 1) * (allocation * self.times).sum(axis=2)

    def worth_of_money(self, types: Floats) -> Floats:
        return types[..., 0]

    def best_welfare(self, honest: Floats, values: Floats) -> Floats:
        return np.full(len(honest), np.nan)

    def at_stake(self, table: Floats) -> Floats:
        return np.full(len(table), 100 * (self.times + self.external).max())

    def excess(self, allocation: Floats) -> Floats:
        return np.maximum(-allocation.min(axis=2), np.abs(allocation.sum(axis=2) - 1)).max(axis=1)

    def describe(self, table: Floats, allocation: Floats) -> list[dict[str, Any]]:
        return [
            {"bidder": name, "route": route}
            for name, route in zip(self.bidders, allocation.argmax(axis=1).tolist(), strict=True)
        ]


class _Toll(Rule):
    market: ClassVar = Traffic
    vectorised: ClassVar[bool] = True

    @abstractmethod
    def offers(self, traffic: Traffic, reports: Floats) -> tuple[Floats, Floats]:
        """For each route, the toll; and the cost by which routes are chosen."""

    def run(self, bids: Bids[Traffic]) -> Award:
        tolls, costs = self.offers(bids.market, bids.table)
        taken = np.arange(tolls.shape[-1]) == costs.argmin(axis=-1, keepdims=True)
        return Award(taken + 0 * bids.table, np.where(taken, tolls + 0 * bids.table, 0).sum(axis=2))

    def microseconds(self, market: Traffic) -> float:
        return 0.1 + 0.03 * market.times.size


class PostedToll(_Toll):
    """One price for each link, the same for everyone."""

    guarantees: ClassVar[Collection[str]] = (TRUTHFUL,)

    def offers(self, traffic: Traffic, reports: Floats) -> tuple[Floats, Floats]:
        return traffic.posted, (1 - reports) * traffic.times + reports * traffic.posted


class GTQToll(_Toll):
    """The external cost over the reported η, plus the time. It is not truthful."""

    def check(self, market: Traffic) -> None:
        GTQ().pricing(market.setting)

    def offers(self, traffic: Traffic, reports: Floats) -> tuple[Floats, Floats]:
        # Any report makes a route cost its time plus its external cost. At the optimum those tie, and a driver stays.
        costs = (traffic.times + traffic.external) * (1 - 1e-4 * traffic.own_routes)
        return GTQ().tolls(traffic.times, traffic.external, reports), costs
