"""What all protocols have in common: the moves that are not offers, the endings, time and the discount."""

from enum import IntEnum

import numpy as np
from numba import njit
from numba.extending import register_jitable

from quidpro.frozen import Floats


class Signal(IntEnum):
    """The moves that are not offers. Arrays hold an offer as a number from 0 up."""

    ACCEPT = -1
    WALK_AWAY = -2
    REJECT = -3
    """A no in a vote. Where a party is asked for an offer, it stands firm on its last."""

    def __repr__(self) -> str:
        return self.name


ACCEPT, WALK_AWAY, REJECT = Signal.ACCEPT, Signal.WALK_AWAY, Signal.REJECT

# How a negotiation ends. The numbers are stored, so they never change.
ENDINGS = ("agreement", "walk-away", "rounds", "seconds", "fault", "stalemate")
AGREEMENT, WALKED_AWAY, OUT_OF_ROUNDS, OUT_OF_SECONDS, FAULT, STALEMATE = range(6)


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
