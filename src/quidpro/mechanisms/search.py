"""Maximises many functions at once, without derivatives, and right up to the edge of a jump.

A scan looks at all distances from the start, since a gain may lie in a sliver beside it or at the far end of the
range. A climb then closes in on the best point with steps that shrink when they fail.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from quidpro.frozen import Floats

Worth = Callable[[Floats], Floats]
"""From points with the axes (problem, candidate, coordinate) to their worth. NaN rules a point out."""
_SCANNED, _DECADES = 0.4, 6


def maximise(
    worth: Worth,
    start: Floats,
    bounds: tuple[Floats, Floats],
    evaluations: int,
    generator: np.random.Generator,
    noise: Floats | float = 0.0,
    widest: int = 256,
) -> tuple[Floats, Floats]:
    """Each problem's best point and its worth, in about `evaluations` each and at most `widest` at a time.

    It leaves the start only for a point that is better by more than `noise`.
    """
    problems, width = np.arange(len(start)), start.shape[1]
    low, high = np.minimum(bounds[0], start)[:, None], np.maximum(bounds[1], start)[:, None]
    best, bar = start.copy(), np.fmax(worth(start[:, None])[:, 0], -np.inf)
    most, bar = bar.copy(), bar + noise

    def consider(points: Floats) -> NDArray[np.bool_]:
        """Moves on to the best, and says which points would have been a step up."""
        found = np.fmax(worth(points), -np.inf)
        better, picks = found > bar[:, None], found.argmax(axis=1)
        rows = np.flatnonzero(better[problems, picks])
        best[rows] = points[rows, picks[rows]]
        most[rows] = bar[rows] = found[rows, picks[rows]]
        return better

    shares = _scan(max(4, int(_SCANNED * evaluations)), width, generator)
    for first in range(0, len(shares), widest):
        part = shares[first : first + widest]
        consider(start[:, None] + part * np.where(part > 0, high - start[:, None], start[:, None] - low))
    breadth = min(4 + 4 * width, max(8, evaluations // 40))
    step = best - start
    radius = np.where(step != 0, np.abs(step), (high - low)[:, 0] / 8)
    for _ in range((evaluations - len(shares)) // breadth):
        moves = _moves(breadth, width, generator) * radius[:, None]
        if width > 1:  # on along the last step, which follows a ridge
            moves[:, -1] += 2 * step
        before, points = best.copy(), (best[:, None] + moves).clip(low, high)
        fruitful = (np.abs(points - before[:, None]) * consider(points)[..., None]).max(axis=1)
        step, radius = best - before, np.maximum(1.5 * fruitful, radius * 0.3 ** min(1, breadth / (4 * width**2)))
    return best, most


def _scan(count: int, width: int, generator: np.random.Generator) -> Floats:
    """Signed shares of the way to each coordinate's bounds: for one coordinate, for all alike, or for a few."""

    def lengths(count: int, lanes: int) -> Floats:
        """Each lane gets both bounds first, and then even steps and even ratios in turn, on both sides."""
        turn = np.arange(count) // lanes
        levels = (turn // 4 + generator.random(count) * (turn > 1)) / ((count - 1) // lanes // 4 + 1)
        return np.where(turn % 4 < 2, 1 - levels, 10 ** (-_DECADES * levels)) * np.where(turn % 2, 1, -1)

    single, alike = (count, 0) if width == 1 else (count // 2, count // 6)
    shares = np.zeros((count, width))
    shares[np.arange(single), generator.permutation(width)[np.arange(single) % width]] = lengths(single, width)
    shares[single : single + alike] = lengths(max(alike, 1), 1)[:alike, None]
    shape = (count - single - alike, width)
    sizes = np.choose(generator.integers(3, size=shape), [1, generator.random(shape), generator.random(shape) ** 4])
    moved = generator.random(shape) < np.maximum(generator.random((shape[0], 1)), 2 / width)
    shares[single + alike :] = sizes * generator.choice([-1, 1], shape) * moved
    return shares


def _moves(count: int, width: int, generator: np.random.Generator) -> Floats:
    """Opposite pairs of steps, from an eighth of the radius to twice it: along one axis, or in any direction."""
    half = count // 2
    lengths = 2 ** (4 * (generator.permutation(half) + generator.random(half)) / half - 3)
    directions = generator.normal(size=(half, width))
    axial = half if width == 1 else half // 2
    directions[:axial] = 0
    directions[np.arange(axial), generator.permutation(width)[np.arange(axial) % width]] = 1
    return np.vstack([directions, -directions]) * np.tile(lengths, 2)[:, None]
