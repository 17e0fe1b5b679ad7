"""An MDP as the solvers see it: flat arrays, with rewards in which more is better."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quidpro.errors import InputError
from quidpro.frozen import Floats, Ints
from quidpro.planning.sets import ranges, starts_of
from quidpro.preferences.distribution import SUM_TOLERANCE

Mask = NDArray[np.bool_]


class Edges(NamedTuple):
    """A row for each thing that can happen: from a state, by an action, with a chance, to a target, for a reward."""

    states: Ints
    actions: Ints
    targets: Ints
    chances: Floats
    rewards: Floats

    def take(self, rows: Ints | Mask) -> "Edges":
        return Edges._make(column[rows] for column in self)


class Model(NamedTuple):
    """A *pair* is a state and one of its actions. A state has a run of pairs, and a pair has a run of edges.

    A state with no pairs ends the episode.
    """

    pair_starts: Ints
    states: Ints
    actions: Ints
    expected: Floats
    """Each pair's expected reward."""
    edge_starts: Ints
    pairs: Ints
    """Each edge's pair."""
    targets: Ints
    chances: Floats
    rewards: Floats
    arrival_starts: Ints
    arrivals: Ints
    """For each state, a run of the pairs that can lead to it."""
    origins: Ints
    origin_chances: Floats
    discount: float
    horizon: int
    """0 if there is none."""


def checked(edges: Edges, count: int, place: Callable[[int, int], str]) -> Edges:
    """In order, without impossible edges, with equal ones merged, and with each pair's chances summing to 1."""
    if (negative := edges.chances < 0).any():
        row = negative.argmax()
        raise InputError(f"{place(edges.states[row], edges.actions[row])}: a probability is {edges.chances[row]:g}")
    keys = edges.states * (edges.actions.max(initial=0) + 1) + edges.actions
    order = np.lexsort((edges.targets, keys)) if keys.max(initial=0) >= 2**62 // count else None
    order = np.argsort(keys * count + edges.targets, kind="stable") if order is None else order
    keys, targets = keys[order], edges.targets[order]
    repeats = (np.diff(keys) == 0) & (np.diff(targets) == 0)
    if repeats.any():
        order = order[np.lexsort((*edges.rewards[order].T, targets, keys))]
        repeats &= (np.diff(edges.rewards[order], axis=0) == 0).all(axis=1)
    edges, pairs = edges.take(order), np.cumsum(np.diff(keys, prepend=-1) != 0) - 1
    sums = np.bincount(pairs, edges.chances)[pairs]
    if (wrong := np.abs(sums - 1) > SUM_TOLERANCE).any():
        row = wrong.argmax()
        raise InputError(
            f"{place(edges.states[row], edges.actions[row])}: its probabilities sum to {sums[row]:.9g}, not 1"
        )
    firsts = np.flatnonzero(np.concatenate([[True], ~repeats])[: len(keys)])
    chances = np.add.reduceat(edges.chances / sums, firsts)
    return edges.take(firsts[chances > 0])._replace(chances=chances[chances > 0])


def modelled(edges: Edges, start: Floats, discount: float, horizon: int) -> Model:
    """From checked edges, and the chance of starting in each state."""
    opens = (np.diff(edges.states, prepend=-1) != 0) | (np.diff(edges.actions, prepend=-1) != 0)
    firsts, pairs = np.flatnonzero(opens), np.cumsum(opens) - 1
    return Model(
        starts_of(np.bincount(edges.states[firsts], minlength=len(start))),
        edges.states[firsts],
        edges.actions[firsts],
        np.add.reduceat(edges.chances[:, None] * edges.rewards, firsts),
        np.append(firsts, len(pairs)),
        pairs,
        edges.targets,
        edges.chances,
        edges.rewards,
        starts_of(np.bincount(edges.targets, minlength=len(start))),
        pairs[np.argsort(edges.targets, kind="stable")],
        np.flatnonzero(start),
        start[start > 0],
        discount,
        horizon,
    )


def restricted(model: Model, kept: Mask) -> Model:
    """With only some of its pairs."""
    if kept.all():
        return model
    edges = Edges(model.states[model.pairs], model.actions[model.pairs], model.targets, model.chances, model.rewards)
    start = np.bincount(model.origins, model.origin_chances, len(model.pair_starts) - 1).astype(float)
    return modelled(edges.take(kept[model.pairs]), start, model.discount, model.horizon)


def runs(starts: Ints, rows: Ints) -> Ints:
    """The runs of these rows, end to end."""
    return ranges(starts[rows], starts[rows + 1] - starts[rows])


def pairs_of(model: Model, states: Ints) -> tuple[Ints, Ints]:
    """With the position in `states` of each one's owner."""
    counts = model.pair_starts[states + 1] - model.pair_starts[states]
    return runs(model.pair_starts, states), np.repeat(np.arange(len(states)), counts)


def ends(model: Model) -> Mask:
    return np.diff(model.pair_starts) == 0


def any_edge(model: Model, edges: Mask) -> Mask:
    """The pairs that have one of these edges."""
    return np.bincount(model.pairs[edges], minlength=len(model.states)) > 0


def any_pair(model: Model, pairs: Mask) -> Mask:
    """The states that have one of these pairs."""
    return np.bincount(model.states[pairs], minlength=len(model.pair_starts) - 1) > 0


def taken(model: Model, table: Ints) -> Mask:
    """The pairs of a table, which holds for each state the position of its action among that state's own."""
    return np.arange(len(model.states)) == (model.pair_starts[:-1] + table)[model.states]
