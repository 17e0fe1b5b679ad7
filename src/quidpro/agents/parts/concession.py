"""Estimates of an opponent's reservation value and of how it concedes (after Yu, Ren and Zhang 2013).

Its offers are taken to follow 1 − (1 − r) t^e by the model's estimate of its utility, with Gaussian noise. The
estimates are the posterior means of r and of log e, over a grid on which the prior is uniform.
"""

import math

import numpy as np
from numba.extending import register_jitable

from quidpro.agents.parts.mind import EXPONENT, RESERVATION, SEEN, Mind, estimate
from quidpro.frozen import Floats
from quidpro.negotiation.compiled_agent import LEVELS, Seat

SLICES = 24
_RESERVATIONS, _EXPONENTS = np.linspace(0, 0.9, 10), 2.0 ** np.arange(-3, 5)
_NOISE = 0.12
PRIOR = float(_RESERVATIONS.mean()), float(np.exp(np.log(_EXPONENTS).mean()))


def diary_size(others: int, issues: int) -> int:
    """The count of entries, then for each slice of time its start and every opponent's levels."""
    return 1 + SLICES * (1 + others * issues)


@register_jitable
def follow(seat: Seat, mind: Mind, diary: Floats) -> None:
    """Note the opponents' offers once in each slice of time, and then fit their curves anew."""
    others, issues, count = len(mind.opponents), len(mind.issues), int(diary[0])
    stride = 1 + others * issues
    if count and min(int(mind.time * SLICES), SLICES - 1) == min(
        int(diary[1 + (count - 1) * stride] * SLICES), SLICES - 1
    ):
        return
    for other in range(others):
        if not mind.opponents[other, SEEN]:
            return
    diary[0], diary[1 + count * stride] = count + 1, mind.time
    for other in range(others):
        for issue in range(issues):
            diary[2 + count * stride + other * issues + issue] = seat.stances[other, LEVELS + issue]
        _fit(mind, other, diary[1 : 1 + (count + 1) * stride], stride)


@register_jitable
def _fit(mind: Mind, other: int, entries: Floats, stride: int) -> None:
    issues = len(mind.issues)
    total = reservation = exponent = 0.0
    for place in range(len(_EXPONENTS)):
        given = both = due = 0.0  # sums of squares and products of the concessions made and of t^e
        for at in range(0, len(entries), stride):
            start = at + 1 + other * issues
            conceded, curve = 1 - estimate(mind, other, entries[start : start + issues]), _power(entries[at], place)
            given, both, due = given + conceded * conceded, both + conceded * curve, due + curve * curve
        for least in _RESERVATIONS:
            misfit = given - 2 * (1 - least) * both + (1 - least) * (1 - least) * due
            weight = math.exp(-min(misfit / (2 * _NOISE * _NOISE), 700.0))
            total, reservation, exponent = total + weight, reservation + weight * least, exponent + weight * place
    mind.opponents[other, RESERVATION] = reservation / total
    mind.opponents[other, EXPONENT] = _EXPONENTS[0] * 2 ** (exponent / total)


@register_jitable
def _power(time: float, place: int) -> float:
    """time ** _EXPONENTS[place]."""
    power = math.sqrt(math.sqrt(math.sqrt(time)))
    for _ in range(place):
        power *= power
    return power
