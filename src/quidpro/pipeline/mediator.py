"""Chooses the deal of greatest welfare, for parties who disclose their utilities."""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from quidpro.frozen import Floats, Ints
from quidpro.preferences.welfare import Welfare
from quidpro.scenarios.menu import Lotteries, Menu, simplex_grid

Choose = Callable[[Floats], int]
"""Gives the best row of gains."""
_FACES, _WALKS, _STEPS, _GRID_POINTS = 12, 5, 100, 300


def mediate(menu: Menu, welfare: Welfare) -> Lotteries | None:
    """One row, best by the welfare of the parties' gains over no deal, among those that cost no party anything.

    With mixtures it is not held to the menu's grid. Where utilities are linear in the shares and the welfare is
    piecewise linear, a linear programme gives the best lottery. Otherwise a search closes in on it.
    """

    def choose(gains: Floats) -> int:
        """If no row is acceptable to all, the one that comes nearest."""
        if not len(acceptable := np.flatnonzero((gains >= 0).all(axis=1))):
            return int((gains / menu.units).min(axis=1).argmax())
        return int(acceptable[welfare.best(gains[acceptable])])

    best, solved = menu.lotteries.take([choose(menu.gains)]), False
    if len(menu.faces) and menu.expectational:
        measure = welfare if welfare.piecewise_linear else Welfare("leximin")  # which finds a start that all accept
        if exact := _programmed(menu.gains[: len(menu.coverage)], measure):
            theirs, ours = menu.gains_of(exact), menu.gains_of(best)
            solved = welfare.piecewise_linear and bool((theirs >= 0).all())
            solved &= bool((ours < 0).any() or welfare.of_rows(theirs) >= (1 - 1e-7) * welfare.of_rows(ours))
            if not np.allclose(theirs, ours, rtol=1e-9, atol=0):
                best = exact if solved else _better(best, exact, menu, choose)
    if len(menu.faces) and not solved:
        best = _searched(best, menu, choose)
    return best if (menu.gains_of(best) >= 0).all() else None


def favourite(menu: Menu, party: int) -> Lotteries:
    """What one party would choose alone."""

    def choose(gains: Floats) -> int:
        return int(gains[:, party].argmax())

    best = menu.lotteries.take([choose(menu.gains)])
    return _searched(best, menu, choose) if len(menu.faces) and not menu.expectational else best


def _better(held: Lotteries, rival: Lotteries, menu: Menu, choose: Choose) -> Lotteries:
    return rival if choose(np.vstack([menu.gains_of(held), menu.gains_of(rival)])) else held


def _programmed(gains: Floats, welfare: Welfare) -> Lotteries | None:
    """The sum of the k least gains is the greatest k·r − Σ max(r − gain, 0), which is linear."""
    unit = gains.max() if gains.max() > 0 else 1
    sane = np.flatnonzero(gains.min(axis=1) > -1e9 * unit)  # a ruinous member could have no share worth the name
    members, parties = len(sane), gains.shape[1]
    table, eye, ones = gains[sane].T / unit, sparse.eye_array(parties), np.ones((parties, 1))
    # The variables: the shares, the gains, a level r for each k, and each gain's shortfall from each level.
    widths = [members, parties, parties, parties**2]
    sums = np.hstack(
        [np.zeros((parties, members + parties)), np.diag(np.arange(1, parties + 1)), -np.kron(np.eye(parties), ones.T)]
    )
    blocks = [sparse.coo_array((parties**2, members)), -sparse.kron(ones, eye), sparse.kron(eye, ones)]
    limits, heights = sparse.hstack([*blocks, -sparse.eye_array(parties**2)]), np.zeros(parties**2)
    equations = np.zeros((parties + 1, sum(widths)))
    equations[0, :members], equations[1:, :members], equations[1:, members : members + parties] = (
        1,
        table,
        -np.eye(parties),
    )
    weights, goals = welfare.weights_for(parties), [sums[0], sums[-1]]
    if welfare.kind == "utilitarian":
        goals.insert(0, np.pad(weights, (members, parties + parties**2)))
    elif welfare.kind == "gini":
        goals = [-np.diff(weights, append=0) @ sums, sums[-1]]
    elif welfare.kind == "leximin":
        goals = list(sums)
    shares = None
    for goal in goals:  # each keeps what the earlier ones have reached
        found = linprog(-goal / np.abs(goal).max(initial=1e-300), limits, heights, equations, np.eye(parties + 1)[0])
        if not found.success:
            break
        limits, heights = sparse.vstack([limits, -goal[None]]), np.append(heights, -goal @ found.x)
        shares = found.x[:members]
    if shares is None:
        return None
    used = np.flatnonzero(shares > 1e-12)
    return Lotteries(sane[used][None], shares[None, used] / shares[used].sum())


def _searched(best: Lotteries, menu: Menu, choose: Choose) -> Lotteries:
    """Over the faces nearest to the best lottery so far, for as long as that moves to new ones."""
    seen = np.zeros(len(menu.faces), bool)
    for _ in range(_WALKS):
        shared = np.isin(menu.faces, list(best.row(0))).sum(axis=1)
        distances = np.abs((menu.gains[menu.faces] - menu.gains_of(best)) / menu.units).sum(axis=2)
        nearest = np.lexsort((distances.mean(axis=1, where=menu.faces >= 0), -shared))[:_FACES]
        for face in menu.faces[nearest[~seen[nearest]]]:
            best = _better(best, _best_on(face[face >= 0], menu, choose), menu, choose)
        seen[nearest] = True
    return best


def _best_on(face: Ints, menu: Menu, choose: Choose) -> Lotteries:
    """An even grid, and then ever smaller clouds that stretch along the way that the best point has come."""
    generator = np.random.default_rng(0)
    steps = max(n for n in range(1, 101) if n == 1 or math.comb(n + len(face) - 1, n) <= _GRID_POINTS)
    shares, path, radius = simplex_grid(len(face), steps), list[Floats](), 1.0
    for _ in range(_STEPS):
        lotteries = Lotteries(np.tile(face, (len(shares), 1)), shares)
        row = choose(menu.gains_of(lotteries))
        path.append(shares[row])
        if (radius := radius * (0.85 if row else 0.5)) < 1e-7:
            break
        drift = generator.uniform(0, 2, (_GRID_POINTS, 1)) * (path[-1] - path[max(len(path) - 5, 0)])
        jitter = generator.normal(size=drift.shape) * radius * generator.random((_GRID_POINTS, 1)) ** 3
        cloud = path[-1] + drift + jitter
        cloud = (cloud * (cloud > 1e-7))[cloud.max(axis=1) > 1e-7]
        shares = np.vstack([path[-1], cloud / cloud.sum(axis=1, keepdims=True)])
    return Lotteries(face[None], path[-1][None])
