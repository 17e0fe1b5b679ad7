"""What a table of actions is worth in every state."""

import numpy as np
from numba import njit
from scipy.sparse.linalg import LinearOperator, lgmres

from quidpro.errors import InputError
from quidpro.frozen import Floats, Ints
from quidpro.planning.mdps.model import Mask, Model

_PRECISION = 2e-15
_SWEPT_EDGES = 2e6  # after which Krylov's method is quicker, for all its overhead


def evaluate(model: Model, table: Ints, rewards: Floats, done: Mask, guess: Floats | None = None) -> Floats:
    """The value of a stationary policy, with a column for each of `rewards`, which has a row per pair.

    It is 0 in the states that are `done`. Gauss–Seidel sweeps take successors first, so one is enough if the policy
    has no cycles. If they converge slowly, they precondition LGMRES.
    """
    order, starts, columns, weights, scales = _chain(model, table, done)
    gains = rewards[model.pair_starts[order] + table[order]] * scales[:, None]
    values = np.zeros((len(table), rewards.shape[1]))
    sweeps = int(max(3, _SWEPT_EDGES / (1 + len(columns) + len(order))))
    for column in range(rewards.shape[1]):
        own = np.zeros(len(order)) if guess is None else guess[order, column]
        gain = np.ascontiguousarray(gains[:, column])
        if gain.any() and not _sweep(starts, columns, weights, gain, own, sweeps):
            own = _refined(starts, columns, weights, gain, own)
        values[order, column] = own * gain.any()
    return values


def _refined(starts: Ints, columns: Ints, weights: Floats, gain: Floats, values: Floats) -> Floats:
    def swept(vector: Floats, gain: Floats) -> Floats:
        vector = np.array(vector, float).ravel()
        _sweep(starts, columns, weights, gain, vector, 1)
        return vector

    nothing = np.zeros_like(gain)
    system = LinearOperator((len(gain),) * 2, lambda vector: vector.ravel() - swept(vector, nothing), dtype=float)
    for attempt in range(1, 13):
        # Each state is held to its own size, so that huge values elsewhere don't hide its error.
        allowed = _PRECISION * attempt * (swept(np.abs(values), np.abs(gain)) + _least(gain))
        residual = swept(values, gain) - values
        if not (wrong := np.abs(residual) > allowed).any():
            return values + residual
        size = np.abs(residual[wrong]).max()
        residual[np.abs(residual) > size] = 0
        tolerance = np.clip((allowed / np.abs(residual).clip(min=1e-300)).min() / 8, 1e-11, 0.01)
        values = values + size * lgmres(system, residual / size, rtol=tolerance, inner_m=12)[0]
    raise InputError("a policy's episodes last too long for its value to be computed; give a lower discount")


@njit(cache=True)
def _chain(model: Model, table: Ints, done: Mask) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """The policy's states in depth-first post-order, and its equations in that order, with self-loops solved."""
    order, places, count, edges = np.empty(len(table), np.int64), np.full(len(table), -1), 0, 0
    path, cursors = np.empty(len(table), np.int64), np.full(len(table), -1)
    for root in range(len(table)):
        depth = 0
        if not done[root] and cursors[root] < 0:
            path[0], depth, cursors[root] = root, 1, model.edge_starts[model.pair_starts[root] + table[root]]
        while depth:
            state = path[depth - 1]
            if cursors[state] == model.edge_starts[model.pair_starts[state] + table[state] + 1]:
                order[count], places[state], count, depth = state, count, count + 1, depth - 1
                continue
            target, edges = model.targets[cursors[state]], edges + 1
            cursors[state] += 1
            if not done[target] and cursors[target] < 0:
                path[depth], depth = target, depth + 1
                cursors[target] = model.edge_starts[model.pair_starts[target] + table[target]]
    starts, columns, weights = np.zeros(count + 1, np.int64), np.empty(edges, np.int64), np.empty(edges)
    scales, edges = np.empty(count), 0
    for row in range(count):
        state, leaving = order[row], 0.0
        pair = model.pair_starts[state] + table[state]
        for edge in range(model.edge_starts[pair], model.edge_starts[pair + 1]):
            if model.targets[edge] != state:
                leaving += model.chances[edge]
                if not done[model.targets[edge]]:
                    columns[edges], weights[edges] = places[model.targets[edge]], model.chances[edge]
                    edges += 1
        starts[row + 1], scales[row] = edges, 1 / (1 - model.discount + model.discount * leaving)
        for edge in range(starts[row], edges):
            weights[edge] *= model.discount * scales[row]
    return order[:count], starts, columns, weights, scales


@njit(cache=True)
def _least(gain: Floats) -> float:
    """The size of the smallest reward, against which a value that tends to 0 is judged."""
    least = np.inf
    for reward in gain:
        least = min(least, abs(reward)) if reward else least
    return least


@njit(cache=True)
def _sweep(starts: Ints, columns: Ints, weights: Floats, gain: Floats, values: Floats, sweeps: int) -> bool:
    """Tells whether the values have settled."""
    floor = _least(gain) if sweeps > 1 else 0.0
    for _ in range(sweeps):
        settled = True
        for row in range(len(values)):
            value, size = gain[row], abs(gain[row]) + floor
            for edge in range(starts[row], starts[row + 1]):
                value += weights[edge] * values[columns[edge]]
                size += weights[edge] * abs(values[columns[edge]])
            settled &= abs(value - values[row]) <= _PRECISION / 4 * size
            values[row] = value
        if settled:
            return True
    return False


@njit(cache=True)
def evaluate_to_horizon(model: Model, tables: Ints) -> Floats:
    """The value at the start of a policy that has a table for each step, or one for all."""
    total = np.zeros(model.expected.shape[1])
    mass, later = np.zeros(tables.shape[1]), np.zeros(tables.shape[1])
    for place, state in enumerate(model.origins):
        mass[state] = model.origin_chances[place]
    for time in range(model.horizon):
        for state in range(len(mass)):
            if mass[state] and model.pair_starts[state] < model.pair_starts[state + 1]:
                pair = model.pair_starts[state] + tables[time % len(tables), state]
                for k in range(len(total)):
                    total[k] += mass[state] * model.expected[pair, k]
                for edge in range(model.edge_starts[pair], model.edge_starts[pair + 1]):
                    later[model.targets[edge]] += model.discount * mass[state] * model.chances[edge]
            mass[state] = 0
        mass, later = later, mass
    return total
