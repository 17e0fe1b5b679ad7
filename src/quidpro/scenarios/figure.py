"""A scenario's outcomes and front, in the plane of two parties' utilities."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quidpro.charts import FAINT, INK, styled
from quidpro.preferences.pareto import evaluate_all
from quidpro.scenarios.analysis import Analysis

_MOST_DOTS = 1500
_SOLUTION_MARKS = (("D", "#009e73", 13), ("s", "#cc79a7", 11), ("^", "#e69f00", 9), ("P", "#56b4e9", 7))


def dots(axes: Any, points: Any, **style: Any) -> None:
    """Plot distinct points, evenly thinned if they are too many for a page. A lone party is drawn against itself."""
    points = np.unique(np.asarray(points)[:, [0, min(1, np.shape(points)[1] - 1)]], axis=0)
    shown = points[np.linspace(0, len(points) - 1, min(len(points), _MOST_DOTS)).astype(int)]
    axes.plot(*shown.T, **{"linestyle": "none", "marker": "o", **style})


def draw_front(axes: Any, analysis: Analysis, labels: list[str], with_outcomes: bool = True) -> None:
    """With more than two parties, this is the view from the first two."""
    scenario, space = analysis.scenario, analysis.scenario.space
    if with_outcomes:
        few = space.size <= _MOST_DOTS
        rows = next(space.chunks()) if few else space.sample(_MOST_DOTS, np.random.default_rng(0))
        label = "Outcomes" if few else "Sample of outcomes"
        dots(axes, evaluate_all(scenario.utilities, rows), color=FAINT, markersize=3, markeredgewidth=0, label=label)
    label = "Pareto front" + ("" if analysis.exact else " (approximate)")
    line = "-" if len(scenario.parties) == 2 else "none"
    dots(axes, analysis.pareto_front, color=INK, markersize=3, linestyle=line, linewidth=0.7, label=label)
    reservations = [[party.reservation for party in scenario.parties]]
    dots(axes, reservations, marker="x", color=INK, markersize=8, label="No deal")
    axes.set(xlabel=f"Utility of {labels[0]}", ylabel=f"Utility of {labels[min(1, len(labels) - 1)]}")


def draw_solutions(axes: Any, analysis: Analysis, count: int = 4) -> None:
    for (name, point), (marker, colour, size) in zip(analysis.solutions.items(), _SOLUTION_MARKS[:count], strict=False):
        if point:
            dots(
                axes,
                [point.utilities],
                marker=marker,
                color=colour,
                markersize=size,
                fillstyle="none",
                mew=1.8,
                label=name,
            )


@styled
def front_figure(analysis: Analysis) -> Figure:
    figure = Figure(figsize=(9, 5.6))
    axes = figure.add_axes((0.09, 0.1, 0.56, 0.87))
    draw_front(axes, analysis, [party.name for party in analysis.scenario.parties])
    draw_solutions(axes, analysis)
    axes.legend(loc="upper left", bbox_to_anchor=(1.03, 1), labelspacing=1)
    return figure
