"""Depth-first branch and bound, for the economy with everyone and then for the one without each winner.

A long search runs in rounds. Each looks only for solutions above a target, which falls from round to round, so
that a poor incumbent doesn't lead it through subtrees that the optimum would have pruned.
"""

import numpy as np
from numba import njit

from quidpro.mechanisms.packing.basis import freshen, reset, restore, save
from quidpro.mechanisms.packing.blocks import kernel
from quidpro.mechanisms.packing.bounds import box, fix_by_reduced_gains, narrow, widen
from quidpro.mechanisms.packing.branching import choose, divide, learn
from quidpro.mechanisms.packing.incumbents import record, round_off
from quidpro.mechanisms.packing.relaxation import Relaxation
from quidpro.mechanisms.packing.simplex import (
    BROKEN,
    INFEASIBLE,
    OPTIMAL,
    UNFINISHED,
    UNSTABLE,
    certify,
    optimise,
    settle,
)
from quidpro.mechanisms.packing.tree import GAP, Tree

DONE, PAUSED, STUCK = range(3)

_DIVING_NODES, _FIRST_NODES = 4000, 400  # searched without a target, with everyone and without a winner
_GROWTH = 4.0  # in nodes, from round to round


@kernel
def _restart(lp: Relaxation, tree: Tree, target: float) -> None:
    state = tree.state[0]
    widen(lp, tree, state.fixed)
    if state.saved:
        restore(lp, tree.pool, 0)
    state.rounds += 1
    state.target, state.earlier_nodes, state.arrived = target, state.nodes, lp.status[0].work
    state.depth = state.nodes = state.troubles = 0


@kernel
def _begin(lp: Relaxation, tree: Tree) -> None:
    """Set up the economy without `absent`. If it needs no search, its ceiling is -inf."""
    state, everyone = tree.state[0], len(tree.needed)
    state.begun, state.started, state.rounds, state.ceiling = True, lp.status[0].work, 0, np.inf
    if state.absent == everyone:
        reset(lp)
        box(lp, tree)
    elif not tree.winners[state.absent] or tree.best[state.absent] + state.tolerance >= tree.best[everyone]:
        state.ceiling = -np.inf
        return
    else:
        state.ceiling = tree.best[everyone]
        widen(lp, tree, 0)
        for column in range(len(lp.gains)):
            if tree.owners[column] == state.absent:
                if lp.lower[column] > 0:
                    state.ceiling = -np.inf
                narrow(lp, tree, column, 0.0, 0.0)
    state.fixed = state.changes
    _restart(lp, tree, -np.inf)


@kernel
def _aim(lp: Relaxation, tree: Tree) -> None:
    """Start a round, with a target that should take a few times the nodes of the last."""
    state = tree.state[0]
    best = tree.best[state.absent]
    if state.rounds == 1:
        state.stride = (state.ceiling - best) / 8 if best > -np.inf else 1e-5 * lp.status[0].scale
        target = state.ceiling - state.stride
        if state.gap > 0:
            state.stride = state.gap / 4
            target = min(state.root - state.gap, state.ceiling - state.stride)
    else:
        growth = (state.nodes + 10) / (state.earlier_nodes + 10) if state.rounds > 2 else _GROWTH
        state.stride *= min(max(np.log(_GROWTH) / np.log(max(growth, 1.01)), 0.5), 2.0)
        target = state.ceiling - state.stride
    useful = best + state.stride / 2 < target < state.ceiling and state.rounds < 40
    _restart(lp, tree, target if useful else -np.inf)


@kernel
def _descend(lp: Relaxation, tree: Tree) -> None:
    state = tree.state[0]
    branch = tree.path[state.depth - 1]
    divide(lp, tree, branch.column, branch.value, branch.up)
    branch.measured, state.troubles, state.arrived = False, 0, lp.status[0].work
    state.nodes += 1


@kernel
def _backtrack(lp: Relaxation, tree: Tree, cutoff: float) -> bool:
    """Turn to the deepest branch that is still open, if there is one."""
    state = tree.state[0]
    while state.depth:
        branch = tree.path[state.depth - 1]
        if not branch.last and branch.bound > cutoff:
            widen(lp, tree, branch.changes)
            if branch.end > branch.start:
                restore(lp, tree.pool, branch.start)
            branch.up, branch.last, branch.end = not branch.up, True, branch.start
            _descend(lp, tree)
            return True
        state.depth -= 1
    return False


