"""Chooses the deal of greatest welfare, for parties who disclose their utilities."""

import math

import numpy as np

from quidpro.frozen import Floats, Ints
from quidpro.preferences.welfare import Welfare
from quidpro.scenarios.menu import Lotteries, Menu, simplex_grid

_FACES, _ZOOMS, _GRID_POINTS = 12, 60, 400


def gains_of(utilities: Floats, reservations: Floats) -> Floats:
    """A shortfall that is only a rounding error counts as 0."""
    gains = utilities - reservations
    return np.where(np.abs(gains) <= 1e-11 * np.abs(reservations), 0, gains)


def mediate(menu: Menu, reservations: Floats, welfare: Welfare) -> Lotteries | None:
    """One row, best by the welfare of the parties' gains over no deal, among those that cost no party anything.

    With mixtures it is not held to the menu's grid: it closes in on the best lottery of the most promising faces.
    """

    def best(lotteries: Lotteries, gains: Floats | None = None) -> tuple[int, bool]:
        """If none is acceptable to all, the one that comes nearest."""
        gains = gains_of(menu.utilities_of(lotteries), reservations) if gains is None else gains
        if not len(acceptable := np.flatnonzero((gains >= 0).all(axis=1))):
            return int((gains / units).min(axis=1).argmax()), False
        return int(acceptable[welfare.best(gains[acceptable])]), True

    gains = gains_of(menu.utilities, reservations)
    units = np.ptp(gains, axis=0).clip(min=1e-300)
    finalists = [menu.lotteries.take([best(menu.lotteries, gains)[0]])]
    shared = np.isin(menu.faces, list(finalists[0].row(0))).sum(axis=1)
    distances = np.abs((gains[menu.faces] - gains_of(menu.utilities_of(finalists[0]), reservations)) / units).sum(
        axis=2
    )
    for face in menu.faces[np.lexsort((distances.mean(axis=1), -shared))[:_FACES]]:
        size = int((face >= 0).sum())
        steps = max(steps for steps in range(1, 41) if steps == 1 or math.comb(steps + size - 1, steps) <= _GRID_POINTS)
        grid = np.pad(simplex_grid(size, steps), [(0, 0), (0, len(face) - size)])
        centre = grid.mean(axis=0)
        for zoom in range(_ZOOMS):
            shares = np.vstack([centre, centre + (grid - centre) * 0.7**zoom])
            centre = shares[best(_on(face, shares))[0]]
        finalists.append(_on(face, centre[None]))
    found = Lotteries(*(np.vstack(part) for part in zip(*finalists, strict=True)))
    row, acceptable = best(found)
    return found.take([row]) if acceptable else None


def _on(face: Ints, shares: Floats) -> Lotteries:
    shares = shares * (shares > 1e-7)
    return Lotteries(np.tile(face.clip(0), (len(shares), 1)), shares / shares.sum(axis=1, keepdims=True))
