"""Chooses a sound method for a problem and a kind of set, and sees that the result carries a true bound."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from quidpro.documents import Document, Number
from quidpro.errors import InputError, listing
from quidpro.frozen import Floats, Ints, read_only
from quidpro.planning.coverage import KINDS, CoverageSet
from quidpro.planning.effort import Effort, TooLargeError
from quidpro.planning.hull import spans_of
from quidpro.planning.linear_support import LinearSupport, Solution
from quidpro.planning.problem import Lazy, Problem
from quidpro.planning.pruning import ConvexPruner, DistributionPruner, Items, ParetoPruner, lorenz_rows
from quidpro.planning.sets import Ledger
from quidpro.preferences.distribution import Distribution
from quidpro.preferences.objectives import Objectives

Progress = Callable[[str], None] | None
_PRUNERS = {"pareto": ParetoPruner, "convex": ConvexPruner, "esr": DistributionPruner}
_METHODS = {
    "linear-support": ("linear support", "VELS"),
    "vels": ("VELS",),
    "pmove": ("PMOVE",),
    "cmove": ("CMOVE",),
    "pvi": ("Pareto value iteration",),
    "chvi": ("convex-hull value iteration",),
}
_SEARCH_SHARE = 0.75  # of the error allowed; the rest goes to making the set small


class Accuracy(Document):
    epsilon: Number = Field(0.0, ge=0, lt=1)
    """The error allowed in each objective, as a share of its range in the set."""
    effort: Number = Field(1.0, gt=0, le=10_000)
    """A factor on every limit of work and size."""
    solves: int | None = Field(None, ge=1)
    """Linear support stops after this many weightings, though never before it has one for each objective."""
    seconds: Number | None = Field(None, gt=0)

    def limits(self, progress: Progress) -> Effort:
        return Effort(self.effort, self.solves, self.seconds, progress)


class PlanSettings(Accuracy):
    set: Literal["pareto", "convex", "lorenz", "esr"] | None = None
    method: Literal["auto", "linear-support", "vels", "pmove", "cmove", "pvi", "chvi"] = "auto"

    @field_validator("set", "method", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        return given.strip().lower().replace("_", "-").replace(" ", "-") if isinstance(given, str) else given

    def kind(self, default: str) -> str:
        return self.set or {"auto": default, "pmove": "pareto", "pvi": "pareto"}.get(self.method, "convex")


class _Found(NamedTuple):
    """Members in which more is better."""

    items: Items
    policies: Sequence[Any]
    slack: Floats
    method: str
    stopped: bool = False

    def take(self, rows: Ints) -> "_Found":
        return self._replace(items=self.items[rows], policies=Lazy(self.policies.__getitem__, rows.tolist()))


def solve(problem: Problem, settings: PlanSettings, progress: Progress = None) -> CoverageSet:
    kind = settings.kind("pareto")
    # A Lorenz set lies within the Pareto set, and where nothing is random, that is the ESR set too.
    basis = "convex" if kind == "convex" else "esr" if kind == "esr" and problem.random else "pareto"
    names = [problem.methods[basis], *[problem.methods["linear-support"]] * (basis == "convex")]
    if settings.method != "auto" and not set(_METHODS[settings.method]) & set(names):
        fitting = [method for method, meant in _METHODS.items() if set(meant) & set(names)]
        raise InputError(
            f"{settings.method} can't give this problem's {kind} set; choose from {listing(['auto', *fitting])}"
        )
    effort, epsilon = settings.limits(progress), settings.epsilon
    listed = problem.methods[basis] == "pruning" and not (basis == "convex" and epsilon)
    by_support = settings.method in ("linear-support", "vels") or (settings.method == "auto" and not listed)
    try:
        if by_support and (basis == "convex" or (basis == "pareto" and len(problem.objectives) == 1)):
            support = LinearSupport(problem.solver(effort, exact=not epsilon), problem.noise, effort)
            found = _supported(support, epsilon, problem.methods["linear-support"])
        elif epsilon:
            found = _approximate(problem, basis, epsilon, effort, by_support)
        else:
            items, policies, _ = problem.solve_sets(Ledger(_PRUNERS[basis](problem.noise, effort)))
            found = _Found(items, policies, np.zeros_like(problem.noise), problem.methods[basis])
    except TooLargeError as error:
        ways = ["allow an error with `epsilon`, such as 0.01"] * (not epsilon) + ["plan the convex set"] * (
            kind != "convex"
        )
        advice = "" if "horizon" in str(error) else f"; {', '.join([*ways, 'or raise `effort`'])}"
        raise TooLargeError(f"{problem.name} ({problem.size}): {KINDS[kind]}: {error}{advice}") from None
    if kind == "lorenz":
        found = found.take(lorenz_rows(found.items, problem.noise))
    return _finished(found, kind, problem.objectives, problem)


def supported_set(support: LinearSupport, epsilon: float, objectives: Objectives) -> CoverageSet:
    return _finished(_supported(support, epsilon, "linear support"), "convex", objectives, None)


def _supported(support: LinearSupport, epsilon: float, name: str) -> _Found:
    support.refine(epsilon)
    missed = (support.slack > epsilon * support.units * (1 + 1e-9)).any()
    return _of_solutions(support, support.minimal(), support.slack, name)._replace(stopped=bool(missed))


def _of_solutions(support: LinearSupport, solutions: list[Solution], slack: Floats, name: str) -> _Found:
    unpack, packed = support.solver.unpack, [solution.policy for solution in solutions]
    policies = Lazy(lambda row: unpack(packed[row]), range(len(packed)))
    return _Found(np.array([s.value for s in solutions]), policies, slack, f"{name} on {support.solver.name}")


def _approximate(problem: Problem, basis: str, epsilon: float, effort: Effort, by_support: bool) -> _Found:
    """The first of ever dearer attempts that is provably close enough, or else the closest.

    Weighted sums fence in all that any policy can give, which bounds the error of any set of vectors. In a large
    problem their optima lie so close together that they alone make a good Pareto set. Failing that, the programme over
    sets runs on ever finer grids, down to one whose own worst case is small enough.
    """
    fence_effort = Effort(effort.factor / 10, effort.solves, effort.seconds, effort.progress)
    support = LinearSupport(problem.solver(effort, exact=False), problem.noise, fence_effort)
    support.break_ties()
    units, goal = spans_of(support.values, problem.noise), _SEARCH_SHARE * epsilon
    best: _Found | None = None
    error, fineness = np.inf, epsilon / 4
    if basis == "esr":
        extremes = [problem.distribution(support.solver.unpack(s.policy)).returns for s in support.solutions]
        units = spans_of(np.concatenate(extremes), problem.noise)
    while basis == "pareto" and error > goal:
        known = support.solves
        support.refine(fineness := fineness / 4)
        units, error = support.units, support.ceilings.pareto_gap(support.values, support.units)
        if by_support:
            best = _of_solutions(support, support.solutions, error * units, problem.methods["linear-support"])
        if support.stopped or (support.solves == known and fineness < epsilon**2 / 100):
            break
    error, cell, spent = error if best else np.inf, goal, 0.0
    while error > goal:
        pruner = _PRUNERS[basis](problem.noise, effort, cell * units, spent)
        try:
            items, policies, losses = problem.solve_sets(Ledger(pruner))
        except TooLargeError:
            if best is None:
                raise
            break
        bound = cell * losses if pruner.lossy else 0.0
        if bound > goal and basis == "pareto":
            bound = min(bound, support.ceilings.pareto_gap(items, units))
        if bound < error:
            best, error = _Found(items, policies, bound * units, problem.methods[basis]), bound
        cell, spent = max(cell / 8, goal / max(losses, 1) * (1 - 1e-9)), pruner.spent
    assert best is not None
    return _thinned(best, _PRUNERS[basis](problem.noise, effort), max(epsilon - error, 0) * units, error > epsilon)


def _thinned(found: _Found, pruner: ParetoPruner, cell: Floats, stopped: bool) -> _Found:
    """Each objective's best member stays."""
    rows = pruner.thin(found.items, np.zeros(len(found.items), np.int64), cell)
    rows = np.union1d(rows, pruner.means(found.items).argmax(axis=0))
    return found.take(rows)._replace(slack=found.slack + cell * (len(rows) < len(found.items)), stopped=stopped)


def _finished(found: _Found, kind: str, objectives: Objectives, problem: Problem | None) -> CoverageSet:
    signs, tables = objectives.signs, found.items.dtype == object
    values = (np.array([t[:, -1] @ t[:, :-1] for t in found.items]) if tables else found.items) * signs + 0.0
    order = np.lexsort(values.T[::-1])
    found, values = found.take(order), read_only(values[order])
    distributions: Sequence[Distribution] | None = None
    if tables:
        distributions = tuple(Distribution(atoms[:, :-1] * signs, atoms[:, -1]) for atoms in found.items)
    elif kind == "esr":
        distributions = Lazy(lambda row: Distribution(values[[row]]), range(len(values)))
    slack = read_only(found.slack)
    return CoverageSet(
        kind, objectives, values, found.policies, slack, found.method, distributions, problem, found.stopped
    )
