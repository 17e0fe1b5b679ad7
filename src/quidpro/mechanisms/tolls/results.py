"""Toll schemes compared on one network, over seeds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from quidpro.documents import without_nan
from quidpro.errors import InputError, suggest
from quidpro.frozen import Floats
from quidpro.mechanisms.roads.network import Network
from quidpro.mechanisms.simulation import Interval, reach_of
from quidpro.mechanisms.tolls.learning import BANDS, Run, Schedule
from quidpro.mechanisms.tolls.schemes import TRUTH, Scheme
from quidpro.mechanisms.tolls.setting import Setting

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

_CURVE_POINTS = 200


@dataclass(frozen=True, eq=False, repr=False)
class SchemeResult:
    """Means over the seeds, at the end of learning. Money is per episode."""

    scheme: Scheme
    runs: tuple[Run, ...]
    system_optimum: float
    lying_gain: float | None
    """The share of its cost that a driver saves by the auditor's best lie. None where that was not audited."""
    dodging: float | None
    """The share of drivers with a cheaper route that they were not offered. None under `gtq` and `difference`."""

    @property
    def name(self) -> str:
        return self.scheme.name

    def _mean(self, field: str) -> Any:
        return np.mean([getattr(run, field) for run in self.runs], axis=0)

    @property
    def mean_time(self) -> float:
        return float(self._mean("mean_time"))

    @property
    def interval(self) -> Interval:
        """Of the mean time. With one seed its ends are NaN."""
        reach = reach_of([run.mean_time for run in self.runs])
        return Interval(self.mean_time, self.mean_time - reach, self.mean_time + reach)

    @property
    def efficiency(self) -> float:
        """The optimum over the mean time."""
        return self.system_optimum / self.mean_time if self.mean_time else 1.0

    @property
    def converged(self) -> bool:
        return all(run.converged for run in self.runs)

    @property
    def revenue(self) -> float:
        """Before refunds."""
        return float(self._mean("revenue"))

    @property
    def refunds(self) -> float:
        return float(self._mean("refunds"))

    @property
    def flows(self) -> Floats:
        return self._mean("flows")

    @property
    def prices(self) -> Floats:
        """By link. Under `gtq` and `difference`, the external costs."""
        return self._mean("prices")

    @property
    def reports(self) -> dict[str, float]:
        """The share of the drivers who make each report."""
        names = ["truth" if report == TRUTH else f"{report:g}" for report in self.scheme.reports]
        return dict(zip(names, self._mean("reports").tolist(), strict=True))

    @property
    def by_eta(self) -> list[dict[str, float]]:
        """For each tenth of the range of η that has drivers, their number and their mean time, toll and refund."""
        return [
            {"low": band / BANDS, "high": (band + 1) / BANDS, "drivers": drivers}
            | {name: total / drivers for name, total in zip(("time", "toll", "refund"), totals, strict=True)}
            for band, (drivers, *totals) in enumerate(self._mean("bands").tolist())
            if drivers
        ]

    @property
    def curve(self) -> tuple[Floats, Floats]:
        """Episodes, and for each seed the mean time since the one before. Early ones lie closer together."""
        curves = np.array([run.curve for run in self.runs])
        ends = np.unique(np.ceil(np.linspace(0, 1, _CURVE_POINTS + 1) ** 2 * curves.shape[1]).astype(int))
        return ends[1:], np.add.reduceat(curves, ends[:-1], axis=1) / np.diff(ends)

    def to_dict(self) -> dict[str, Any]:
        names = (
            "mean_time",
            "efficiency",
            "converged",
            "revenue",
            "refunds",
            "lying_gain",
            "dodging",
            "reports",
            "by_eta",
        )
        episodes, times = self.curve
        return {"scheme": self.name, **{name: getattr(self, name) for name in names}} | {
            "interval": self.interval[1:],
            "mean_times": [run.mean_time for run in self.runs],
            "regret": max(run.regret for run in self.runs),
            "drift": max(run.drift for run in self.runs),
            "curve": {"episodes": episodes.tolist(), "mean_time": times.mean(axis=0).tolist()},
            "flows": self.flows.tolist(),
            "prices": self.prices.tolist(),
        }

    def __repr__(self) -> str:
        return f"<{self.name}: mean time {self.mean_time:.6g}, {self.efficiency:.4f} of the optimum>"


@dataclass(frozen=True, eq=False, repr=False)
class Tolls:
    """Times are means over all drivers. `tolls["gtq"]` is one scheme's result."""

    setting: Setting
    schedule: Schedule
    results: tuple[SchemeResult, ...]

    @property
    def network(self) -> Network:
        return self.setting.network

    @property
    def user_equilibrium(self) -> float:
        return self.setting.equilibrium.mean_time

    @property
    def system_optimum(self) -> float:
        return self.setting.optimum.mean_time

    @property
    def gap(self) -> float:
        """The greater of the two references' relative gaps."""
        return max(self.setting.equilibrium.gap, self.setting.optimum.gap)

    @property
    def price_of_anarchy(self) -> float:
        return self.user_equilibrium / self.system_optimum if self.system_optimum else 1.0

    @property
    def mean_time(self) -> float | None:
        """Under the first scheme, at the end of learning."""
        return self.results[0].mean_time if self.results else None

    def __getitem__(self, name: str) -> SchemeResult:
        for result in sorted(self.results, key=lambda result: result.name != name):
            if name in (result.name, result.scheme.kind):
                return result
        raise InputError(f"there is no result for {name!r}; {suggest(name, (one.name for one in self.results))}")

    def to_dict(self) -> dict[str, Any]:
        names = ("user_equilibrium", "system_optimum", "price_of_anarchy", "gap", "mean_time")
        found = {
            "name": self.network.name,
            "drivers": self.network.drivers,
            **{name: getattr(self, name) for name in names},
        }
        if self.results:
            found |= {
                "eta": str(self.setting.population),
                "seeds": len(self.results[0].runs),
                **self.schedule._asdict(),
            }
            found["links"] = list(map(self.network.link_name, range(len(self.network.tails))))
        return without_nan(found | {"schemes": [result.to_dict() for result in self.results]})

    def to_frame(self) -> "pandas.DataFrame":
        """A row per link, with its flow at the two references, and its flow and price under each scheme."""
        import pandas

        columns = {"equilibrium": self.setting.equilibrium.flows, "optimum": self.setting.optimum.flows}
        for result in self.results:
            columns[f"{result.name} flow"] = result.flows
            if result.prices.any():
                columns[f"{result.name} {'price' if result.scheme.charges_prices else 'external cost'}"] = result.prices
        return pandas.DataFrame(
            columns, pandas.Index(map(self.network.link_name, range(len(self.network.tails))), name="link")
        )

    def plot(self) -> "Figure":
        """The learning curves, who pays, and the first scheme's flows and prices."""
        from quidpro.mechanisms.tolls.figure import tolls_figure

        return tolls_figure(self)

    def __repr__(self) -> str:
        times = {"equilibrium": self.user_equilibrium, "optimum": self.system_optimum}
        times |= {result.name: result.mean_time for result in self.results}
        return f"<Tolls on {self.network.name}: {', '.join(f'{name} {time:.6g}' for name, time in times.items())}>"
