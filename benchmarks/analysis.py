"""The front, the four solutions and the opposition of a loaded scenario, against NegMAS's `calc_stats`."""

import numpy as np
import peer
from common import load, print_header, print_row, timed

import quidpro


def main() -> None:
    print_header("Analysis", "Outcomes", "NegMAS", "quidpro", "", "Points on the front", "Largest gap", "Nash product")
    for folder in ("anac2011_Camera", "anac2010_Travel", "anac2011_Energy"):
        scenario = load(folder)
        their_seconds, theirs = timed(lambda scenario=scenario: peer.to_negmas(scenario).calc_stats(), 1)
        our_seconds, ours = timed(lambda scenario=scenario: quidpro.analyse(scenario), 21)
        # Each front must cover the other. NegMAS also keeps points that only a rounding error saves.
        differences = np.array(theirs.pareto_utils)[:, None] - ours.pareto_front
        gaps = [differences.max(axis=2).min(axis=1).max(), (-differences).max(axis=2).min(axis=0).max()]
        print_row(
            scenario.name,
            f"{scenario.space.size:,}",
            f"{their_seconds:.3f} s",
            f"{our_seconds * 1000:.2f} ms",
            f"**{their_seconds / our_seconds:,.0f}×**",
            f"{len(theirs.pareto_utils)} / {len(ours.pareto_front)}",
            f"{max(gaps):.0e}",
            f"{np.prod(theirs.nash_utils[0]):.4f} / {np.prod(ours.nash.utilities):.4f}",
        )


if __name__ == "__main__":
    main()
