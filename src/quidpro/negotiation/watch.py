"""Time limits, kept by sampling.

A loop only writes down whose move it is, in a *beat* that may be shared with another process. Whoever looks
at the beat a few times a second can tell which agent is slow, and a move pays nothing for a clock.
"""

import signal
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from numba.core.compiler_lock import global_compiler_lock

from quidpro.negotiation.rules import Rules

NEGOTIATION, ROUND, SEAT = range(3)
"""The slots of a beat. `ROUND` is -1 in a constructor, and `SEAT` is `NOBODY` while no agent runs."""
NOBODY = -1
_LONGEST_GAP = 0.5  # a longer wait between looks means that the looker slept, and so may the agent have


class Fault(NamedTuple):
    """What an agent did wrong, and when."""

    seat: int
    round: int
    kind: str
    """`exception`, `illegal-move`, `exit`, `move-limit` or `time-limit`."""
    message: str
    traceback: str = ""


class Interruption(BaseException):
    """Stops an agent from outside. It is no `Exception`, so that a careless `except` lets it through."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class Watch:
    def __init__(self, beat: Any, rules: Rules, grace: float = 0) -> None:
        self.beat, self.rules, self.grace = beat, rules, grace
        self.interval = max(min(rules.move_limit, rules.time_limit, 1) / 10, 0.001)
        self.caught: Fault | None = None
        """The fault that `alarm` last raised."""
        self._looked = time.monotonic()
        self._place = (-1, -1, NOBODY)
        self._stuck = 0.0
        self._spent: defaultdict[int, float] = defaultdict(float)

    def look(self) -> Fault | None:
        """Charge the time since the last look to the agent that is moving, and say if that is too much."""
        now, before = time.monotonic(), self._place
        gap, self._looked = min(now - self._looked, _LONGEST_GAP), now
        negotiation, round, seat = self._place = (self.beat[NEGOTIATION], self.beat[ROUND], self.beat[SEAT])
        self._stuck = self._stuck + gap if self._place == before else 0
        if negotiation != before[NEGOTIATION]:
            self._spent.clear()
        elif seat != NOBODY:
            self._spent[seat] += gap
            if self._stuck > self.rules.move_limit + self.grace:
                what = "its constructor" if round < 0 else "a move"
                return Fault(seat, round, "move-limit", f"{what} took more than {self.rules.move_limit:g} s")
            if self._spent[seat] > self.rules.time_limit + self.grace:
                return Fault(seat, round, "time-limit", f"its moves took more than {self.rules.time_limit:g} s")
        return None

    @contextmanager
    def alarm(self) -> Iterator[None]:
        """Raise `Interruption` inside an agent that is over a limit. This needs the main thread, and Unix."""
        if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
            yield
            return

        def ring(*_: object) -> None:
            if global_compiler_lock.is_locked():  # a kernel's first compile is no agent's doing
                self._looked = time.monotonic()
            elif fault := self.look():
                self.caught = fault
                raise Interruption(fault)

        started = time.monotonic()
        handler = signal.signal(signal.SIGALRM, ring)
        delay, interval = signal.setitimer(signal.ITIMER_REAL, self.interval, self.interval)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)
            if delay:  # the caller had a timer of its own
                signal.setitimer(signal.ITIMER_REAL, max(delay - (time.monotonic() - started), 1e-6), interval)
