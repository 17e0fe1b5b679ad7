"""Mining Day (Roijers, Whiteson and Oliehoek 2013)."""

from functools import reduce

import numpy as np
from pydantic import Field

from quidpro.planning.catalogue.recipe import ProblemRecipe
from quidpro.planning.graphs.graph import CoordinationGraph

_ORES = ("gold", "silver", "copper", "tin", "iron", "zinc", "lead", "nickel")
_BONUS = 1.03


class MiningDay(ProblemRecipe):
    """Each village sends all its workers to one nearby mine, and mines yield more per head when fuller.

    Village i has 2 to 5 workers and reaches 2 to 4 mines from mine i on. There are three more mines than villages. Each
    has a rate in U[0, 10] per ore, and w workers there yield w × rate × 1.03^w.
    """

    villages: int = Field(10, ge=1, le=200_000)
    objectives: int = Field(2, ge=1, le=len(_ORES))
    seed: int = Field(0, ge=0)

    def build(self, name: str) -> CoordinationGraph:
        generator = np.random.default_rng(self.seed)
        workers, reach = generator.integers(2, 6, self.villages), generator.integers(2, 5, self.villages).tolist()
        factors = []
        for mine, rates in enumerate(generator.uniform(0, 10, (self.villages + 3, self.objectives))):
            nearby = [v for v in range(max(mine - 3, 0), min(mine + 1, self.villages)) if mine < v + reach[v]]
            sent = [workers[village] * (village + np.arange(reach[village]) == mine) for village in nearby]
            crews = reduce(np.add.outer, sent, np.zeros(()))
            factors.append((nearby, np.multiply.outer(crews * _BONUS**crews, rates)))
        actions = {f"village {v}": [f"mine {v + step}" for step in range(reach[v])] for v in range(self.villages)}
        return CoordinationGraph(actions, factors, _ORES[: self.objectives], name)
