"""Charts of auctions, simulations, audits and comparisons."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from quidpro.charts import FAINT, INK, SEAT_COLOURS, styled
from quidpro.mechanisms.auction import Auction
from quidpro.mechanisms.audits.audit import Audit
from quidpro.mechanisms.audits.liar import Liar
from quidpro.mechanisms.audits.lie import Lie
from quidpro.mechanisms.comparison import Comparison
from quidpro.mechanisms.mechanism import Clock
from quidpro.mechanisms.simulation import Simulation

_MOST_BARS = 30


def _short(name: str) -> str:
    return name if len(name) <= 32 else f"{name[:31]}…"


@styled
def auction_figure(auction: Auction) -> Figure:
    """For those with the most at stake, what the outcome is worth to each and what it pays."""
    buying, paid = auction.market.kind == "tender", auction.payments or {}
    stakes = {name: abs(value) + abs(paid.get(name, 0)) for name, value in auction.values.items()}
    names = sorted(filter(stakes.get, stakes), key=lambda name: -stakes[name])[:_MOST_BARS]
    figure = Figure(figsize=(9, 1.3 + 0.42 * len(names)), layout="constrained")
    axes, rows, sign = figure.add_subplot(), np.arange(len(names)), -1 if buying else 1
    priced = bool(paid) and auction.market.has_money
    label = "Cost, as bid" if buying else "Value, as bid" if auction.market.has_money else "Points"
    axes.barh(rows - 0.19 * priced, [sign * auction.values[name] for name in names], 0.38, color=FAINT, label=label)
    if priced:
        axes.barh(rows + 0.19, [sign * paid[name] for name in names], 0.38, color=SEAT_COLOURS[0], label="Payment")
    axes.set_yticks(rows, list(map(_short, names)), color=INK)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@styled
def simulation_figure(simulation: Simulation) -> Figure:
    sign = -1 if simulation.market.kind == "tender" else 1
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    axes, amounts = figure.add_subplot(), (sign * simulation.revenues).round(9)
    spread = np.ptp(amounts) > 1e-9 * np.abs(amounts).max()
    shares = np.full(len(amounts), 100 / len(amounts))
    axes.hist(amounts if spread else 0 * amounts + amounts[0], 50, weights=shares, color=SEAT_COLOURS[0], alpha=0.55)
    axes.axvline(sign * simulation.revenue, color=INK, lw=1.2, label="Mean")
    axes.set(xlabel="What the buyer pays" if sign < 0 else "Revenue", ylabel="Per cent of auctions")
    axes.legend()
    return figure


@styled
def audit_figure(audit: Audit) -> Figure:
    lies = {kind: one.lie for kind, one in audit.findings.items() if one.lie}
    figure = Figure(figsize=(min(11, 2 + 3.6 * max(len(lies), 1)), 3.4), layout="constrained")
    if not lies:
        figure.text(0.5, 0.5, "No lie was found that pays.", ha="center", color=INK)
        return figure
    for axes, (kind, lie) in zip(figure.subplots(1, len(lies), squeeze=False)[0], lies.items(), strict=True):
        _draw_lie(axes, lie)
        axes.set_title(kind.replace("_", " ").capitalize(), fontsize=11, color=INK)
    figure.axes[0].set_ylabel("The liars' utility")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _draw_lie(axes: Any, lie: Lie) -> None:
    liar = Liar(lie.liar.game._replace(clock=Clock()), lie.liar.bidders, lie.liar.alias)
    usual, (low, high) = liar.usual(lie.situation)[0], liar.bounds
    count = int(np.clip(3e5 / liar.game.microseconds / len(lie.situation.chances), 4, 200))
    shares = np.union1d(np.linspace(-0.25, 1.75, count), [0, 1])[:, None]
    reports = np.where(shares == 1, lie.report, usual + shares * (lie.report - usual))
    reports = reports.clip(np.minimum(low, usual), np.maximum(high, usual))
    earned = liar.utilities(lie.situation, reports[None])[0] @ lie.situation.chances
    moved = np.flatnonzero(lie.report != usual)
    places = reports[:, moved[0]] if len(moved) == 1 else shares[:, 0]
    axes.plot(places, earned, color=SEAT_COLOURS[0], label="Along the way")
    axes.axhline(lie.utilities.honest, color=INK, lw=1, ls="--", label="Honest")
    axes.plot(places[shares[:, 0] == 1], [lie.utilities.lying], "o", color=SEAT_COLOURS[1], label="The lie")
    field = liar.market.fields[moved[0] % len(liar.market.fields)] if len(moved) == 1 else None
    axes.set_xlabel(f"Reported {_short(field)}" if field else "Share of the lie")
    axes.xaxis.set_major_locator(MaxNLocator(4))


@styled
def comparison_figure(comparison: Comparison) -> Figure:
    market, rows = comparison.market, comparison.rows
    panels = {"efficiency": "Efficiency"} if market.anchored else {"forgone": "Welfare lost"}
    panels |= {"revenue": "Cost" if market.kind == "tender" else "Revenue"}
    panels = {name: title for name, title in panels.items() if market.has_money or name != "revenue"}
    panels |= {"gini": "Gini index", "gain": "Gain from lying"}
    mechanisms, biddings = (list(dict.fromkeys(row[part] for row in rows)) for part in (0, 1))
    figure = Figure(figsize=(11, 1.3 + len(mechanisms) * (0.25 + 0.13 * len(biddings))), layout="constrained")
    colours = dict(zip(biddings, cycle(SEAT_COLOURS)))
    for axes, (name, title) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        for row in rows:
            mean, low, high = np.array(row.intervals[name]) * (-1 if title == "Cost" else 1)
            height = mechanisms.index(row.mechanism) + 0.7 * ((biddings.index(row.bidding) + 0.5) / len(biddings) - 0.5)
            axes.hlines(height, low, high, colours[row.bidding], lw=4, alpha=0.35)
            axes.plot(round(mean, 12), height, "o", ms=5, color=colours[row.bidding], label=row.bidding)
        for line in range(1, len(mechanisms)):
            axes.axhline(line - 0.5, color=FAINT, lw=0.6)
        axes.set_title(title, fontsize=11, color=INK)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.grid(False, axis="y")
    first = figure.axes[0]
    first.set_yticks(range(len(mechanisms)), [_short(str(name)) for name in mechanisms], color=INK)
    first.set_ylim(len(mechanisms) - 0.5, -0.5)
    marks = dict(zip(*reversed(first.get_legend_handles_labels()), strict=True))
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=len(marks))
    return figure
