"""An agent that builds outcomes of its own."""

import quidpro


class MeetHalfway(quidpro.Agent):
    """Starts from its best outcome, and takes over as many of the other side's values as it can afford."""

    def __init__(self) -> None:
        self.top = self.utility(self.best)

    def act(self, turn: quidpro.Turn) -> quidpro.Action:
        if self.top < self.reservation:
            return quidpro.WALK_AWAY
        aspiration = self.top - (self.top - self.reservation) * turn.time**3
        if turn.offer is None:
            return self.best
        if self.utility(turn.offer) >= aspiration:
            return quidpro.ACCEPT
        offer = self.best
        for position in self.random.sample(range(len(offer)), len(offer)):
            blend = (*offer[:position], turn.offer[position], *offer[position + 1 :])
            if blend in self.space and self.utility(blend) >= aspiration:
                offer = blend
        return offer
