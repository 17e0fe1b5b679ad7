"""Solving with a simplex basis, and changing it.

A small or dense block keeps an explicit inverse for the tight rows alone, and the rest follows by substitution.
A large, sparse one keeps a product of factors.
"""

from quidpro.frozen import Floats
from quidpro.mechanisms.packing.blocks import kernel
from quidpro.mechanisms.packing.etas import append, backward, factorise, forward
from quidpro.mechanisms.packing.relaxation import DUST, Relaxation

SPARE_ETAS = 100


@kernel
def reset(lp: Relaxation) -> None:
    """Make every slack basic, which also discards all rounding error."""
    lp.status[0].size = lp.status[0].stale = 0
    for variable in range(len(lp.slots)):
        lp.slots[variable], lp.weights[variable], lp.reduced[variable] = -1, 1.0, 0.0


@kernel
def solve(lp: Relaxation, right: Floats, out: Floats) -> None:
    """Write the basic variables' part of the solution of `basis @ out == right`. Tight slacks get 0."""
    size, width, packed = lp.status[0].size, len(lp.gains), lp.packed
    work, slacks = 2 * size + len(right) // 4, out[width:]
    if not len(lp.inverse):
        for row in range(len(right)):
            packed[row] = right[row]
        forward(lp, packed)
        for row in range(len(right)):
            slacks[row] = 0.0
        for seat in range(len(right)):
            out[lp.seated[seat]] = packed[seat]
        lp.status[0].work += len(right)
        return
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
    if not len(lp.inverse):
        lp.multipliers[lp.seats[leaving]] = 1.0
        backward(lp, lp.multipliers)
        for row in range(len(lp.limits)):
            kept = abs(lp.multipliers[row]) > DUST
            lp.multipliers[row] = lp.multipliers[row] if kept else 0.0
            count += kept
        return count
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
def refine_duals(lp: Relaxation) -> None:
    """Correct the duals by what is left of the basic columns' reduced gains, which should be zero."""
    size, width = lp.status[0].size, len(lp.gains)
    if not len(lp.inverse):
        for seat in range(len(lp.limits)):
            lp.packed[seat] = lp.reduced[lp.seated[seat]] if lp.seated[seat] < width else 0.0
        backward(lp, lp.packed)
        for tight in range(size):
            lp.reduced[width + lp.tights[tight]] -= lp.packed[lp.tights[tight]]
        return
    lp.status[0].work += size * size // 4
    for slot in range(size):
        lp.packed[slot] = lp.reduced[lp.basics[slot]]
    for tight in range(size):
        total = 0.0
        for slot in range(size):
            total += lp.inverse[tight, slot] * lp.packed[slot]
        lp.reduced[width + lp.tights[tight]] -= total


@kernel
def exchange(lp: Relaxation, leaving: int, entering: int) -> None:
    """Update the inverse from `multipliers` and `pivot_column`."""
    status, width, inverse, packed = lp.status[0], len(lp.gains), lp.inverse, lp.packed
    size, count, explicit = status.size, 0, len(inverse) > 0
    if leaving < width:
        vacant, height, lp.slots[leaving] = lp.slots[leaving], size, -1
    else:
        vacant, height = size, size + 1
        lp.tights[size], lp.slots[leaving] = leaving - width, size
    if explicit:
        for slot in range(size):
            packed[slot], inverse[size, slot] = lp.pivot_column[lp.basics[slot]], 0.0
        scale = 1 / lp.pivot_column[leaving]
        for tight in range(height):
            factor = lp.multipliers[lp.tights[tight]] * scale
            if factor != 0:
                status.work += 4 + size // 8
                for slot in range(size):
                    inverse[tight, slot] -= factor * packed[slot]
            inverse[tight, vacant] = factor
    else:
        for seat in range(len(lp.limits)):
            lp.spread[seat], lp.nonzero[count] = lp.pivot_column[lp.seated[seat]], seat
            count += lp.spread[seat] != 0
        append(lp, entering, int(lp.seats[leaving]), count)
        if status.etas >= len(lp.eta_seats) - 1 or status.etas > size + SPARE_ETAS:
            status.stale = 0
    if entering < width:
        lp.basics[vacant], lp.slots[entering] = entering, vacant
    else:
        height -= 1
        if vacant < height:
            lp.basics[vacant] = lp.basics[height]
            lp.slots[lp.basics[vacant]] = vacant
            for tight in range(height + 1 if explicit else 0):
                inverse[tight, vacant] = inverse[tight, height]
        freed = lp.slots[entering]
        lp.tights[freed] = lp.tights[height]
        lp.slots[width + lp.tights[freed]] = freed
        lp.slots[entering] = -1
        for slot in range(height if explicit else 0):
            inverse[freed, slot] = inverse[height, slot]
    status.size = height


@kernel
def freshen(lp: Relaxation) -> bool:
    """Rebuild the product if it is out of date or has grown long. False if that fails."""
    status = lp.status[0]
    if len(lp.inverse) or lp.eta_starts[status.etas] < min(status.stale, len(lp.eta_rows) - len(lp.limits)):
        return True
    return factorise(lp)


@kernel
def save(lp: Relaxation, pool: Floats, start: int) -> int:
    """Copy the basis into `pool` if there is room, and return where the copy ends."""
    size, count = lp.status[0].size, len(lp.slots)
    side = size if len(lp.inverse) else 0
    end = start + 1 + 4 * count + side * side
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
    for tight in range(side):
        copy = pool[end - (tight + 1) * size :]
        for slot in range(size):
            copy[slot] = lp.inverse[tight, slot]
    lp.status[0].work += (end - start) // 4
    return end


@kernel
def restore(lp: Relaxation, pool: Floats, start: int) -> None:
    size, count, width = int(pool[start]), len(lp.slots), len(lp.gains)
    side = size if len(lp.inverse) else 0
    end = start + 1 + 4 * count + side * side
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
    for tight in range(side):
        copy = pool[end - (tight + 1) * size :]
        for slot in range(size):
            lp.inverse[tight, slot] = copy[slot]
    lp.status[0].size, lp.status[0].stale = size, 0
    lp.status[0].work += count + (end - start) // 4
