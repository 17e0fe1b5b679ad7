"""A study of tolls as lines and tables of text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quidpro.errors import counted, listing
from quidpro.reports.auction_tables import Part, amount, estimate
from quidpro.reports.tables import Table

if TYPE_CHECKING:
    from quidpro.mechanisms.tolls.results import SchemeResult, Tolls


def parts(tolls: Tolls) -> list[Part]:
    found: list[Part] = [
        f"{tolls.network.name}: {tolls.network.size}.",
        f"Mean time at user equilibrium: {tolls.user_equilibrium:.8g}. At the optimum: {tolls.system_optimum:.8g}. "
        f"Price of anarchy: {tolls.price_of_anarchy:.4f}. Relative gap: {max(tolls.gap, 0):.1g}.",
    ]
    if tolls.results:
        schedule, seeds = tolls.schedule, len(tolls.results[0].runs)
        routes, episodes = counted(int(tolls.setting.choices.sum()), "route"), counted(schedule.episodes, "episode")
        found.append(
            f"Drivers with η {tolls.setting.population} learn over {routes} for {episodes}, on "
            f"{counted(seeds, 'seed')}. α decays by {schedule.alpha_decay:.6g} and ε by {schedule.epsilon_decay:.6g}."
        )
        found += [_schemes_table(tolls), *(remark for result in tolls.results for remark in _remarks(result, tolls))]
        found += _payers_table(tolls)
    return found


def _schemes_table(tolls: Tolls) -> Table:
    rows = [
        [
            *(one.name, estimate(one.interval), f"{one.efficiency:.4f}", amount(one.revenue)),
            *("–" if one.lying_gain is None else f"{one.lying_gain:.1%}", "yes" if one.converged else "NO"),
        ]
        for one in tolls.results
    ]
    return Table(["Scheme", "Mean time", "Optimum ÷ time", "Revenue", "A lie saves", "Converged"], rows, "lrrrrl")


def _remarks(result: SchemeResult, tolls: Tolls) -> list[str]:
    remarks = []
    if not result.converged:
        regret, drift = (max(getattr(run, name) for run in result.runs) for name in ("regret", "drift"))
        remarks.append(
            f"has not converged: drivers could still save {regret:.2%} of their cost, and the mean time moved by "
            f"{drift:.2%} at the end. Try more --episodes."
        )
    if result.runs[0].exploring > 0.01:
        remarks.append(f"{result.runs[0].exploring:.0%} of the drivers still explore at the end.")
    if result.dodging and result.dodging > 0.05:
        remarks.append(
            f"{result.dodging:.0%} of the drivers have a cheaper route that they were not offered. Allow more --routes."
        )
    if result.revenue and result.mean_time > 1.001 * tolls.user_equilibrium:
        remarks.append("traffic is worse than at the equilibrium without tolls.")
    if len(result.reports) > 1:
        remarks.append(
            f"drivers learned to report {listing(f'{name} ({share:.0%})' for name, share in result.reports.items())}."
        )
    elif result.lying_gain and "truth" in result.reports:
        remarks.append(
            f"this result needs honest reports, and a driver who lies saves {result.lying_gain:.1%} of its cost."
        )
    if result.refunds:
        remarks.append(f"{amount(result.refunds)} of the revenue is handed back.")
    return [f"{result.name}: {remark}" for remark in remarks]


def _payers_table(tolls: Tolls) -> list[Part]:
    if not (paying := [result for result in tolls.results if result.revenue]):
        return []
    rows = [
        [f"{bands[0]['low']:g} to {bands[0]['high']:g}", f"{bands[0]['drivers']:,.0f}"]
        + [amount(float(f"{number:.4g}")) for band in bands for number in (band["time"], band["toll"] - band["refund"])]
        for bands in zip(*(result.by_eta for result in paying), strict=True)
    ]
    header = ["η", "Drivers", *(title for result in paying for title in (f"{result.name} time", "toll"))]
    return [
        "Who pays, by weight on money. Tolls are means, less any refund.",
        Table(header, rows, "l" + "r" * (len(header) - 1)),
    ]


def links_table(tolls: Tolls, most: int) -> list[Part]:
    if not most:
        return []
    frame = tolls.to_frame()
    busiest = frame.iloc[sorted((-frame["optimum"].to_numpy()).argsort(kind="stable")[:most])]
    rows = [
        [str(name).replace(" ", "\xa0"), *(amount(float(f"{number:.5g}")) for number in row)]
        for name, row in zip(busiest.index, busiest.to_numpy(), strict=True)
    ]
    title = "Links." if len(rows) == len(frame) else f"The {len(rows):,} busiest of {len(frame):,} links."
    return [
        title,
        Table(["Link", "Equilibrium flow", "Optimum flow", *frame.columns[2:]], rows, "l" + "r" * frame.shape[1]),
    ]
