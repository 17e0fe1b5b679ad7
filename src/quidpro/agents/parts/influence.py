"""Accept, counter or leave by expected utility, in an influence diagram (after Vassileva and Mudgal 2002).

    type ──▶ its offers so far (seen) ──▶ decision ──▶ its answer ──▶ value
      └───────────────────────────────────────────────────▲

The opponent's *type* is how far it will come by the deadline, in this seat's utility, and how soon; its offers are
evidence of that. It also has a *margin* by which it would accept more than it offers; its refusals are evidence of
that. Its answer to a counter-offer is to accept, to leave, or to go on, and going on is worth the best time to settle.
"""

import math

import numpy as np
from numba.extending import register_jitable
from pydantic import Field

from quidpro.agents.bidding import count_above, floor, lean
from quidpro.agents.parts.choosing import favourite
from quidpro.agents.parts.mind import BEST, FIRST, SEEN, Mind, least
from quidpro.agents.parts.part import Bidding
from quidpro.documents import Number
from quidpro.frozen import Floats
from quidpro.negotiation.agent import Agent
from quidpro.negotiation.compiled_agent import Seat
from quidpro.negotiation.referee import ACCEPT, WALK_AWAY

_REACHES, _EXPONENTS = np.linspace(0, 1, 11), np.array([0.25, 0.5, 1, 2, 4, 8, 16])
_TYPES = len(_REACHES) * len(_EXPONENTS)
_REVIEWS = 40  # it thinks anew so many times in a negotiation, and at each of its last few moves
_HORIZONS, _DEMANDS = 6, 20
_NOISE = 0.15
_WIDEST_MARGIN = 0.4  # of its range; the margin's prior is uniform up to this
_STUBBORN = 0.1  # the chance that an offer is refused whatever it is worth
_RISK, _BREAKDOWN, _REVIEWED, _GOING_ON, _TARGET, _MARGIN, _BELIEFS = range(7)


class ExpectedUtility(Bidding):
    """Chooses what has the greatest expected utility, under Bayesian beliefs about how the opponent concedes.

    `risk` is its constant absolute risk aversion over its range of utility: 0 is neutral, and below 0 it seeks risk.
    `breakdown` is the chance that the opponent leaves at some time before the deadline, if it is kept waiting.
    """

    risk: Number = Field(0.0, ge=-50, le=50)
    breakdown: Number = Field(0.1, ge=0, lt=1)

    def memory(self, agent: Agent) -> Floats:
        best, worst = agent.ladder.utilities[[0, -1]]
        margin = _WIDEST_MARGIN * (best - max(worst, agent.reservation))
        return np.concatenate([[-1, 0, best, margin], np.full(_TYPES, 1 / _TYPES)])

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> int:
        memory = seat.memory
        if mind.chances < 1 and mind.offered >= seat.reservation:
            return ACCEPT.value
        if not least(mind, SEEN) or seat.utilities[0] == floor(seat):
            return 0
        if memory[_REVIEWED] < int(mind.time * _REVIEWS) or mind.chances <= 3:
            memory[_REVIEWED] = int(mind.time * _REVIEWS)
            _believe(seat, mind)
            _deliberate(seat, mind)
        leaving, taking = _felt(seat, seat.reservation, mind.time), _felt(seat, mind.offered, mind.time)
        if mind.offered >= seat.reservation and taking >= memory[_GOING_ON]:
            return ACCEPT.value
        if leaving > memory[_GOING_ON] + 1e-12:
            return WALK_AWAY.value
        return favourite(seat, mind, max(count_above(seat, memory[_TARGET]) - 1, 0))


@register_jitable
def _felt(seat: Seat, utility: float, time: float) -> float:
    """The value node: a payoff at a time, by its attitude to risk."""
    low, risk = floor(seat), seat.memory[_RISK]
    share = max((utility * seat.discount**time - low) / (seat.utilities[0] - low), -10.0)
    return -math.expm1(-risk * share) / risk if risk else share


@register_jitable
def _believe(seat: Seat, mind: Mind) -> None:
    """Bayes's rule on the refusal, and on the best offer so far. With heavy tails, no surprise rules a type out."""
    refused = max(seat.memory[_TARGET] - least(mind, BEST), 0.0)
    seat.memory[_MARGIN] = min(seat.memory[_MARGIN], refused)
    first, beliefs, total = least(mind, FIRST), seat.memory[_BELIEFS:], 0.0
    come = (least(mind, BEST) - first) / (seat.utilities[0] - first) if seat.utilities[0] > first else 0.0
    for kind in range(_TYPES):
        miss = (come - _REACHES[kind % len(_REACHES)] * mind.time ** _EXPONENTS[kind // len(_REACHES)]) / _NOISE
        beliefs[kind] /= (1 + miss * miss / 3) ** 2
        total += beliefs[kind]
    for kind in range(_TYPES):
        beliefs[kind] /= total


@register_jitable
def _waiting(seat: Seat, mind: Mind) -> float:
    """The expected value of going on. With offers to spare it can find the margin, on average half its bound."""
    memory, first, best, now = seat.memory, least(mind, FIRST), least(mind, BEST), mind.time
    top, leaving = seat.utilities[0], _felt(seat, seat.reservation, now)
    if mind.chances <= 1:
        return leaving
    found = -np.inf
    for step in range(1, _HORIZONS + 1):
        then = now + (1 - now) * (step / _HORIZONS) ** 2
        stays, expected = (1 - memory[_BREAKDOWN]) ** (then - now), 0.0
        for pace, exponent in enumerate(_EXPONENTS):
            progress = (top - first) * (then**exponent - now**exponent)
            for place, reach in enumerate(_REACHES):
                settled = max(min(best + reach * progress + memory[_MARGIN] / 2, top), seat.reservation)
                expected += memory[_BELIEFS + pace * len(_REACHES) + place] * _felt(seat, settled, then)
        found = max(found, stays * expected + (1 - stays) * leaving)
    return found


@register_jitable
def _deliberate(seat: Seat, mind: Mind) -> None:
    """Find the best counter-offer's utility, and the expected value of making it."""
    memory, best, waiting = seat.memory, least(mind, BEST), _waiting(seat, mind)
    memory[_GOING_ON], memory[_TARGET] = waiting, seat.utilities[0]
    for step in range(1, _DEMANDS + 1):
        accepted = step / _DEMANDS * (1 - _STUBBORN)
        target = min(best + memory[_MARGIN] * (1 - step / _DEMANDS), seat.utilities[0])
        value = accepted * _felt(seat, target, mind.time) + (1 - accepted) * waiting
        if value > memory[_GOING_ON] and target >= seat.reservation:
            memory[_GOING_ON], memory[_TARGET] = value, target
