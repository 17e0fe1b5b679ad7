"""Choosing among the rungs that are good enough."""

import numpy as np
from numba.extending import register_jitable

from quidpro.agents.bidding import count_above, floor
from quidpro.agents.parts.mind import CLAIM, Mind, appeal, estimate, modelled
from quidpro.negotiation.compiled_agent import Seat
from quidpro.preferences.chance import uniform

TRIES = 48
"""The rungs that are scored in a move."""
_NASH_TRIES = 2048


@register_jitable(inline="always")
def tried(start: int, end: int, tries: int, shift: float, attempt: int) -> int:
    """Of the rungs from `start` to `end`, all if they are few, and else an even comb that `shift` in [0, 1) moves."""
    return start + (
        attempt if end - start <= tries else min(int((attempt + shift) * ((end - start) / tries)), end - start - 1)
    )


@register_jitable
def favourite(seat: Seat, mind: Mind, least: int) -> int:
    """Of the rungs down to `least`, one that the others seem to like best. Without a model it is `least`.

    Saying the same thing each round would stall an opponent that answers only new offers, so every other round its
    last offer is left out.
    """
    if least <= 0 or not modelled(mind):
        return least
    found = mind.previous if 0 <= mind.previous <= least and mind.round % 2 == 0 else least
    record, shift = appeal(seat, mind, found), uniform(seat.seed, mind.round)
    for attempt in range(min(least + 1, TRIES)):
        rung = tried(0, least + 1, TRIES, shift, attempt)
        liked = appeal(seat, mind, rung)
        if liked > record and rung != mind.previous:
            found, record = rung, liked
    return found


@register_jitable
def nash_rung(seat: Seat, mind: Mind) -> int:
    """The rung with the greatest product of gains, by the model and by the reservation values that it believes."""
    choices = count_above(seat, seat.reservation)
    found, record = 0, -np.inf
    for attempt in range(min(choices, _NASH_TRIES)):
        rung = tried(0, choices, _NASH_TRIES, 0.0, attempt)
        product = seat.utilities[rung] - floor(seat)
        for other in range(len(mind.opponents)):
            product *= max(estimate(mind, other, seat.levels[rung]) - mind.opponents[other, CLAIM], 0.0)
        if product > record:
            found, record = rung, product
    return found
