"""The smallest useful agent. Try it with

quidpro negotiate scenarios/job_offer.yaml --agents agents/stubborn.py:Stubborn,boulware
"""

import quidpro


class Stubborn(quidpro.Agent):
    def __init__(self, demand: float = 0.8) -> None:
        self.demand = demand

    def act(self, turn: quidpro.Turn) -> quidpro.Action:
        if turn.offer is not None and self.utility(turn.offer) >= self.demand:
            return quidpro.ACCEPT
        return self.worst_above(self.demand)
