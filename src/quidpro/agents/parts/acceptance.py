"""When to accept (Baarslag, Hindriks and Jonker 2014). Whatever a rule says, nothing under the reservation value is."""

from typing import Literal

import numpy as np
from numba.extending import register_jitable
from pydantic import Field

from quidpro.agents.bidding import lean
from quidpro.agents.parts.mind import Mind
from quidpro.agents.parts.part import Acceptance, accepts, packed
from quidpro.documents import Number
from quidpro.frozen import Floats
from quidpro.negotiation.agent import Agent
from quidpro.negotiation.compiled_agent import Seat

_SLICES = 128


class Constant(Acceptance):
    """Accepts what is worth `utility` or more."""

    utility: Number = 0.8

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> bool:
        return mind.offered >= seat.memory[0]


class Next(Acceptance):
    """Accepts if `scale` × the offer + `gap` is as good as its own next offer."""

    scale: Number = Field(1.0, gt=0)
    gap: Number = 0.0

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> bool:
        return seat.memory[0] * mind.offered + seat.memory[1] >= mind.planned


class Time(Acceptance):
    """Accepts anything from the time `after` on."""

    after: Number = Field(0.98, ge=0, le=1)

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> bool:
        return mind.time >= seat.memory[0]


class LastChance(Acceptance):
    """Accepts anything once no offer of its own could still become the deal."""

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> bool:
        return mind.chances < 1


class Window(Acceptance):
    """Accepts what is as good as the `best` or the `mean` offer of a past stretch as long as the time that is left."""

    beats: Literal["best", "mean"] = "best"

    def start(self, agent: Agent) -> Floats:
        """For each slice of time, the best offer, and the sum and number of the offers."""
        return np.concatenate([[self.beats == "best"], np.tile([-np.inf, 0, 0], _SLICES)])

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> bool:
        if mind.offered == -np.inf:
            return False
        now = _slice(mind.time)
        best, total, count = -np.inf, 0.0, 0.0
        for at in range(_slice(2 * mind.time - 1), now + 1, 3):
            best, total, count = max(best, seat.memory[at]), total + seat.memory[at + 1], count + seat.memory[at + 2]
        seat.memory[now] = max(seat.memory[now], mind.offered)
        seat.memory[now + 1] += mind.offered
        seat.memory[now + 2] += 1
        if not count:
            return False
        return mind.offered >= best if seat.memory[0] else mind.offered * count >= total * (1 - np.sign(total) * 1e-12)


@register_jitable
def _slice(time: float) -> int:
    """Slices narrow towards the deadline, where the windows are short."""
    return 1 + 3 * min(int(_SLICES * (1 - np.sqrt(np.sqrt(1 - max(time, 0.0))))), _SLICES - 1)


class _Joined(Acceptance):
    rules: tuple[Acceptance, ...] = Field(min_length=1, max_length=100)

    def start(self, agent: Agent) -> Floats:
        return packed(self.rules, agent)

    def address(self) -> int:
        for rule in self.rules:
            rule.address()
        return super().address()


class AnyOf(_Joined):
    """Accepts if one of its rules does."""

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> bool:
        return _in_favour(seat, mind) > 0


class AllOf(_Joined):
    """Accepts if all its rules do."""

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> bool:
        return _in_favour(seat, mind) == seat.memory[0]


@register_jitable
def _in_favour(seat: Seat, mind: Mind) -> int:
    """Every rule is asked, since it may keep a record."""
    count = 0
    for number in range(int(seat.memory[0])):
        count += accepts(seat.memory, number, seat, mind)
    return count
