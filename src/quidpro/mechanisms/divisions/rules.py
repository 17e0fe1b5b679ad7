"""Envy-free division between two parties (Brams and Taylor 1996). Neither rule is truthful."""

from collections.abc import Collection
from typing import ClassVar

import numpy as np

from quidpro.frozen import Floats
from quidpro.mechanisms.divisions.division import POINTS, Division, by_ratio, points, taken
from quidpro.mechanisms.mechanism import BALANCED, EFFICIENT, ENVY_FREE, RATIONAL, Award, Bids, Rule


class AdjustedWinner(Rule):
    """Items go to whoever wants them relatively more, so that both get the same points. At most one is split."""

    market: ClassVar = Division
    vectorised: ClassVar[bool] = True
    guarantees: ClassVar[Collection[str]] = (RATIONAL, EFFICIENT, ENVY_FREE, BALANCED)

    def run(self, bids: Bids[Division]) -> Award:
        own, other, order = by_ratio(points(bids.table))
        # The points are equal where what the first has gained and what the other has lost add up to 100.
        first = np.empty_like(own)
        np.put_along_axis(first, order, taken(own + other, POINTS), 1)
        return _split(first)


class CutAndChoose(Rule):
    """The first party cuts the row of items into two parts that it finds equal, and the other picks one."""

    market: ClassVar = Division
    vectorised: ClassVar[bool] = True
    guarantees: ClassVar[Collection[str]] = (RATIONAL, ENVY_FREE, BALANCED)

    def run(self, bids: Bids[Division]) -> Award:
        both = points(bids.table)
        left = taken(both[:, 0], POINTS / 2)
        return _split(np.where((both[:, 1] * left).sum(axis=1, keepdims=True) > POINTS / 2, 1 - left, left))


def _split(first: Floats) -> Award:
    return Award(np.stack([first, 1 - first], axis=1), np.zeros((len(first), 2)))
