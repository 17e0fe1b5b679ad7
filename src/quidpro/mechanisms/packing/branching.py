"""Choosing a column to branch on, by how far branches on each have made the bound fall (pseudo-costs)."""

import numpy as np

from quidpro.mechanisms.packing.blocks import kernel
from quidpro.mechanisms.packing.bounds import narrow, propagate
from quidpro.mechanisms.packing.incumbents import WHOLE
from quidpro.mechanisms.packing.relaxation import Relaxation
from quidpro.mechanisms.packing.tree import Tree


@kernel
def choose(lp: Relaxation, tree: Tree) -> int:
    """The fractional column whose two branches promise the greatest product of falls, or -1."""
    chosen, best, least = -1, -1.0, 1e-9 * lp.status[0].scale
    usual_down = (tree.losses[-1, 0] + least) / (tree.trials[-1, 0] + 1e-9)
    usual_up = (tree.losses[-1, 1] + least) / (tree.trials[-1, 1] + 1e-9)
    for slot in range(lp.status[0].size):
        column = int(lp.basics[slot])
        value = lp.values[column]
        part = value - np.floor(value)
        if WHOLE < part < 1 - WHOLE and lp.lower[column] < value < lp.upper[column]:
            down = (tree.losses[column, 0] + 0.1 * usual_down) / (tree.trials[column, 0] + 0.1)
            up = (tree.losses[column, 1] + 0.1 * usual_up) / (tree.trials[column, 1] + 0.1)
            score = max(down * part, least) * max(up * (1 - part), least)
            if score > best:
                chosen, best = column, score
    return chosen


@kernel
def learn(tree: Tree, column: int, value: float, up: bool, fall: float) -> None:
    part = value - np.floor(value)
    for place in (column, -1):
        tree.losses[place, int(up)] += max(fall, 0.0) / (1 - part if up else part)
        tree.trials[place, int(up)] += 1


@kernel
def divide(lp: Relaxation, tree: Tree, column: int, value: float, up: bool) -> None:
    """Keep the amounts on one side of `value`, and narrow the columns that this leaves less room."""
    floor = np.floor(value)
    narrow(lp, tree, column, floor + 1 if up else lp.lower[column], lp.upper[column] if up else floor)
    for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
        if (lp.column_entries[entry] > 0) == up:
            propagate(lp, tree, int(lp.column_rows[entry]))
