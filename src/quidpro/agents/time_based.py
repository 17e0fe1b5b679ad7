"""Agents that concede with time alone (Faratin, Sierra and Jennings 1998)."""

import numpy as np
from numba import njit

from quidpro.agents.bidding import aspiration, hold_out_for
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
    @njit(cache=True)
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        return hold_out_for(seat, offered, aspiration(seat, time, seat.memory[0]))


class Boulware(TimeBased):
    """Concedes late: it aspires to 1 − t^4."""

    exponent = 4.0


class Linear(TimeBased):
    """Concedes evenly: it aspires to 1 − t."""


class Conceder(TimeBased):
    """Concedes early: it aspires to 1 − t^0.25."""

    exponent = 0.25
