"""Simulated annealing on weighted sums of rectangle utilities.

A step changes one issue and touches only the rectangles that bound it, which makes a step about a hundred
times cheaper than a full evaluation.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numba.extending import register_jitable

from quidpro.frozen import Floats, Ints
from quidpro.preferences.chance import uniform
from quidpro.preferences.rectangles import RectangleUtility

_SWEEPS = 400


def anneal(utilities: Sequence[RectangleUtility], grids: Sequence[Floats], weights: Floats) -> Floats:
    """For each row of `weights`, the row of `grids` with the best weighted sum of utilities that one run saw."""
    boxes = [utility.boxes for utility in utilities]
    gains = np.hstack(
        [np.outer(weights[:, p], box.if_inside - box.if_outside) / utilities[p].scale for p, box in enumerate(boxes)]
    )
    owners = np.repeat(np.arange(gains.shape[1]), np.concatenate([np.diff(box.starts) for box in boxes]))
    positions = np.concatenate([box.positions for box in boxes])
    by_issue = np.argsort(positions, kind="stable")
    return _anneal(
        gains,
        np.abs(gains).max(axis=1),
        np.searchsorted(positions[by_issue], np.arange(len(grids) + 1)),
        owners[by_issue],
        np.concatenate([box.low for box in boxes])[by_issue],
        np.concatenate([box.high for box in boxes])[by_issue],
        np.cumsum([0, *map(len, grids)]),
        np.concatenate(grids),
        _SWEEPS * len(grids),
    )


@register_jitable
def _fails(code: float, low: float, high: float) -> int:
    return int((code < low) | (code > high))


@njit(cache=True)
def _anneal(
    gains: Floats,
    heat: Floats,
    starts: Ints,
    owners: Ints,
    low: Floats,
    high: Floats,
    grid_starts: Ints,
    grid: Floats,
    steps: int,
) -> Floats:
    issues = len(starts) - 1
    best = np.empty((len(gains), issues))
    row = np.empty(issues)
    for run in range(len(gains)):
        broken = np.zeros(gains.shape[1], np.int64)
        for i in range(issues):
            row[i] = best[run, i] = grid[grid_starts[i]]
            for b in range(starts[i], starts[i + 1]):
                broken[owners[b]] += _fails(row[i], low[b], high[b])
        total = record = 0.0
        for step in range(steps):
            i = step % issues
            code = grid[grid_starts[i] + int(uniform(run, 2 * step) * (grid_starts[i + 1] - grid_starts[i]))]
            change = 0.0
            for b in range(starts[i], starts[i + 1]):
                before = broken[owners[b]]
                after = before - _fails(row[i], low[b], high[b]) + _fails(code, low[b], high[b])
                change += gains[run, owners[b]] * (int(after == 0) - int(before == 0))
            # The usual -log(chance) may differ in its last bit between processors; this has a like tail.
            patience = 1 / np.sqrt(np.sqrt(1 - uniform(run, 2 * step + 1))) - 1
            if -change <= patience * heat[run] * (1 - step / steps):
                for b in range(starts[i], starts[i + 1]):
                    broken[owners[b]] += _fails(code, low[b], high[b]) - _fails(row[i], low[b], high[b])
                row[i] = code
                total += change
                if total > record:
                    record = total
                    for j in range(issues):
                        best[run, j] = row[j]
    return best
