"""What to offer. With a model, a rule that sets a target offers what the others seem to like best above it."""

import numpy as np
from pydantic import Field

from quidpro.agents import micro
from quidpro.agents.bidding import aspiration, count_above, floor, lean
from quidpro.agents.parts.choosing import TRIES, favourite, nash_rung, tried
from quidpro.agents.parts.mind import (
    BEST,
    BEST_RUNG,
    FIRST,
    FRESH,
    ORDERED,
    SEEN,
    SIZE,
    Mind,
    appeal,
    demand,
    least,
    modelled,
)
from quidpro.agents.parts.part import Bidding
from quidpro.agents.tit_for_tat import reciprocated
from quidpro.agents.zeuthen import minimal_concession, nash_product
from quidpro.documents import Number
from quidpro.frozen import Floats
from quidpro.negotiation.agent import Agent
from quidpro.negotiation.compiled_agent import LEVELS, UTILITY, Seat
from quidpro.preferences.chance import uniform

_micro = micro.Micro.strategy
_CANDIDATES = 512
_REVIEWS = 32  # times in a negotiation that the Nash point is looked for


class TimeBased(Bidding):
    """Its aspiration falls as t^`exponent` from 1 to `final` (Faratin, Sierra and Jennings 1998)."""

    exponent: Number = Field(4.0, gt=0)
    final: Number = Field(0.0, ge=0, le=1)

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> int:
        exponent, final = seat.memory[0], seat.memory[1]
        target = aspiration(seat, mind.time, exponent)
        return favourite(
            seat, mind, count_above(seat, min(target + final * (seat.utilities[0] - target), seat.utilities[0])) - 1
        )


class TitForTat(Bidding):
    """Gives up `reciprocity` times the utility that the least yielding opponent has given it, and `goodwill` of its
    range by the deadline (Faratin, Sierra and Jennings 1998)."""

    reciprocity: Number = Field(1.0, ge=0, le=1000)
    goodwill: Number = Field(0.1, ge=0, le=1)

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> int:
        received = np.inf
        for record in mind.opponents:
            received = min(received, record[BEST] - record[FIRST] if record[SEEN] else 0.0)
        target = reciprocated(seat, seat.memory[0] * received, seat.memory[1] * mind.time)
        return favourite(seat, mind, count_above(seat, target) - 1)


class TradeOff(Bidding):
    """Aspires to 1 − t^`exponent`. Within `band` above that, it offers what is most like the others' last offers.

    After Faratin, Sierra and Jennings 2002. A model weights the issues.
    """

    exponent: Number = Field(4.0, gt=0)
    band: Number = Field(0.05, ge=0, le=1)

    def memory(self, agent: Agent) -> Floats:
        return np.ones((agent.parties - 1) * len(agent.space.issues))

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> int:
        target, weights, issues = aspiration(seat, mind.time, seat.memory[0]), seat.memory[2:], len(mind.issues)
        end = count_above(seat, target)
        start = min(count_above(seat, target + seat.memory[1] * (seat.utilities[0] - floor(seat))), end - 1)
        if not least(mind, SEEN):
            return end - 1
        for at in range(len(weights) * modelled(mind)):
            weights[at] = 1e-9
            for worth in mind.estimates[at // issues, at % issues]:
                weights[at] = max(weights[at], worth)
        found, record, shift = start, np.inf, uniform(seat.seed, mind.round)
        for attempt in range(min(end - start, TRIES) + (start <= mind.previous < end)):
            rung = tried(start, end, TRIES, shift, attempt) if attempt < min(end - start, TRIES) else mind.previous
            distance = 0.0
            for other in range(len(seat.stances)):
                for issue in range(issues):
                    gap = abs(seat.levels[rung, issue] - seat.stances[other, LEVELS + issue])
                    apart = gap / mind.issues[issue, SIZE] if mind.issues[issue, ORDERED] else min(gap, 1.0)
                    distance += weights[other * issues + issue] * apart
            if distance < record:
                found, record = rung, distance
        return found


class Micro(Bidding):
    """Steps down one rung for each new offer of the others (de Jonge 2022). It has no use for a model."""

    def memory(self, agent: Agent) -> Floats:
        return micro.Micro.memory(agent)  # type: ignore[arg-type]

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> int:
        return _micro(seat, mind.round, mind.time, -np.inf)


class Zeuthen(Bidding):
    """Concedes when, by its model, it has more to lose from a conflict than the others, and just enough to turn that.

    Without a model it takes its loss for their gain.
    """

    def memory(self, agent: Agent) -> Floats:
        """Its place among its candidates; then their rungs, their utilities, and their worth to the others."""
        ladder = agent.ladder
        rungs = np.unique(np.linspace(0, max(ladder.count_above(agent.reservation) - 1, 0), _CANDIDATES).astype(int))
        return np.concatenate([[0], rungs, ladder.utilities[rungs], ladder.utilities[0] - ladder.utilities[rungs]])

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> int:
        if not least(mind, SEEN):
            return 0
        count, memory, rival, news = len(seat.memory) // 3, seat.memory, np.inf, False
        rungs, own, theirs = memory[1 : 1 + count], memory[1 + count : 1 + 2 * count], memory[1 + 2 * count :]
        for other in range(len(seat.stances)):
            worth, news = seat.stances[other, UTILITY], news or mind.opponents[other, FRESH] > 0
            gain = demand(seat, mind, other) if modelled(mind) else own[0] - worth
            rival = min(rival, nash_product(worth - floor(seat), gain))
        for at in range(count * (news and modelled(mind))):
            theirs[at] = appeal(seat, mind, int(rungs[at]))
        memory[0] = minimal_concession(own, floor(seat), theirs, 0.0, int(memory[0]), rival)
        return int(rungs[int(memory[0])])


class NiceTitForTat(Bidding):
    """Goes as far towards the Nash point as the others have come (Baarslag, Hindriks and Jonker 2013).

    From the time `hurry` on it closes the rest of the gap, sooner under a discount. Without a model, it takes the Nash
    point to lie halfway between the others' first offer and its own best.
    """

    hurry: Number = Field(0.9, ge=0, lt=1)

    def memory(self, agent: Agent) -> Floats:
        """When it last looked for the Nash point, and what that is worth."""
        return np.array([-1, 0])

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> int:
        if not least(mind, SEEN):
            return 0
        memory, top, first, best = (
            seat.memory,
            seat.utilities[0],
            max(least(mind, FIRST), floor(seat)),
            least(mind, BEST),
        )
        if memory[1] < int(mind.time * _REVIEWS):
            memory[1] = int(mind.time * _REVIEWS)
            memory[2] = seat.utilities[nash_rung(seat, mind)] if modelled(mind) else (top + first) / 2
        nash, hurry = min(max(memory[2], first), top), memory[0] * seat.discount
        come = min(max(best - first, 0.0) / (nash - first), 1.0) if nash > first else 1.0
        come += (1 - come) * max(mind.time - hurry, 0.0) / (1 - hurry)
        target = max(top - come * (top - nash), nash)
        if len(mind.opponents) == 1 and best >= target and mind.opponents[0, BEST_RUNG] >= 0:
            return int(mind.opponents[0, BEST_RUNG])
        return favourite(seat, mind, count_above(seat, target) - 1)
