"""Models that count the values in an opponent's offers."""

import math

import numpy as np
from numba.extending import register_jitable
from pydantic import Field

from quidpro.agents.bidding import lean
from quidpro.agents.parts.mind import SEEN, SIZE, Mind, normalise
from quidpro.agents.parts.part import Model
from quidpro.documents import Number
from quidpro.frozen import Floats
from quidpro.negotiation.agent import Agent
from quidpro.negotiation.compiled_agent import LEVELS, Seat
from quidpro.negotiation.contracts import shaped


def _ledgers(agent: Agent, tables: int) -> Floats:
    """For each opponent and issue: a weight, the last level, and so many tables of counts by level."""
    ledgers = np.zeros(((agent.parties - 1) * len(agent.space.issues), 2 + tables * agent.space.level_counts.max()))
    ledgers[:, :2] = 1 / len(agent.space.issues), -1
    return ledgers


@register_jitable
def _publish(ledgers: Floats, mind: Mind, other: int, roots: int) -> None:
    """A value's estimate is its issue's weight times its share of the top count, after so many square roots."""
    for issue in range(len(mind.issues)):
        ledger, size, top = ledgers[other, issue], int(mind.issues[issue, SIZE]), 0.0
        for level in range(size):
            top = max(top, ledger[2 + level])
        for level in range(size):
            share = (1 + ledger[2 + level]) / (1 + top)
            for _ in range(roots):
                share = math.sqrt(share)
            mind.estimates[other, issue, level] = ledger[0] * share
    normalise(mind, other)


class Frequency(Model):
    """A value is worth more the more it is asked for. An issue gains `rate` in weight when its value is kept.

    After van Krimpen, Looije and Hajizadeh 2013.
    """

    rate: Number = Field(0.1, ge=0, le=1000)

    def memory(self, agent: Agent) -> Floats:
        return _ledgers(agent, 1)

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> None:
        rate, (others, issues, width) = seat.memory[0], mind.estimates.shape
        ledgers = shaped(seat.memory[1:], (others, issues, 2 + width))
        for other in range(others):
            if mind.opponents[other, SEEN]:
                for issue in range(len(mind.issues)):
                    ledger, level = ledgers[other, issue], seat.stances[other, LEVELS + issue]
                    ledger[0] += rate * (ledger[1] == level)
                    ledger[1] = level
                    ledger[2 + int(level)] += 1
                _publish(ledgers, mind, other, 0)


class WindowedFrequency(Model):
    """Compares each `window` of offers with the one before (Tunalı, Aydoğan and Sanchez-Anguix 2017).

    If a χ² test finds a concession on some issue, those without a change gain `rate` × (1 − t^5) in weight. Counts are
    damped by a fourth root.
    """

    window: int = Field(10, ge=2, le=1_000_000)
    rate: Number = Field(0.1, ge=0, le=1000)

    def memory(self, agent: Agent) -> Floats:
        """The tables are of all offers, of this window and of the last."""
        return _ledgers(agent, 3)

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> None:
        window, rate, (others, issues, width) = seat.memory[0], seat.memory[1], mind.estimates.shape
        ledgers = shaped(seat.memory[2:], (others, issues, 2 + 3 * width))
        for other in range(others):
            seen = mind.opponents[other, SEEN]
            if not seen:
                continue
            for issue in range(len(mind.issues)):
                ledger, level = ledgers[other, issue], int(seat.stances[other, LEVELS + issue])
                ledger[2 + level] += 1
                ledger[2 + width + level] += 1
            if seen % window == 0:
                _close_window(ledgers, mind, other, rate * (1 - mind.time**5) * (seen > window))
            _publish(ledgers, mind, other, 2)


@register_jitable
def _close_window(ledgers: Floats, mind: Mind, other: int, gain: float) -> None:
    width, conceded = mind.estimates.shape[2], False
    for issue in range(len(mind.issues)):
        ledger = ledgers[other, issue]
        statistic, freedom, shift = 0.0, -1, 0.0
        for level in range(width):
            now, before = ledger[2 + width + level], ledger[2 + 2 * width + level]
            if now + before:
                statistic, freedom = statistic + (now - before) ** 2 / (now + before), freedom + 1
                shift += (now - before) * mind.estimates[other, issue, level]
            ledger[2 + width + level], ledger[2 + 2 * width + level] = 0, now
        ledger[1] = freedom > 0 and statistic > _critical(freedom)
        conceded |= ledger[1] > 0 and shift < 0
    for issue in range(len(mind.issues)):
        ledger = ledgers[other, issue]
        ledger[0] += gain * (conceded and not ledger[1])


@register_jitable
def _critical(freedom: int) -> float:
    """The 95% point of χ², by Wilson and Hilferty's formula."""
    spread = 2 / (9 * freedom)
    return freedom * (1 - spread + 1.645 * math.sqrt(spread)) ** 3
