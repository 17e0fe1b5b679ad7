"""Plays one negotiation between any agents."""

import random
import reprlib
import signal
import time as clock
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from quidpro.errors import InputError
from quidpro.negotiation import referee
from quidpro.negotiation.agent import Action, History, PublicMove, Turn
from quidpro.negotiation.arena import Arena
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.referee import ACCEPT, FAULT, OUT_OF_ROUNDS, OUT_OF_SECONDS, WALK_AWAY, time_in
from quidpro.negotiation.rules import PACE, Rules
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import NOBODY, ROUND, SEAT, Fault, Interruption, Watch

Entry = tuple[Action, int]
"""A move as agents see it, and as the referee does."""
_ACCEPTED, _WALKED = (ACCEPT, int(ACCEPT)), (WALK_AWAY, int(WALK_AWAY))
_OWN_FOLDER = str(Path(__file__).parent)


class _IllegalMoveError(Exception):
    pass


def play(
    arena: Arena, entrants: Sequence[Entrant], first: int, seed: int, watch: Watch, known: Fault | None = None
) -> Transcript:
    """`known` is a fault that killed an earlier attempt. Play stops short of it, and ends with it."""
    rules, beat, parties = watch.rules, watch.beat, len(entrants)
    order = [(first + offset) % parties for offset in range(parties)]
    entries: list[Entry] = []
    stopwatch = None if rules.seconds is None else _Stopwatch(rules, beat)
    # Agents that draw from the global generators are reproducible too.
    random.seed(seed)
    np.random.seed(seed & 0xFFFFFFFF)
    watch.caught = fault = None
    seat, round, time, backers = first, -1, 0.0, 0
    try:
        try:
            beat[ROUND] = round
            players = []
            for seat in order:
                beat[SEAT] = seat
                if known and (known.round, known.seat) == (round, seat):
                    raise Interruption(known)
                act = entrants[seat].create(arena.briefing(seat, rules, seed)).act
                players.append(
                    (
                        seat,
                        _stopping(act, known) if known and known.seat == seat else act,
                        _history(entries, order),
                    )
                )
            # Every name below is local, because this loop runs millions of times.
            offer = proposer = None
            admit, record, step, new, rounds = (
                arena.admit,
                entries.append,
                referee.step,
                tuple.__new__,
                rules.rounds,
            )
            for round in range(rounds or PACE + 1):
                beat[ROUND] = round
                time = time_in(round, rounds) if rounds else 0.0
                for seat, act, history in players:
                    if stopwatch:
                        time = stopwatch.start_move(round, time)
                    beat[SEAT] = seat
                    action = act(new(Turn, (offer, time, round, proposer, history))) if time < 1 else None
                    if stopwatch and stopwatch.is_late():
                        backers, time = ~OUT_OF_SECONDS, 1.0
                        break
                    if action is ACCEPT:
                        entry = _ACCEPTED
                    elif action is WALK_AWAY:
                        entry = _WALKED
                    else:
                        try:
                            entry = admit(action)
                        except (InputError, TypeError):
                            entry = _admit_slowly(arena, action)
                        offer, proposer = entry[0], seat
                    backers = step(entry[1], backers, parties)
                    if backers == -1 - FAULT:
                        raise _IllegalMoveError("accepted when there was no offer")
                    record(entry)
                    if backers < 0:
                        break
                if backers < 0:
                    break
            else:
                backers, time = ~OUT_OF_ROUNDS, 1.0
        finally:
            beat[SEAT] = NOBODY
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and _user_can_interrupt():
            raise
        fault = _blame(error, seat, round)
    # An agent that swallowed its interruption is at fault all the same.
    fault = known or (
        fault if watch.caught is None or (fault and fault.kind == watch.caught.kind) else watch.caught
    )
    times = None if stopwatch is None else np.array(stopwatch.times[: len(entries)])
    return Transcript(FAULT if fault else ~backers, round + 1, time, *_compact(arena, entries), times, fault)


class _Stopwatch:
    """Keeps a deadline in seconds, which runs from the first move. A move that ends after it doesn't count."""

    def __init__(self, rules: Rules, beat: Any) -> None:
        assert rules.seconds is not None
        self.seconds, self.paced, self.beat = rules.seconds, rules.rounds is None, beat
        self.started = 0.0
        self.times: list[float] = []

    def _elapsed(self) -> float:
        return (clock.perf_counter() - self.started) / self.seconds

    def start_move(self, round: int, time: float) -> float:
        if not self.times:
            self.started = clock.perf_counter()
        while self.paced and (early := round / PACE - self._elapsed()) > 0:
            self.beat[SEAT] = NOBODY
            clock.sleep(early * self.seconds)
        self.times.append(max(time, self._elapsed()))
        return self.times[-1]

    def is_late(self) -> bool:
        return self._elapsed() >= 1


def _history(entries: list[Entry], order: list[int]) -> History:
    def move(index: int) -> PublicMove:
        round, offset = divmod(index, len(order))
        return PublicMove(round, order[offset], entries[index][0])

    return History(lambda: len(entries), move)


def _stopping(act: Callable[[Turn], Action], known: Fault) -> Callable[[Turn], Action]:
    def stopped(turn: Turn) -> Action:
        if turn.round >= known.round:
            raise Interruption(known)
        return act(turn)

    return stopped


def _admit_slowly(arena: Arena, action: object) -> Entry:
    """A list or a mapping is as good as a tuple, but can't be looked up."""
    try:
        return arena.admit(arena.space.decode(arena.space.encode(action)))
    except (InputError, TypeError) as error:
        hint = "; did `act` forget to return?" if action is None else ""
        raise _IllegalMoveError(f"returned {reprlib.repr(action)}: {error}{hint}") from None


def _user_can_interrupt() -> bool:
    """Workers ignore Ctrl-C, so a `KeyboardInterrupt` there is the agent's own doing."""
    return signal.getsignal(signal.SIGINT) is not signal.SIG_IGN


def _blame(error: BaseException, seat: int, round: int) -> Fault:
    if isinstance(error, _IllegalMoveError):
        return Fault(seat, round, "illegal-move", str(error))
    report = traceback.TracebackException.from_exception(error, limit=-50)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OWN_FOLDER)]
    text = "".join(report.format())[-20_000:]
    if isinstance(error, Interruption):
        return error.fault._replace(traceback=_printable(text))
    message = "".join(report.format_exception_only()).strip()[:1000]
    kind = "exit" if isinstance(error, SystemExit) else "exception"
    return Fault(seat, round, kind, _printable(message), _printable(text))


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _compact(arena: Arena, entries: list[Entry]) -> tuple[Any, Any]:
    moves = np.fromiter(map(itemgetter(1), entries), np.int64, len(entries))
    if arena.space.listed:
        return moves, None
    offers = np.flatnonzero(moves >= 0)
    _, firsts, moves[offers] = np.unique(moves[offers], return_index=True, return_inverse=True)
    rows = [arena.space.encode(entries[index][0]) for index in offers[firsts].tolist()]
    return moves, np.array(rows, float).reshape(-1, len(arena.space.issues))


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """`play` seeds the global generators. This puts them back for the caller."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
