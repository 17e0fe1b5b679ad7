"""The Pareto front of a scenario, and the bargaining solutions on it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quidpro.frozen import Floats
from quidpro.preferences.dominance import first_by
from quidpro.preferences.pareto import Front, pareto_front
from quidpro.preferences.space import Outcome
from quidpro.scenarios.scenario import Scenario

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure


class Point(NamedTuple):
    outcome: Outcome
    utilities: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Analysis:
    """Undiscounted utilities throughout. A *gain* is a utility less the party's reservation value.

    The first three solutions choose among outcomes with no negative gain, and are None if there is none.
    """

    scenario: Scenario
    pareto_front: Floats = field(repr=False)
    """A row of utilities per point, by the first party's utility, ascending. Equal points stand once."""
    rows: Floats = field(repr=False)
    error_bound: float | None
    """0 if the front is exact, a bound on what any party could gain beyond it, or None after a search."""
    nash: Point | None
    """The greatest product of gains (Nash 1950)."""
    kalai_smorodinsky: Point | None
    """The greatest least gain, each as a share of the most that party can gain (Kalai and Smorodinsky 1975)."""
    egalitarian: Point | None
    """The greatest least gain (Kalai 1977)."""
    welfare: Point
    """The greatest sum of utilities."""
    opposition: float
    """The distance from the front to everyone's best, with each party's best scaled to 1."""

    @property
    def exact(self) -> bool:
        return self.error_bound == 0

    @property
    def status(self) -> str:
        if self.error_bound is None:
            return "approximate: found by search, with no bound"
        return "exact" if self.exact else f"approximate: within {self.error_bound:.2g}"

    @property
    def outcomes(self) -> list[Outcome]:
        """An outcome for each row of `pareto_front`."""
        return [self.scenario.space.decode(row) for row in self.rows.tolist()]

    @property
    def solutions(self) -> dict[str, Point | None]:
        return {
            "Nash": self.nash,
            "Kalai–Smorodinsky": self.kalai_smorodinsky,
            "Egalitarian": self.egalitarian,
            "Greatest welfare": self.welfare,
        }

    def to_dict(self) -> dict[str, Any]:
        space, parties = self.scenario.space, self.scenario.parties
        points = {name: getattr(self, name) for name in ("nash", "kalai_smorodinsky", "egalitarian", "welfare")}
        return {
            "name": self.scenario.name,
            "outcomes": None if space.size == np.inf else space.size,
            "issues": list(space.names),
            "parties": [party.name for party in parties],
            "reservations": [party.reservation for party in parties],
            "discounts": [party.discount for party in parties],
            "notes": list(self.scenario.notes),
            "status": self.status,
            "exact": self.exact,
            "error_bound": self.error_bound,
            "opposition": self.opposition,
            **{name: point and point.utilities for name, point in points.items()},
            **{f"{name}_outcome": point and point.outcome for name, point in points.items()},
            "pareto_front": self.pareto_front.tolist(),
        }

    def to_frame(self) -> "pandas.DataFrame":
        """The front, with a column per issue and one per party."""
        import pandas

        names = [*self.scenario.space.names, *(f"utility {party.name}" for party in self.scenario.parties)]
        rows = [(*o, *u) for o, u in zip(self.outcomes, self.pareto_front.tolist(), strict=True)]
        return pandas.DataFrame(rows, columns=names)

    def plot(self) -> "Figure":
        from quidpro.scenarios.figure import front_figure

        return front_figure(self)


def analyse(scenario: Scenario) -> Analysis:
    """Find the front and its solutions. An additive scenario is merged issue by issue, and never listed."""
    scenario.require_utilities("an analysis")
    return solve(scenario, pareto_front(scenario.utilities))


def solve(scenario: Scenario, found: Front) -> Analysis:
    """The analysis that follows from a known front."""
    rows, front, error_bound = found
    reservations = np.array([party.reservation for party in scenario.parties])
    gains = front - reservations
    rational = np.flatnonzero((gains >= -1e-12 * np.abs(reservations)).all(axis=1))
    gains = gains[rational].clip(min=0)

    def best(among: Any, criteria: Floats) -> Point | None:
        if not len(among):
            return None
        index = among[first_by(criteria)]
        return Point(scenario.space.decode(rows[index].tolist()), tuple(front[index].tolist()))

    shares = _ratio(gains, gains.max(axis=0, initial=0))
    welfare = best(np.arange(len(front)), np.column_stack([front.sum(axis=1), front.min(axis=1)]))
    assert welfare is not None
    ideal = front.max(axis=0)
    shortfalls = 1 - _ratio(front - front.min(axis=0).clip(max=0), ideal - front.min(axis=0).clip(max=0))
    return Analysis(
        scenario,
        front,
        rows,
        error_bound,
        nash=best(rational, np.column_stack([shares.prod(axis=1), np.sort(shares)])),
        kalai_smorodinsky=best(rational, np.sort(shares)),
        egalitarian=best(rational, np.sort(gains)),
        welfare=welfare,
        opposition=float(np.sqrt((shortfalls * shortfalls).sum(axis=1).min())),
    )


def _ratio(part: Floats, whole: Floats) -> Floats:
    """A party with nothing to gain has all of it."""
    return np.divide(part, whole, out=np.ones_like(part), where=whole > 0)
