"""A simplex basis of `matrix @ x + slacks == limits`, with an explicit inverse for the tight rows alone.

Variables are numbered columns first, then slacks. A row is tight when its slack is not basic. There are as many
tight rows as basic columns, and usually far fewer than rows; the rest of the inverse follows by substitution.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.packing.blocks import Indices, kernel

DUST = 1e-13  # a smaller entry of the inverse is rounding error
STATUS = np.dtype(
    [
        ("size", np.int64),  # basic columns
        ("free", np.int64),  # columns that are not fixed
        ("free_entries", np.int64),
        ("work", np.int64),  # roughly in nanoseconds, but counted, so the same on every run
        ("bound", np.float64),
        ("scale", np.float64),  # the largest gain of a basic column
    ]
)


class Relaxation(NamedTuple):
    """One block's linear programme, its basis, and scratch space."""

    column_starts: Indices
    column_rows: Indices
    column_entries: Floats
    row_starts: Indices
    row_columns: Indices
    row_entries: Floats
    limits: Floats
    gains: Floats
    status: NDArray[Any]
    # By variable
    lower: Floats
    upper: Floats
    values: Floats
    reduced: Floats  # reduced gains; a slack's is minus its row's dual
    weights: Floats  # squared lengths of the full inverse's rows
    slots: Ints  # a basic column's or a tight row's place in the inverse, or -1
    pivot_row: Floats  # zero between pivots
    pivot_column: Floats
    solved: Floats
    ratios: Floats
    free: Indices
    touched: Indices
    candidates: Indices
    # By row
    multipliers: Floats  # the leaving variable's row of the full inverse
    residual: Floats
    # By slot
    basics: Indices
    tights: Indices
    packed: Floats
    nonzero: Indices
    inverse: Floats  # [tight row, basic column]


@kernel
def reset(lp: Relaxation) -> None:
    """Make every slack basic, which also discards all rounding error."""
    lp.status[0].size = 0
    for variable in range(len(lp.slots)):
        lp.slots[variable], lp.weights[variable], lp.reduced[variable] = -1, 1.0, 0.0


@kernel
def solve(lp: Relaxation, right: Floats, out: Floats) -> None:
    """Write the basic variables' part of the solution of `basis @ out == right`; `packed` gets the columns' by slot."""
    size, width, packed = lp.status[0].size, len(lp.gains), lp.packed
    work, slacks = 2 * size + len(right) // 4, out[width:]
    for slot in range(size):
        packed[slot] = 0.0
    for tight in range(size):
        factor = right[lp.tights[tight]]
        if abs(factor) > DUST:
            work += 4 + size // 8
            for slot in range(size):
                packed[slot] += factor * lp.inverse[tight, slot]
    for row in range(len(right)):
        slacks[row] = right[row]
    for slot in range(size):
        column, amount = lp.basics[slot], packed[slot]
        if abs(amount) > DUST:
            work += 4 + lp.column_starts[column + 1] - lp.column_starts[column]
            for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
                slacks[lp.column_rows[entry]] -= amount * lp.column_entries[entry]
        else:
            packed[slot] = 0.0
        out[column] = packed[slot]
    for tight in range(size):
        slacks[lp.tights[tight]] = 0.0
    lp.status[0].work += work


@kernel
def find_multipliers(lp: Relaxation, leaving: int) -> int:
    """The combination of rows in which `leaving` is the only basic variable. Returns how many tight rows it takes."""
    size, width, count = lp.status[0].size, len(lp.gains), 0
    for row in range(len(lp.limits)):
        lp.multipliers[row] = 0.0
    if leaving < width:
        lp.nonzero[0], lp.packed[0], count = lp.slots[leaving], 1.0, 1
    else:
        lp.multipliers[leaving - width] = 1.0
        for entry in range(lp.row_starts[leaving - width], lp.row_starts[leaving - width + 1]):
            slot = lp.slots[lp.row_columns[entry]]
            lp.nonzero[count], lp.packed[count] = slot, -lp.row_entries[entry]
            count += slot >= 0
    taken = 0
    for tight in range(size):
        total = 0.0
        for place in range(count):
            total += lp.packed[place] * lp.inverse[tight, lp.nonzero[place]]
        if abs(total) > DUST:
            lp.multipliers[lp.tights[tight]] = total
            taken += 1
    lp.status[0].work += size * (count + 2)
    return taken


