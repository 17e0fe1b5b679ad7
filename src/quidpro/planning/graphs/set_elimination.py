"""PMOVE and CMOVE: variable elimination in which each entry of a table is a coverage set."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numba import njit

from quidpro.frozen import Floats, Ints
from quidpro.planning.graphs.elimination import Schedule, positions
from quidpro.planning.problem import Lazy
from quidpro.planning.pruning import Items
from quidpro.planning.sets import NOTHING, Ledger, Sets, choice_code


def eliminate_sets(
    plan: Schedule, payoffs: Floats, ledger: Ledger, named: Callable[[list[int]], Any]
) -> tuple[Items, Sequence[Any], float]:
    """As `Problem.solve_sets`. The schedule must have no split buckets. `named` makes a policy of actions' numbers."""
    tables, inputs = plan.tables, plan.inputs
    radix, strides = int(tables.actions.max()), np.zeros(len(tables.actions), np.int64)
    singles = Sets.packed(payoffs, np.full(len(payoffs), NOTHING), np.ones(len(payoffs), np.int64))
    pending = {table: singles.take(slice(*tables.offsets[table : table + 2])) for table in range(plan.factors)}
    prunings = 0

    def total(parts: list[Sets], entries: int) -> Sets:
        nonlocal prunings
        prunings += max(sum(part.counts.max() > 1 for part in parts) - 1, 0)
        zero = Sets(np.zeros((1, payoffs.shape[1])), np.array([NOTHING]), np.zeros(entries, int), np.ones(entries, int))
        return reduce(ledger.sums, sorted(parts, key=lambda part: part.counts.sum()) or [zero])

    for step, agent in enumerate(plan.agents.tolist()):
        result, count = plan.factors + step, tables.actions[agent]
        size = tables.offsets[result + 1] - tables.offsets[result]
        ledger.pruner.expect(size * count)
        parts, where = [], np.empty(size * count, np.int64)
        for table in inputs.entries[inputs.starts[step] : inputs.starts[step + 1]].tolist():
            positions(tables, table, agent, result, strides, where)
            parts.append(pending.pop(table).take(where))
        actions, entries = np.divmod(np.arange(size * count), size)
        pending[result] = ledger.unions(total(parts, size * count), entries, agent * radix + actions, size)
        prunings += 1
    whole = total(list(pending.values()), 1)
    rows, nodes, agents = whole.rows(), ledger.nodes(), len(tables.actions)
    policies = Lazy(lambda node: named(_joint_action(nodes, node, agents, radix).tolist()), whole.nodes[rows].tolist())
    return whole.items[rows], policies, prunings


@njit(cache=True)
def _joint_action(nodes: Ints, root: int, agents: int, radix: int) -> Ints:
    joint, waiting, count = np.zeros(agents, np.int64), np.full(2 * agents + 2, root), 1
    while count:
        node, count = waiting[count - 1], count - 1
        if node < NOTHING:
            joint[choice_code(node) // radix] = choice_code(node) % radix
        elif node > NOTHING:
            waiting[count], waiting[count + 1], count = nodes[node, 0], nodes[node, 1], count + 2
    return joint
