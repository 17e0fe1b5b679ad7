"""Zeuthen's strategy: the party with more to lose from a conflict concedes (Zeuthen 1930; Harsanyi 1956)."""

import numpy as np
from numba.extending import register_jitable

from quidpro.agents.bidding import lean
from quidpro.agents.endgame import closing, stand_firm
from quidpro.frozen import Floats
from quidpro.negotiation.compiled_agent import APPRAISALS, KEY, RESERVATION, UTILITY, CompiledAgent, Seat
from quidpro.negotiation.protocols import MONOTONIC_CONCESSION, ONE_TO_MANY
from quidpro.negotiation.referee import ACCEPT, WALK_AWAY

_RUNG, _ESTIMATES = range(2)


@register_jitable
def nash_product(gain: float, their_gain: float) -> float:
    """It is -1 for an outcome that either party would refuse."""
    return gain * their_gain if gain >= 0 and their_gain >= 0 else -1.0


@register_jitable
def minimal_concession(
    utilities: Floats, reservation: float, theirs: Floats, their_reservation: float, rung: int, rival: float
) -> int:
    """The rung to offer after `rung`, which is -1 before the first offer. It stays -1 if no rung suits both parties.

    `theirs` is the other party's utility for each rung, known or estimated, and `rival` is the `nash_product` of its
    offer, or -1 without one. A party's willingness to risk a conflict is the share of its gain that it would lose by
    accepting, and the party that is less willing is the one whose offer has the lower product. That party, or both
    in a tie, moves to its best rung that is better for the other and turns the comparison.
    """
    if rung >= 0 and nash_product(utilities[rung] - reservation, theirs[rung] - their_reservation) > rival:
        return rung
    found, least = rung, max(rival, 0.0) if rung >= 0 else 0.0
    for candidate in range(rung + 1, len(utilities)):
        if utilities[candidate] < (reservation if found == rung else utilities[found]):
            break
        product = nash_product(utilities[candidate] - reservation, theirs[candidate] - their_reservation)
        if product >= least and (found < 0 or theirs[candidate] > theirs[found]):
            found = candidate
    return found


class Zeuthen(CompiledAgent):
    """Concedes when it has more to lose from a conflict, just enough to turn that. It wants full information."""

    def memory(self) -> Floats:
        """Its rung, and what each rung gains the others, unless `Seat.others` has that as it is."""
        if len(self.others) == 1:
            return np.array([-1.0])
        if not self.others or self.protocol == "one-to-many":  # it takes its loss for their gain
            return np.concatenate([[-1], self.ladder.utilities[0] - self.ladder.utilities])
        gains = self.disclosed - [[party.reservation] for party in self.others]
        return np.concatenate([[-1], np.where((gains >= 0).all(axis=0), gains.prod(axis=0), -1)])

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        last, rival = int(seat.memory[_RUNG]), np.inf
        for row in range(len(seat.stances)):
            rival = min(rival, _product(seat, row))
        if len(seat.others) == 1:
            theirs, their_reservation = seat.others[0], seat.views[0, RESERVATION]
            rung = minimal_concession(seat.utilities, seat.reservation, theirs, their_reservation, last, rival)
        else:
            rung = minimal_concession(seat.utilities, seat.reservation, seat.memory[_ESTIMATES:], 0.0, last, rival)
        seat.memory[_RUNG] = rung
        if offered >= (seat.reservation if rung < 0 or closing(seat, round, time) else seat.utilities[rung]):
            return ACCEPT.value
        if rung < 0:
            return WALK_AWAY.value
        return stand_firm(seat, round, rung) if rung == last and seat.protocol == MONOTONIC_CONCESSION else rung


@register_jitable
def _product(seat: Seat, row: int) -> float:
    """Of another party's offer."""
    worth = seat.stances[row, UTILITY]
    if seat.stances[row, KEY] < 0:
        return -1.0
    if len(seat.others) == 0 or (len(seat.others) > 1 and seat.protocol == ONE_TO_MANY):
        return nash_product(worth - seat.reservation, seat.utilities[0] - worth)
    joint = 1.0
    for other in range(len(seat.views)):
        joint = nash_product(joint, seat.views[other, APPRAISALS + row] - seat.views[other, RESERVATION])
    return nash_product(worth - seat.reservation, joint)
