"""Handing an economy to HiGHS, whose cutting planes close gaps that branching alone can't.

It runs in a process of its own, because SciPy has no way to interrupt it and it can overrun its time limit.
"""

import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, Self

import numpy as np
from scipy import sparse

from quidpro.mechanisms.packing.relaxation import Relaxation
from quidpro.mechanisms.packing.tree import GAP, Tree

_WORKER = """
import os, pickle, signal, sys, threading, warnings
signal.signal(signal.SIGINT, signal.SIG_IGN)
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
sys.path[:] = pickle.load(sys.stdin.buffer)
from scipy.optimize import milp
warnings.simplefilter("ignore")

def answer(problem):
    try:
        pickle.dump(dict(milp(**problem)), answers)
        answers.flush()
    except BaseException:
        os._exit(1)

try:
    while True:
        threading.Thread(target=answer, args=[pickle.load(sys.stdin.buffer)]).start()
finally:
    os._exit(0)
"""
_OPTIMAL, _OUT_OF_TIME, _INFEASIBLE = range(3)
_SIZE = 1e7  # of the scaled objective, beside which HiGHS's absolute tolerances are negligible


class Highs:
    """The process starts when it is first needed, and ends with the `with` block or with its parent."""

    def __init__(self, deadline: float, report: Callable[[], None]) -> None:
        self._deadline, self._report = deadline, report
        self._process: subprocess.Popen[bytes] | None = None
        self._courier = ThreadPoolExecutor(1)
        self.nodes: int | None = None  # in the latest solve

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.kill()
            self._courier.shutdown()
            with suppress(OSError), self._process:  # closes its pipes, of which one may hold unsent bytes
                pass

    def finish(self, lp: Relaxation, tree: Tree) -> bool:
        """Settle the economy that the search is stuck in, and tell whether that was proved."""
        state, width = tree.state[0], len(lp.gains)
        lower, upper = lp.lower[:width].copy(), lp.upper[:width].copy()
        kept = tree.path[0]["changes"] if state["depth"] else state["changes"]
        for column, low, high in tree.trail[kept : state["changes"]][::-1].tolist():
            lower[column], upper[column] = low, high
        matrix = sparse.csr_array(
            (
                lp.row_entries[lp.row_starts[0] : lp.row_starts[-1]],
                lp.row_columns[lp.row_starts[0] : lp.row_starts[-1]].astype(np.int32),
                (lp.row_starts - lp.row_starts[0]).astype(np.int32),
            ),
            shape=(len(lp.limits), width),
        )
        free, absent = np.flatnonzero(lower < upper), state["absent"]
        if not len(free):
            free = np.arange(1)
        room, base = lp.limits - matrix @ lower, lp.gains @ lower
        scale = _SIZE / (max(np.abs(lp.gains[free]).max(), state["tolerance"] / GAP) or 1.0)
        result = self._ask(
            {
                "c": -scale * lp.gains[free],
                "integrality": 1,
                "bounds": (0, (upper - lower)[free]),
                "constraints": (matrix[:, free], np.where(tree.exact, room, -np.inf), room),
                "options": {"mip_rel_gap": 0.0},
            }
        )
        if result is None or result["status"] > _INFEASIBLE:
            return False
        if result["x"] is not None:
            lower[free] += np.round(result["x"])
            slack, value = lp.limits - matrix @ lower, lp.gains @ lower
            if (slack < 0).any() or slack[tree.exact].any():
                return False
            if value > tree.best[absent]:
                tree.best[absent] = value
                if absent == len(tree.winners):
                    tree.amounts[:], state["tolerance"] = lower, GAP * np.abs(lp.gains) @ lower
                    tree.winners[:] = np.bincount(tree.owners, lower) > 0
        if result["status"] == _OUT_OF_TIME:
            if result["mip_dual_bound"] is not None:
                state["ceiling"] = min(state["ceiling"], base - result["mip_dual_bound"] / scale)
            return False
        state["ceiling"], self.nodes = tree.best[absent], int(result["mip_node_count"] or 0)
        return True

    def _ask(self, problem: dict[str, Any]) -> dict[str, Any] | None:
        """The result of `milp`, or None if it comes too late."""
        answer = self._courier.submit(self._exchange, self._start(), problem)
        while not wait([answer], 0.05).done:
            if time.monotonic() > self._deadline + 0.1:
                return None
            self._report()
        return answer.result()

    def _start(self) -> Any:
        if not self._process:
            pipe = subprocess.PIPE
            command = [sys.executable, "-P", "-c", _WORKER]
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            assert self._process.stdin
            pickle.dump(sys.path, self._process.stdin)
            self._process.stdin.flush()
        return self._process

    def _exchange(self, process: Any, problem: dict[str, Any]) -> dict[str, Any]:
        problem["options"]["time_limit"] = max(self._deadline - time.monotonic() - 0.5, 0.01)
        pickle.dump(problem, process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)
