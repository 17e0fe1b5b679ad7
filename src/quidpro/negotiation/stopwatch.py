"""A deadline in seconds."""

import time as clock
from typing import Any

from quidpro.negotiation.agent import Act, Action, Turn
from quidpro.negotiation.rules import PACE, Rules
from quidpro.negotiation.watch import NOBODY, SEAT


class DeadlineError(Exception):
    pass


class Stopwatch:
    """The clock runs from the first move. A move that ends after it doesn't count."""

    def __init__(self, rules: Rules, beat: Any) -> None:
        assert rules.seconds is not None
        self.seconds, self.paced, self.beat = rules.seconds, rules.rounds is None, beat
        self.started = self.now = 0.0
        self.times: list[float] = []

    def _elapsed(self) -> float:
        if (elapsed := (clock.perf_counter() - self.started) / self.seconds) >= 1:
            raise DeadlineError
        return elapsed

    def timing(self, act: Act) -> Act:
        def timed(turn: Turn) -> Action:
            if not self.times:
                self.started = clock.perf_counter()
            while self.paced and (early := turn.round / PACE - self._elapsed()) > 0:
                seat, self.beat[SEAT] = self.beat[SEAT], NOBODY
                clock.sleep(early * self.seconds)
                self.beat[SEAT] = seat
            turn.time = self.now = max(turn.time, self._elapsed())
            self.times.append(self.now)
            action = act(turn)
            self._elapsed()
            return action

        return timed
