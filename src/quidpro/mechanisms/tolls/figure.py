"""Learning curves, who pays, and flows and prices by link."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from quidpro.charts import FAINT, INK, SEAT_COLOURS, styled
from quidpro.frozen import Floats
from quidpro.mechanisms.roads.network import Network
from quidpro.mechanisms.tolls.results import Tolls

_MOST_BARS, _MOST_VECTOR_LINKS = 24, 3000


@styled
def tolls_figure(tolls: Tolls) -> Figure:
    figure = Figure(figsize=(11, 10 if tolls.results else 5.5), layout="constrained")
    setting, network = tolls.setting, tolls.network
    bottom: Any = figure
    if tolls.results:
        top, bottom = np.ravel(figure.subfigures(2, 1, height_ratios=[4.5, 5.5]))  # type: ignore[arg-type]
        curves, payers = top.subplots(1, 2, width_ratios=[3, 2])
        _draw_curves(curves, tolls)
        _draw_payers(payers, tolls)
        top.legend(*curves.get_legend_handles_labels(), loc="outside lower center", ncols=6)
        first = next((result for result in tolls.results if result.revenue), tolls.results[0])
        panels = {f"Flow under {first.name}": first.flows, f"Price under {first.name}": first.prices}
    else:
        panels = {"Flow at equilibrium": setting.equilibrium.flows, "Flow at the optimum": setting.optimum.flows}
    flows = next(iter(panels.values()))
    for axes, (title, numbers) in zip(bottom.subplots(1, 2), panels.items(), strict=True):
        axes.set_title(title, fontsize=11, color=INK)
        if network.coordinates is None:
            _draw_bars(axes, network, numbers, np.sort(np.argsort(-flows, kind="stable")[:_MOST_BARS]))
        else:
            _draw_map(axes, network, numbers, flows if title.startswith("Price") else numbers)
    return figure


def _draw_curves(axes: Any, tolls: Tolls) -> None:
    for result, colour in zip(tolls.results, cycle(SEAT_COLOURS)):
        episodes, times = result.curve
        axes.fill_between(episodes, times.min(axis=0), times.max(axis=0), color=colour, alpha=0.2, lw=0)
        axes.plot(episodes, times.mean(axis=0), color=colour, lw=1.5, label=result.name)
    axes.axhline(tolls.user_equilibrium, color=INK, ls="--", lw=1, label="Equilibrium")
    axes.axhline(tolls.system_optimum, color=INK, ls=":", lw=1.2, label="Optimum")
    low = tolls.system_optimum
    span = max(tolls.user_equilibrium, *(result.mean_time for result in tolls.results)) - low
    span = max(span, 0.005 * low, 1e-9)
    axes.set(xlabel="Episode", ylabel="Mean travel time", ylim=(low - 0.1 * span, low + 1.7 * span))


def _draw_payers(axes: Any, tolls: Tolls) -> None:
    paid = []
    for result, colour in zip(tolls.results, cycle(SEAT_COLOURS)):
        if result.revenue:
            paid += (net := [band["toll"] - band["refund"] for band in result.by_eta])
            axes.plot(
                [(band["low"] + band["high"]) / 2 for band in result.by_eta], net, "o-", color=colour, ms=4, lw=1.2
            )
    if paid and np.abs(paid).max() > 10 * np.median(np.abs(paid)) > 0:
        axes.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(np.median(np.abs(paid)))))
        axes.yaxis.set_major_formatter("{x:,.10g}")
    if not paid:
        axes.text(0.5, 0.5, "Nobody pays.", ha="center", transform=axes.transAxes, color=INK)
    axes.set_ylim(bottom=1.3 * min([0, *paid]))
    axes.set(xlabel="Weight on money, η", ylabel="Mean toll, less refund", xlim=(0, 1))


def _draw_bars(axes: Any, network: Network, numbers: Floats, links: Any) -> None:
    axes.barh(range(len(links)), numbers[links], 0.7, color=SEAT_COLOURS[0])
    axes.set_yticks(range(len(links)), [network.link_name(link)[:30] for link in links], color=INK)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    axes.set_xlabel(f"The {len(links)} busiest of {len(numbers):,} links" * (len(links) < len(numbers)))


def _draw_map(axes: Any, network: Network, numbers: Floats, flows: Floats) -> None:
    """A link is as wide as its flow, and lies to the right of its direction of travel."""
    assert network.coordinates is not None
    ends = np.stack([network.coordinates[network.tails], network.coordinates[network.heads]], axis=1)
    along, scale = ends[:, 1] - ends[:, 0], min(1, 10 / np.sqrt(len(ends)))
    aside = along[:, ::-1] * [1, -1] / np.hypot(*along.T).clip(min=1e-300)[:, None]
    ends = ends + (0.007 * scale * np.nanmax(np.abs(ends - np.nanmean(ends, axis=(0, 1)))) * 2 * aside)[:, None]
    widths = 0.5 + 4 * scale * np.sqrt(flows / (flows.max() or 1))
    order, many = np.argsort(numbers), len(ends) > _MOST_VECTOR_LINKS
    most = np.quantile(numbers[numbers > 0], 0.99) if many and numbers.any() else numbers.max() or 1
    lines = LineCollection(
        list(ends[order]), array=numbers[order], linewidths=widths[order], cmap="viridis_r", rasterized=many
    )
    lines.set_norm(PowerNorm(0.6, 0, most))
    axes.add_collection(lines)
    if len(network.nodes) <= 40:
        ring = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": FAINT}
        for name, place in zip(network.nodes, network.coordinates, strict=True):
            axes.annotate(name[:6], place, ha="center", va="center", fontsize=8, color=INK, bbox=ring)
    axes.autoscale()
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()
    axes.figure.colorbar(lines, ax=axes, shrink=0.7).outline.set_visible(False)
