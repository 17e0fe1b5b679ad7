"""The dual simplex method, with steepest-edge pricing and a ratio test that flips bounds.

Every variable has two finite bounds, so any basis is dual feasible once each variable sits at the bound that its
reduced gain favours. The method's tolerances affect only speed: `certify` gives a bound that holds for any duals.
"""

import numpy as np

from quidpro.frozen import Floats
from quidpro.mechanisms.packing.basis import exchange, find_multipliers, freshen, refine_duals, solve
from quidpro.mechanisms.packing.blocks import kernel
from quidpro.mechanisms.packing.relaxation import Relaxation

OPTIMAL, CUT_OFF, INFEASIBLE, UNFINISHED, UNSTABLE, BROKEN = range(6)

_FEASIBLE = 1e-7
_SMALLEST_PIVOT = 1e-10
_NOISE = 1e-14  # in a reduced gain, as a share of the basic gains


@kernel
def _lagrangian(lp: Relaxation, reduced: Floats, share: float) -> float:
    """The most that `share * gains @ x + duals @ (limits - matrix @ x - slacks)` can be within the bounds.

    Minus the duals are read from the slacks' part of `reduced`. The columns' part is written, and `free` is listed.
    """
    width, total, free, entries = len(lp.gains), 0.0, 0, 0
    duals = reduced[width:]
    for row in range(len(lp.limits)):
        total += duals[row] * ((lp.upper[width + row] if duals[row] > 0 else lp.lower[width + row]) - lp.limits[row])
    for column in range(width):
        if lp.upper[column] > 0 or lp.slots[column] >= 0:
            gain = share * lp.gains[column]
            for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
                gain += lp.column_entries[entry] * duals[lp.column_rows[entry]]
            if abs(gain) < _NOISE * share * abs(lp.gains[column]):
                gain = 0.0
            reduced[column] = gain
            total += gain * (lp.upper[column] if gain > 0 else lp.lower[column])
            lp.free[free] = column
            free += lp.lower[column] < lp.upper[column]
            entries += 4 + lp.column_starts[column + 1] - lp.column_starts[column]
    status = lp.status[0]
    status.free, status.free_entries = free, entries
    status.work += len(reduced) + entries
    return total


@kernel
def certify(lp: Relaxation) -> float:
    """A bound on the relaxation, computed from the original numbers after refining the duals if they have drifted."""
    status, width = lp.status[0], len(lp.gains)
    size, scale = status.size, 0.0
    for slot in range(size):
        scale = max(scale, abs(lp.gains[lp.basics[slot]]))
    for attempt in range(3):
        for tight in range(size):
            if abs(lp.reduced[width + lp.tights[tight]]) < _NOISE * scale or scale == 0:
                lp.reduced[width + lp.tights[tight]] = 0.0
        status.bound, status.scale, drift = _lagrangian(lp, lp.reduced, 1.0), scale, 0.0
        for slot in range(size):
            column = lp.basics[slot]
            drift += abs(lp.reduced[column]) * max(lp.upper[column] - lp.lower[column], 1.0)
        if attempt == 2 or drift <= 50 * _NOISE * max(scale, abs(status.bound)):
            break
        refine_duals(lp)
    return status.bound


@kernel
def settle(lp: Relaxation) -> None:
    """After `certify`, put each nonbasic variable at its better bound and make the basic ones satisfy the rows."""
    width, noise = len(lp.gains), _NOISE * lp.status[0].scale
    for variable in range(len(lp.values)):
        low, high = lp.lower[variable], lp.upper[variable]
        if (lp.slots[variable] < 0) == (variable < width):
            gain = lp.reduced[variable]
            rises = gain > 0 if abs(gain) > noise else lp.values[variable] >= high
            lp.values[variable] = high if rises else low
    for row in range(len(lp.limits)):
        lp.residual[row] = lp.limits[row] - lp.values[width + row]
    for column in range(width):
        if lp.values[column] != 0:
            for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
                lp.residual[lp.column_rows[entry]] -= lp.values[column] * lp.column_entries[entry]
    lp.status[0].work += 3 * len(lp.values)
    _absorb(lp)


@kernel
def _absorb(lp: Relaxation) -> None:
    """Move the basic variables so as to make up `residual`."""
    solve(lp, lp.residual, lp.solved)
    for slot in range(lp.status[0].size):
        lp.values[lp.basics[slot]] += lp.solved[lp.basics[slot]]
    values, changes = lp.values[len(lp.gains) :], lp.solved[len(lp.gains) :]
    for row in range(len(values)):
        values[row] += changes[row]


