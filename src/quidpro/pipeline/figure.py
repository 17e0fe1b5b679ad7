"""A decision, drawn among the objectives."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from quidpro.charts import INK, SEAT_COLOURS, styled
from quidpro.pipeline.decision import Decision
from quidpro.planning.figure import Canvas, legend_below


@styled
def decision_figure(decision: Decision) -> Figure:
    coverage, negotiation = decision.coverage_set, decision.negotiation
    plain = len(coverage.objectives) <= 2
    figure = Figure(figsize=(10, 5.6) if plain else (10, 4.8))
    canvas = Canvas(figure, (0.08, 0.24, 0.5, 0.73) if plain else (0.08, 0.29, 0.9, 0.68), coverage)
    canvas.draw_set()
    for seat, (party, colour) in enumerate(zip(decision.parties, cycle(SEAT_COLOURS))):
        moves = negotiation.trace if negotiation else ()
        if offers := [
            move.outcome[1:] for move in moves if move.outcome and move.seat == seat and move.action == "offer"
        ]:
            # Rings of different sizes, since several parties may offer one policy.
            ring = {"ms": 8 + 3.5 * (seat % 4), "fillstyle": "none", "mew": 1.2, "alpha": 0.85}
            canvas.draw(offers, f"Offers by {party[:24]}", color=colour, **ring)
    if decision.returns is not None and (decision.returns != decision.returns[0]).any():
        returns, counts = np.unique(decision.returns[:20_000].round(9), axis=0, return_counts=True)
        canvas.draw_returns(returns, counts / counts.sum(), "#7b8794", "Returns in execution")
    if (no_deal := decision.shared.no_deal_value) is not None:
        canvas.draw([no_deal], "No deal", marker="x", color=INK, ms=9, mew=1.6)
    if decision.agreement:
        canvas.draw([decision.agreement.value], "Deal", marker="*", color="#f0c808", mec=INK, ms=17, zorder=5)
    if plain:
        _draw_shares(figure, decision)
    legend_below(figure, 4)
    return figure


def _draw_shares(figure: Figure, decision: Decision) -> None:
    count = len(decision.parties)
    height = min(0.73, 0.11 * count)
    axes = figure.add_axes((0.74, 0.24 + (0.73 - height) / 2, 0.24, height))
    colours = [colour for colour, _ in zip(cycle(SEAT_COLOURS), decision.parties)]
    axes.barh(range(count), decision.shares, color=colours, height=0.55)
    axes.set_yticks(range(count), [party[:16] for party in decision.parties])
    axes.set(xlabel="Share of its greatest possible gain", xlim=(min(0, *decision.shares), 1), ylim=(count - 0.5, -0.5))
    axes.xaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    axes.grid(axis="y", visible=False)
