"""Opponent models' accuracy over time."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from quidpro.agents.accuracy import MEASURES, Accuracy
from quidpro.charts import SEAT_COLOURS, styled

_TITLES = (
    "Rank correlation with the true utility",
    "Weight on the wrong issue",
    "Error in the reservation value",
    "Error in the exponent, in doublings",
)


@styled
def accuracy_figure(accuracy: Accuracy) -> Figure:
    figure = Figure(figsize=(10, 6.4), layout="constrained")
    for axes, measure, title in zip(figure.subplots(2, 2, sharex=True).flat, MEASURES, _TITLES, strict=True):
        for model, colour in zip(accuracy.models, cycle(SEAT_COLOURS)):
            points = np.array([(r.time, getattr(r, measure)) for r in accuracy.readings if r.model == model])
            axes.plot(*points.T, color=colour, lw=2, label=model if measure == MEASURES[0] else None)
        if np.isnan(points[:, 1]).all():
            axes.text(0.5, 0.5, "No true value is known", ha="center", transform=axes.transAxes)
        axes.set_title(title, loc="left", fontsize=11)
        axes.set_ylim(bottom=min(axes.get_ylim()[0], 0) if measure == MEASURES[0] else 0)
    figure.supxlabel("Time", fontsize=11)
    figure.legend(loc="outside upper center", ncols=4)
    return figure
