"""How the regret fell, and what is still uncertain."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from quidpro.charts import INK, SEAT_COLOURS, styled
from quidpro.elicitation.result import Elicitation
from quidpro.elicitation.simulated import ends_of

_FITTED, _TRUE = SEAT_COLOURS[:2]


@styled
def elicitation_figure(result: Elicitation) -> Figure:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    course, options = figure.subplots(1, 2)
    answers, _, expected, bounds, regrets = zip(*result.steps, strict=True)
    course.plot(answers, bounds, ".-", color=_FITTED, label=f"{result.settings.confidence:.0%} bound")
    course.plot(answers, expected, "--", color=INK, lw=1, label="Expected")
    course.set(xlabel="Answers", ylabel="Regret, as a share of the range")
    course.yaxis.set_major_formatter(PercentFormatter(1))

    rows = result.some_options(200)
    ranks, worth = np.arange(1, len(rows) + 1), result.belief.worth(rows)
    options.fill_between(
        ranks, *np.quantile(worth, [0.05, 0.95], axis=1), color=_FITTED, alpha=0.2, lw=0, label="90% band"
    )
    low, high = ends_of(result.utility, result.subject.model.options)
    options.plot(ranks, (result.utility.evaluate(rows) - low) / (high - low or 1), color=_FITTED, lw=2, label="Fitted")
    options.set(xlabel="Options, or a sample of them, by fitted rank", ylabel="Utility, from worst to best")
    if result.truth:
        course.plot(answers, regrets, ".-", color=_TRUE, label="True", clip_on=False)
        low, high = ends_of(result.truth, result.subject.model.options)
        options.plot(
            ranks, (result.truth.evaluate(rows) - low) / (high - low or 1), ".", color=_TRUE, ms=4, label="True"
        )
    course.set_ylim(bottom=0)
    for axes in (course, options):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    return figure
