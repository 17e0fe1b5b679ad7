"""Many small coverage sets at once, with a ledger of the choices behind every member."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from quidpro.frozen import Ints
from quidpro.planning.pruning import Items, ParetoPruner

NOTHING = -1
"""The node of a member that no choice lies behind."""
_AT_ONCE = 2**20


def ranges(firsts: Ints, counts: Ints) -> Ints:
    """`counts[k]` numbers from `firsts[k]` on, for each k in turn."""
    ends = np.cumsum(counts)
    return np.arange(ends[-1] if len(ends) else 0) + np.repeat(firsts - ends + counts, counts)


def starts_of(counts: Sequence[int] | Ints) -> Ints:
    """Where each of several runs begins when they lie end to end, and then where the last one ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(counts, dtype=np.int64)])


class Sets(NamedTuple):
    """Set k has `counts[k]` members, from row `firsts[k]` of `items` and `nodes` on."""

    items: Items
    nodes: Ints
    firsts: Ints
    counts: Ints

    @staticmethod
    def packed(items: Items, nodes: Ints, counts: Ints) -> "Sets":
        return Sets(items, nodes, starts_of(counts)[:-1], counts)

    @staticmethod
    def joined(parts: Sequence["Sets"]) -> "Sets":
        rows = [part.rows() for part in parts]
        items = np.concatenate([part.items[own] for part, own in zip(parts, rows, strict=True)])
        nodes = np.concatenate([part.nodes[own] for part, own in zip(parts, rows, strict=True)])
        return Sets.packed(items, nodes, np.concatenate([part.counts for part in parts]))

    def take(self, sets: Ints | slice) -> "Sets":
        return Sets(self.items, self.nodes, self.firsts[sets], self.counts[sets])

    def rows(self) -> Ints:
        return ranges(self.firsts, self.counts)


class Ledger:
    """Makes sets from sets, pruned. A *node* records how a member came about.

    A sum's node has the nodes of its two parts as `left` and `right`. A choice's node has what follows from it as
    `left`, and `choice_code(choice)` as `right`.
    """

    def __init__(self, pruner: ParetoPruner) -> None:
        self.pruner = pruner
        self._parts, self.size = [np.empty((0, 2), np.int32)], 0

    def nodes(self) -> Ints:
        """A row of `left` and `right` per node."""
        return np.concatenate(self._parts)

    def record(self, left: Ints, right: Ints) -> Ints:
        self._parts.append(np.column_stack([left, right]).astype(np.int32))
        self.size += len(left)
        return np.arange(self.size - len(left), self.size)

    def sums(self, first: Sets, second: Sets) -> Sets:
        """Set by set, every member of one added to every member of the other."""
        counts = first.counts * second.counts
        starts, pruner = starts_of(counts), self.pruner
        shifted = (np.minimum(first.counts, second.counts) <= 1).all()  # which leaves nothing to prune
        pruner.expect(starts[-1] / (4 if shifted else 1))
        pieces, held = [], 0
        for begin in range(0, max(starts[-1], 1), _AT_ONCE):
            end = min(begin + _AT_ONCE, starts[-1])
            groups = np.repeat(np.arange(len(counts)), np.diff(starts.clip(begin, end)))
            left, right = np.divmod(np.arange(begin, end) - starts[groups], second.counts[groups])
            left, right = left + first.firsts[groups], right + second.firsts[groups]
            piece = (pruner.add(first.items[left], second.items[right]), groups, left, right)
            if starts[-1] > _AT_ONCE and not shifted:
                kept = pruner.exact(piece[0], groups)
                piece = (piece[0][kept], groups[kept], left[kept], right[kept])
            pieces.append(piece)
            pruner.hold(held := held + len(piece[1]))
        items, groups, left, right = map(np.concatenate, zip(*pieces, strict=True))
        rows = slice(None) if shifted else pruner.prune(items, groups)
        left, right = first.nodes[left[rows]], second.nodes[right[rows]]
        nodes, both = np.maximum(left, right), np.minimum(left, right) != NOTHING
        nodes[both] = self.record(left[both], right[both])
        return Sets.packed(items[rows], nodes, np.bincount(groups[rows], minlength=len(counts)))

    def unions(self, sets: Sets, owners: Ints, choices: Ints, count: int) -> Sets:
        """`count` sets, each the best of the sets that it owns. An earlier set wins a tie.

        A member remembers its set's entry of `choices`, unless that is negative.
        """
        self.pruner.expect(sets.counts.sum())
        self.pruner.hold(sets.counts.sum())
        rows, groups = sets.rows(), np.repeat(owners, sets.counts)
        kept = self.pruner.prune(sets.items[rows], groups)
        kept = kept[np.argsort(groups[kept], kind="stable")]
        nodes, made = sets.nodes[rows[kept]], np.repeat(choices, sets.counts)[kept]
        nodes[made >= 0] = self.record(nodes[made >= 0], choice_code(made[made >= 0]))
        return Sets.packed(sets.items[rows[kept]], nodes, np.bincount(groups[kept], minlength=count))


@register_jitable
def choice_code(choices: Any) -> Any:
    """Below `NOTHING`, so that it can't be taken for a node. It is its own inverse."""
    return -2 - choices
