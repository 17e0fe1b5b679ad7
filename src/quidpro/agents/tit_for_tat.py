"""An agent that concedes as the others do (after Faratin, Sierra and Jennings 1998)."""

import numpy as np
from numba.extending import register_jitable

from quidpro.agents.bidding import accept_or_offer, count_above, floor, lean
from quidpro.frozen import Floats
from quidpro.negotiation.compiled_agent import KEY, UTILITY, CompiledAgent, Seat

_GOODWILL = 0.1  # of its range by the deadline; without it, two of these would never move


@register_jitable
def reciprocated(seat: Seat, returned: float, goodwill: float) -> float:
    """Its best utility, less what it returns and a share of its range."""
    best, least = seat.utilities[0], floor(seat)
    return max(least, best - returned - goodwill * (best - least))


class TitForTat(CompiledAgent):
    """Gives up as much utility as the least yielding opponent has given it, and a little more in goodwill."""

    def memory(self) -> Floats:
        """For each opponent, the worth of its first offer and of its best."""
        return np.full(2 * (self.parties - 1), -np.inf)

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        received = np.inf
        for other in range(len(seat.stances)):
            if seat.stances[other, KEY] < 0:
                received = 0.0
                continue
            first, most = 2 * other, 2 * other + 1
            if seat.memory[first] == -np.inf:
                seat.memory[first] = seat.stances[other, UTILITY]
            seat.memory[most] = max(seat.memory[most], seat.stances[other, UTILITY])
            received = min(received, seat.memory[most] - seat.memory[first])
        threshold = reciprocated(seat, received, _GOODWILL * time)
        return accept_or_offer(seat, offered, threshold, count_above(seat, threshold) - 1)
