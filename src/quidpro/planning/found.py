"""A solver's result on its way to becoming a `CoverageSet`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from quidpro.frozen import Floats, Ints, read_only
from quidpro.planning.coverage import CoverageSet
from quidpro.planning.linear_support import LinearSupport, Solution
from quidpro.planning.problem import Lazy, Problem
from quidpro.planning.pruning import Items, means_of
from quidpro.preferences.distribution import Distribution
from quidpro.preferences.dominance import without_noise
from quidpro.preferences.objectives import Objectives


class Found(NamedTuple):
    """Members in which more is better."""

    items: Items
    policies: Sequence[Any]
    slack: Floats
    method: str
    stopped: bool = False

    @staticmethod
    def of_solutions(support: LinearSupport, solutions: list[Solution], slack: Floats, name: str) -> "Found":
        unpack, packed = support.solver.unpack, [solution.policy for solution in solutions]
        policies = Lazy(lambda row: unpack(packed[row]), range(len(packed)))
        return Found(np.array([s.value for s in solutions]), policies, slack, f"{name} on {support.solver.name}")

    @staticmethod
    def convex(support: LinearSupport, epsilon: float, name: str) -> "Found":
        support.refine(epsilon)
        missed = (support.slack > epsilon * support.units * (1 + 1e-9)).any()
        return Found.of_solutions(support, support.minimal(), support.slack, name)._replace(
            stopped=bool(missed and support.stopped)
        )

    def take(self, rows: Ints) -> "Found":
        return self._replace(items=self.items[rows], policies=Lazy(self.policies.__getitem__, rows.tolist()))

    def finished(self, kind: str, objectives: Objectives, problem: Problem | None) -> CoverageSet:
        signs, tables = objectives.signs, self.items.dtype == object
        noise = problem.noise if problem else 0 * signs
        values = without_noise(means_of(self.items) * signs, noise)
        order = np.lexsort(values.T[::-1])
        found, values = self.take(order), read_only(values[order])
        distributions: Sequence[Distribution] | None = None
        if tables:
            distributions = tuple(
                Distribution(without_noise(atoms[:, :-1] * signs, noise), atoms[:, -1]) for atoms in found.items
            )
        elif kind == "esr":
            distributions = Lazy(lambda row: Distribution(values[[row]]), range(len(values)))
        slack = read_only(self.slack)
        return CoverageSet(
            kind, objectives, values, found.policies, slack, self.method, distributions, problem, self.stopped
        )
