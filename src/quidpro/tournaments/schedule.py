"""Who meets whom: every seating of the agents, with each seat moving first."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from quidpro.errors import InputError
from quidpro.frozen import Ints

_MOST_PAIRINGS = 2_000_000


def count_pairings(agents: int, parties: int, self_play: bool) -> int:
    count = parties * (agents**parties if self_play else math.perm(agents, parties))
    if count > _MOST_PAIRINGS:
        raise InputError(f"{agents} agents in {parties} seats make {count:,} pairings; the most is {_MOST_PAIRINGS:,}")
    return count


def pairings(agents: Sequence[int], parties: int, self_play: bool) -> Iterator[tuple[tuple[int, ...], int]]:
    """Each line-up of agents by seat, with each first mover."""
    lineups = product(agents, repeat=parties) if self_play else permutations(agents, parties)
    return product(lineups, range(parties))


class Runs(NamedTuple):
    """Stretches of consecutive repeats of a pairing, which have consecutive ids. A row each."""

    ids: Ints
    repeats: Ints
    """The first id and the first repeat of each."""
    counts: Ints
    firsts: Ints
    lineups: Ints

    def where(self, which: object) -> "Runs":
        return Runs(*(column[which] for column in self))  # type: ignore[call-overload]

    def split(self, sizes: Iterator[int]) -> Iterator["Runs"]:
        """Single negotiations, in groups of the given sizes, without ever listing them all."""
        ends, start = np.cumsum(self.counts), 0
        while len(ends) and start < ends[-1]:
            positions = np.arange(start, min(start + next(sizes), ends[-1]))
            start += len(positions)
            run = np.searchsorted(ends, positions, side="right")
            offsets = positions - ends[run] + self.counts[run]
            part = self.where(run)
            yield part._replace(ids=part.ids + offsets, repeats=part.repeats + offsets, counts=np.ones_like(run))
