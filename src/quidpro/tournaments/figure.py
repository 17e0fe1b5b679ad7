"""The chart of a leaderboard."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from quidpro.charts import INK, SEAT_COLOURS, styled
from quidpro.tournaments.standings import Standing


@styled
def leaderboard_figure(leaderboard: Sequence[Standing]) -> Figure:
    height = 0.75 + 0.32 * len(leaderboard)
    names = [s.agent if len(s.agent) <= 40 else f"…{s.agent[-39:]}" for s in leaderboard]
    left = 0.3 + 0.085 * max(map(len, names), default=0)
    figure = Figure(figsize=(9, height))
    axes = figure.add_axes((left / 9, 0.6 / height, 1 - (left + 0.3) / 9, 1 - 0.7 / height))
    rows = range(len(leaderboard))
    axes.hlines(rows, [s.low for s in leaderboard], [s.high for s in leaderboard], SEAT_COLOURS[0], lw=6, alpha=0.3)
    axes.plot([s.score for s in leaderboard], rows, "o", color=SEAT_COLOURS[0])
    axes.set_yticks(rows, names, color=INK)
    axes.set(ylim=(len(leaderboard) - 0.4, -0.6), xlabel="Mean advantage, with its 95% interval")
    return figure