@kernel
def exchange(lp: Relaxation, leaving: int, entering: int) -> None:
    """Update the inverse from `multipliers` and `pivot_column`."""
    size, width, inverse, packed = lp.status[0].size, len(lp.gains), lp.inverse, lp.packed
    pivot, count, height = lp.pivot_column[leaving], 0, size
    for slot in range(size):
        packed[slot], lp.nonzero[count] = lp.pivot_column[lp.basics[slot]], slot
        count += packed[slot] != 0
    if leaving < width:
        vacant, lp.slots[leaving] = lp.slots[leaving], -1
    else:
        vacant, height = size, size + 1
        lp.tights[size], lp.slots[leaving] = leaving - width, size
        for slot in range(size):
            inverse[size, slot] = 0.0
    for tight in range(height):
        factor = lp.multipliers[lp.tights[tight]] / pivot
        if factor != 0:
            lp.status[0].work += 4 + min(count, size // 8)
            if 12 * count < size:
                for place in range(count):
                    inverse[tight, lp.nonzero[place]] -= factor * packed[lp.nonzero[place]]
            else:
                for slot in range(size):
                    inverse[tight, slot] -= factor * packed[slot]
        inverse[tight, vacant] = factor
    if entering < width:
        lp.basics[vacant], lp.slots[entering] = entering, vacant
    else:
        height -= 1
        if vacant < height:
            lp.basics[vacant] = lp.basics[height]
            lp.slots[lp.basics[vacant]] = vacant
            for tight in range(height + 1):
                inverse[tight, vacant] = inverse[tight, height]
        freed = lp.slots[entering]
        lp.tights[freed] = lp.tights[height]
        lp.slots[width + lp.tights[freed]] = freed
        lp.slots[entering] = -1
        for slot in range(height):
            inverse[freed, slot] = inverse[height, slot]
    lp.status[0].size = height


@kernel
def save(lp: Relaxation, pool: Floats, start: int) -> int:
    """Copy the basis into `pool` if there is room, and return where the copy ends."""
    size, count = lp.status[0].size, len(lp.slots)
    end = start + 1 + 4 * count + size * size
    if end > len(pool):
        return start
    pool[start] = size
    for part, source in enumerate((lp.values, lp.reduced, lp.weights)):
        copy = pool[start + 1 + part * count :]
        for variable in range(count):
            copy[variable] = source[variable]
    copy = pool[start + 1 + 3 * count :]
    for variable in range(count):
        copy[variable] = lp.slots[variable]
    for tight in range(size):
        copy = pool[end - (tight + 1) * size :]
        for slot in range(size):
            copy[slot] = lp.inverse[tight, slot]
    lp.status[0].work += (end - start) // 4
    return end


@kernel
def restore(lp: Relaxation, pool: Floats, start: int) -> None:
    size, count, width = int(pool[start]), len(lp.slots), len(lp.gains)
    end = start + 1 + 4 * count + size * size
    for part, target in enumerate((lp.values, lp.reduced, lp.weights)):
        copy = pool[start + 1 + part * count :]
        for variable in range(count):
            target[variable] = copy[variable]
    copy = pool[start + 1 + 3 * count :]
    for variable in range(count):
        slot = lp.slots[variable] = int(copy[variable])
        if slot >= 0 and variable < width:
            lp.basics[slot] = variable
        elif slot >= 0:
            lp.tights[slot] = variable - width
    for tight in range(size):
        copy = pool[end - (tight + 1) * size :]
        for slot in range(size):
            lp.inverse[tight, slot] = copy[slot]
    lp.status[0].size = size
    lp.status[0].work += count + (end - start) // 4
