"""An MDP's policy, by the names of its states and actions."""

from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from quidpro.errors import InputError, listing
from quidpro.frozen import Ints
from quidpro.planning.effort import TooLargeError
from quidpro.planning.labels import label_data, label_text
from quidpro.planning.mdps.controller import Controller, branches
from quidpro.planning.mdps.model import taken
from quidpro.planning.mdps.reach import reachable

if TYPE_CHECKING:
    from quidpro.planning.mdps.mdp import MDP

_MOST_STEPS = 1_000_000
_OUTLINED_STEPS, _OUTLINED_RUNS = 2000, 10


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """Deterministic, but its action may depend on the whole episode so far. To follow it, call `start`."""

    mdp: "MDP"
    controller: Controller

    def start(self, state: Any = None) -> "Step":
        """`state` may be left out if the problem has only one to start in."""
        origins = self.mdp.model.origins.tolist()
        number = origins[0] if state is None and len(origins) == 1 else self.mdp.states.number(state)
        if number not in origins:
            raise InputError(f"episodes don't start in state {state!r}")
        return Step(self, int(self.controller.firsts[origins.index(number)]), number, 0)

    @property
    def stationary(self) -> bool:
        """Whether it is one table from states to actions."""
        return len(self.controller.nodes) == 1 and self.controller.tables.shape[1] == 1

    def to_data(self) -> Any:
        """A stationary policy as its action in each state that it can visit, and any other as a list of steps."""
        mdp, model = self.mdp, self.mdp.model
        if self.stationary:
            pairs = taken(model, self.controller.tables[0, 0])
            pairs &= reachable(model, pairs)[model.states]
            chosen = zip(model.states[pairs].tolist(), model.actions[pairs].tolist(), strict=True)
            return {label_text(mdp.states[state]): label_data(mdp.actions[action]) for state, action in chosen}
        firsts = zip(self.controller.firsts.tolist(), model.origins.tolist(), strict=True)
        steps, entries = [Step(self, node, state, 0) for node, state in firsts], []
        numbers = {step.situation: number for number, step in enumerate(steps)}
        for number, step in enumerate(steps):  # which grows
            following = []
            for edge, later in step.branches():
                if (target := numbers.setdefault(later.situation, len(steps))) == len(steps):
                    steps.append(later)
                reward = (model.rewards[edge] * mdp.objectives.signs + 0.0).tolist()
                following.append({"probability": model.chances[edge].item(), "reward": reward, "step": target})
            entry = {"step": number, "state": label_data(step.state), "action": label_data(step.action)}
            chance = model.origin_chances[number].item() if number < len(model.origins) else 0.0
            entries.append(entry | {"start": chance, "next": following})
            if len(steps) > _MOST_STEPS:
                raise TooLargeError(f"the policy has more than {_MOST_STEPS:,} steps to write out")
        return entries

    def __str__(self) -> str:
        """Its actions along the likeliest course of events."""
        model, actions = self.mdp.model, list[str]()
        origin = model.origin_chances.argmax()
        step = Step(self, int(self.controller.firsts[origin]), int(model.origins[origin]), 0)
        seen = set()
        while (following := step.branches()) and step.situation not in seen and len(actions) < _OUTLINED_STEPS:
            seen.add(step.situation)
            actions.append(label_text(step.action))
            step = max(following, key=lambda branch: model.chances[branch[0]])[1]
        runs = [(action, len(list(run))) for action, run in groupby(actions)]
        words = [action + f" ×{count}" * (count > 1) for action, count in runs[:_OUTLINED_RUNS]]
        return ", ".join([*words, *["…"] * (bool(following) or len(runs) > _OUTLINED_RUNS)]) or "nothing to do"

    def __repr__(self) -> str:
        return f"<Policy: {self}>"


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """A policy's place in one episode."""

    policy: Policy
    node: int
    number: int
    time: int

    @property
    def state(self) -> Any:
        return self.policy.mdp.states[self.number]

    @property
    def action(self) -> Any:
        """None once the episode is over."""
        mdp, edges = self.policy.mdp, self._edges()[0]
        return mdp.actions[mdp.model.actions[mdp.model.pairs[edges[0]]]] if len(edges) else None

    def after(self, state: Any, reward: Any = None) -> "Step":
        """The step at which the action has led to `state`. Give the `reward` if it could have been another."""
        mdp = self.policy.mdp
        number = mdp.states.number(state)
        found = [(edge, step) for edge, step in self.branches() if step.number == number]
        if reward is not None:
            paid = mdp.objectives.vector(reward) * mdp.objectives.signs
            found = [(edge, step) for edge, step in found if np.allclose(mdp.model.rewards[edge], paid, 1e-9, 0)]
        if len(found) > 1:
            raise InputError(f"several rewards lead to {state!r}; say which was received")
        if not found:
            possible = listing(repr(step.state) for _, step in self.branches()) or "none, as the episode is over"
            raise InputError(f"that can't follow {self.action!r} in {self.state!r}; the next states are {possible}")
        return found[0][1]

    @property
    def situation(self) -> tuple[int, int, int]:
        """Equal for steps from which all goes on alike."""
        return self.node, self.number, self.time if self.policy.mdp.horizon else 0

    def branches(self) -> list[tuple[int, "Step"]]:
        """Each of the model's edges that can come next, and the step after it."""
        edges, nodes = self._edges()
        following = zip(edges.tolist(), nodes.tolist(), self.policy.mdp.model.targets[edges].tolist(), strict=True)
        return [(edge, Step(self.policy, node, state, self.time + 1)) for edge, node, state in following]

    def _edges(self) -> tuple[Ints, Ints]:
        mdp = self.policy.mdp
        going = int(not mdp.tabular.ends[self.number] and self.time != mdp.horizon)
        here = np.full(going, self.node), np.full(going, self.number)
        return branches(mdp.model, self.policy.controller, *here, self.time)[1:]

    def __repr__(self) -> str:
        return f"<Step {self.time}: in {self.state!r}, {'the end' if self.action is None else repr(self.action)}>"
