"""Steps that compiled strategies share."""

import math

from numba import njit
from numba.extending import register_jitable

from quidpro.negotiation.compiled_agent import Seat
from quidpro.negotiation.referee import ACCEPT, WALK_AWAY

lean = njit(cache=True, _nrt=False)
"""Compiles a strategy that makes no arrays. Without reference counts, a move takes half as long."""


@register_jitable
def count_above(seat: Seat, threshold: float) -> int:
    """How many rungs are worth `threshold` or more."""
    low, high = 0, len(seat.utilities)
    while low < high:
        middle = (low + high) >> 1
        if seat.utilities[middle] >= threshold:
            low = middle + 1
        else:
            high = middle
    return low


@register_jitable
def floor(seat: Seat) -> float:
    """The least that a deal can be worth and still be as good as none."""
    return max(seat.utilities[-1], seat.reservation)


@register_jitable
def slack(seat: Seat) -> float:
    """By how much an outcome may miss an aspiration. It is NegMAS's 1e-4, unless the utilities are tiny."""
    return min(1e-4, (seat.utilities[0] - floor(seat)) / 100)


@register_jitable
def aspiration(seat: Seat, time: float, exponent: float) -> float:
    """The utility that lies 1 − time^exponent of the way from the floor up to the best outcome."""
    # Products and square roots are rounded alike on every processor, and are faster than a general power.
    if exponent == 4:
        conceded = (time * time) * (time * time)
    elif exponent == 0.25:
        conceded = math.sqrt(math.sqrt(time))
    else:
        conceded = time if exponent == 1 else time**exponent
    best, least = seat.utilities[0], floor(seat)
    return max(least, (best - least) * (1 - conceded) + least - slack(seat))


@register_jitable
def accept_or_offer(seat: Seat, offered: float, threshold: float, rung: int) -> int:
    """Accept an offer that reaches `threshold`, or else offer `rung`, but never go below the reservation value."""
    if offered >= max(threshold, seat.reservation):
        return ACCEPT.value
    return rung if rung >= 0 and seat.utilities[rung] >= seat.reservation else WALK_AWAY.value
