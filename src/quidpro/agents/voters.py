"""The voters of mediated single text (Klein, Faratin, Sayama and Bar-Yam 2003)."""

import math

import numpy as np

from quidpro.agents.bidding import accept_or_offer, aspiration, count_above, lean
from quidpro.agents.endgame import closing
from quidpro.errors import InputError
from quidpro.frozen import Floats
from quidpro.negotiation.compiled_agent import CompiledAgent, Seat
from quidpro.negotiation.protocols import SINGLE_TEXT
from quidpro.negotiation.protocols.board import NO, SIGN, YES
from quidpro.preferences.chance import uniform
from quidpro.preferences.issues import finite

_PICKY, _COLD = 0.1, 0.9  # until when it holds out for a first text that it could sign, and when it has cooled


class Annealer(CompiledAgent):
    """Under single text, accepts a worse draft by a chance that falls with the loss and with time."""

    temperature = 0.1

    def __init__(self, temperature: float | None = None) -> None:
        """At first it accepts a loss of this share of its utility's range with probability 1/e."""
        if temperature is not None:
            self.temperature = finite(temperature, "the temperature")
        if self.temperature < 0:
            raise InputError(f"the temperature can't be negative, as {temperature} is")

    def memory(self) -> Floats:
        return np.array([self.temperature * np.ptp(self.ladder.utilities[[0, -1]])])

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        if seat.protocol != SINGLE_TEXT:  # with no text to compare with, it concedes evenly
            threshold = aspiration(seat, time, 1.0)
            return accept_or_offer(seat, offered, threshold, count_above(seat, threshold) - 1)
        if seat.asked == SIGN:
            return YES if closing(seat, round, time) and offered >= seat.reservation else NO
        if seat.text == -np.inf:
            return YES if offered >= seat.reservation or time > _PICKY else NO
        allowed = -seat.memory[0] * max(1 - time / _COLD, 0.0) * math.log(1 - uniform(seat.seed, round))
        return YES if offered >= max(seat.text - allowed, min(seat.text, seat.reservation)) else NO


class HillClimber(Annealer):
    """Under single text, accepts a draft only if it is no worse than the working text."""

    temperature = 0.0

    def __init__(self) -> None:
        pass
