"""A buyer that plays several sellers off against each other (after Rahwan, Kowalczyk and Pham 2002)."""

import numpy as np
from numba.extending import register_jitable

from quidpro.agents.bidding import accept_or_offer, aspiration, count_above, floor, lean
from quidpro.agents.endgame import closing
from quidpro.agents.time_based import Boulware
from quidpro.frozen import Floats
from quidpro.negotiation.compiled_agent import KEY, UTILITY, Seat
from quidpro.negotiation.protocols.one_to_many import BUYER


class Shopper(Boulware):
    """As the buyer of one-to-many, concedes like `boulware`, but only towards the best offer of another seller."""

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        best = second = -np.inf
        for seller in range(len(seat.stances) if seat.memory[1] else 0):
            # A closed thread shows the offer in hand, which is no alternative to itself.
            if seat.stances[seller, KEY] >= 0 and not _repeated(seat, seller):
                worth = seat.stances[seller, UTILITY]
                best, second = max(best, worth), max(second, min(best, worth))
        outside = second if offered >= best else best
        threshold, top, least = aspiration(seat, time, seat.memory[0]), seat.utilities[0], floor(seat)
        if outside > least:
            threshold = min(top, outside + (threshold - least) * (top - outside) / max(top - least, 1e-300))
        rung = count_above(seat, threshold) - 1
        return accept_or_offer(
            seat, offered, best if second > least and closing(seat, round, time) else threshold, rung
        )

    def memory(self) -> Floats:
        return np.array([self.exponent, self.seat == BUYER and self.protocol == "one-to-many"])


@register_jitable
def _repeated(seat: Seat, seller: int) -> bool:
    found = False
    for earlier in range(seller):
        found |= seat.stances[earlier, KEY] == seat.stances[seller, KEY]
    return found
