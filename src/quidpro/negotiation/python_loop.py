"""Plays one negotiation between any agents, and blocks until it is over."""

import signal
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from quidpro.errors import InputError
from quidpro.negotiation import background, referee
from quidpro.negotiation.agent import Act, Action, History, Turn
from quidpro.negotiation.arena import Arena
from quidpro.negotiation.course import (
    ACCEPTED,
    FOUL,
    NO_OFFER,
    WALKED,
    Abandoned,
    Entry,
    Gate,
    IllegalMoveError,
    blame,
    conclude,
    history_of,
    order_of_play,
)
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.referee import ACCEPT, OUT_OF_ROUNDS, OUT_OF_SECONDS, WALK_AWAY, time_in
from quidpro.negotiation.rules import PACE
from quidpro.negotiation.seeding import seed_global_generators
from quidpro.negotiation.stand_in import StandIn
from quidpro.negotiation.stopwatch import DeadlineError, Stopwatch
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import NOBODY, ROUND, SEAT, Fault, Interruption, Watch

Player = tuple[int, Act, History]


def play(
    arena: Arena, entrants: Sequence[Entrant], first: int, seed: int, watch: Watch, known: Fault | None = None
) -> Transcript:
    """`known` is a fault that killed an earlier attempt. Play stops short of it, and ends with it."""
    rules, beat, order = watch.rules, watch.beat, order_of_play(first, len(entrants))
    stopwatch = None if rules.seconds is None else Stopwatch(rules, beat)
    entries: list[Entry] = []
    players: list[Player] = []
    stand_ins: list[StandIn] = []

    def seated(seat: int) -> Player:
        beat[SEAT] = seat
        if known and (known.round, known.seat) == (-1, seat):
            raise Interruption(known)
        agent = entrants[seat].create(arena.briefing(seat, rules, seed))
        if isinstance(agent, StandIn):
            stand_ins.append(agent)
            beat[SEAT] = NOBODY
            background.wait_for(agent.begin(arena.scenario, first))
            if stopwatch:
                stopwatch.outage = agent.outage
        act: Any = _awaiting(agent, beat) if entrants[seat].asynchronous else agent.act
        act = _stopping(act, known) if known and known.seat == seat else act
        return seat, stopwatch.timing(act) if stopwatch else act, history_of(entries, order)

    seed_global_generators(entrants, seed)
    watch.caught, beat[ROUND], transcript = None, -1, None
    end: int | Fault
    try:
        try:
            try:
                for seat in order:
                    players.append(seated(seat))
                end = _take_turns(arena.gate, players, entries, rules.rounds, beat)
            finally:
                seat, beat[SEAT] = beat[SEAT], NOBODY
        except DeadlineError:
            end = OUT_OF_SECONDS
        except Abandoned as abandoned:
            raise abandoned.error from None
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and _user_can_interrupt():
                raise
            end = blame(error, seat, beat[ROUND])
        _dismiss(players, beat)
        # A fault that the watch caught stands even if the agent swallowed its interruption.
        end = known or (end if isinstance(end, Fault) else watch.caught or end)
        transcript = conclude(arena.space, rules, order, entries, stopwatch, beat[ROUND], end)
        return transcript
    finally:
        for stand_in in stand_ins:
            background.wait_for(stand_in.finish(history_of(entries, order), transcript))


def _dismiss(players: list[Player], beat: Any) -> None:
    """An agent's finaliser runs on its own time."""
    while players:
        with suppress(Interruption):
            beat[SEAT] = players[-1][0]
            players.pop()
            beat[SEAT] = NOBODY
    beat[SEAT] = NOBODY


def _take_turns(gate: Gate, players: list[Player], entries: list[Entry], rounds: int | None, beat: Any) -> int:
    """Gives the ending. This runs millions of times, so it makes each `Turn` by hand."""
    admit, step, parties = gate.admit, referee.step, len(players)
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
                entry = ACCEPTED
            elif action is WALK_AWAY:
                entry = WALKED
            else:
                try:
                    entry = admit(action)
                except (InputError, TypeError):
                    entry = gate.entry(action)
                offer, proposer = entry[0], seat
            backers = step(entry[1], backers, parties)
            if backers == FOUL:
                raise IllegalMoveError(NO_OFFER)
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


def _awaiting(agent: Any, beat: Any) -> Act:
    def awaited(turn: Turn) -> Action:
        if not isinstance(agent, StandIn):
            return background.wait_for(agent.act(turn), users=True)
        seat, beat[SEAT] = beat[SEAT], NOBODY
        action = background.wait_for(agent.act(turn))
        beat[SEAT] = seat
        return action

    return awaited


def _stopping(act: Act, known: Fault) -> Act:
    def stopped(turn: Turn) -> Action:
        if turn.round >= known.round:
            raise Interruption(known)
        return act(turn)

    return stopped


def _user_can_interrupt() -> bool:
    """Workers ignore Ctrl-C, so a `KeyboardInterrupt` there is the agent's own doing."""
    return signal.getsignal(signal.SIGINT) is not signal.SIG_IGN
