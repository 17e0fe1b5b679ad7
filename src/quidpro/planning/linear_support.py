"""Optimistic linear support (Roijers, Whiteson and Oliehoek 2015): a convex set from a solver of weighted sums."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from quidpro.frozen import Floats, Ints
from quidpro.planning.ceilings import Ceilings
from quidpro.planning.effort import Effort
from quidpro.planning.hull import Hull, margin, spans_of, upper_hull, vertices
from quidpro.preferences.dominance import undominated

_MOST_SOLVES = 200_000
_MOST_OPERATIONS = 6e10
_MOST_FACES = 400_000
_CORNER_PRECISION = 1e-13


class Solution(NamedTuple):
    """A solver's answer for one weighting."""

    value: Any
    """A number per objective."""
    policy: Any = None
    gap: float = 0.0
    """By how much the best weighted sum may exceed this one's. It is 0 for an exact solver."""


class Solver(NamedTuple):
    """Takes weights that sum to 1, and the best solution so far for them. In its values, more is better."""

    solve: Callable[[Floats, Solution | None], Solution]
    operations: float
    """Roughly what one call costs."""
    name: str
    unpack: Callable[[Any], Any] = lambda policy: policy
    """From the form in which a solution holds its policy to the problem's own."""


class LinearSupport:
    """A vector that is missing from the set beats the known ones most at one of their corner weights.

    So only corners are solved. Each round finds them all, and takes them in order of the most that they could add.
    `refine` can be called again with a smaller error, and goes on from where it stopped.
    """

    def __init__(self, solver: Solver, noise: Floats, effort: Effort, most_solves: int = _MOST_SOLVES) -> None:
        self.solver, self.noise, self.effort = solver, noise, effort
        affordable = np.clip(_MOST_OPERATIONS / solver.operations, 10 * len(noise), most_solves)
        self._most_solves = effort.solves or effort.factor * affordable
        self.solutions: list[Solution] = []
        self._weights: list[Floats] = []
        self._heights: list[float] = []
        self._solved: dict[bytes, float] = {}
        self._ties_broken = False
        self.stopped = False
        """Whether it ran into a limit."""
        self.slack = np.zeros(len(noise))
        """With this added, some mixture of the solutions is as good as any policy in every objective."""
        units = np.eye(len(noise))
        self._keep([self._solve(weights, key, None) for weights, key in zip(units, _keys(units), strict=True)])

    @property
    def solves(self) -> int:
        return len(self._heights)

    @property
    def ceilings(self) -> Ceilings:
        return Ceilings(np.array(self._weights), np.array(self._heights))

    def minimal(self) -> list[Solution]:
        return [self.solutions[row] for row in vertices(self.values, self.noise)]

    def break_ties(self) -> None:
        """Replace each objective's optimum by one that is undominated, lest it exaggerate the others' ranges."""
        spans = spans_of(self.values, self.noise)
        if not self._ties_broken and spans.any():
            weights = (np.eye(len(spans))[spans > 0] + 1e-7) / np.where(spans > 0, spans, np.inf)
            weights /= weights.sum(axis=1, keepdims=True)
            earlier = [self.solutions[row] for row in self.values.argmax(axis=0)[spans > 0]]
            asked = zip(weights, _keys(weights), earlier, strict=True)
            self._keep([self._solve(*question) for question in asked if not self._spent()])
        self._ties_broken = True

    def refine(self, epsilon: float) -> None:
        """Until no weighted sum loses more than `epsilon` times the same sum of the objectives' ranges."""
        if epsilon:
            self.break_ties()
        while True:
            hull = upper_hull(self.values, self.noise)
            corners = dict(zip(_keys(hull.weights), range(len(hull.weights)), strict=True))
            keys, faces = list(corners), np.array(list(corners.values()))
            weights, holders = hull.weights[faces], hull.faces[faces].max(axis=1)
            held, reach = self.values[holders], weights @ hull.spans
            sums = (weights * held).sum(axis=1)
            floors = sums + margin(weights, held, self.noise)
            tops = np.array([self._solved.get(key, np.inf) for key in keys])
            unsolved = np.isinf(tops)
            # A corner is itself only so precise, and at a solved one another point of its face may lead by that much.
            floors = np.where(unsolved, floors, floors + _CORNER_PRECISION * (weights @ hull.units) * (reach > 0))
            unsure = tops > floors
            if unsure.any():
                tops[unsure] = np.minimum(tops[unsure], self.ceilings.at(weights[unsure], self.units))
            gaps = np.where(tops > floors, tops - sums, 0)
            shares = np.divide(gaps, reach, out=np.zeros_like(gaps), where=reach > 0)
            waiting = np.flatnonzero(unsolved & (shares > epsilon))
            self.stopped = bool(len(waiting)) and (self._spent() or len(hull.faces) > self.effort.factor * _MOST_FACES)
            if self.stopped or not len(waiting):
                affordable = 1 + _MOST_FACES * 100 // self.solves if self.stopped else 0
                worst = np.argsort(-shares)[:affordable]
                worst = worst[shares[worst] > 0]
                closer = (self.ceilings.at(weights[worst], self.units, thorough=True) - sums[worst]) / reach[worst]
                shares[worst] = closer.clip(0, shares[worst])
                self._set_slack(hull, weights, gaps, shares.max())
                return
            within = f"within {shares.max():.2%}"
            waiting = waiting[np.argsort(-shares[waiting], kind="stable")]
            # The hull grows with the vectors, and must not leap far past its limit in one round.
            room = len(self.values) * max(0.25, self.effort.factor * _MOST_FACES / len(hull.faces) - 1)
            self._keep(self._round(waiting, weights, keys, floors, holders, int(min(room, len(waiting))) + 1, within))

    def _round(
        self, waiting: Ints, weights: Floats, keys: list[bytes], floors: Floats, holders: Ints, room: int, within: str
    ) -> list[Solution]:
        found: list[Solution] = []
        fresh = np.empty((room, len(self.noise)))
        for corner in waiting.tolist():
            asked, floor = weights[corner], floors[corner]
            if found and (fresh[: len(found)] @ asked).max() > floor:
                continue  # no longer a corner
            if len(found) == room or self._spent():
                break
            solution = self._solve(asked, keys[corner], self.solutions[holders[corner]])
            if solution.value @ asked > floor:
                fresh[len(found)] = solution.value
                found.append(solution)
            self.effort.tell(f"{self.solves:,} weightings solved; {len(self.values) + len(found):,} vectors, {within}")
        return found

    def _set_slack(self, hull: Hull, weights: Floats, gaps: Floats, share: float) -> None:
        # An objective in which the solutions don't differ has one corner: its own unit vector.
        alone = (weights * gaps[:, None] * (weights == 1)).max(axis=0)
        self.slack = np.where(hull.spans > 0, share * hull.spans, alone)

    def _spent(self) -> bool:
        return self.solves >= self._most_solves or time.monotonic() > self.effort.deadline

    def _solve(self, weights: Floats, key: bytes, earlier: Solution | None) -> Solution:
        solution = self.solver.solve(weights, earlier)
        self._weights.append(weights)
        self._heights.append(float(solution.value @ weights) + solution.gap)
        self._solved[key] = self._heights[-1]
        return solution

    def _keep(self, found: list[Solution]) -> None:
        if not found:
            return
        solutions = self.solutions + found
        values = np.array([solution.value for solution in solutions])
        rows = undominated(values, noise=self.noise)
        self.solutions, self.values = [solutions[row] for row in rows], values[rows]
        spans, sizes = spans_of(self.values, self.noise), np.abs(self.values).max(axis=0)
        self.units = np.where(spans > 0, spans, np.where(sizes > 0, sizes, spans.max() or 1))
        """Each objective's range among the solutions, or failing that its size."""


def _keys(weights: Floats) -> list[bytes]:
    """Equal for weights that agree to 11 digits. If rounding parts two that do, a corner is merely solved twice."""
    bits = (np.ascontiguousarray(weights + 0.0).view(np.int64) + 2**14) >> 15
    return bits.view(f"V{8 * weights.shape[1]}").ravel().tolist()
