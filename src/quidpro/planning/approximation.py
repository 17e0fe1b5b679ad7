"""An ε-approximate set: the first of ever dearer attempts that is provably close enough, or else the closest.

There are two proofs. The programme over sets loses at most one cell of its grid at each pruning, so a fine enough grid
is *sure*. And solved weighted sums fence in all that any policy can give, which bounds the error of any set of vectors.
The second is what makes large problems feasible: their fronts are nearly convex, so that a coarse grid, or the optima
of weighted sums alone, are far closer than the first proof can tell.
"""

import math

import numpy as np

from quidpro.frozen import Floats
from quidpro.planning.effort import Effort, TooLargeError
from quidpro.planning.found import Found
from quidpro.planning.hull import spans_of
from quidpro.planning.linear_support import LinearSupport
from quidpro.planning.problem import Problem
from quidpro.planning.pruning import PRUNERS, means_of
from quidpro.planning.sets import Ledger

_SEARCH_SHARE = 0.75  # of the error allowed; the rest goes to making the set small
_FENCE_SOLVES = 4000
_CHEAP = 0.05  # of the work allowed, above which the sure grid is tried before another coarse one
_COARSEST, _FINER = 0.04, 4


class _Search:
    """Errors and cells are in `units`."""

    def __init__(self, problem: Problem, basis: str, epsilon: float, effort: Effort) -> None:
        self.problem, self.basis, self.effort, self.goal = problem, basis, effort, _SEARCH_SHARE * epsilon
        solver = problem.solver(effort, exact=False)
        self.support = LinearSupport(solver, problem.noise, effort, _FENCE_SOLVES)
        self.support.break_ties()
        self.units = spans_of(self.support.values, problem.noise)
        if basis == "esr":
            extremes = [problem.distribution(solver.unpack(s.policy)).returns for s in self.support.solutions]
            self.units = spans_of(np.concatenate(extremes), problem.noise)
        self.best: Found | None = None
        self.error = math.inf

    def fence(self, keep: bool) -> None:
        """Solve weighted sums until their optima are close enough together, or there are no more."""
        support, fineness, error = self.support, self.goal / 4, math.inf
        while error > self.goal:
            known = support.solves
            support.refine(fineness := fineness / 4)
            # An objective in which the optima don't differ is allowed next to nothing.
            self.units = support.units * np.where(spans_of(support.values, support.noise), 1, 1e-9)
            error = support.ceilings.pareto_gap(support.values, self.units)
            error *= len(support.values) > 1 or support.slack.any()  # or else one policy is best in everything
            if support.stopped or not support.slack.any() or (support.solves == known and fineness < 1e-9):
                break
        if keep:
            name = self.problem.methods["linear-support"]
            self.best, self.error = Found.of_solutions(support, support.solutions, error * self.units, name), error

    def on_grids(self) -> None:
        """Go from coarse to fine, and try the sure grid once, as soon as the coarse ones look hopeless."""
        cell, earlier, sure_tried = max(self.goal, _COARSEST), math.inf, False
        while self.error > self.goal:
            bound, sure, share = self._attempt(cell)
            cell /= _FINER
            stalled, earlier = bound > 0.8 * earlier, bound
            dear_and_far = share > _CHEAP and bound > _FINER * self.goal
            if self.error <= self.goal or sure_tried or not sure or not (stalled or dear_and_far or cell <= sure):
                continue
            sure_tried = True
            try:
                self._attempt(sure)
            except TooLargeError:
                if stalled or share > 1 / _FINER:  # the next coarse grid has no chance either
                    raise

    def _attempt(self, cell: float) -> tuple[float, float, float]:
        """Gives its bound, the sure cell or 0 if there is none, and the share of the allowed work that it took."""
        pruner = PRUNERS[self.basis](self.problem.noise, self.effort, cell * self.units)
        items, policies, losses = self.problem.solve_sets(Ledger(pruner))
        bound = cell * losses if pruner.lossy else 0.0
        if bound > self.goal and self.basis == "pareto":
            bound = min(bound, self.support.ceilings.pareto_gap(items, self.units))
        if bound < self.error:
            self.best, self.error = Found(items, policies, bound * self.units, self.problem.methods[self.basis]), bound
        return bound, self.goal / max(losses, 1) * (1 - 1e-9), pruner.share


def approximate(problem: Problem, basis: str, epsilon: float, effort: Effort, by_support: bool) -> Found:
    search = _Search(problem, basis, epsilon, effort)
    if basis == "pareto":
        search.fence(keep=by_support)
    try:
        search.on_grids()
    except TooLargeError:
        if search.best is None or (basis == "esr" and search.error >= 1):  # such a bound says nothing
            raise
    assert search.best is not None
    spare = max(epsilon - search.error, 0) * search.units
    return _thinned(search.best, problem, basis, spare, effort)._replace(stopped=search.error > epsilon)


def _thinned(found: Found, problem: Problem, basis: str, cell: Floats, effort: Effort) -> Found:
    """Each objective's best member stays."""
    pruner = PRUNERS[basis](problem.noise, Effort(effort.factor))
    rows = pruner.thin(found.items, np.zeros(len(found.items), np.int64), cell)
    rows = np.union1d(rows, means_of(found.items).argmax(axis=0))
    return found.take(rows)._replace(slack=found.slack + cell * (len(rows) < len(found.items)))
