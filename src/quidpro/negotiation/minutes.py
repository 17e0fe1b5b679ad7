"""One negotiation in Python: its protocol's state, its moves, and what each party has been told of them."""

from collections.abc import Callable, Sequence
from dataclasses import make_dataclass
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from quidpro.negotiation.agent import OPEN, Context, History, PublicMove, Turn, Vote
from quidpro.negotiation.course import Abandoned, Entry, IllegalMoveError, history_of, order_of_play, view_of
from quidpro.negotiation.protocols import ALTERNATING_OFFERS, MONOTONIC_CONCESSION, PROTOCOLS, SINGLE_TEXT
from quidpro.negotiation.protocols.board import (
    ASKED,
    COUNTED,
    DRAFT,
    KEPT,
    NO,
    NO_MOVE,
    NONE,
    NOTES,
    SEALED,
    SIGN,
    START,
    TEXT,
    THREAD,
    VOTE,
    YES,
    Board,
    Call,
)  # fmt: skip
from quidpro.negotiation.protocols.mediator import Mediator
from quidpro.negotiation.referee import ACCEPT, AGREEMENT, FAULT, OUT_OF_ROUNDS, OUT_OF_SECONDS, REJECT, time_in
from quidpro.negotiation.rules import PACE, Rules
from quidpro.negotiation.stopwatch import Stopwatch
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import Fault
from quidpro.preferences.chance import mix
from quidpro.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from quidpro.negotiation.arena import Arena


_PythonBoard: Any = make_dataclass(
    "Board", Board._fields, slots=True
)  # Python reads slots faster than a tuple's fields


def blank_board(scenario: Scenario, rules: Rules, first: int, worth: Any, zeros: Callable[[int], Any]) -> Board:
    """`zeros` makes each of its sequences."""
    parties = len(scenario.parties)
    ledger = PROTOCOLS[rules.protocol].slots(parties, rules.most_rounds, scenario.space.size)
    terms = (parties, first, 0 if rules.seconds else rules.most_rounds, rules.idle_rounds or 0)
    sequences = map(zeros, (NOTES, parties, parties, parties, parties, ledger))
    return Board(*terms, *sequences, worth, tuple(party.reservation for party in scenario.parties))  # type: ignore[call-arg]


def zero_list(length: int) -> list[int]:
    return [0] * length


def foul(move: int) -> IllegalMoveError:
    if move == YES:
        return IllegalMoveError("accepted when there was no offer")
    return IllegalMoveError("returned REJECT when it had to make an offer")


