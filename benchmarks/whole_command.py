"""Negotiations a second for a whole tournament on all cores, and its peak memory at two sizes.

quidpro is timed as a command, from start-up to the finished report. NegMAS is timed on one repeat, without
its start-up, statistics or figures, both serially and on all cores, and its faster rate counts.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import peer
from common import load, print_header, print_row, timed
from negmas import sao
from negmas.tournaments.neg.simple import cartesian_tournament

import quidpro

ROUNDS, REPEATS = 100, 667
SCENARIOS = (
    *("anac2010_EnglandZimbabwe", "anac2010_ItexvsCypress"),
    *("anac2011_Laptop", "anac2011_Grocery", "anac2011_Camera"),
)
AGENTS = {
    "boulware": sao.BoulwareTBNegotiator,
    "linear": sao.LinearTBNegotiator,
    "conceder": sao.ConcederTBNegotiator,
    "hardliner": sao.ToughNegotiator,
    "tit-for-tat": sao.NaiveTitForTatNegotiator,
    "micro": sao.MiCRONegotiator,
}
# A child's peak memory starts from its parent's, so a small process stands between this one and the command.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_quidpro(scratch: Path, repeats: int) -> tuple[dict, float]:
    """Gives the result, and the peak memory of its largest process in MB."""
    command = [sys.executable, "-m", "quidpro", "tournament", "--json", "--out", tempfile.mkdtemp(dir=scratch)]
    command += ["--scenarios", scratch / "scenarios", "--agents", ",".join(AGENTS)]
    command += ["--rounds", str(ROUNDS), "--repeats", str(repeats)]
    result, peak = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command]).splitlines()
    return json.loads(result), int(peak) / 1024


def run_negmas(scenarios: list[quidpro.Scenario], scratch: Path, jobs: int):
    return cartesian_tournament(
        competitors=list(AGENTS.values()),
        competitor_names=list(AGENTS),
        scenarios=[peer.to_negmas(scenario) for scenario in scenarios],
        n_steps=ROUNDS,
        path=Path(tempfile.mkdtemp(dir=scratch)) / "run",
        njobs=jobs,
        mechanism_params=peer.FAST_MECHANISM,
        self_play=False,
        normalize_ufuns=False,
        save_stats=False,
        save_scenario_figs=False,
        storage_optimization="speed",
        memory_optimization="speed",
        verbosity=0,
    )


def same_deals(theirs, folder: Path) -> str:
    """The other three agents follow rules of their own in each library, so only time-based ones are compared."""
    time_based = list(AGENTS)[:3]
    ours = quidpro.load_tournament(folder).to_frame().query("repeat == 0")
    deals = set()
    for row in ours[ours.agent_1.isin(time_based) & ours.agent_2.isin(time_based)].itertuples():
        seats = [(row.agent_1, row.utility_1), (row.agent_2, row.utility_2)][:: 1 if row.first_mover == 1 else -1]
        deals.add((row.scenario, *((agent, round(utility, 5)) for agent, utility in seats)))
    their_deals = [
        (
            row.scenario.removesuffix("-1"),
            *((agent, round(utility, 5)) for agent, utility in zip(row.partners, row.utilities, strict=True)),
        )
        for row in theirs.itertuples()
        if set(row.partners) <= set(time_based)
    ]
    same = sum(deal in deals for deal in their_deals)
    return f"{same} of NegMAS's {len(their_deals)} negotiations between time-based agents end with quidpro's utilities."


def main() -> None:
    scenarios = [load(folder) for folder in SCENARIOS]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for scenario in scenarios:
            quidpro.save_scenario(scenario, scratch / "scenarios" / scenario.name)
        run_quidpro(scratch, 1)  # fills Numba's cache, as a user's first run does
        seconds, (ours, peak) = timed(lambda: run_quidpro(scratch, REPEATS), 5)
        rate = ours["negotiations"] / seconds
        print_header("Whole tournament", "Negotiations", "Seconds", "A second", "quidpro's ratio")
        for label, jobs in (("serial", -1), ("all cores", len(os.sched_getaffinity(0)))):
            their_seconds, theirs = timed(lambda jobs=jobs: run_negmas(scenarios, scratch, jobs))
            their_rate = len(theirs.details) / their_seconds
            cells = (
                len(theirs.details),
                f"{their_seconds:.2f}",
                f"{their_rate:,.0f}",
                f"**{rate / their_rate:,.0f}×**",
            )
            print_row(f"NegMAS, {label}", *cells)
        print_row("quidpro", f"{ours['negotiations']:,}", f"{seconds:.2f}", f"{rate:,.0f}", "")

        print(f"\n{same_deals(theirs.details, Path(ours['report']).parent)}")

        large_seconds, (large, large_peak) = timed(lambda: run_quidpro(scratch, 10 * REPEATS), 1)
        print_header("Negotiations", "Seconds", "Peak memory of the largest process")
        print_row(f"{ours['negotiations']:,}", f"{seconds:.1f}", f"{peak:.0f} MB")
        print_row(
            f"{large['negotiations']:,}", f"{large_seconds:.1f}", f"{large_peak:.0f} MB ({large_peak / peak:.2f}×)"
        )


if __name__ == "__main__":
    main()
