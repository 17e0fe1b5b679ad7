"""What every benchmark needs: the data, a clock and a table."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import quidpro

GENIUS = Path(os.environ.get("QUIDPRO_DATA", Path(__file__).parents[2] / "shared/data")) / "negotiation/genius"


def load(folder: str) -> quidpro.Scenario:
    """In a form that both libraries evaluate alike.

    The discount goes, because NegMAS's agents act on it and quidpro's don't. Weights that add up to a hair
    over 1 are scaled down, because NegMAS has no cap.
    """
    scenario, parties = quidpro.load_scenario(GENIUS / folder), []
    for party in scenario.parties:
        weights, curves = party.utility.weights, party.utility.curves
        scores = [[score for _, score in curve] for curve in curves]
        utility = quidpro.AdditiveUtility(scenario.space, [w / max(sum(weights), 1) for w in weights], scores)
        parties.append(quidpro.Party(party.name, utility, party.reservation))
    return quidpro.Scenario(parties, folder.partition("_")[2])


def timed(work: Callable[[], object], runs: int = 3) -> tuple[float, object]:
    """The median of the runs' seconds, and the last result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[runs // 2], result


def same_vectors(ours, theirs, tolerance: float = 1e-9) -> int:
    """How many of our vectors they found, to a share of the largest number."""
    distances = np.abs(np.asarray(ours)[:, None] - np.asarray(theirs)).max(axis=2)
    return int((distances.min(axis=1) <= tolerance * np.abs(ours).max()).sum())


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


FIELD = [
    *(f"negmas_negolog:{name}" for name in ("NiceTitForTat", "LuckyAgent2022", "HybridAgent")),
    *(f"negmas_genius_agents:{name}" for name in ("Atlas3", "HardHeaded", "CUHKAgent", "AgentK")),
    "negmas.sao:BoulwareTBNegotiator",
]
