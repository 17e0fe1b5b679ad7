"""VELS on Mining Day, against quidpro's own outer loop on the MIP solver HiGHS.

The MIP is built once, off the clock. Each call changes only its costs and starts from the best known solution. VELS
is timed from the graph's arrays, with its search for an order.
"""

import highspy
import numpy as np
from common import print_header, print_row, same_vectors, timed
from scipy import sparse

import quidpro


class Mip:
    """A binary for each action of each agent, and a share for each entry of each factor that must agree with those."""

    def __init__(self, graph: quidpro.CoordinationGraph) -> None:
        counts = list(map(len, graph.actions))
        firsts = np.cumsum([0, *counts])
        rows = [{first + action: 1 for action in range(count)} for first, count in zip(firsts, counts, strict=False)]
        payoffs, self.constant = [np.zeros((firsts[-1], len(graph.objectives)))], 0
        for scope, table in graph.factors:
            if not scope:
                self.constant += table
                continue
            columns = sum(map(len, payoffs)) + np.arange(table[..., 0].size).reshape(table.shape[:-1])
            payoffs.append(table.reshape(columns.size, -1))
            for axis, agent in enumerate(scope):
                for action in range(counts[agent]):
                    rows.append(dict.fromkeys(columns.take(action, axis).flat, 1) | {firsts[agent] + action: -1})
        self.payoffs = np.vstack(payoffs)
        entries = np.array([(row, column, sign) for row, terms in enumerate(rows) for column, sign in terms.items()])
        matrix = sparse.csr_array((entries[:, 2] * 1.0, entries[:, :2].T))
        sums, size = 1.0 * (np.arange(len(rows)) < len(counts)), len(self.payoffs)
        self.highs, self.columns = highspy.Highs(), np.arange(size, dtype=np.int32)
        self.highs.silent()
        self.highs.setOptionValue("mip_rel_gap", 0.0)
        self.highs.addVars(size, np.zeros(size), np.ones(size))
        self.highs.addRows(len(rows), sums, sums, matrix.nnz, matrix.indptr, matrix.indices, matrix.data)
        self.highs.changeColsIntegrality(firsts[-1], self.columns[: firsts[-1]], np.ones(firsts[-1], np.uint8))
        self.highs.changeObjectiveSense(highspy.ObjSense.kMaximize)

    def __call__(self, weights: np.ndarray, earlier: quidpro.Solution | None) -> quidpro.Solution:
        self.highs.changeColsCost(len(self.columns), self.columns, self.payoffs @ weights)
        if earlier:
            self.highs.setSolution(len(self.columns), self.columns, earlier.policy)
        self.highs.run()
        chosen = np.round(self.highs.getSolution().col_value)
        return quidpro.Solution(chosen @ self.payoffs + self.constant, chosen)


def main() -> None:
    print_header("Villages", "Seed", "On HiGHS", "VELS", "", "Vectors", "The same")
    quidpro.plan("mining-day", "convex")  # loads the compiled code
    for seed in range(3):
        graph = quidpro.load_problem("mining-day", villages=100, seed=seed)
        arrays, mip, runs = (list(map(len, graph.actions)), graph.factors), Mip(graph), []
        for presolve in ("on", "off"):  # its faster setting counts
            mip.highs.setOptionValue("presolve", presolve)
            runs.append(timed(lambda mip=mip: quidpro.linear_support(mip, 2, reuse=True)))
        their_seconds, theirs = min(runs, key=lambda run: run[0])
        our_seconds, ours = timed(lambda arrays=arrays: quidpro.plan(quidpro.CoordinationGraph(*arrays), "convex"), 21)
        times = f"{their_seconds:.2f} s", f"{our_seconds * 1000:.1f} ms", f"**{their_seconds / our_seconds:,.0f}×**"
        print_row(100, seed, *times, f"{len(theirs)} / {len(ours)}", same_vectors(ours.values, theirs.values))


if __name__ == "__main__":
    main()
