"""The part of an ESR set that matters for known utilities, which is far smaller than the whole.

With the return so far as part of the state, a utility of the return is a reward at the end. The policies that are
undominated in those rewards are then a Pareto set, or with mixtures a convex one.
"""

from collections.abc import Callable

import numpy as np

from quidpro.frozen import Floats, Ints
from quidpro.planning.coverage import CoverageSet
from quidpro.planning.effort import Effort, TooLargeError
from quidpro.planning.found import Found
from quidpro.planning.mdps.controller import Controller
from quidpro.planning.mdps.mdp import MDP
from quidpro.planning.mdps.model import Edges, Model, modelled, pairs_of, runs
from quidpro.planning.mdps.policy import Policy
from quidpro.planning.mdps.scalar import Tabular
from quidpro.planning.mdps.set_iteration import iterate_sets
from quidpro.planning.pruning import PRUNERS, as_tables
from quidpro.planning.sets import NOTHING, Ledger, choice_code
from quidpro.preferences.dominance import noise_of, tidy, without_noise

_MOST_EDGES, _MOST_MEMBERS = 3_000_000, 20_000


def tailored_set(mdp: MDP, worth: Callable[[Floats], Floats], mixtures: bool, effort: Effort) -> CoverageSet:
    """`worth` gives, for rows of returns, columns of whose expectations more is better."""
    model, original = _with_returns(mdp, worth, effort)
    pruner = PRUNERS["convex" if mixtures else "pareto"](noise_of(model.rewards), effort)
    controllers = iterate_sets(Tabular(model), Ledger(pruner))[1]
    if len(controllers) > effort.factor * _MOST_MEMBERS:
        raise TooLargeError(f"{len(controllers):,} policies are undominated for these utilities")
    nodes = controllers[0].nodes.copy()
    chosen = nodes[:, 1] < NOTHING
    nodes[chosen, 1] = choice_code(np.append(original, len(mdp.model.states))[choice_code(nodes[chosen, 1])])
    policies = [Policy(mdp, Controller(nodes, mdp.tabular.cautious[None], c.firsts)) for c in controllers]
    tables: list[Floats] = []
    for policy in policies:
        effort.tell(f"the returns of policy {len(tables):,} of {len(policies):,}")
        returns = mdp.distribution(policy)
        tables.append(np.column_stack([returns.returns * mdp.objectives.signs, returns.probabilities]))
    method = f"{mdp.methods['convex' if mixtures else 'pareto']} on the parties' utilities"
    return Found(as_tables(tables), policies, np.zeros_like(mdp.noise), method).finished("esr", mdp.objectives, mdp)


def _with_returns(mdp: MDP, worth: Callable[[Floats], Floats], effort: Effort) -> tuple[Model, Ints]:
    """With the original of each of its pairs. Their edges are in the original's order, so memories carry over."""
    model, ends = mdp.model, mdp.tabular.ends
    states, returns = model.origins, np.zeros((len(model.origins), len(mdp.objectives)))
    layers: list[Edges] = []
    first = total = 0
    while not ends[states].all() and (len(layers) < model.horizon or not model.horizon):
        edges = runs(model.edge_starts, (pairs := pairs_of(model, states))[0])
        total += len(edges)
        if total > effort.factor * _MOST_EDGES or (len(layers) > len(ends) and not model.horizon):
            raise TooLargeError("the returns so far take too many values; give a short horizon")
        owners = np.repeat(pairs[1], np.diff(model.edge_starts)[pairs[0]])
        later = without_noise(returns[owners] + model.discount ** len(layers) * model.rewards[edges], mdp.noise)
        keys = np.column_stack([model.targets[edges], tidy(later)])
        _, distinct, targets = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        sources, first = first + owners, first + len(states)
        states, returns = model.targets[edges[distinct]], later[distinct]
        over = ends[states] | (len(layers) + 1 == model.horizon)
        paid = worth(returns[over] * mdp.objectives.signs)
        rewards = np.zeros((len(states), paid.shape[1]))
        rewards[over] = paid
        targets = targets.ravel()
        layers.append(Edges(sources, model.pairs[edges], first + targets, model.chances[edges], rewards[targets]))
    start = np.zeros(first + len(states))
    start[: len(model.origins)] = model.origin_chances
    found = modelled(Edges._make(map(np.concatenate, zip(*layers, strict=True))), start, 1.0, len(layers))
    return found, found.actions  # an edge was given its original pair as its action
