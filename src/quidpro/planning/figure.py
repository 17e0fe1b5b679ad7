"""Value vectors, drawn in the plane of each pair of objectives, or on parallel axes if the pairs are many."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quidpro.charts import INK, SEAT_COLOURS, styled
from quidpro.frozen import Floats
from quidpro.planning.coverage import KINDS, CoverageSet

_MOST_DOTS, _MOST_LINES, _MOST_NUMBERED, _MOST_BUBBLED = 1500, 200, 25, 6


class Canvas:
    """Axes for the vectors of one set, in a box of a figure."""

    def __init__(self, figure: Figure, box: tuple[float, float, float, float], coverage: CoverageSet) -> None:
        self.coverage, objectives = coverage, coverage.objectives
        self.pairs = [] if len(objectives) > 3 else list(combinations(range(len(objectives)), 2)) or [(0, 0)]
        left, bottom, width, height = box
        count, gap = max(len(self.pairs), 1), 0.08
        each = (width - gap * (count - 1)) / count
        self.axes = [figure.add_axes((left + k * (each + gap), bottom, each, height)) for k in range(count)]
        words = {"max": "more is better", "min": "less is better"}
        labels = [
            f"{name[:30]} ({words[way]})" for name, way in zip(objectives.names, objectives.directions, strict=True)
        ]
        for axes, (x, y) in zip(self.axes, self.pairs, strict=False):
            axes.set(xlabel=labels[x], ylabel=labels[y])
            axes.locator_params(nbins=6)
        if len(objectives) == 1:
            self.axes[0].set(yticks=[], ylabel="")
        if not self.pairs:
            ends = [f(coverage.values * objectives.signs, axis=0) * objectives.signs for f in (np.min, np.max)]
            self.axes[0].set_xticks(
                range(len(objectives)),
                [
                    f"{name[:14]}\n{worst:.4g} to {best:.4g}"
                    for name, worst, best in zip(objectives.names, *ends, strict=True)
                ],
            )
            self.axes[0].set_yticks([0, 1], ["worst\nin set", "best\nin set"])

    def spots(self, vectors: Floats, pair: tuple[int, int]) -> Floats:
        """A row of x and a row of y. A lone objective lies along a line."""
        return vectors.T[list(pair)] * [[1], [pair[0] != pair[1]]]

    def draw(self, vectors: Any, label: str | None = None, **style: Any) -> None:
        vectors = np.unique(np.asarray(vectors, float), axis=0)
        most = _MOST_DOTS if self.pairs else _MOST_LINES
        vectors = vectors[np.linspace(0, len(vectors) - 1, min(len(vectors), most)).astype(int)]
        for number, (axes, pair) in enumerate(zip(self.axes, self.pairs, strict=False)):
            axes.plot(
                *self.spots(vectors, pair), **{"ls": "none", "marker": "o", **style}, label=None if number else label
            )
        if not self.pairs:
            signs = self.coverage.objectives.signs
            points, many = self.coverage.values * signs, len(vectors) > 1
            heights = (vectors * signs - points.min(axis=0)) / np.where(
                np.ptp(points, axis=0), np.ptp(points, axis=0), 1
            )
            line: dict[str, Any] = (
                {
                    "ls": "-",
                    "lw": 0.5 if style["color"] == INK else 1.4,
                    "marker": "",
                    "alpha": 0.3 if style["color"] == INK else 0.8,
                }
                if many
                else {"ls": "-", "lw": 2}
            )
            self.axes[0].plot(heights.T, **style | line)[0].set_label(label)

    def draw_set(self) -> None:
        coverage = self.coverage
        joined = coverage.kind == "convex" and len(coverage.objectives) == 2
        label = KINDS[coverage.kind] + " (approximate)" * (not coverage.exact)
        size = 4 if len(coverage) < 300 else 2
        self.draw(coverage.values, label, color=INK, ms=size, ls="-" if joined else "none", lw=0.8, zorder=3)

    def draw_returns(self, returns: Floats, chances: Floats, colour: str, label: str) -> None:
        """Bubbles whose areas are the probabilities."""
        likeliest = np.argsort(-chances, kind="stable")[:300]
        for number, (axes, pair) in enumerate(zip(self.axes, self.pairs, strict=False)):
            spots, sizes = self.spots(returns[likeliest], pair), 12 + 700 * chances[likeliest]
            axes.scatter(spots[0], spots[1], s=sizes, color=colour, alpha=0.35, lw=0, label=None if number else label)
            axes.margins(0.08)


def legend_below(figure: Figure, columns: int) -> None:
    for handle in figure.legend(loc="lower center", ncols=columns).legend_handles:
        if hasattr(handle, "set_sizes"):
            handle.set_sizes([120])  # type: ignore[union-attr]


@styled
def coverage_figure(coverage: CoverageSet) -> Figure:
    wide = len(coverage.objectives) > 2
    figure = Figure(figsize=(10, 4.4) if wide else (7.5, 5.6))
    canvas = Canvas(figure, (0.08, 0.25, 0.9, 0.72) if wide else (0.13, 0.2, 0.84, 0.77), coverage)
    canvas.draw_set()
    if coverage.distributions and coverage.problem and coverage.problem.random:
        shown = np.unique(
            np.linspace(0, len(coverage) - 1, _MOST_BUBBLED if len(coverage) <= _MOST_BUBBLED else 3).round()
        )
        for member, colour in zip(shown.astype(int).tolist(), SEAT_COLOURS, strict=False):
            returns = coverage.distributions[member]
            canvas.draw_returns(returns.returns, returns.probabilities, colour, f"Returns of policy {member}")
    for axes, pair in zip(canvas.axes, canvas.pairs if len(coverage) <= _MOST_NUMBERED else [], strict=False):
        spots, which = np.unique(canvas.spots(coverage.values, pair).T.round(9), axis=0, return_inverse=True)
        for number, spot in enumerate(spots):
            members = ", ".join(map(str, np.flatnonzero(which.ravel() == number)))
            axes.annotate(members, spot, xytext=(5, 4), textcoords="offset points", fontsize=9, color="#59636e")
    legend_below(figure, 3)
    return figure
