"""A compiled agent: the same referee and results, at tens of millions of moves a second."""

import numpy as np

import quidpro


class LastMinute(quidpro.CompiledAgent):
    """Demands its best outcome until `patience` runs out, then takes any offer as good as the best it has seen."""

    def __init__(self, patience: float = 0.95) -> None:
        self.patience = patience

    def memory(self):
        return np.array([self.patience, self.reservation])

    @staticmethod
    def strategy(seat: quidpro.Seat, round: int, time: float, offered: float) -> int:
        seat.memory[1] = max(seat.memory[1], offered)
        if time >= seat.memory[0] and offered >= seat.memory[1]:
            return quidpro.ACCEPT
        if seat.utilities[0] < seat.reservation:
            return quidpro.WALK_AWAY
        return 0
