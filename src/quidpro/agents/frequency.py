"""An agent with a frequency model of its opponents (after van Krimpen, Looije and Hajizadeh 2013)."""

import numpy as np
from numba.extending import register_jitable

from quidpro.agents.bidding import accept_or_offer, aspiration, count_above, lean
from quidpro.frozen import Floats
from quidpro.negotiation.compiled_agent import KEY, LEVELS, CompiledAgent, Seat
from quidpro.preferences.chance import uniform

_WIDTH, _FAVOURITE, _COUNTS = range(3)
_TRIES = 32  # rungs scored per move, beside the favourite so far


class Frequency(CompiledAgent):
    """Concedes as `boulware` does, but offers the outcome whose values the others have asked for most."""

    def memory(self) -> Floats:
        width = int(self.space.level_counts.max())
        memory = np.zeros(_COUNTS + width * len(self.space.issues))
        memory[_WIDTH] = width
        return memory

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        width = int(seat.memory[_WIDTH])
        for other in range(len(seat.stances)):
            if seat.stances[other, KEY] >= 0:
                for issue in range(seat.levels.shape[1]):
                    # Early offers say most about what a party wants.
                    seat.memory[_COUNTS + issue * width + int(seat.stances[other, LEVELS + issue])] += 1 - time
        threshold = aspiration(seat, time, 4.0)
        choices = count_above(seat, threshold)
        favourite = int(seat.memory[_FAVOURITE])
        record = _appeal(seat, favourite, width)
        for attempt in range(min(choices, _TRIES)):
            rung = attempt if choices <= _TRIES else int(uniform(seat.seed, round * _TRIES + attempt) * choices)
            appeal = _appeal(seat, rung, width)
            if appeal > record:
                favourite = rung
                record = appeal
        # Saying the same thing each round would stall an opponent that answers only new offers.
        stale = favourite == seat.memory[_FAVOURITE] and round % 2 == 1
        seat.memory[_FAVOURITE] = favourite
        return accept_or_offer(seat, offered, threshold, choices - 1 if stale else favourite)


@register_jitable
def _appeal(seat: Seat, rung: int, width: int) -> float:
    """An issue on which the others hold still counts for more, because its counts pile up on one value."""
    total = 0.0
    for issue in range(seat.levels.shape[1]):
        total += seat.memory[_COUNTS + issue * width + seat.levels[rung, issue]]
    return total
