"""Sums and dominance of return distributions. Here one is a table of *atoms*: a return, then its probability.

Y dominates X if every increasing utility expects at least as much of Y. By Strassen's theorem, that is so exactly
when all of X's probability can be moved to returns of Y that are as good in every objective, which is a problem of
greatest flow. With two or more objectives, a lower joint CDF is not enough: {(1, 1), (0, 0)} has a CDF everywhere
at or above that of {(1, 0), (0, 1)}, yet the product of the objectives prefers it.
"""

import numpy as np
from numba import njit

from quidpro.frozen import Floats, Ints
from quidpro.preferences.dominance import TIE

_LEVELS = 8


@njit(cache=True)
def merged(first: Floats, second: Floats, noise: Floats) -> Floats:
    """The atoms of both, each in ascending order, as one such table in which equal returns stand once."""
    width = len(noise)
    atoms = np.empty((len(first) + len(second), width + 1))
    i = j = count = 0
    while i < len(first) or j < len(second):
        order = -1 if j == len(second) else 1 if i == len(first) else 0
        for k in range(width):
            if order == 0 and abs(first[i, k] - second[j, k]) > noise[k] + TIE * abs(first[i, k]):
                order = -1 if first[i, k] < second[j, k] else 1
        for k in range(width + 1):
            atoms[count, k] = first[i, k] if order <= 0 else second[j, k]
        if order == 0:
            atoms[count, width] += second[j, width]
        i, j, count = i + (order <= 0), j + (order >= 0), count + 1
    return atoms[:count]


@njit(cache=True)
def _dominates(upper: Floats, lower: Floats, lift: Floats) -> bool:
    """Whether `upper`, with `lift` added to its returns, dominates `lower`. Both hold the same total probability."""
    width = len(lift)
    allowed = np.ones((len(lower), len(upper)), np.bool_)
    for i in range(len(lower)):
        for j in range(len(upper)):
            for k in range(width):
                if upper[j, k] + lift[k] + TIE * abs(upper[j, k]) < lower[i, k]:
                    allowed[i, j] = False
    flow, room = np.zeros(allowed.shape), upper[:, width].copy()
    came_from, reached_by = np.empty(len(upper), np.int64), np.empty(len(lower), np.int64)
    queue, stranded = np.empty(len(lower), np.int64), 0.0
    for source in range(len(lower) - 1, -1, -1):
        supply = lower[source, width]
        while supply > 0:
            # Breadth first, for a target with room, perhaps by pushing earlier flow elsewhere.
            came_from[:], reached_by[:] = -1, -1
            queue[0], head, tail, target = source, 0, 1, -1
            while head < tail and target < 0:
                i, head = queue[head], head + 1
                for j in range(len(upper)):
                    if allowed[i, j] and came_from[j] < 0:
                        came_from[j] = i
                        if room[j] > 0:
                            target = j
                            break
                        for other in range(source + 1, len(lower)):
                            if flow[other, j] > 0 and reached_by[other] < 0:
                                reached_by[other], queue[tail], tail = j, other, tail + 1
            if target < 0:
                break
            amount, i = min(supply, room[target]), came_from[target]
            while i != source:
                amount, i = min(amount, flow[i, reached_by[i]]), came_from[reached_by[i]]
            supply, room[target], j = supply - amount, room[target] - amount, target
            while j >= 0:
                i = came_from[j]
                flow[i, j] += amount
                j = reached_by[i]
                if j >= 0:
                    flow[i, j] -= amount
        stranded += supply
        if stranded > TIE:
            return False
    return True


@njit(cache=True)
def tails(atoms: Floats, starts: Ints, low: Floats, step: Floats) -> Floats:
    """For each distribution, E[max(return − level, 0)] at a few levels of each objective, the first being `low`."""
    width = len(low)
    moments = np.zeros((len(starts) - 1, _LEVELS * width))
    for row in range(len(moments)):
        for atom in range(starts[row], starts[row + 1]):
            for level in range(_LEVELS):
                for k in range(width):
                    excess = atoms[atom, k] - low[k] - level * step[k] / _LEVELS
                    moments[row, level * width + k] += atoms[atom, width] * max(excess, 0.0)
    return moments


@njit(cache=True)
def undominated_in_order(
    atoms: Floats, starts: Ints, moments: Floats, order: Ints, groups: Ints, lift: Floats, play: Floats, most: float
) -> tuple[Ints, float]:
    """Those in `order` that no earlier one of their group dominates, and the operations spent, up to about `most`.

    A dominating distribution has `moments` at least as high, give or take `play`, which spares most flows.
    """
    kept, held = np.empty(len(order), np.int64), np.empty_like(moments)
    count = first = 0
    spent = 0.0
    for row in order:
        if count and groups[kept[count - 1]] != groups[row]:
            first = count
        lower, beaten = atoms[starts[row] : starts[row + 1]], False
        for place in range(count - 1, first - 1, -1):
            column = 0
            while column < len(play) and held[place, column] + play[column] >= moments[row, column]:
                column += 1
            spent += 1
            if column == len(play):
                upper = atoms[starts[kept[place]] : starts[kept[place] + 1]]
                spent += 50 + len(upper) * len(lower)
                beaten = spent > most or _dominates(upper, lower, lift)
                if beaten:
                    break
        if spent > most:
            break
        if not beaten:
            kept[count], count = row, count + 1
            for column in range(len(play)):
                held[count - 1, column] = moments[row, column]
    return kept[:count], spent
