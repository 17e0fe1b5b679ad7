"""A programme's connected components, laid end to end so that compiled code can walk through them."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from quidpro.frozen import Floats, Ints

Indices = NDArray[np.uint32]  # unsigned, so that Numba doesn't test each one for counting from the end
Flags = NDArray[np.bool_]

# For code that allocates nothing and that Python never calls. Counting references to its many arrays, and
# unpacking them from Python objects, would take longer to run and to compile than the work itself.
kernel = njit(
    cache=True,
    error_model="numpy",
    fastmath={"contract", "reassoc"},
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    _nrt=False,
)


class Blocks(NamedTuple):
    """Columns, rows and owners are sorted by block, and each index counts from the start of its own block."""

    firsts: Ints  # each block's first column, row and owner, and then the totals
    columns: Ints  # the programme's number for each column
    bidders: Ints  # the programme's number for each owner
    owners: Indices
    column_starts: Indices
    column_rows: Indices
    column_entries: Floats
    row_starts: Indices
    row_columns: Indices
    row_entries: Floats
    limits: Floats
    exact: Flags
    needed: Flags  # owners whose departure can make the others' amounts infeasible


def tighten(matrix: Any, limits: Floats, exact: Flags) -> tuple[Any, Floats]:
    """An equivalent matrix with a tighter relaxation, and the most of each column that single rows allow.

    A negative entry, as in `x - cap * z <= 0`, need be no larger than what the rest of its row can ever use.
    """
    rows, entries, columns = matrix.tocoo().row, matrix.data, matrix.indices
    plain = (np.bincount(rows, entries < 0, len(limits)) == 0)[rows]
    most = np.full(matrix.shape[1], np.inf)
    np.minimum.at(most, columns[plain], limits[rows[plain]] // entries[plain])
    excess = np.bincount(rows, entries * np.where(entries > 0, most[columns], 0), len(limits)) - limits
    entries = np.where(exact[rows], entries, np.maximum(entries, -np.maximum(excess, 1)[rows]))
    return sparse.csr_array((entries, columns, matrix.indptr), matrix.shape), most


def split(matrix: Any, limits: Floats, exact: Flags, owners: Ints) -> Blocks:
    """`matrix` is in CSR form, without empty rows or stored zeros."""
    height, width = matrix.shape
    rows = np.repeat(np.arange(height), np.diff(matrix.indptr))
    links = sparse.csr_array((np.ones(matrix.nnz), (matrix.indices, width + rows)), shape=(width + height,) * 2)
    count, labels = connected_components(links, directed=False)
    column_order, row_order = np.argsort(labels[:width], kind="stable"), np.argsort(labels[width:], kind="stable")
    column_labels, row_labels = labels[:width][column_order].astype(np.int64), labels[width:][row_order]
    span = owners.max(initial=0) + 1
    pairs, places = np.unique(column_labels * span + owners[column_order], return_inverse=True)
    firsts = np.column_stack(
        [np.searchsorted(each, np.arange(count + 1)) for each in (column_labels, row_labels, pairs // span)]
    )
    by_row = matrix[row_order][:, column_order]
    by_row.sort_indices()
    by_column, limits, exact = by_row.tocsc(), limits[row_order], exact[row_order]

    holders = places[by_row.indices]
    shared = np.bincount(rows := by_row.tocoo().row, holders != holders[by_row.indptr[rows]], height) > 0
    needed = np.zeros(len(pairs), np.bool_)
    needed[holders[(exact & (shared | (limits > 0)))[rows] | (shared[rows] & (by_row.data < 0))]] = True
    return Blocks(
        firsts,
        column_order,
        pairs % span,
        (places - firsts[column_labels, 2]).astype(np.uint32),
        by_column.indptr.astype(np.uint32),
        (by_column.indices - firsts[row_labels[by_column.indices], 1]).astype(np.uint32),
        by_column.data,
        by_row.indptr.astype(np.uint32),
        (by_row.indices - firsts[column_labels[by_row.indices], 0]).astype(np.uint32),
        by_row.data,
        limits,
        exact,
        needed,
    )