@kernel
def _choose_leaving(lp: Relaxation) -> int:
    size, width, leaving, best = lp.status[0].size, len(lp.gains), -1, 0.0
    for place in range(size + len(lp.limits)):
        variable = np.uint32(lp.basics[place] if place < size else width + place - size)
        excess = max(lp.lower[variable] - lp.values[variable], lp.values[variable] - lp.upper[variable])
        if excess > _FEASIBLE and excess * excess > best * lp.weights[variable]:
            leaving, best = int(variable), excess * excess / lp.weights[variable]
    return leaving


@kernel
def _price(lp: Relaxation, taken: int) -> int:
    """Write `pivot_row` for the nonbasic variables, and list them in `touched`. Fixed columns are left out."""
    status, width, count, entries = lp.status[0], len(lp.gains), 0, len(lp.limits)
    if 2 * (taken + 1) * (lp.row_starts[-1] - lp.row_starts[0]) < status.free_entries * len(lp.limits):
        for row in range(len(lp.limits)):
            factor = lp.multipliers[row]
            if factor != 0:
                entries += 2 * (lp.row_starts[row + 1] - lp.row_starts[row])
                for entry in range(lp.row_starts[row], lp.row_starts[row + 1]):
                    column = lp.row_columns[entry]
                    if lp.lower[column] < lp.upper[column] and lp.slots[column] < 0:
                        lp.touched[count] = column
                        count += lp.pivot_row[column] == 0
                        total = lp.pivot_row[column] + factor * lp.row_entries[entry]
                        lp.pivot_row[column] = total if total != 0 else 1e-100  # so that it is listed once
    else:
        entries += status.free_entries
        for place in range(status.free):
            column, total = lp.free[place], 0.0
            if lp.slots[column] < 0:
                for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
                    total += lp.multipliers[lp.column_rows[entry]] * lp.column_entries[entry]
                lp.pivot_row[column], lp.touched[count] = total, column
                count += total != 0
    for tight in range(status.size):
        row = lp.tights[tight]
        lp.pivot_row[width + row], lp.touched[count] = lp.multipliers[row], width + row
        count += lp.multipliers[row] != 0
    status.work += entries + 8 * count
    return count


