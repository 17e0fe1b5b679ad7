"""A decision, drawn among the objectives and over time."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quidpro.charts import INK, SEAT_COLOURS, styled
from quidpro.pipeline.decision import Decision
from quidpro.planning.figure import Canvas, legend_below

_MOST_RINGS, _MOST_STEPS = 20, 1000


@styled
def decision_figure(decision: Decision) -> Figure:
    beside = len(decision.coverage_set.objectives) <= 2
    figure = Figure(figsize=(11, 5.6) if beside else (11, 8))
    canvas = Canvas(figure, (0.07, 0.23, 0.5, 0.74) if beside else (0.07, 0.56, 0.91, 0.42), decision.coverage_set)
    side = figure.add_axes((0.68, 0.23, 0.3, 0.74) if beside else (0.25, 0.18, 0.55, 0.28))
    canvas.draw_set()
    if decision.negotiation:
        _draw_offers(canvas, side, decision)
    else:
        _draw_shares(side, decision)
    if decision.returns is not None and decision.coverage_set.kind == "esr":
        returns, counts = np.unique(decision.returns[:20_000].round(9), axis=0, return_counts=True)
        canvas.draw_returns(returns, counts / counts.sum(), "#7b8794", "Returns in execution")
    if (no_deal := decision.shared.no_deal_value) is not None:
        values = decision.coverage_set.values
        reach = 1.5 * np.ptp(values, axis=0)
        if len(values) > 2 and (np.abs(no_deal - values.mean(axis=0)) > reach).any():  # it would squash the set
            side.plot([], [], "x", color=INK, label="No deal lies off the chart")
        else:
            canvas.draw([no_deal], "No deal", marker="x", color=INK, ms=9, mew=1.6)
    if decision.agreement and len(members := list(decision.agreement.members)) > 1:
        mark = {"marker": "D", "color": "#f0c808", "mec": INK, "ms": 6, "zorder": 4}
        canvas.draw(decision.coverage_set.values[members], "Policies in its lottery", **mark)
    if decision.agreement:
        canvas.draw([decision.agreement.value], "Deal", marker="*", color="#f0c808", mec=INK, ms=17, zorder=5)
    legend_below(figure, 4)
    return figure


def _draw_offers(canvas: Canvas, course: Any, decision: Decision) -> None:
    assert decision.negotiation is not None
    utilities = decision.shared.menu.utilities
    floors = np.array(decision.shared.reservations)
    ranges = (utilities.max(axis=0) - floors).clip(min=0)
    for seat, (party, colour) in enumerate(zip(decision.parties, cycle(SEAT_COLOURS))):

        def height(worth: Any, seat: int = seat) -> Any:
            return (np.array(worth) - floors[seat]) / ranges[seat] if ranges[seat] else 1 + 0 * np.array(worth)

        offers: Any = [move for move in decision.negotiation.trace if move.seat == seat and move.action == "offer"]
        if offers := [move for move in offers if move.outcome != decision.shared.scenario.space[-1]]:
            distinct = list(dict.fromkeys(move.outcome[1:] for move in offers))
            # Rings of different sizes, since several parties may offer one policy.
            ring = {"color": colour, "ms": 7 + 3 * (seat % 4), "fillstyle": "none", "mew": 1.2}
            canvas.draw(distinct[:: -(-len(distinct) // _MOST_RINGS)], f"Offers by {party[:24]}", **ring)
            offers = offers[:: -(-len(offers) // _MOST_STEPS)]
            line = {"color": colour, "lw": max(3 - seat, 1), "marker": "." if len(offers) < 30 else ""}
            course.plot([move.time for move in offers], height([move.utilities[seat] for move in offers]), **line)
        if decision.agreement:
            course.plot(
                decision.negotiation.time,
                height(decision.promised[seat]),
                "*",
                color=colour,
                mec=INK,
                ms=max(19 - 5 * seat, 7),
            )
    course.set(xlabel="Time", ylabel="Gain from own offers", xlim=(-0.02, 1.02))
    course.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def _draw_shares(axes: Any, decision: Decision) -> None:
    count = len(decision.parties)
    axes.barh(range(count), decision.shares, color=SEAT_COLOURS, height=0.5)
    axes.set_yticks(range(count), [party[:14] for party in decision.parties])
    axes.set(xlabel="Share of its greatest possible gain", xlim=(0, 1), ylim=(count, -1))
    axes.xaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    axes.grid(axis="y", visible=False)
