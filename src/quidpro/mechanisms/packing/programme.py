"""The integer programme of a market, and what each bidder adds to its optimum."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.core import event
from numpy.typing import ArrayLike
from scipy import sparse

from quidpro.frozen import Floats
from quidpro.mechanisms.interrupts import interrupt_deferred
from quidpro.mechanisms.packing.blocks import Blocks, split, tighten
from quidpro.mechanisms.packing.highs import Highs
from quidpro.mechanisms.packing.relaxation import Relaxation
from quidpro.mechanisms.packing.search import DONE, STUCK, advance
from quidpro.mechanisms.packing.tree import Tree, plant

# Work is counted in units of about a nanosecond.
_GLANCE = 500_000  # for a block, before it gets a search that can be paused
_SLICE = 20_000_000  # between returns to Python
_PATIENCE = 4_000_000_000  # for one economy, before HiGHS first gets one
_HIGHS_ROOT, _HIGHS_NODE = 500_000_000, 5_000_000  # what HiGHS takes, which sets the patience from then on
_REPORT_SECONDS = 1.0


class Solved(NamedTuple):
    amounts: Floats | None
    """Whole numbers, one per column. None if no feasible point is known; if `proved`, there is none."""
    value: float
    """`gains @ amounts`, or -inf."""
    bound: float
    """The optimum is no more than this. It equals `value` once the optimum is proved."""
    proved: bool
    """Whether the optimum, and the margins if they were asked for, were proved before the deadline."""
    margins: Floats | None
    """How far the optimum falls without each owner: inf if nothing is then feasible. None unless asked and proved."""


class Programme:
    """Maximise `gains @ x` over whole `0 <= x <= most` with `matrix @ x <= limits`, or `==` in the `exact` rows.

    The matrix and the limits are whole numbers, and no limit is negative. `owners` has each column's bidder.
    """

    def __init__(
        self, matrix: Any, limits: ArrayLike, owners: ArrayLike, owner_count: int, exact: ArrayLike | None = None
    ) -> None:
        rows = sparse.csr_array(matrix, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        sizes, lengths = np.asarray(limits, np.float64), np.diff(rows.indptr)
        equal = np.zeros(len(sizes), np.bool_) if exact is None else np.asarray(exact, np.bool_)
        rows, self._most = tighten(rows, sizes, equal)
        kept = np.flatnonzero(lengths > ~equal)  # an inequality on one column says no more than `_most` does
        self._blocks = split(rows[kept], sizes[kept], equal[kept], np.asarray(owners, np.int64))
        self._owner_count = owner_count
        self._impossible = bool(sizes[equal & (lengths == 0)].any())

    def solve(
        self,
        gains: ArrayLike,
        most: ArrayLike,
        *,
        margins: bool = False,
        deadline: float = math.inf,
        progress: Callable[[str], object] | None = None,
    ) -> Solved:
        """The optimum, to about 1e-11 of each connected component's. `deadline` is a reading of `time.monotonic`.

        A proved result depends on the arguments alone, ties included.
        """
        if self._impossible:
            return _INFEASIBLE
        gains, most = np.array(gains, np.float64), np.minimum(most, self._most)
        blocks, count, margins = self._blocks, len(self._blocks.firsts) - 1, bool(margins)
        amounts, falls, block = np.zeros(len(most)), np.zeros(self._owner_count), 0
        searches: deque[tuple[int, Relaxation, Tree]] = deque()
        while block < count:
            block, outcome = _sweep(tuple(blocks), block, gains, most, margins, amounts, falls)
            if outcome == _NO_SOLUTION:
                return _INFEASIBLE
            if outcome == _LONG:
                with interrupt_deferred():
                    searches.append((block, *plant(blocks, block, gains, most)))
                block += 1
            if block < count and time.monotonic() > deadline:
                break
        if searches and not _take_turns(blocks, searches, margins, deadline, progress, amounts, falls):
            return _INFEASIBLE
        if searches or block < count:
            return _unproved(blocks, searches, block, gains, most, amounts)
        value = float(gains @ amounts)
        return Solved(amounts, value, value, True, falls if margins else None)


def compile_now(progress: Callable[[str], object] | None) -> None:
    """Numba compiles the solver once after it is installed, which should not count against a deadline."""

    class Herald(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if progress:
                progress("compiling the solver, which takes half a minute, once")

        on_end = on_start

    with event.install_listener("numba:compile", Herald()):
        Programme(np.ones((1, 2)), [1], [0, 1], 2).solve([1, 2], [1, 1], margins=True)


_INFEASIBLE = Solved(None, -math.inf, -math.inf, True, None)
_SWEPT, _LONG, _NO_SOLUTION = range(3)


@njit(cache=True, no_cfunc_wrapper=True)
def _collect(blocks: Blocks, block: int, tree: Tree, margins: bool, amounts: Floats, falls: Floats) -> None:
    for column in range(len(tree.amounts)):
        amounts[blocks.columns[blocks.firsts[block, 0] + column]] = tree.amounts[column]
    for owner in range(len(tree.winners) if margins else 0):
        if tree.winners[owner] and tree.best[owner] + tree.state[0].tolerance < tree.best[-1]:
            falls[blocks.bidders[blocks.firsts[block, 2] + owner]] += tree.best[-1] - tree.best[owner]


@njit(cache=True, no_cfunc_wrapper=True)
def _sweep(
    fields: tuple[Any, ...], first: int, gains: Floats, most: Floats, margins: bool, amounts: Floats, falls: Floats
) -> tuple[int, int]:
    """Solve blocks from `first` on, until one proves long or infeasible or a slice of work is done."""
    blocks, work = Blocks(*fields), 0  # Numba takes a plain tuple from Python much faster than a named one
    for block in range(first, len(blocks.firsts) - 1):
        if work > _SLICE:
            return block, _SWEPT
        lp, tree = plant(blocks, block, gains, most)
        if advance(lp, tree, margins, np.int64(_GLANCE), np.int64(_PATIENCE)) != DONE:
            return block, _LONG
        if tree.best[-1] == -np.inf:
            return block, _NO_SOLUTION
        _collect(blocks, block, tree, margins, amounts, falls)
        work += 2000 + lp.status[0].work
    return len(blocks.firsts) - 1, _SWEPT


def _take_turns(
    blocks: Blocks,
    searches: deque[tuple[int, Relaxation, Tree]],
    margins: bool,
    deadline: float,
    progress: Callable[[str], object] | None,
    amounts: Floats,
    falls: Floats,
) -> bool:
    """Advance the searches in turn and remove those that finish. False if one of them has no solution."""
    due = time.monotonic() + _REPORT_SECONDS

    def report() -> None:
        nonlocal due
        if progress and time.monotonic() >= due:
            due = time.monotonic() + _REPORT_SECONDS
            progress(_describe(searches[0][2]))

    with Highs(deadline, report) as highs:
        while searches:
            block, lp, tree = searches[0]
            patience = _PATIENCE if highs.nodes is None else _HIGHS_ROOT + _HIGHS_NODE * highs.nodes
            outcome = advance(lp, tree, margins, _SLICE, patience)
            if outcome == DONE:
                if tree.best[-1] == -np.inf:
                    return False
                _collect(blocks, block, tree, margins, amounts, falls)
                searches.popleft()
            elif outcome == STUCK and not highs.finish(lp, tree):
                break
            else:
                report()
                searches.rotate(-1)
            if time.monotonic() > deadline:
                break
    return True


def _describe(tree: Tree) -> str:
    absent, ceiling = tree.state[0]["absent"], tree.state[0]["ceiling"]
    if absent < len(tree.winners):
        return f"pricing winner {max(tree.winners[: absent + 1].sum(), 1)} of {tree.winners.sum()}"
    if tree.best[-1] == -np.inf:
        return "looking for a feasible allocation"
    return f"best allocation {tree.best[-1]:.6g}, at most {ceiling:.6g}"


def _unproved(
    blocks: Blocks,
    searches: deque[tuple[int, Relaxation, Tree]],
    unseen: int,
    gains: Floats,
    most: Floats,
    amounts: Floats,
) -> Solved:
    """The best that is known when time runs out. Blocks from `unseen` on were never started."""
    columns, row = blocks.columns[blocks.firsts[unseen, 0] :], blocks.firsts[unseen, 1]
    gap, feasible = np.maximum(gains[columns], 0) @ most[columns], not (blocks.limits * blocks.exact)[row:].any()
    for block, lp, tree in searches:
        columns = blocks.columns[blocks.firsts[block, 0] : blocks.firsts[block + 1, 0]]
        amounts[columns], state = tree.amounts, tree.state[0]
        feasible &= tree.best[-1] > -np.inf or not lp.limits[tree.exact].any()
        if state["absent"] == len(tree.winners):
            ceiling = min(state["ceiling"] if state["begun"] else np.inf, np.maximum(lp.gains, 0) @ most[columns])
            gap += max(ceiling, tree.best[-1]) - lp.gains @ tree.amounts
    value = float(gains @ amounts)
    return Solved(amounts if feasible else None, value if feasible else -math.inf, value + float(gap), False, None)
