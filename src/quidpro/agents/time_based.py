"""Agents that concede with time alone (Faratin, Sierra and Jennings 1998)."""

import numpy as np

from quidpro.agents.bidding import accept_or_offer, aspiration, count_above, lean, slack
from quidpro.errors import InputError
from quidpro.frozen import Floats
from quidpro.negotiation.compiled_agent import CompiledAgent, Seat
from quidpro.preferences.issues import finite


class TimeBased(CompiledAgent):
    """Aspires to 1 − t^exponent, accepts what reaches that, and offers the worst outcome that does."""

    exponent = 1.0

    def __init__(self, exponent: float | None = None) -> None:
        if exponent is not None:
            self.exponent = finite(exponent, "the exponent")
        if self.exponent <= 0:
            raise InputError(f"the exponent must be positive, not {exponent}")

    def memory(self) -> Floats:
        return np.array([self.exponent])

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        threshold = aspiration(seat, time, seat.memory[0])
        rung = count_above(seat, threshold) - 1
        if 0 <= rung < len(seat.utilities) - 1:
            # As in NegMAS, the next outcome down is offered if it misses by under 1e-6 and is the nearer one.
            below = seat.utilities[rung + 1]
            if threshold - below < min(slack(seat) / 100, seat.utilities[rung] - threshold):
                rung += below >= seat.reservation
        return accept_or_offer(seat, offered, threshold, rung)


class Boulware(TimeBased):
    """Concedes late: it aspires to 1 − t^4."""

    exponent = 4.0


class Linear(TimeBased):
    """Concedes evenly: it aspires to 1 − t."""


class Conceder(TimeBased):
    """Concedes early: it aspires to 1 − t^0.25."""

    exponent = 0.25
