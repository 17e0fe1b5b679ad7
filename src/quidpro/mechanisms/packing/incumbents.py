"""Whole solutions made from the relaxation's. Each one counts for every economy in which it is feasible."""

import numpy as np

from quidpro.mechanisms.packing.blocks import kernel
from quidpro.mechanisms.packing.relaxation import Relaxation
from quidpro.mechanisms.packing.tree import GAP, Tree

WHOLE = 1e-6


@kernel
def _raise(lp: Relaxation, tree: Tree, column: int, most: float) -> None:
    """Add as much as fits of a column, up to `most`."""
    for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
        size, room = lp.column_entries[entry], lp.residual[lp.column_rows[entry]]
        if size > 0 and size * most > room:
            if size > room:
                return
            most = np.floor(room / size)
    tree.point[column] += most
    for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
        lp.residual[lp.column_rows[entry]] -= most * lp.column_entries[entry]


@kernel
def round_off(lp: Relaxation, tree: Tree) -> tuple[float, float]:
    """Round down into `point`, then fill up greedily, largest fractions first.

    Returns the value, which is -inf if the point is infeasible, and the sum of its terms' sizes.
    """
    status, point, value, gross = lp.status[0], tree.point, 0.0, 0.0
    for row in range(len(lp.limits)):
        lp.residual[row] = lp.limits[row]
    for column in range(len(point)):
        point[column] = max(lp.lower[column], min(np.floor(lp.values[column] + WHOLE), lp.upper[column]))
        if point[column] > 0:
            for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
                lp.residual[lp.column_rows[entry]] -= point[column] * lp.column_entries[entry]
    fractional = False
    for least in (0.6, 0.45, 0.3, 0.15, WHOLE):
        for slot in range(status.size):
            column = int(lp.basics[slot])
            if lp.values[column] - point[column] > least and point[column] < lp.upper[column]:
                fractional = True
                _raise(lp, tree, column, 1.0)
    for place in range(status.free if fractional else 0):
        column = int(lp.free[place])
        if lp.gains[column] > 0 and point[column] < lp.upper[column]:
            _raise(lp, tree, column, lp.upper[column] - point[column])
    status.work += 4 * len(lp.values)
    for row in range(len(lp.limits)):
        if lp.residual[row] < 0 or (tree.exact[row] and lp.residual[row] > 0):
            return -np.inf, 0.0
    for column in range(len(point)):
        value += lp.gains[column] * point[column]
        gross += abs(lp.gains[column]) * point[column]
    return value, gross


@kernel
def record(lp: Relaxation, tree: Tree, value: float, gross: float) -> None:
    """Keep what the feasible `point` shows about each economy."""
    state, everyone = tree.state[0], len(tree.needed)
    for owner in range(everyone):
        tree.shares[owner] = np.nan
    for column in range(len(tree.point)):
        if tree.point[column] > 0:
            owner = tree.owners[column]
            share = 0.0 if np.isnan(tree.shares[owner]) else tree.shares[owner]
            tree.shares[owner] = share + lp.gains[column] * tree.point[column]
    for owner in range(everyone):
        if np.isnan(tree.shares[owner]):
            tree.best[owner] = max(tree.best[owner], value)
        elif not tree.needed[owner]:
            tree.best[owner] = max(tree.best[owner], value - tree.shares[owner])
    if state.absent == everyone and value > tree.best[everyone]:
        tree.best[everyone], state.tolerance = value, GAP * gross
        for column in range(len(tree.point)):
            tree.amounts[column] = tree.point[column]
        for owner in range(everyone):
            tree.winners[owner] = not np.isnan(tree.shares[owner])
