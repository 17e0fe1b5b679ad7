"""Depth-first branch and bound, for the economy with everyone and then for the one without each winner."""

import numpy as np
from numba import njit

from quidpro.mechanisms.packing.basis import Relaxation, reset, restore, save
from quidpro.mechanisms.packing.blocks import kernel
from quidpro.mechanisms.packing.bounds import box, fix_by_reduced_gains, narrow, propagate, widen
from quidpro.mechanisms.packing.incumbents import WHOLE, record, round_off
from quidpro.mechanisms.packing.simplex import (
    FULL,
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


@kernel
def _begin(lp: Relaxation, tree: Tree) -> bool:
    """Set up the economy without `absent`, and tell whether it needs a search."""
    state, everyone = tree.state[0], len(tree.needed)
    state.begun, state.depth, state.nodes, state.rounds, state.troubles = True, 0, 0, 0, 0
    state.started = state.arrived = lp.status[0].work
    state.ceiling, state.target = np.inf, -np.inf
    if state.absent == everyone:
        reset(lp)
        box(lp, tree)
        return True
    state.ceiling = tree.best[everyone]
    if not tree.winners[state.absent] or tree.best[state.absent] + state.tolerance >= state.ceiling:
        return False
    widen(lp, tree, 0)
    for column in range(len(lp.gains)):
        if tree.owners[column] == state.absent:
            if lp.lower[column] > 0:
                return False
            narrow(lp, tree, column, 0.0, 0.0)
    if state.saved:
        restore(lp, tree.pool, 0)
    return True


@kernel
def _choose(lp: Relaxation, tree: Tree) -> int:
    """The fractional column whose two branches promise the greatest product of falls in the bound, or -1."""
    chosen, best, least = -1, -1.0, 1e-9 * lp.status[0].scale
    usual_down = (tree.losses[-1, 0] + least) / (tree.trials[-1, 0] + 1e-9)
    usual_up = (tree.losses[-1, 1] + least) / (tree.trials[-1, 1] + 1e-9)
    for slot in range(lp.status[0].size):
        column = int(lp.basics[slot])
        value = lp.values[column]
        part = value - np.floor(value)
        if WHOLE < part < 1 - WHOLE and lp.lower[column] < value < lp.upper[column]:
            down = (tree.losses[column, 0] + 0.1 * usual_down) / (tree.trials[column, 0] + 0.1)
            up = (tree.losses[column, 1] + 0.1 * usual_up) / (tree.trials[column, 1] + 0.1)
            score = max(down * part, least) * max(up * (1 - part), least)
            if score > best:
                chosen, best = column, score
    return chosen


@kernel
def _learn(tree: Tree, bound: float) -> None:
    """Note how far the latest branch made the bound fall."""
    if tree.state[0].depth and not tree.path[tree.state[0].depth - 1].measured:
        branch = tree.path[tree.state[0].depth - 1]
        branch.measured, part = True, branch.value - np.floor(branch.value)
        loss = max(branch.bound - bound, 0.0) / (1 - part if branch.up else part)
        for column in (branch.column, -1):
            tree.losses[column, int(branch.up)] += loss
            tree.trials[column, int(branch.up)] += 1


@kernel
def _descend(lp: Relaxation, tree: Tree) -> None:
    state = tree.state[0]
    branch = tree.path[state.depth - 1]
    column, floor = branch.column, np.floor(branch.value)
    narrow(lp, tree, column, floor + 1 if branch.up else lp.lower[column], lp.upper[column] if branch.up else floor)
    for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
        if (lp.column_entries[entry] > 0) == branch.up:
            propagate(lp, tree, int(lp.column_rows[entry]))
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
    branch.up, branch.last = True, False
    state.depth += 1
    _descend(lp, tree)


@njit(cache=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
def advance(lp: Relaxation, tree: Tree, margins: bool, work: int, patience: int) -> int:
    """Search on for about `work`. Stuck means that an economy took more than `patience`, or outgrew the arrays."""
    state, status, everyone = tree.state[0], lp.status[0], len(tree.needed)
    pause = status.work + work
    while status.work <= pause:
        searching = state.begun or _begin(lp, tree)
        cutoff = tree.best[state.absent] + state.tolerance
        if searching and cutoff < state.ceiling:
            if state.depth + 1 >= len(tree.path) or (state.depth and status.work - state.started > patience):
                return STUCK
            bound, outcome = certify(lp), OPTIMAL
            if bound > cutoff:
                settle(lp)
                outcome = optimise(lp, cutoff, 1 << 30, pause)
                bound = -np.inf if outcome == INFEASIBLE else certify(lp)
            if not state.depth:
                state.ceiling = min(state.ceiling, bound)
            if outcome == FULL or (outcome == UNFINISHED and status.work - state.arrived > patience):
                return STUCK
            if outcome == UNFINISHED:
                continue
            if outcome != INFEASIBLE:
                _learn(tree, bound)
            if bound > cutoff:
                if state.absent == everyone and not state.depth:
                    state.saved = save(lp, tree.pool, 0)
                column = _choose(lp, tree) if outcome == OPTIMAL else -1
                value, gross = round_off(lp, tree)
                if value > -np.inf:
                    record(lp, tree, value, gross)
                cutoff = tree.best[state.absent] + state.tolerance
                if bound > cutoff and bound > value + GAP * max(gross, status.scale):
                    if column >= 0:
                        fix_by_reduced_gains(lp, tree, bound - cutoff)
                        if lp.lower[column] < lp.values[column] < lp.upper[column]:
                            _branch(lp, tree, column, lp.values[column], bound)
                        continue
                    state.troubles += 1
                    if state.troubles < 4:
                        if outcome == UNSTABLE or state.troubles == 3:
                            reset(lp)
                        continue
                    for place in range(status.free):
                        free = int(lp.free[place])
                        if column < 0 or lp.upper[free] - lp.lower[free] < lp.upper[column] - lp.lower[column]:
                            column = free
                    if column >= 0:
                        _branch(lp, tree, column, np.floor((lp.lower[column] + lp.upper[column]) / 2) + 0.5, bound)
                        continue
            if _backtrack(lp, tree, cutoff):
                continue
        following = 0 if state.absent == everyone else state.absent + 1
        if not margins or following == everyone or tree.best[everyone] == -np.inf:
            return DONE
        state.absent, state.begun = following, False
    return PAUSED
