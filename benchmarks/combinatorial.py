"""VCG on the CATS files, against plain HiGHS: one fresh MIP with everyone, and one without each winner.

HiGHS has its default settings, but for a gap of zero. Its file is read off the clock, and quidpro's on it. Give
file names to run only those; otherwise every file with a reference answer runs.
"""

import csv
import math
import sys
import time
from pathlib import Path

import highspy
import numpy as np
from common import GENIUS, print_header, print_row, timed
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import quidpro

AUCTIONS = GENIUS.parents[1] / "auctions"
PATIENCE = 60  # seconds for HiGHS on one file


def read(path: Path) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Which goods each bid wants, its price and its bidder. Bids joined by dummy goods have one bidder."""
    lines = [words for line in path.read_text().splitlines() if (words := line.partition("%")[0].split())]
    goods = next(int(words[1]) for words in lines if words[0] == "goods")
    bids = [words for words in lines if words[-1] == "#"]
    entries = np.array([(int(good), bid) for bid, words in enumerate(bids) for good in words[2:-1]])
    matrix = sparse.csr_array((np.ones(len(entries)), entries.T))
    _, bidders = connected_components(matrix[goods:].T @ matrix[goods:], directed=False)
    return matrix, np.array([float(words[1]) for words in bids]), bidders


def allocate(matrix: sparse.csr_array, prices: np.ndarray, present: np.ndarray, deadline: float) -> np.ndarray:
    (height, width), highs = matrix.shape, highspy.Highs()
    columns = np.arange(width, dtype=np.int32)
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0.0)
    highs.setOptionValue("mip_abs_gap", 0.0)
    highs.setOptionValue("time_limit", max(deadline - time.perf_counter(), 0.0))
    highs.addVars(width, np.zeros(width), 1.0 * present)
    rows = matrix.nnz, matrix.indptr, matrix.indices, matrix.data
    highs.addRows(height, np.full(height, -np.inf), np.ones(height), *rows)
    highs.changeColsCost(width, columns, prices)
    highs.changeColsIntegrality(width, columns, np.ones(width, np.uint8))
    highs.changeObjectiveSense(highspy.ObjSense.kMaximize)
    highs.run()
    if highs.getModelStatus() == highspy.HighsModelStatus.kTimeLimit:
        raise TimeoutError
    return np.round(highs.getSolution().col_value)


def plain_vcg(matrix: sparse.csr_array, prices: np.ndarray, bidders: np.ndarray) -> tuple[float, float] | None:
    """Welfare and revenue, or None if time runs out."""
    deadline = time.perf_counter() + PATIENCE
    try:
        won = allocate(matrix, prices, bidders >= 0, deadline)
        winners = np.unique(bidders[won > 0])
        without = [prices @ allocate(matrix, prices, bidders != winner, deadline) for winner in winners]
    except TimeoutError:
        return None
    welfare = prices @ won
    return welfare, welfare - sum(welfare - each for each in without)


def main() -> None:
    with (AUCTIONS / "reference.csv").open() as file:
        names = sys.argv[1:] or [row["file"] for row in csv.DictReader(file) if row["welfare"]]
    quidpro.auction(AUCTIONS / "L3_g32_b100.txt")  # loads the compiled code
    print_header("File", "HiGHS", "quidpro", "", "The same")
    their_total = our_total = 0.0
    for name in names:
        arrays = read(AUCTIONS / name)
        their_seconds, theirs = timed(lambda arrays=arrays: plain_vcg(*arrays), 1)
        our_seconds, ours = timed(lambda name=name: quidpro.auction(AUCTIONS / name))
        our_time, ratio = f"{our_seconds * 1000:,.1f} ms", their_seconds / our_seconds
        if theirs is None:
            print_row(name, f"over {PATIENCE} s", our_time, f"over {ratio:,.0f}×", "")
            continue
        pairs = zip((ours.welfare, ours.revenue), theirs, strict=True)
        same = all(math.isclose(*pair, abs_tol=1e-9 * theirs[0]) for pair in pairs)
        print_row(name, f"{their_seconds:.2f} s", our_time, f"**{ratio:,.0f}×**", "yes" if same else "NO")
        their_total, our_total = their_total + their_seconds, our_total + our_seconds
    if our_total:
        times = f"{their_total:.2f} s", f"{our_total * 1000:,.1f} ms", f"**{their_total / our_total:,.0f}×**"
        print_row("All that HiGHS finished", *times, "")


if __name__ == "__main__":
    main()
