"""What a search of one block remembers, so that it can pause and go on."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from quidpro.frozen import Floats
from quidpro.mechanisms.packing.basis import SPARE_ETAS
from quidpro.mechanisms.packing.blocks import Blocks, Flags, Indices
from quidpro.mechanisms.packing.relaxation import STATUS, Relaxation

GAP = 2e-12  # values this close, as a share of the sum of their terms' sizes, are equal

_SMALL = 300  # up to this many tight rows, an explicit inverse is the faster
_LARGEST_INVERSE = 3000  # and up to this many if the columns are long, so that factors would fill in
_POOL = 4_000_000  # numbers kept for going back to earlier bases

_STATE = np.dtype(
    [
        ("absent", np.int64),  # the owner left out; the number of owners stands for nobody
        ("begun", np.bool_),  # whether that economy's bounds are in place
        ("depth", np.int64),
        ("changes", np.int64),
        ("fixed", np.int64),  # changes that hold throughout this economy
        ("saved", np.int64),  # numbers in the pool that hold the first optimal basis
        ("nodes", np.int64),  # in this round
        ("earlier_nodes", np.int64),
        ("rounds", np.int64),
        ("started", np.int64),  # the work done before this economy
        ("arrived", np.int64),  # the work done before this node
        ("troubles", np.int64),  # numerical failures at this node
        ("root", np.float64),  # the bound of this economy's relaxation
        ("ceiling", np.float64),  # its best proven bound
        ("target", np.float64),  # this round looks only for more than this
        ("stride", np.float64),  # from the last target to this one
        ("gap", np.float64),  # between the relaxation and the optimum, with everyone
        ("tolerance", np.float64),
    ]
)
_BRANCH = np.dtype(
    [
        ("column", np.int64),
        ("changes", np.int64),
        ("start", np.int64),  # of its basis in the pool
        ("end", np.int64),
        ("value", np.float64),
        ("bound", np.float64),
        ("up", np.bool_),
        ("last", np.bool_),
        ("measured", np.bool_),
    ],
    align=True,
)
_CHANGE = np.dtype([("variable", np.int64), ("lower", np.float64), ("upper", np.float64)])


class Tree(NamedTuple):
    state: NDArray[Any]
    path: NDArray[Any]  # the branches from the root to the node
    trail: NDArray[Any]  # bounds as they were before each change
    pool: Floats
    losses: Floats  # [column, direction]: the bound's falls per unit, summed; the last row is for all columns
    trials: Floats  # how many falls each sum holds
    owners: Indices
    needed: Flags
    exact: Flags
    point: Floats  # a candidate solution
    amounts: Floats  # the best solution
    shares: Floats  # each owner's part of the candidate's value, or NaN if it has no part
    best: Floats  # the best known value without each owner, and last with all
    winners: Flags


@njit(cache=True, no_cfunc_wrapper=True)
def plant(blocks: Blocks, block: int, gains: Floats, most: Floats) -> tuple[Relaxation, Tree]:
    left, top, first = blocks.firsts[block, 0], blocks.firsts[block, 1], blocks.firsts[block, 2]
    right, bottom, last = blocks.firsts[block + 1, 0], blocks.firsts[block + 1, 1], blocks.firsts[block + 1, 2]
    width, height = right - left, bottom - top
    count, room, depth = width + height, min(width, height) + 2, 2 * width + 100
    entries = np.int64(blocks.column_starts[right] - blocks.column_starts[left])
    explicit = room <= (_LARGEST_INVERSE if entries > 3.5 * width else _SMALL)
    side, etas = (room, 0) if explicit else (0, room + SPARE_ETAS + 2)
    factors = 0 if explicit else 20 * (entries + height) + _POOL
    numbers, indices = np.zeros((14, count + 2)), np.empty((8, count + 2), np.uint32)
    for column in range(width):
        numbers[0, column] = gains[blocks.columns[left + column]]
        numbers[2, column] = most[blocks.columns[left + column]]
    lp = Relaxation(
        blocks.column_starts[left : right + 1],
        blocks.column_rows,
        blocks.column_entries,
        blocks.row_starts[top : bottom + 1],
        blocks.row_columns,
        blocks.row_entries,
        blocks.limits[top:bottom],
        numbers[0][:width],
        np.zeros(1, STATUS),
        numbers[1][:count],
        numbers[2][:count],
        numbers[3][:count],
        numbers[4][:count],
        numbers[5][:count],
        np.empty(count, np.int64),
        numbers[6],
        numbers[7],
        numbers[8],
        numbers[9],
        indices[0],
        indices[1],
        indices[2],
        numbers[10][:height],
        numbers[11][:height],
        indices[3],
        indices[4],
        numbers[12],
        indices[5],
        np.empty((side, side)),
        indices[6],
        indices[7],
        np.empty(count, np.int64),
        numbers[13],
        np.empty(etas, np.uint32),
        np.empty(etas),
        np.zeros(etas + 1, np.uint32),
        np.empty(factors, np.uint32),
        np.empty(factors),
    )
    by_column, by_owner = np.zeros((2, width)), np.zeros((2, last - first + 1))
    tree = Tree(
        np.zeros(1, _STATE),
        np.empty(depth, _BRANCH),
        np.empty(6 * count + depth, _CHANGE),
        np.empty(min(_POOL, width * (1 + 4 * count + side * side))),
        np.zeros((width + 1, 2)),
        np.zeros((width + 1, 2)),
        blocks.owners[left:right],
        blocks.needed[first:last],
        blocks.exact[top:bottom],
        by_column[0],
        by_column[1],
        by_owner[0],
        by_owner[1],
        np.empty(last - first, np.bool_),
    )
    tree.state[0].absent = last - first
    for owner in range(last - first + 1):
        tree.best[owner] = -np.inf
    return lp, tree
