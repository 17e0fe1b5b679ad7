"""One negotiation, drawn against its Pareto front and over time."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quidpro.charts import INK, SEAT_COLOURS, styled
from quidpro.negotiation.result import Negotiation
from quidpro.preferences.utility import CallableUtility
from quidpro.scenarios.figure import dots, draw_front, draw_solutions

_MOST_STEPS = 1000


@styled
def negotiation_figure(negotiation: Negotiation) -> Figure:
    scenario = negotiation.scenario
    figure = Figure(figsize=(10, 5.4))
    plane, course = figure.add_axes((0.07, 0.26, 0.41, 0.72)), figure.add_axes((0.57, 0.26, 0.41, 0.72))
    labels = [
        f"{_short(party.name)} ({_short(agent)})"
        for party, agent in zip(scenario.parties, negotiation.agents, strict=True)
    ]
    # A replayed function's stand-in knows the offers and no other outcomes.
    draw_front(plane, negotiation.analysis, labels, not any(isinstance(u, CallableUtility) for u in scenario.utilities))
    for seat, (label, colour) in enumerate(zip(labels, cycle(SEAT_COLOURS))):
        if offers := [move for move in negotiation.trace if move.seat == seat and move.action == "offer"]:
            worth, times = (np.array([move.utilities for move in offers]), np.array([move.time for move in offers]))
            dots(plane, worth, color=colour, markersize=5, alpha=0.7, markeredgewidth=0, label=f"Offers by {label}")
            every = -(-len(offers) // _MOST_STEPS)
            # Later seats get thinner lines, so that one line on top of another hides nothing.
            style: dict[str, Any] = {
                "color": colour,
                "lw": max(3 - 1.5 * seat, 1),
                "marker": "." if len(offers) < 30 else "",
            }
            course.plot(times[::every], worth[::every, seat], **style)
    draw_solutions(plane, negotiation.analysis, 1)
    if negotiation.agreement is not None:
        dots(plane, [negotiation.undiscounted], marker="*", color="#f0c808", mec=INK, markersize=16, label="Deal")
        for worth_of_deal, colour in zip(negotiation.undiscounted, cycle(SEAT_COLOURS)):
            course.plot(negotiation.time, worth_of_deal, "*", color=colour, mec=INK, markersize=13)
    course.set(xlabel="Time", ylabel="Each party's offers, by its own utility", xlim=(-0.02, 1.02))
    figure.legend(loc="lower center", ncols=3 if len(labels) == 2 else 2 + len(labels) // 3)
    return figure


def _short(name: str) -> str:
    return name if len(name) <= 22 else f"…{name[-21:]}"
