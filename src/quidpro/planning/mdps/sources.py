"""An MDP's edges from arrays, from rows of names, or from a function that is explored."""

import math
import reprlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from quidpro.errors import InputError, located
from quidpro.frozen import Floats
from quidpro.planning.labels import Labels, as_label
from quidpro.planning.mdps.model import Edges
from quidpro.preferences.objectives import Objectives, finite_array

MOST_EDGES = 5_000_000
END = "(end)"
"""The state that a transition leads to if it names none."""


class Transition(NamedTuple):
    state: Any
    action: Any
    next: Any
    """None ends the episode."""
    reward: Any
    probability: float = 1.0


Rules = Callable[[Any], Mapping[Any, Iterable[tuple[float, Any, Any]]]]


def from_arrays(transitions: Any, rewards: Any) -> tuple[Edges, tuple[int, ...]]:
    """With the count of states and of each agent's actions. Every pair has an edge, if only an impossible one."""
    rewards = finite_array(rewards, "rewards")
    if isinstance(transitions, list | tuple) and transitions and all(map(sparse.issparse, transitions)):
        if len(shapes := {matrix.shape for matrix in transitions}) > 1:
            raise InputError(f"the actions' matrices must have one shape, not {sorted(shapes)}")
        count, actions = transitions[0].shape[0], len(transitions)
        by_state = np.arange(count * actions).reshape(actions, count).T.ravel()
        transitions = sparse.vstack(transitions, format="csr")[by_state]
    if sparse.issparse(transitions):
        matrix, shape = sparse.coo_array(transitions), rewards.shape[:-1]
        if len(shape) < 2 or matrix.shape != (math.prod(shape), shape[0]):
            raise InputError(
                f"rewards of shape {rewards.shape} don't fit sparse transitions with {matrix.shape[0]} pairs of "
                f"a state and an action, and {matrix.shape[-1]} next states; they need shape "
                "(states, actions, objectives)"
            )
    else:
        dense = finite_array(transitions, "transitions")
        if dense.ndim < 3 or dense.shape[0] != dense.shape[-1] or not dense.size:
            raise InputError(f"transitions must have shape (states, actions, states), not {dense.shape}")
        matrix, shape = sparse.coo_array(dense.reshape(-1, len(dense))), dense.shape[:-1]
        if rewards.shape[:-1] not in (shape, dense.shape):
            wanted = " or ".join(f"({', '.join(map(str, axes))}, objectives)" for axes in (shape, dense.shape))
            raise InputError(f"rewards must have shape {wanted}, not {rewards.shape}")
    if not (fine := np.isfinite(matrix.data)).all():
        state, action = divmod(matrix.row[fine.argmin()], math.prod(shape[1:]))
        raise InputError(f"state {state}, action {action}: a probability is {matrix.data[fine.argmin()]}")
    empty = np.flatnonzero(np.bincount(matrix.row, minlength=matrix.shape[0]) == 0)
    pairs, targets = np.append(matrix.row, empty).astype(np.int64), np.append(matrix.col, 0 * empty).astype(np.int64)
    rows = pairs if rewards.ndim == len(shape) + 1 else pairs * shape[0] + targets
    chances = np.append(matrix.data, 0.0 * empty).astype(float)
    paid = rewards.reshape(math.prod(rewards.shape[:-1]), -1)[rows]
    return Edges(*np.divmod(pairs, math.prod(shape[1:])), targets, chances, paid), shape


def from_rows(rows: Iterable[Sequence[Any]], objectives: Objectives | None) -> tuple[Edges, Labels, Labels]:
    """With the names of the states and of the actions, in order of appearance."""
    states: dict[Any, int] = {}
    actions: dict[Any, int] = {}
    numbers, chances, rewards = [], [], []
    for row in rows:
        try:
            state, action, target, reward, chance = Transition(*row) if len(row) != 5 else row
            source = states.setdefault(state, len(states))
            move = actions.setdefault(action, len(actions))
            numbers.append((source, move, states.setdefault(END if target is None else target, len(states))))
        except TypeError:
            raise InputError(
                f"a transition is a state, an action, the next state, the reward and perhaps a probability, with "
                f"names that are text, numbers or tuples, not {row!r}"
            ) from None
        if objectives is not None and (isinstance(reward, Mapping) or not _has_length(reward, len(objectives))):
            with located(f"state {state!r}, action {action!r}: reward"):
                reward = objectives.vector(reward, default=0)
        chances.append(chance)
        rewards.append(reward)
        if len(rewards) > MOST_EDGES:
            raise InputError(
                f"there are more than {MOST_EDGES:,} transitions; give arrays, or a horizon if it is endless"
            )
    if not numbers:
        raise InputError("there are no transitions")
    names = Labels(states, "state"), Labels(actions, "action")
    sources, moves, targets = np.array(numbers).T.copy()

    def column(values: list[Any], what: str) -> Floats:
        try:
            return finite_array(values, what)
        except InputError:
            for (source, move, _), value in zip(numbers, values, strict=True):
                with located(f"state {names[0][source]!r}, action {names[1][move]!r}"):
                    finite_array(value, what)
            raise

    paid = column(rewards, "the reward")
    return Edges(sources, moves, targets, column(chances, "the probability"), paid.reshape(len(paid), -1)), *names


def _has_length(reward: Any, length: int) -> bool:
    return hasattr(reward, "__len__") and len(reward) == length


def explored(origins: Iterable[Hashable], rules: Rules, horizon: Any, terminal: list[Any]) -> Iterable[Sequence[Any]]:
    """The rows of every state that can be reached. Those where an episode must end are added to `terminal`."""
    states = [(as_label(origin), 0) for origin in origins]
    seen = {None, *(state for state, _ in states)}
    for state, depth in states:  # which grows
        choices = {} if depth == horizon else rules(state)
        if not choices:
            terminal.append(state)
            continue
        try:
            rows = [(state, a, target, reward, p) for a, results in choices.items() for p, target, reward in results]
            fresh = dict.fromkeys(row[2] for row in rows if row[4] and row[2] not in seen)
        except (AttributeError, TypeError, ValueError):
            raise InputError(
                f"state {state!r}: the rules must map each action to a list of (probability, next state, reward), with "
                f"states that are text, numbers or tuples, not {reprlib.repr(choices)}"
            ) from None
        yield from rows
        seen.update(fresh)
        states += [(target, depth + 1) for target in fresh]
