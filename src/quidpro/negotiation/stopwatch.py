"""A deadline in seconds."""

import asyncio
import time as clock
from collections.abc import Awaitable, Callable
from typing import Any

from quidpro.negotiation.agent import Act, Action, Turn
from quidpro.negotiation.rules import PACE, Rules
from quidpro.negotiation.watch import NOBODY, SEAT

AsyncAct = Callable[[Turn], Awaitable[Action]]


class DeadlineError(Exception):
    pass


class Stopwatch:
    """The clock runs from the first move. A move that ends after it doesn't count."""

    def __init__(self, rules: Rules, beat: Any) -> None:
        assert rules.seconds is not None
        self.seconds, self.paced, self.beat = rules.seconds, rules.rounds is None, beat
        self.started = self.now = 0.0
        self.times: list[float] = []
        self.outage: Callable[[], float] = float
        """Gives the seconds so far that don't count."""

    def _elapsed(self) -> float:
        if (elapsed := (clock.perf_counter() - self.outage() - self.started) / self.seconds) >= 1:
            raise DeadlineError
        return elapsed

    def _too_early(self, turn: Turn) -> float:
        """The seconds to wait before this turn. If there are none, the turn gets its time."""
        if not self.started:
            self.started = clock.perf_counter() - self.outage()
        if self.paced and (early := turn.round / PACE - self._elapsed()) > 0:
            return early * self.seconds
        turn.time = self.now = max(turn.time, self.now, self._elapsed())
        self.times.append(self.now)
        return 0

    def timing(self, act: Act) -> Act:
        def timed(turn: Turn) -> Action:
            seat, self.beat[SEAT] = self.beat[SEAT], NOBODY
            while wait := self._too_early(turn):
                clock.sleep(wait)
            self.beat[SEAT] = seat
            action = act(turn)
            self._elapsed()
            return action

        return timed

    def timing_async(self, act: AsyncAct) -> AsyncAct:
        async def timed(turn: Turn) -> Action:
            seat, self.beat[SEAT] = self.beat[SEAT], NOBODY
            while wait := self._too_early(turn):
                await asyncio.sleep(wait)
            self.beat[SEAT] = seat
            action = await act(turn)
            self._elapsed()
            return action

        return timed