@kernel
def _branch(lp: Relaxation, tree: Tree, column: int, value: float, bound: float) -> None:
    state = tree.state[0]
    branch = tree.path[state.depth]
    branch.start = tree.path[state.depth - 1].end if state.depth else state.saved
    branch.end = save(lp, tree.pool, branch.start)
    branch.column, branch.value, branch.bound, branch.changes = column, value, bound, state.changes
    diving = state.rounds == 1 and state.absent == len(tree.needed)  # going up finds whole solutions sooner
    branch.up, branch.last = diving or value - np.floor(value) > 0.4, False
    state.depth += 1
    _descend(lp, tree)


@kernel
def _recover(lp: Relaxation, tree: Tree, unstable: bool, bound: float) -> bool:
    """Deal with a node that rounding error keeps open: solve it again, then afresh, and at last halve a column's range.

    False if no column has a range left, in which case the node's one point has been tried.
    """
    state, column = tree.state[0], -1
    state.troubles += 1
    if state.troubles < 4:
        if unstable or state.troubles == 3:
            reset(lp)
        return True
    for place in range(lp.status[0].free):
        free = int(lp.free[place])
        if column < 0 or lp.upper[free] - lp.lower[free] < lp.upper[column] - lp.lower[column]:
            column = free
    if column >= 0:
        _branch(lp, tree, column, np.floor((lp.lower[column] + lp.upper[column]) / 2) + 0.5, bound)
    return column >= 0


@njit(cache=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
def advance(lp: Relaxation, tree: Tree, margins: bool, work: int, patience: int) -> int:
    """Search on for about `work`. Stuck means that an economy outgrew the arrays, or took too long.

    `patience` is the work that a small block may spend on one economy. A large one gets more.
    """
    state, status, everyone = tree.state[0], lp.status[0], len(tree.needed)
    pause, patience = status.work + work, patience + patience // 30_000 * len(lp.values)
    while status.work <= pause:
        if not state.begun:
            _begin(lp, tree)
        cutoff = max(tree.best[state.absent] + state.tolerance, state.target)
        if cutoff < state.ceiling:
            if state.depth + 1 >= len(tree.path) or (state.depth and status.work - state.started > patience):
                if state.target == -np.inf:
                    return STUCK
                _restart(lp, tree, -np.inf)
                continue
            allowed = _DIVING_NODES if state.absent == everyone else _FIRST_NODES
            if state.rounds == 1 and state.nodes > allowed + 2 * state.depth:
                _aim(lp, tree)
                continue
            outcome = OPTIMAL if freshen(lp) else BROKEN
            if outcome != BROKEN and certify(lp) > cutoff:
                settle(lp)
                outcome = optimise(lp, cutoff, pause)
                if outcome not in (BROKEN, INFEASIBLE):
                    certify(lp)
            if outcome == BROKEN:
                reset(lp)
                return STUCK
            bound = -np.inf if outcome == INFEASIBLE else status.bound
            if not state.depth and state.rounds == 1:
                state.ceiling, state.root = min(state.ceiling, bound), bound
            if outcome == UNFINISHED and status.work - state.arrived > patience:
                return STUCK
            if outcome == UNFINISHED:
                continue
            branch = tree.path[state.depth - 1]
            if state.depth and outcome != INFEASIBLE and not branch.measured:
                branch.measured = True
                learn(tree, branch.column, branch.value, branch.up, branch.bound - bound)
            if bound > cutoff:
                if state.absent == everyone and not state.depth and state.rounds == 1:
                    state.saved = save(lp, tree.pool, 0)
                column = choose(lp, tree) if outcome == OPTIMAL else -1
                value, gross = round_off(lp, tree)
                if value > -np.inf:
                    record(lp, tree, value, gross)
                cutoff = max(tree.best[state.absent] + state.tolerance, state.target)
                if bound > cutoff and bound > value + GAP * max(gross, status.scale):
                    if column >= 0:
                        fix_by_reduced_gains(lp, tree, bound - cutoff)
                        if lp.lower[column] < lp.values[column] < lp.upper[column]:
                            _branch(lp, tree, column, lp.values[column], bound)
                        continue
                    if _recover(lp, tree, outcome == UNSTABLE, bound):
                        continue
            if _backtrack(lp, tree, cutoff):
                continue
            if state.target > tree.best[state.absent] + state.tolerance:
                state.ceiling = state.target
                _aim(lp, tree)
                continue
        if state.absent == everyone:
            state.gap = state.root - tree.best[everyone]
        following = 0 if state.absent == everyone else state.absent + 1
        if not margins or following == everyone or tree.best[everyone] == -np.inf:
            return DONE
        state.absent, state.begun = following, False
    return PAUSED
