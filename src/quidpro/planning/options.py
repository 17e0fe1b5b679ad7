"""The simplest problem: a list of policies whose returns are known."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from quidpro.errors import InputError, counted, located
from quidpro.frozen import Floats
from quidpro.planning.effort import Effort
from quidpro.planning.labels import Labels, label_data, label_text
from quidpro.planning.linear_support import Solution, Solver
from quidpro.planning.problem import Lazy, Problem
from quidpro.planning.pruning import DistributionPruner, Items
from quidpro.planning.sets import Ledger
from quidpro.preferences.distribution import Distribution
from quidpro.preferences.dominance import noise_of
from quidpro.preferences.objectives import Objectives, ObjectivesLike, finite_array, objectives_for


class Options(Problem):
    """Value vectors or `Distribution`s, in a list or by name. A policy is an option's name, or its row.

    >>> plan(Options({"walk": [1, 5], "drive": [4, 1], "crawl": [0, 0]})).policies
    ['walk', 'drive']
    """

    subject = "option"
    methods: ClassVar = {"linear-support": "linear support"} | dict.fromkeys(("pareto", "convex", "esr"), "pruning")

    def __init__(self, options: Any, objectives: ObjectivesLike | None = None, name: str = "options") -> None:
        self.name = name
        entries = list(options.values()) if isinstance(options, Mapping) else options
        if not isinstance(entries, list | tuple):
            entries = finite_array(entries, "options")
        self._lotteries = {}
        if not isinstance(entries, np.ndarray):
            self._lotteries = {row: entry for row, entry in enumerate(entries) if isinstance(entry, Distribution)}
            entries = [entry.mean if isinstance(entry, Distribution) else entry for entry in entries]
        if isinstance(options, Mapping) and objectives is not None:
            objectives = Objectives(objectives)
            for row, option in enumerate(options):
                with located(f"option {option!r}"):
                    entries[row] = objectives.vector(entries[row])
        self.values = finite_array(entries, "options")
        if self.values.ndim != 2 or not self.values.size:
            raise InputError(f"options need a row each and a column per objective, not shape {self.values.shape}")
        self.objectives = objectives_for(objectives, self.values.shape[1], "options")
        self.names = Labels(options if isinstance(options, Mapping) else len(self.values), "option")
        self.noise = noise_of(np.vstack([self.values, *(lottery.returns for lottery in self._lotteries.values())]))
        self.random = any(len(lottery) > 1 for lottery in self._lotteries.values())

    @property
    def size(self) -> str:
        return counted(len(self.names), "option")

    def policy(self, given: Any) -> Any:
        return self.names[self.names.number(given)]

    def outline(self, policy: Any, previous: Any = None) -> str:
        return f"row {policy}" if isinstance(self.names.names, range) else label_text(policy)

    def _describe(self, policy: Any) -> Any:
        return label_data(policy)

    def _distribution(self, policy: Any) -> Distribution:
        row = self.names.number(policy)
        return self._lotteries.get(row) or Distribution(self.values[[row]])

    def solver(self, effort: Effort, exact: bool) -> Solver:
        values = self.values * self.objectives.signs

        def solve(weights: Floats, _: Solution | None) -> Solution:
            row = int((values @ weights).argmax())
            return Solution(values[row], self.names[row])

        return Solver(solve, values.size, "a scan")

    def solve_sets(self, ledger: Ledger) -> tuple[Items, Sequence[Any], float]:
        items = ledger.pruner.certain(self.values * self.objectives.signs)
        if isinstance(ledger.pruner, DistributionPruner):
            for row, lottery in self._lotteries.items():
                items[row] = np.column_stack([lottery.returns * self.objectives.signs, lottery.probabilities])
        rows = ledger.pruner.prune(items, np.zeros(len(items), np.int64))
        return items[rows], Lazy(self.names.__getitem__, rows.tolist()), 1
