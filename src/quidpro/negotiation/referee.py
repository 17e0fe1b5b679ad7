"""The rules of stacked alternating offers (Aydoğan et al. 2017).

Parties move in turn. Each accepts the standing offer, replaces it with its own, or walks away. These
functions do no I/O, and run as they are both in Python and inside the compiled loop.
"""

from enum import IntEnum

import numpy as np
from numba import njit
from numba.extending import register_jitable

from quidpro.frozen import Floats


class Signal(IntEnum):
    """The moves that are not offers. Arrays hold an offer as a number from 0 up."""

    ACCEPT = -1
    WALK_AWAY = -2

    def __repr__(self) -> str:
        return self.name


ACCEPT, WALK_AWAY = Signal.ACCEPT, Signal.WALK_AWAY
_ACCEPT, _WALK_AWAY = int(ACCEPT), int(WALK_AWAY)

# How a negotiation ends. The numbers are stored, so they never change.
ENDINGS = ("agreement", "walk-away", "rounds", "seconds", "fault")
AGREEMENT, WALKED_AWAY, OUT_OF_ROUNDS, OUT_OF_SECONDS, FAULT = range(5)


@register_jitable
def step(move: int, backers: int, parties: int) -> int:
    """The number of parties behind the standing offer after `move`, or `~ending` if that ends it.

    An offer counts as its proposer's acceptance, and a deal needs everyone. To accept before anyone has
    offered is a fault.
    """
    if move >= 0:
        return 1
    if move == _ACCEPT and backers > 0:
        return backers + 1 if backers + 1 < parties else ~AGREEMENT
    return ~WALKED_AWAY if move == _WALK_AWAY else ~FAULT


@register_jitable
def time_in(round: int, rounds: int) -> float:
    """Time during `round`, counted from 0. It reaches 1 only when the deadline has passed."""
    return (round + 1) / (rounds + 1)


@njit(cache=True)
def discounted(utilities: Floats, discounts: Floats, times: Floats) -> Floats:
    """What each party gets from each row of `utilities`: a deal's, or its reservation value."""
    paid = np.empty_like(utilities)
    for row, time in enumerate(times):
        for party, discount in enumerate(discounts):
            paid[row, party] = utilities[row, party] * (1.0 if discount == 1 else discount**time)
    return paid
