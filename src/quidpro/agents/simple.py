"""The two baselines: no concession, and no plan."""

from quidpro.agents.bidding import accept_or_offer, count_above, lean
from quidpro.agents.endgame import stand_firm
from quidpro.negotiation.compiled_agent import CompiledAgent, Seat
from quidpro.preferences.chance import uniform


class Hardliner(CompiledAgent):
    """Offers its best outcome, and accepts nothing less."""

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        move = accept_or_offer(seat, offered, seat.utilities[0], 0)
        return stand_firm(seat, round, move) if move >= 0 else move


class Random(CompiledAgent):
    """Draws an outcome at or above its reservation value, and offers it unless the standing offer is as good."""

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        rung = int(uniform(seat.seed, round) * count_above(seat, seat.reservation))
        return accept_or_offer(seat, offered, seat.utilities[rung], rung)
