"""The linear relaxation `matrix @ x + slacks == limits` of one block, and the state of the simplex method on it.

Variables are numbered columns first, then slacks. A row is tight when its slack is not basic. There are as many
tight rows as basic columns, and usually far fewer than rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.packing.blocks import Indices

DUST = 1e-13  # a smaller entry of the inverse is rounding error
STATUS = np.dtype(
    [
        ("size", np.int64),  # basic columns
        ("free", np.int64),  # columns that are not fixed
        ("free_entries", np.int64),
        ("etas", np.int64),  # factors in the product
        ("stale", np.int64),  # entries at which the product is built afresh
        ("work", np.int64),  # roughly in nanoseconds, but counted, so the same on every run
        ("bound", np.float64),
        ("scale", np.float64),  # the largest gain of a basic column
    ]
)


class Relaxation(NamedTuple):
    """One block's linear programme, its basis, and scratch space."""

    column_starts: Indices
    column_rows: Indices
    column_entries: Floats
    row_starts: Indices
    row_columns: Indices
    row_entries: Floats
    limits: Floats
    gains: Floats
    status: NDArray[Any]
    # By variable
    lower: Floats
    upper: Floats
    values: Floats
    reduced: Floats  # reduced gains; a slack's is minus its row's dual
    weights: Floats  # squared lengths of the full inverse's rows
    slots: Ints  # a basic column's or a tight row's place in the inverse, or -1
    pivot_row: Floats  # zero between pivots
    pivot_column: Floats
    solved: Floats
    ratios: Floats
    free: Indices
    touched: Indices
    candidates: Indices
    # By row
    multipliers: Floats  # the leaving variable's row of the full inverse
    residual: Floats
    # By slot
    basics: Indices
    tights: Indices
    packed: Floats
    nonzero: Indices
    inverse: Floats  # [tight row, basic column]; empty if the inverse is kept as a product
    # The product
    seats: Indices  # by variable
    seated: Indices  # by row
    counts: Ints
    spread: Floats
    eta_seats: Indices
    eta_pivots: Floats
    eta_starts: Indices
    eta_rows: Indices
    eta_entries: Floats
