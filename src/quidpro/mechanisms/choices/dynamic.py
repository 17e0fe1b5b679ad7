"""The dynamic pivot mechanism (Bergemann and Välimäki 2010; for road works, Scharpff et al. 2013).

In each step a party pays what the action taken costs the others: their best value from this state, less their
value if this action is taken and their best is done afterwards. What the party keeps from any state on is then its
marginal contribution, so it never wants another action than the one that is best for all.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from quidpro.frozen import Floats, Ints
from quidpro.planning.effort import TooLargeError
from quidpro.planning.labels import label_text
from quidpro.planning.mdps.controller import branches
from quidpro.planning.mdps.evaluation import evaluate
from quidpro.planning.mdps.policy import Policy

_MOST_ENTRIES, _MOST_LISTED, _NEGLIGIBLE = 100_000_000, 2000, 1e-13


class Instalment(NamedTuple):
    step: int
    state: str
    action: str
    chance: float
    """That an episode comes here."""
    payments: tuple[float, ...]


class Pivots:
    """The payments along one policy. `weights` has a row per party, over objectives in which more is better."""

    def __init__(self, policy: Policy, weights: Floats) -> None:
        self._policy, self._mdp, self._model = policy, policy.mdp, policy.mdp.model
        self._others = np.array([np.delete(weights, party, 0).sum(axis=0) for party in range(len(weights))])
        if len(self._mdp.states) * (self._model.horizon + 1) * len(weights) > _MOST_ENTRIES:
            raise TooLargeError("the table of payments by step and state would be too large")

    @cached_property
    def _best(self) -> Floats:
        """The others' best value, by step if there is a horizon, by state, and by the party that is left out."""
        model, tabular = self._model, self._mdp.tabular
        values = np.zeros((model.horizon + 1, len(tabular.ends), len(self._others)))
        live = np.flatnonzero(~tabular.ends)
        for party, weights in enumerate(() if model.horizon else self._others):
            table = tabular.solve(weights, None).policy[0]
            values[0, :, party] = evaluate(model, table, model.expected @ weights[:, None], tabular.done(table))[:, 0]
        for step in reversed(range(model.horizon)):
            values[step, live] = np.maximum.reduceat(self._worths(values[step + 1]), model.pair_starts[live])
        return values

    def _worths(self, later: Floats) -> Floats:
        model = self._model
        expected = np.add.reduceat(model.chances[:, None] * later[model.targets], model.edge_starts[:-1])
        return model.expected @ self._others.T + model.discount * expected

    def due(self, step: int) -> Floats:
        """What each party pays for each pair of a state and an action."""
        now, later = self._best[[step, step + 1] if self._model.horizon else [0, 0]]
        due = now[self._model.states] - self._worths(later)
        return due * (due > 1e-12 * np.abs(now[self._model.states]))

    @cached_property
    def instalments(self) -> list[Instalment]:
        """The first 2,000 situations in which anything is paid."""
        model, found = self._model, list[Instalment]()
        nodes, states, chances = self._policy.controller.firsts, model.origins, model.origin_chances
        for step in range(model.horizon or _MOST_LISTED):
            going = ~self._mdp.tabular.ends[states]
            if len(found) >= _MOST_LISTED or not going.any():
                break
            rows, edges, nodes = branches(model, self._policy.controller, nodes[going], states[going], step)
            chances, due = chances[going][rows] * model.chances[edges], self.due(step)
            reached = np.bincount(model.pairs[edges], chances, len(due))
            for pair in np.flatnonzero(reached * due.any(axis=1)):
                state, action = self._mdp.states[model.states[pair]], self._mdp.actions[model.actions[pair]]
                paid = tuple(due[pair].tolist())
                found.append(Instalment(step, label_text(state), label_text(action), reached[pair].item(), paid))
            (nodes, states), merged = np.unique([nodes, model.targets[edges]], axis=1, return_inverse=True)
            chances = np.bincount(merged.ravel(), chances).astype(float)
        return found[:_MOST_LISTED]

    def simulate(self, episodes: int, generator: np.random.Generator) -> tuple[Floats, Floats]:
        """Each episode's return, and its discounted payments."""
        model, controller = self._model, self._policy.controller
        done = np.all(
            [self._mdp.tabular.done(tables[0]) for tables in controller.tables] or [self._mdp.tabular.ends], axis=0
        )
        origins = generator.choice(len(model.origins), episodes, p=model.origin_chances)
        going: Ints = np.arange(episodes)
        nodes, states, step, due = controller.firsts[origins], model.origins[origins], 0, self.due(0)
        returns, paid = np.zeros((episodes, model.rewards.shape[1])), np.zeros((episodes, len(self._others)))
        while (alive := ~done[states]).any() and model.discount**step > _NEGLIGIBLE and step != (model.horizon or -1):
            going, due = going[alive], self.due(step) if model.horizon else due
            rows, edges, nodes = branches(model, controller, nodes[alive], states[alive], step)
            # Each episode's chances add up to 1, so its own edges span one unit of their running sum.
            picks = np.searchsorted(model.chances[edges].cumsum(), np.arange(len(going)) + generator.random(len(going)))
            picks = picks.clip(
                *(np.searchsorted(rows, np.arange(len(going)), side) - (side == "right") for side in ("left", "right"))
            )
            returns[going] += model.discount**step * model.rewards[edges[picks]]
            paid[going] += model.discount**step * due[model.pairs[edges[picks]]]
            nodes, states, step = nodes[picks], model.targets[edges[picks]], step + 1
        return returns * self._mdp.objectives.signs + 0.0, paid
