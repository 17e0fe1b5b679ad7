"""Plays one negotiation between any agents."""

import reprlib
import signal
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from quidpro.errors import InputError
from quidpro.negotiation import referee
from quidpro.negotiation.agent import Act, Action, History, PublicMove, Turn
from quidpro.negotiation.arena import Arena
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.referee import ACCEPT, FAULT, OUT_OF_ROUNDS, OUT_OF_SECONDS, WALK_AWAY, time_in
from quidpro.negotiation.rules import PACE
from quidpro.negotiation.seeding import seed_global_generators
from quidpro.negotiation.stopwatch import DeadlineError, Stopwatch
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import NOBODY, ROUND, SEAT, Fault, Interruption, Watch

Entry = tuple[Action, int]
"""A move as agents see it, and as the referee does."""
Player = tuple[int, Act, History]
_FOUL = ~FAULT
_ACCEPTED, _WALKED = (ACCEPT, int(ACCEPT)), (WALK_AWAY, int(WALK_AWAY))
_OWN_FOLDER = str(Path(__file__).parents[1])


class _IllegalMoveError(Exception):
    pass


def play(
    arena: Arena, entrants: Sequence[Entrant], first: int, seed: int, watch: Watch, known: Fault | None = None
) -> Transcript:
    """`known` is a fault that killed an earlier attempt. Play stops short of it, and ends with it."""
    rules, beat = watch.rules, watch.beat
    order = [(first + offset) % len(entrants) for offset in range(len(entrants))]
    stopwatch = None if rules.seconds is None else Stopwatch(rules, beat)
    entries: list[Entry] = []
    players: list[Player] = []

    def seated(seat: int) -> Player:
        beat[SEAT] = seat
        if known and (known.round, known.seat) == (-1, seat):
            raise Interruption(known)
        act: Act = entrants[seat].create(arena.briefing(seat, rules, seed)).act
        act = _stopping(act, known) if known and known.seat == seat else act
        return seat, stopwatch.timing(act) if stopwatch else act, _history(entries, order)

    seed_global_generators(entrants, seed)
    watch.caught, beat[ROUND], fault, ending = None, -1, None, FAULT
    try:
        try:
            for seat in order:
                players.append(seated(seat))
            ending = _take_turns(arena, players, entries, rules.rounds, beat)
        finally:
            seat, beat[SEAT] = beat[SEAT], NOBODY
    except DeadlineError:
        ending = OUT_OF_SECONDS
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and _user_can_interrupt():
            raise
        fault = _blame(error, seat, beat[ROUND])
    _dismiss(players, beat)
    # A fault that the watch caught stands even if the agent swallowed its interruption.
    fault, round = known or fault or watch.caught, beat[ROUND]
    if fault:
        ending, round = FAULT, min(fault.round, round)
        del entries[max(round * len(order) + order.index(fault.seat), 0) :]
    if ending in (OUT_OF_ROUNDS, OUT_OF_SECONDS):
        time = 1.0
    else:
        time = stopwatch.now if stopwatch else time_in(round, rules.most_rounds)
    times = None if stopwatch is None else np.array(stopwatch.times[: len(entries)])
    return Transcript(ending, round + 1, time, *_compact(arena, entries), times, fault)


def _dismiss(players: list[Player], beat: Any) -> None:
    """An agent's finaliser runs on its own time."""
    while players:
        with suppress(Interruption):
            beat[SEAT] = players[-1][0]
            players.pop()
            beat[SEAT] = NOBODY
    beat[SEAT] = NOBODY


def _take_turns(arena: Arena, players: list[Player], entries: list[Entry], rounds: int | None, beat: Any) -> int:
    """Gives the ending. This runs millions of times, so it makes each `Turn` by hand."""
    admit, step, parties = arena.admit, referee.step, len(players)
    offer: Any = None
    proposer = None
    entry: Entry
    backers = 0
    for round, time in enumerate(_times(rounds)):
        beat[ROUND] = round
        for seat, act, history in players:
            turn = _BlankTurn()
            turn.offer = offer
            turn.time = time
            turn.round = round
            turn.proposer = proposer
            turn.history = history
            beat[SEAT] = seat
            action = act(turn)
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
            if backers == _FOUL:
                raise _IllegalMoveError("accepted when there was no offer")
            entries.append(entry)
            if backers < 0:
                return ~backers
    return OUT_OF_ROUNDS


class _BlankTurn(Turn):
    __slots__ = ()
    __init__ = object.__init__
    __qualname__ = "Turn"


@lru_cache(maxsize=2)
def _times(rounds: int | None) -> list[float]:
    return [time_in(round, rounds) for round in range(rounds)] if rounds else [0.0] * (PACE + 1)


def _history(entries: list[Entry], order: list[int]) -> History:
    def move(index: int) -> PublicMove:
        round, offset = divmod(index, len(order))
        return PublicMove(round, order[offset], entries[index][0])

    return History(lambda: len(entries), move)


def _stopping(act: Act, known: Fault) -> Act:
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
    if isinstance(error, InputError):  # how quidpro came to raise it is of no use
        report.__context__ = None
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