@kernel
def _choose_entering(lp: Relaxation, touched: int, sign: float, slope: float) -> tuple[int, int]:
    """The variable at whose ratio the bound stops falling, or -1, and how many before it in `candidates` must flip.

    The bound falls at `slope`, and each ratio passed takes some of that away, so this is a weighted selection.
    """
    candidates, ratios, end, furthest = lp.candidates, lp.ratios, 0, np.inf
    noise = _NOISE * lp.status[0].scale
    for place in range(touched):
        variable = lp.touched[place]
        span = lp.upper[variable] - lp.lower[variable]
        side = 1.0 if lp.values[variable] == lp.lower[variable] else -1.0
        candidates[end] = variable
        end += (sign * side * lp.pivot_row[variable] > _SMALLEST_PIVOT) & (span > 0)
    for place in range(end):
        variable = candidates[place]
        entry, gain = abs(lp.pivot_row[variable]), abs(lp.reduced[variable])
        ratios[variable] = gain / entry if gain > noise else 0.0
        enough = entry * (lp.upper[variable] - lp.lower[variable]) >= slope
        furthest = min(furthest, ratios[variable] if enough else np.inf)
    start, slope = 0, slope - _FEASIBLE / 2
    while start < end:
        ratio = furthest if furthest < np.inf else ratios[candidates[(start + end) // 2]]
        below, above, place, passed, tied, entering, largest = start, end, start, 0.0, 0.0, -1, 0.0
        while place < above:
            variable = candidates[place]
            if ratios[variable] > ratio + noise:
                above -= 1
                candidates[place], candidates[above] = candidates[above], variable
                continue
            entry = abs(lp.pivot_row[variable])
            if ratios[variable] < ratio - noise:
                passed += entry * (lp.upper[variable] - lp.lower[variable])
                candidates[place], candidates[below] = candidates[below], variable
                below += 1
            else:
                tied += entry * (lp.upper[variable] - lp.lower[variable])
                if entry > largest:
                    entering, largest = int(variable), entry
            place += 1
        if passed >= slope:
            end = below
        elif passed + tied >= slope:
            return entering, below
        else:
            start, slope = above, slope - passed - tied
        furthest = np.inf
    return -1, 0


@kernel
def _subtract(lp: Relaxation, variable: int, amount: float) -> None:
    """Take `amount` of a variable's column from `residual`."""
    if variable >= len(lp.gains):
        lp.residual[variable - len(lp.gains)] -= amount
    else:
        for entry in range(lp.column_starts[variable], lp.column_starts[variable + 1]):
            lp.residual[lp.column_rows[entry]] -= amount * lp.column_entries[entry]


@kernel
def _reweigh(lp: Relaxation, leaving: int, entering: int) -> None:
    """Update the steepest-edge weights, as Forrest and Goldfarb do."""
    size, width, length, scale = lp.status[0].size, len(lp.gains), 0.0, 1 / lp.pivot_column[leaving]
    for row in range(len(lp.limits)):
        length += lp.multipliers[row] ** 2
    solve(lp, lp.multipliers, lp.solved)
    for slot in range(size):
        column = lp.basics[slot]
        ratio = lp.pivot_column[column] * scale
        lp.weights[column] = max(lp.weights[column] + ratio * (ratio * length - 2 * lp.solved[column]), 1e-4)
    weights, entries, products = lp.weights[width:], lp.pivot_column[width:], lp.solved[width:]
    for row in range(len(weights)):
        ratio = entries[row] * scale
        weights[row] = max(weights[row] + ratio * (ratio * length - 2 * products[row]), 1.0)
    lp.weights[entering] = max(length * scale * scale, 1e-4)


@kernel
def optimise(lp: Relaxation, cutoff: float, pause: int) -> int:
    """After `settle`, pivot until optimal or the running bound reaches `cutoff`, or the work reaches `pause`."""
    status, width, height = lp.status[0], len(lp.gains), len(lp.limits)
    while True:
        if status.bound <= cutoff:
            return CUT_OFF
        leaving = _choose_leaving(lp)
        if leaving < 0:
            return OPTIMAL
        if status.work > pause:
            return UNFINISHED
        status.work += 200 + 4 * (status.size + height)
        sign = 1.0 if lp.values[leaving] > lp.upper[leaving] else -1.0
        target = lp.upper[leaving] if sign > 0 else lp.lower[leaving]
        taken = find_multipliers(lp, leaving)
        touched = _price(lp, taken)
        entering, flips = _choose_entering(lp, touched, sign, abs(lp.values[leaving] - target))
        stable, step = False, 0.0
        if entering >= 0:
            for row in range(height):
                lp.residual[row] = 0.0
            _subtract(lp, entering, -1.0)
            solve(lp, lp.residual, lp.pivot_column)
            pivot = lp.pivot_row[entering]
            stable = abs(lp.pivot_column[leaving] - pivot) < 1e-8 * abs(pivot)
            step = lp.reduced[entering] / pivot if stable else 0.0
        for place in range(touched):
            variable = lp.touched[place]
            lp.reduced[variable] -= step * lp.pivot_row[variable]
            lp.pivot_row[variable] = 0.0
        if entering < 0:
            for row in range(height):
                lp.solved[width + row] = sign * lp.multipliers[row]
            return INFEASIBLE if _lagrangian(lp, lp.solved, 0.0) < -_FEASIBLE / 4 else UNSTABLE
        if not stable:
            return UNSTABLE
        status.bound += step * (lp.values[leaving] - target)
        lp.reduced[leaving], lp.reduced[entering] = -step, 0.0
        if flips:
            for row in range(height):
                lp.residual[row] = 0.0
            for place in range(flips):
                flipped = int(lp.candidates[place])
                change = lp.lower[flipped] + lp.upper[flipped] - 2 * lp.values[flipped]
                lp.values[flipped] += change
                status.bound += change * lp.reduced[flipped]
                _subtract(lp, flipped, change)
            _absorb(lp)
        move = (lp.values[leaving] - target) / lp.pivot_column[leaving]
        for slot in range(status.size):
            lp.values[lp.basics[slot]] -= move * lp.pivot_column[lp.basics[slot]]
        slacks, changes = lp.values[width:], lp.pivot_column[width:]
        for row in range(height):
            slacks[row] -= move * changes[row]
        lp.values[entering] += move
        lp.values[leaving] = target
        _reweigh(lp, leaving, entering)
        exchange(lp, leaving, entering)
        if not freshen(lp):
            return BROKEN
