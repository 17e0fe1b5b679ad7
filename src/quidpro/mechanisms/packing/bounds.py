"""Narrowing the variables' bounds on the way down the tree, and widening them on the way back."""

import numpy as np

from quidpro.mechanisms.packing.blocks import kernel
from quidpro.mechanisms.packing.relaxation import Relaxation
from quidpro.mechanisms.packing.tree import Tree


@kernel
def narrow(lp: Relaxation, tree: Tree, variable: int, lower: float, upper: float) -> None:
    change = tree.trail[tree.state[0].changes]
    change.variable, change.lower, change.upper = variable, lp.lower[variable], lp.upper[variable]
    lp.lower[variable], lp.upper[variable] = lower, upper
    tree.state[0].changes += 1


@kernel
def widen(lp: Relaxation, tree: Tree, changes: int) -> None:
    """Undo all but the first `changes`."""
    for place in range(tree.state[0].changes - 1, changes - 1, -1):
        change = tree.trail[place]
        lp.lower[change.variable], lp.upper[change.variable] = change.lower, change.upper
    tree.state[0].changes = changes


@kernel
def _crowded(lp: Relaxation, tree: Tree) -> bool:
    """Whether one more pass over the variables could use up the trail that branching needs."""
    return tree.state[0].changes + len(lp.lower) + len(tree.path) > len(tree.trail)


@kernel
def propagate(lp: Relaxation, tree: Tree, row: int) -> float:
    """Narrow the row's columns to what fits beside the least that the others take, and return the most slack."""
    room = lp.limits[row]
    for entry in range(lp.row_starts[row], lp.row_starts[row + 1]):
        column, size = lp.row_columns[entry], lp.row_entries[entry]
        room -= size * (lp.lower[column] if size > 0 else lp.upper[column])
    lp.status[0].work += 3 * (lp.row_starts[row + 1] - lp.row_starts[row])
    if 0 <= room < 2.0**52 and not _crowded(lp, tree):
        for entry in range(lp.row_starts[row], lp.row_starts[row + 1]):
            column, size = lp.row_columns[entry], lp.row_entries[entry]
            lower, upper = lp.lower[column], lp.upper[column]
            if abs(size) * (upper - lower) > room:
                span = np.floor(room / abs(size))
                narrow(lp, tree, int(column), lower if size > 0 else upper - span, lower + span if size > 0 else upper)
    return room


@kernel
def fix_by_reduced_gains(lp: Relaxation, tree: Tree, margin: float) -> None:
    """Rule out the amounts that would alone take more than `margin` off the certified bound."""
    if _crowded(lp, tree):
        return
    for place in range(lp.status[0].free):
        column = int(lp.free[place])
        gain, lower, upper = lp.reduced[column], lp.lower[column], lp.upper[column]
        if abs(gain) * (upper - lower) > margin:
            span = np.floor(margin / abs(gain))
            narrow(lp, tree, column, lower if gain < 0 else upper - span, lower + span if gain < 0 else upper)


@kernel
def box(lp: Relaxation, tree: Tree) -> None:
    """Set the bounds that hold in every economy."""
    width = len(lp.gains)
    for column in range(width):
        useful = lp.gains[column] > 0
        for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
            useful |= lp.column_entries[entry] < 0 or tree.exact[lp.column_rows[entry]]
        if not useful:
            lp.upper[column] = 0.0
    for row in range(len(lp.limits)):
        room = propagate(lp, tree, row)
        # One to spare, so that the slack's upper bound never binds and the row's dual keeps its sign.
        lp.upper[width + row] = 0.0 if tree.exact[row] else room + 1
        tree.state[0].changes = 0
