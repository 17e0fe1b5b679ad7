"""Where episodes can go, and whether they end. Without a discount or a horizon, only those that do have a return."""

from collections.abc import Callable

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from quidpro.errors import InputError
from quidpro.frozen import Ints
from quidpro.planning.mdps.model import Mask, Model, any_edge, any_pair, ends, restricted, taken

REMEDY = "give a discount below 1, or a horizon"


@njit(cache=True)
def distances(model: Model, pairs: Mask, goals: Mask) -> Ints:
    """In how few steps each state may, with luck, reach a goal by these pairs, or -1."""
    steps, queue, tail = np.full(len(goals), -1), np.empty(len(goals), np.int64), 0
    for state in range(len(goals)):
        if goals[state]:
            steps[state], queue[tail], tail = 0, state, tail + 1
    for head in range(len(goals)):
        if head == tail:
            break
        for place in range(model.arrival_starts[queue[head]], model.arrival_starts[queue[head] + 1]):
            state = model.states[model.arrivals[place]]
            if pairs[model.arrivals[place]] and steps[state] < 0:
                steps[state], queue[tail], tail = steps[queue[head]] + 1, state, tail + 1
    return steps


@njit(cache=True)
def reachable(model: Model, pairs: Mask) -> Mask:
    """The states that an episode can visit by these pairs."""
    seen, queue = np.zeros(len(model.pair_starts) - 1, np.bool_), np.empty(len(model.pair_starts), np.int64)
    count = 0
    for state in model.origins:
        seen[state], queue[count], count = True, state, count + 1
    while count:
        state, count = queue[count - 1], count - 1
        for edge in range(model.edge_starts[model.pair_starts[state]], model.edge_starts[model.pair_starts[state + 1]]):
            if pairs[model.pairs[edge]] and not seen[model.targets[edge]]:
                seen[model.targets[edge]], queue[count], count = True, model.targets[edge], count + 1
    return seen


@njit(cache=True)
def _lasting(model: Model, pairs: Mask, havens: Mask) -> Mask:
    """Those of `pairs` after which, whatever happens, there is another of them or a haven."""
    pairs, left = pairs.copy(), np.zeros(len(havens), np.int64)
    for pair in range(len(pairs)):
        left[model.states[pair]] += pairs[pair]
    queue, count = np.empty(len(havens), np.int64), 0
    for state in range(len(havens)):
        if not left[state] and not havens[state]:
            queue[count], count = state, count + 1
    while count:
        lost, count = queue[count - 1], count - 1
        for place in range(model.arrival_starts[lost], model.arrival_starts[lost + 1]):
            pair = model.arrivals[place]
            if pairs[pair]:
                state, pairs[pair] = model.states[pair], False
                left[state] -= 1
                if not left[state] and not havens[state]:
                    queue[count], count = state, count + 1
    return pairs


def components(model: Model, pairs: Mask) -> Ints:
    """A number for each state, shared by those that can reach each other by these pairs."""
    edges, count = pairs[model.pairs], len(model.pair_starts) - 1
    links = (np.ones(edges.sum(), bool), (model.states[model.pairs[edges]], model.targets[edges]))
    return connected_components(csr_array(links, (count, count)), connection="strong")[1].astype(np.int64)


def paying(model: Model) -> Mask:
    return any_edge(model, np.count_nonzero(model.rewards, axis=1) > 0)


def idle(model: Model, table: Ints, pays: Mask) -> Mask:
    """The states from which a policy will never see another reward."""
    pairs = taken(model, table)
    return distances(model, pairs, any_pair(model, pairs & pays)) < 0


def endless(model: Model, table: Ints, pays: Mask) -> Mask:
    """The states from which a policy is sure to see rewards for ever."""
    return distances(model, taken(model, table), idle(model, table, pays)) < 0


def with_finite_returns(model: Model, place: Callable[[int, int], str]) -> Model:
    """Without the pairs after which an undiscounted episode may be doomed to go on paying costs for ever."""
    looping, nowhere = np.ones(len(model.states), bool), np.zeros(len(model.pair_starts) - 1, bool)
    gains = (model.expected > 1e-12 * np.add.reduceat(np.abs(model.rewards), model.edge_starts[:-1])).any(axis=1)
    while ((looping := _lasting(model, looping, nowhere)) & gains).any():
        parts = components(model, looping)
        leaving = looping & any_edge(model, parts[model.states[model.pairs]] != parts[model.targets])
        if not leaving.any():
            pair = (looping & gains).argmax()
            raise InputError(
                f"{place(model.states[pair], model.actions[pair])}: its gain can be collected again and again, so "
                f"with a discount of 1 the return never ends; {REMEDY}"
            )
        looping &= ~leaving
    havens, safe = havens_of(model)[0], np.ones(len(model.states), bool)
    while (safe & (lost := distances(model, safe, havens) < 0)[model.states]).any():
        safe = _lasting(model, safe & ~lost[model.states], havens)
    if lost[model.origins].any():
        raise InputError(
            f"no policy is sure to reach a terminal state, so with a discount of 1 the return never ends; {REMEDY}"
        )
    return restricted(model, safe & reachable(model, safe)[model.states])


def havens_of(model: Model) -> tuple[Mask, Mask]:
    """The states that need see no more rewards, and the pairs that keep it so."""
    resting = _lasting(model, ~paying(model), ends(model))
    return ends(model) | any_pair(model, resting), resting


def cautious_table(model: Model) -> Ints:
    """A policy that rests where it can, and elsewhere makes for such a place as surely as it can."""
    havens, resting = havens_of(model)
    steps = distances(model, np.ones(len(model.states), bool), havens)
    nearer = any_edge(model, (steps[model.targets] >= 0) & (steps[model.targets] < steps[model.states[model.pairs]]))
    expected = np.bincount(model.pairs, model.chances * steps[model.targets], len(model.states))
    order = np.lexsort((expected, ~nearer, ~resting, model.states))
    table, acting = np.zeros(len(havens), np.int64), ~ends(model)
    table[acting] = order[model.pair_starts[:-1][acting]] - model.pair_starts[:-1][acting]
    return table
