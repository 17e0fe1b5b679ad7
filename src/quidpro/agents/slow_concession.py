"""The strategy under which TAU is complete and Pareto-optimal (after Mohammad 2023)."""

import numpy as np

from quidpro.agents.bidding import accept_or_offer, count_above, lean
from quidpro.agents.endgame import stand_firm
from quidpro.frozen import Floats
from quidpro.negotiation.compiled_agent import CompiledAgent, Seat
from quidpro.negotiation.protocols import TAU
from quidpro.negotiation.protocols.board import LEAVE, NO, VOTE, YES

_BEST = 0


class SlowConcession(CompiledAgent):
    """Offers its acceptable outcomes from the best down. Under TAU, it accepts what beats all that it has accepted."""

    def memory(self) -> Floats:
        return np.array([-np.inf])

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        last = count_above(seat, seat.reservation) - 1
        if last < 0:
            return LEAVE
        if seat.protocol != TAU:  # an acceptance binds, so it takes only what is as good as its own offer
            rung = min(round, last)
            return accept_or_offer(seat, offered, seat.utilities[rung], rung)
        if seat.asked == VOTE:
            # With a third party, an outcome may be optimal though two parties both prefer another.
            if offered < seat.reservation or (len(seat.stances) == 1 and offered <= seat.memory[_BEST]):
                return NO
            seat.memory[_BEST] = offered
            return YES
        return round if round <= last else stand_firm(seat, round, last)
