"""What every benchmark needs: the data, a clock and a table."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import quidpro

GENIUS = (
    Path(os.environ.get("QUIDPRO_DATA", Path(__file__).parents[2] / "shared/data")) / "negotiation/genius"
)


def load(folder: str) -> quidpro.Scenario:
    """Without its discount, which NegMAS's agents act on and quidpro's don't, so that both do the same work."""
    scenario = quidpro.load_scenario(GENIUS / folder)
    return quidpro.Scenario(
        [replace(party, discount=1) for party in scenario.parties], folder.partition("_")[2]
    )


def timed(work: Callable[[], object], runs: int = 3) -> tuple[float, object]:
    """The median of the runs' seconds, and the last result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[runs // 2], result


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
