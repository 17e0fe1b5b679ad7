"""What the Python loop and the async loop share: the list of moves, blame for an error, and the transcript."""

import reprlib
import traceback
from collections.abc import Callable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from quidpro.errors import InputError
from quidpro.frozen import remembered
from quidpro.negotiation.agent import Action, History, PublicMove
from quidpro.negotiation.referee import ACCEPT, FAULT, OUT_OF_ROUNDS, OUT_OF_SECONDS, WALK_AWAY, time_in
from quidpro.negotiation.rules import Rules
from quidpro.negotiation.stopwatch import Stopwatch
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import Fault, Interruption
from quidpro.preferences.space import OutcomeSpace

Entry = tuple[Action, int]
"""A move as agents see it, and as the referee does."""
ACCEPTED, WALKED = (ACCEPT, int(ACCEPT)), (WALK_AWAY, int(WALK_AWAY))
FOUL = ~FAULT
NO_OFFER = "accepted when there was no offer"
OWN_FOLDER = str(Path(__file__).parents[1])


class IllegalMoveError(Exception):
    pass


class Abandoned(BaseException):
    """Carries an error that is no agent's fault, such as the loss of a broker, out past a loop's blame."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Gate:
    """Lets in the legal moves of an outcome space."""

    def __init__(self, space: OutcomeSpace) -> None:
        self.space = space
        self.admit: Callable[[Any], Entry] = remembered(self._admit)
        """For an offer that is a tuple. Anything else raises `InputError` or `TypeError`."""

    def _admit(self, offer: object) -> Entry:
        row = self.space.encode(offer)
        return self.space.decode(row), self.space.keys(np.array([row], float)).item()

    def entry(self, action: object) -> Entry:
        if action is ACCEPT or action is WALK_AWAY:
            return ACCEPTED if action is ACCEPT else WALKED
        try:
            try:
                return self.admit(action)
            except TypeError:  # a list or a mapping is as good as a tuple, but can't be looked up
                return self.admit(self.space.decode(self.space.encode(action)))
        except (InputError, TypeError) as error:
            hint = "; did `act` forget to return?" if action is None else ""
            raise IllegalMoveError(f"returned {reprlib.repr(action)}: {error}{hint}") from None


def order_of_play(first: int, parties: int) -> list[int]:
    return [(first + offset) % parties for offset in range(parties)]


def history_of(entries: list[Entry], order: list[int]) -> History:
    def move(index: int) -> PublicMove:
        round, offset = divmod(index, len(order))
        return PublicMove(round, order[offset], entries[index][0])

    return History(lambda: len(entries), move)


def blame(error: BaseException, seat: int, round: int) -> Fault:
    if isinstance(error, IllegalMoveError):
        return Fault(seat, round, "illegal-move", str(error))
    if isinstance(error, Interruption) and error.reported:
        return error.fault
    report = traceback.TracebackException.from_exception(error, limit=-50)
    report.stack[:] = agents_frames(report.stack)
    if isinstance(error, InputError):  # how quidpro came to raise it is of no use
        report.__context__ = None
    text = "".join(report.format())[-20_000:]
    if isinstance(error, Interruption):
        return error.fault._replace(traceback=printable(text))
    message = "".join(report.format_exception_only()).strip()[:1000]
    kind = "exit" if isinstance(error, SystemExit) else "exception"
    return Fault(seat, round, kind, printable(message), printable(text))


def agents_frames(stack: Sequence[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    """Those below quidpro's first call of the agent, and not quidpro's own."""
    own = [frame.filename.startswith(OWN_FOLDER) for frame in stack]
    start = own.index(True) if any(own) else 0
    return [frame for frame, skipped in zip(stack[start:], own[start:], strict=True) if not skipped]


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def conclude(
    space: OutcomeSpace,
    rules: Rules,
    order: list[int],
    entries: list[Entry],
    stopwatch: Stopwatch | None,
    round: int,
    end: int | Fault,
) -> Transcript:
    """`end` is an ending, or a fault, which voids the moves from its own on."""
    fault = None
    if isinstance(end, Fault):
        fault, round, end = end, min(end.round, round), FAULT
        entries = entries[: max(round * len(order) + order.index(fault.seat), 0)]
    if end in (OUT_OF_ROUNDS, OUT_OF_SECONDS):
        time = 1.0
    else:
        time = stopwatch.now if stopwatch else time_in(round, rules.most_rounds)
    times = None if stopwatch is None else np.array(stopwatch.times[: len(entries)])
    return Transcript(end, round + 1, time, *_compact(space, entries), times, fault)


def _compact(space: OutcomeSpace, entries: list[Entry]) -> tuple[Any, Any]:
    moves = np.fromiter(map(itemgetter(1), entries), np.int64, len(entries))
    if space.listed:
        return moves, None
    offers = np.flatnonzero(moves >= 0)
    _, firsts, moves[offers] = np.unique(moves[offers], return_index=True, return_inverse=True)
    rows = [space.encode(entries[index][0]) for index in offers[firsts].tolist()]
    return moves, np.array(rows, float).reshape(-1, len(space.issues))
