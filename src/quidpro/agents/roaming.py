"""In a vast space, a ladder of its own for a composed agent: the Pareto front as its model sees that.

The usual ladder is a sample, drawn before anything is known of the others. Among 10^30 outcomes it holds nothing that
is good for both sides.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from quidpro.agents.parts import engine
from quidpro.frozen import Floats
from quidpro.negotiation.agent import Action, Turn
from quidpro.negotiation.compiled_agent import Relay
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.space import OutcomeSpace

if TYPE_CHECKING:
    from quidpro.agents.composed import Composed

_VAST = 24  # bits of levels
_RUNGS, _FRONT = 512, 256
_SEARCHES, _GENERATIONS, _CODES = 12, 10, 2**14


def is_vast(space: OutcomeSpace) -> bool:
    return not space.listed and math.prod(space.level_counts.tolist()) > 2**_VAST


class Roaming(Relay):
    """It searches a dozen times, more often towards the deadline. Every ladder has as many rungs."""

    def __init__(self, agent: "Composed") -> None:
        super().__init__(agent)
        self.agent, self.generator = agent, np.random.default_rng(agent._briefing.seed)
        self.backbone = self.ladder.rows(np.unique(np.linspace(0, len(self.ladder) - 1, _RUNGS).astype(int)))
        self.front, self.heard, self.stage = self.backbone[:: _RUNGS // 32], dict[object, None](), -1

    def act(self, turn: Turn) -> Action:
        if turn.offer is not None:
            self.heard[turn.offer] = None
        if (stage := int(_SEARCHES * (1 - math.sqrt(1 - turn.time)))) > self.stage:
            self.stage = stage
            self._search()
        return super().act(turn)

    def _search(self) -> None:
        space, utility = self.agent.space, self.agent.utility
        heard = np.array([space.encode(offer) for offer in self.heard], float).reshape(-1, len(space.issues))
        heard = heard[np.argsort(-utility.evaluate(heard), kind="stable")[:32]]
        if len(heard):
            self.front = self._front_of(np.vstack([self.front, heard]))
            for _ in range(_GENERATIONS):
                self.front = self._front_of(np.vstack([self.front, self._children(heard)]))
        rows = np.vstack([self.backbone[[0, -1]], heard[:1], self.front, self.generator.permutation(self.backbone)])
        rows = rows[np.sort(np.unique(space.keys(rows), return_index=True)[1])[: len(self.backbone)]]
        self.ladder = Ladder(utility, rows)
        self.seat = self.seat._replace(utilities=self.ladder.utilities, levels=self.ladder.levels)
        engine.forget_rungs(
            self.seat, self.ladder.count_above(utility.evaluate(heard[:1]).item()) - 1 if len(heard) else -1
        )

    def _children(self, heard: Floats) -> Floats:
        """Each takes one value from a random outcome, or a few from a member of the front or an offer."""
        space, draw = self.agent.space, self.generator
        count = max(_CODES // len(space.issues), 64)
        known = np.vstack([self.front, heard])
        donors = np.vstack([space.sample(count // 2, draw), known[draw.integers(len(known), size=count - count // 2)]])
        taken = draw.random(donors.shape) < draw.random((count, 1)) ** 3 * (np.arange(count) >= count // 2)[:, None]
        taken[np.arange(count), draw.integers(len(space.issues), size=count)] = True
        return np.where(taken, donors, self.front[draw.integers(len(self.front), size=count)])

    def _front_of(self, rows: Floats) -> Floats:
        """Of its own utility against that of the party that seems to like an outcome least, evenly thinned."""
        own, theirs = (
            self.agent.utility.evaluate(rows),
            np.min([b.evaluate(rows) for b in self.agent.beliefs()], axis=0),
        )
        order = np.lexsort((-theirs, -own))
        order = order[np.diff(np.maximum.accumulate(theirs[order]), prepend=-np.inf) > 0]
        return rows[order[np.unique(np.linspace(0, len(order) - 1, _FRONT).astype(int))]]
