"""Time-based agents in plain Python, as a user would write them."""

import quidpro


class PlainAgent(quidpro.Agent):
    exponent: float

    def __init__(self) -> None:
        self.top = self.utility(self.best)
        self.span = self.top - self.utility(self.worst_above(self.reservation))

    def act(self, turn: quidpro.Turn) -> quidpro.Action:
        threshold = self.top - self.span * turn.time**self.exponent
        if turn.offer is not None and self.utility(turn.offer) >= threshold:
            return quidpro.ACCEPT
        return self.worst_above(threshold)


class Late(PlainAgent):
    exponent = 4.0


class Even(PlainAgent):
    exponent = 1.0


class Early(PlainAgent):
    exponent = 0.25