class Minutes:
    """The Python loop and the async loop ask it for the next turn, and tell it the answer."""

    def __init__(self, arena: "Arena", rules: Rules, first: int, seed: int, stopwatch: Stopwatch | None) -> None:
        protocol, parties = PROTOCOLS[rules.protocol], len(arena.ladders)
        self.arena, self.rules, self.stopwatch, self.step = arena, rules, stopwatch, protocol.step
        self.order = order_of_play(first, parties)
        self.public = protocol.number == ALTERNATING_OFFERS
        """Whether every move counts as it is made, and is told to all at once."""
        self.board: Board = _PythonBoard(*blank_board(arena.scenario, rules, first, {}, zero_list))
        self.call: Call = (START, first, 0, NONE, NONE)
        self.entries: list[Entry] = []
        self.last_round = (rules.rounds or PACE + 1) - 1
        self._values = protocol.number == MONOTONIC_CONCESSION
        self._mediator = Mediator(arena.space, mix(seed, parties)) if protocol.number == SINGLE_TEXT else None
        self._outcomes: dict[int, Any] = {NONE: None}
        self._places: list[tuple[int, int]] = []
        self._sealed: list[PublicMove | Vote] = []
        self._heard: list[list[PublicMove]] = [[] for _ in range(parties)]
        self._votes: list[Vote] = []
        self._vote_views = [] if self.public else [view_of(self._votes) for _ in range(parties)]

    def history(self, seat: int) -> History[PublicMove]:
        """A new view for each agent, so that none can spoil it for the others."""
        return history_of(self.entries, self.order) if self.public else view_of(self._heard[seat])

    def open(self) -> None:
        self.call = self.step(self.board, self.call, NO_MOVE)
        self._unasked_moves()

    def turn(self, time: float, history: History[PublicMove]) -> Turn:
        (asked, seat, round, offer, proposer), outcomes, notes = self.call, self._outcomes, self.board.notes
        context = OPEN
        if not self.public:
            standing = tuple([outcomes[seen] for seen in self.board.seen])
            thread = None if notes[THREAD] == NONE else notes[THREAD]
            context = Context(ASKED[asked], standing, self._vote_views[seat], outcomes[notes[TEXT]], thread)
        return Turn(outcomes[offer], time, round, None if offer == NONE else proposer, history, context)

    def play(self, entry: Entry) -> None:
        """Take the answer to the call, and go on to the next call that is for an agent."""
        self._count(entry)
        self._unasked_moves()

    def _unasked_moves(self) -> None:
        while self.call[0] >= KEPT and self.call[2] <= self.last_round:
            asked, _, round, offer, _ = self.call
            if asked == DRAFT and self._mediator:
                self._count(self.arena.gate.admit(self._mediator.draft(self._outcomes[offer], offer, round)))
            else:
                self._count((self._outcomes[offer], offer))
            if self.stopwatch:
                self.stopwatch.times.append(self.stopwatch.now)

    def _count(self, entry: Entry) -> None:
        (action, move), board, call = entry, self.board, self.call
        if move >= 0 and move not in self._outcomes:
            self._outcomes[move] = action
            if self._values:
                self._appraise(action, move)
        board.notes[COUNTED], thread = move, board.notes[THREAD]
        if (following := self.step(board, call, move))[0] == ~FAULT:
            raise foul(move)
        if (counted := board.notes[COUNTED]) != move:
            entry = (REJECT if counted == NO else self._outcomes[counted], counted)
        self.call = following
        self.entries.append(entry)
        if not self.public:
            self._tell(call, entry, thread)

    def _appraise(self, outcome: Any, offer: int) -> None:
        try:
            worth = self.arena.worth(outcome)
        except Exception as error:  # another party's utility is no fault of the agent that made the offer
            raise Abandoned(error) from None
        self.board.worth.update({(offer, seat): utility for seat, utility in enumerate(worth)})

    def _tell(self, call: Call, entry: Entry, thread: int) -> None:
        """A history has only offers and acceptances, which any agent can read. Votes are listed apart."""
        (asked, seat, round, offer, _), (action, move) = call, entry
        self._places.append((round, seat))
        if asked in (VOTE, SIGN) and move in (YES, NO):
            self._sealed.append(Vote(round, seat, ASKED[asked], self._outcomes[offer], action is ACCEPT))
        elif move >= YES:
            self._sealed.append(PublicMove(round, seat, action))
        if not self.board.notes[SEALED]:
            for news in self._sealed:
                if isinstance(news, Vote):
                    self._votes.append(news)
                else:
                    for listener in self.order if thread == NONE else (0, thread):
                        self._heard[listener].append(news)
            self._sealed.clear()

    def transcript(self, round: int, end: int | Fault, played_on: bool = False) -> Transcript:
        """`end` is an ending or a fault. If its agent `played_on`, the moves from that one on are void."""
        fault, entries, stopwatch, deal = None, self.entries, self.stopwatch, None
        if isinstance(end, Fault):
            fault, round, end = end, min(end.round, round), FAULT
            entries = entries[: self._moves_before(fault, played_on)]
        if end in (OUT_OF_ROUNDS, OUT_OF_SECONDS):
            time = 1.0
        else:
            time = stopwatch.now if stopwatch else time_in(round, self.rules.most_rounds)
        times = None if stopwatch is None else np.array(stopwatch.times[: len(entries)])
        moves, rows = _compact(self.arena.space, entries)
        if end == AGREEMENT:
            offered = next(at for at in reversed(range(len(entries))) if entries[at][1] == self.call[3])
            deal = int(moves[offered])
        seller = max(self.board.notes[THREAD], 0) if end == AGREEMENT else 0
        return Transcript(end, round + 1, time, moves, rows, times, fault, deal, seller)

    def _moves_before(self, fault: Fault, played_on: bool) -> int:
        if self.public:
            return max(fault.round * len(self.order) + self.order.index(fault.seat), 0)
        place = (fault.round, fault.seat)
        if played_on and place in self._places:
            return self._places.index(place)
        return sum(round <= fault.round for round, _ in self._places)


def _compact(space: Any, entries: Sequence[Entry]) -> tuple[Any, Any]:
    moves = np.fromiter(map(itemgetter(1), entries), np.int64, len(entries))
    if space.listed:
        return moves, None
    offers = np.flatnonzero(moves >= 0)
    _, firsts, moves[offers] = np.unique(moves[offers], return_index=True, return_inverse=True)
    rows = [space.encode(entries[index][0]) for index in offers[firsts].tolist()]
    return moves, np.array(rows, float).reshape(-1, len(space.issues))
