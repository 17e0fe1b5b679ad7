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

import quidpro

ROUNDS, REPEATS = 100, 667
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


def main() -> None:
    scenarios = [load(folder) for folder in peer.TOURNAMENT]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for scenario in scenarios:
            quidpro.save_scenario(scenario, scratch / "scenarios" / scenario.name)
        run_quidpro(scratch, 1)  # fills Numba's cache, as a user's first run does
        seconds, (ours, peak) = timed(lambda: run_quidpro(scratch, REPEATS), 5)
        rate = ours["negotiations"] / seconds
        print_header("Whole tournament", "Negotiations", "Seconds", "A second", "quidpro's ratio")
        for label, jobs in (("serial", -1), ("all cores", len(os.sched_getaffinity(0)))):
            their_seconds, theirs = timed(lambda jobs=jobs: peer.tournament(scenarios, AGENTS, scratch, jobs, ROUNDS))
            their_rate = len(theirs.details) / their_seconds
            cells = (
                len(theirs.details),
                f"{their_seconds:.2f}",
                f"{their_rate:,.0f}",
                f"**{rate / their_rate:,.0f}×**",
            )
            print_row(f"NegMAS, {label}", *cells)
        print_row("quidpro", f"{ours['negotiations']:,}", f"{seconds:.2f}", f"{rate:,.0f}", "")

        # The other three agents follow rules of their own in each library.
        results = quidpro.load_tournament(Path(ours["report"]).parent)
        print(f"\n{peer.same_deals(theirs.details, results, list(AGENTS)[:3])}")

        large_seconds, (large, large_peak) = timed(lambda: run_quidpro(scratch, 10 * REPEATS), 1)
        print_header("Negotiations", "Seconds", "Peak memory of the largest process")
        print_row(f"{ours['negotiations']:,}", f"{seconds:.1f}", f"{peak:.0f} MB")
        print_row(
            f"{large['negotiations']:,}", f"{large_seconds:.1f}", f"{large_peak:.0f} MB ({large_peak / peak:.2f}×)"
        )


if __name__ == "__main__":
    main()
