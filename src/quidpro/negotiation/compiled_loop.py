"""Plays many negotiations between compiled agents in one call."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from quidpro.frozen import Floats, Ints
from quidpro.negotiation.arena import Arena, Tables
from quidpro.negotiation.compiled_agent import ARGUMENTS, KEY, LEVELS, UTILITY, CompiledAgent, Seat, compile_strategy
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.referee import FAULT, OUT_OF_ROUNDS, step, time_in
from quidpro.negotiation.rules import Rules
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import NEGOTIATION, NOBODY, ROUND, SEAT, Interruption, Watch
from quidpro.preferences.chance import mix

_NO_MOVE = -3  # what the referee is told of a strategy that raised, or named a rung that isn't there


class Fixtures(NamedTuple):
    """Negotiations to play, a row each."""

    ids: Ints
    lineups: Ints
    """The entrant in each seat."""
    firsts: Ints
    seeds: Ints

    def part(self, which: Any) -> "Fixtures":
        return Fixtures(*(column[which] for column in self))


class Outcomes(NamedTuple):
    """A fault is only noted here. The Python loop plays that negotiation again for the cause."""

    endings: Ints
    rounds: Ints
    times: Floats
    offers: Ints
    """The last standing offer, as an entry of the arena's tables."""
    moves: Ints
    """The moves of the last negotiation, then `_NO_MOVE`."""


class _Players(NamedTuple):
    """For each entrant, its code's address and, for each seat, a stretch of `memories` to start from."""

    addresses: Ints
    spans: Ints
    memories: Floats


def play(arena: Arena, entrants: Sequence[Entrant], fixtures: Fixtures, watch: Watch) -> Outcomes | None:
    """Gives None if an agent can't be made, which is for the Python loop to report."""
    (count, parties), rules, beat = fixtures.lineups.shape, watch.rules, np.asarray(watch.beat)
    try:
        players = _prepare(arena, entrants, fixtures, rules, beat)
    except (Exception, SystemExit, Interruption):
        return None
    finally:
        beat[SEAT] = NOBODY
    endings, rounds, offers = np.empty((3, count), np.int64)
    outcomes = Outcomes(endings, rounds, np.empty(count), offers, np.empty(rules.most_rounds * parties + 1, np.int64))
    memory = np.empty((parties, (players.spans[..., 1] - players.spans[..., 0]).max()))
    stances = np.empty((parties, parties - 1, LEVELS + len(arena.space.issues)))
    scratch = np.empty((2, parties), np.int64)
    _play(arena.tables, players, fixtures, rules.most_rounds, beat, memory, stances, scratch[0], scratch[1], outcomes)
    return outcomes


def transcript(arena: Arena, outcomes: Outcomes) -> Transcript:
    """Of the last negotiation played."""
    moves, rows = outcomes.moves[: (outcomes.moves == _NO_MOVE).argmax()].copy(), None
    if not arena.space.listed:
        offers = np.flatnonzero(moves >= 0)
        _, firsts, renumbered = np.unique(arena.tables.keys[moves[offers]], return_index=True, return_inverse=True)
        rows, moves[offers] = arena.rows(moves[offers[firsts]]), renumbered
    return Transcript(int(outcomes.endings[-1]), int(outcomes.rounds[-1]), float(outcomes.times[-1]), moves, rows)


def _prepare(arena: Arena, entrants: Sequence[Entrant], fixtures: Fixtures, rules: Rules, beat: Ints) -> _Players:
    """Each agent is made once for the batch. A user's, which may draw on its seed for that, comes in batches of one."""
    lineups, seed = fixtures.lineups, int(fixtures.seeds[0])
    addresses = np.zeros(len(entrants), np.int64)
    spans = np.zeros((len(entrants), lineups.shape[1], 2), np.int64)
    memories, end = [], 0
    columns, first = lineups.T.tolist(), int(fixtures.firsts[0])
    for seat in (*range(first, len(columns)), *range(first)):  # as the Python loop makes them
        for index in set(columns[seat]):
            beat[ROUND], beat[SEAT] = -1, seat
            agent = entrants[index].create(arena.briefing(seat, rules, seed))
            assert isinstance(agent, CompiledAgent)
            addresses[index] = compile_strategy(type(agent).strategy).address
            memories.append(agent._start)
            spans[index, seat] = end, (end := end + len(memories[-1]))
    return _Players(addresses, spans, np.concatenate(memories))


@intrinsic
def _call(typing_context: Any, address: Any, seat: Any, round: Any, time: Any, offered: Any) -> Any:
    """Call the strategy at an address, so that one compiled loop serves any agents and any number of parties."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        function = builder.inttoptr(arguments[0], convention.get_function_type(types.int64, ARGUMENTS).as_pointer())
        status, move = convention.call_function(builder, function, types.int64, ARGUMENTS, arguments[1:])
        return builder.select(status.is_error, context.get_constant(types.int64, _NO_MOVE), move)

    return types.int64(types.int64, *ARGUMENTS), generate


@intrinsic
def _borrowed(typing_context: Any, array: Any) -> Any:
    """The same array without its reference count, whose upkeep would cost more than the rest of a move."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo, view.parent = view.meminfo.type(None), view.parent.type(None)
        return view._getvalue()

    return array(array), generate


@njit(cache=True, nogil=True)
def _play(
    tables: Tables,
    players: _Players,
    fixtures: Fixtures,
    rounds: int,
    beat: Ints,
    memory: Floats,
    stances: Floats,
    backed: Ints,
    seeds: Ints,
    outcomes: Outcomes,
) -> None:
    utilities, levels = _borrowed(tables.utilities), _borrowed(tables.levels)
    memory, stances = _borrowed(memory), _borrowed(stances)
    starts, keys, entries, worth = tables.starts, tables.keys, tables.entries, tables.worth
    parties = len(backed)
    for k in range(len(fixtures.ids)):
        beat[NEGOTIATION] = fixtures.ids[k]
        for seat in range(parties):
            start, end = players.spans[fixtures.lineups[k, seat], seat]
            for slot in range(end - start):
                memory[seat, slot] = players.memories[start + slot]
            backed[seat], seeds[seat] = -1, mix(fixtures.seeds[k], seat)
        stances.fill(-1)
        seat, round, made, backers, standing, time = fixtures.firsts[k], 0, 0, 0, -1, 0.0
        while backers >= 0:
            if round == rounds:
                backers, time = ~OUT_OF_ROUNDS, 1.0
                break
            beat[ROUND], time = round, time_in(round, rounds)
            for _ in range(parties):
                other = seat
                for row in range(parties - 1):
                    other = other + 1 if other + 1 < parties else 0
                    place = backed[other]
                    if place >= 0:
                        stances[seat, row, UTILITY] = worth[entries[place], seat]
                        stances[seat, row, KEY] = keys[place]
                        for issue in range(levels.shape[1]):
                            stances[seat, row, LEVELS + issue] = levels[place, issue]
                entrant, low, high = fixtures.lineups[k, seat], starts[seat], starts[seat + 1]
                size = players.spans[entrant, seat, 1] - players.spans[entrant, seat, 0]
                view = Seat(
                    utilities[low:high], levels[low:high], stances[seat], memory[seat, :size],
                    tables.reservations[seat], tables.discounts[seat], rounds, seeds[seat],
                )  # fmt: skip
                beat[SEAT] = seat
                offered = stances[seat, parties - 2, UTILITY] if standing >= 0 else -np.inf
                move = _call(players.addresses[entrant], view, round, time, offered)
                backers = step(move if move < high - low else _NO_MOVE, backers, parties)
                if backers == ~FAULT:
                    break
                if move >= 0:
                    standing = low + move
                    move = entries[standing]
                backed[seat], outcomes.moves[made] = standing, move
                made += 1
                if backers < 0:
                    break
                seat = seat + 1 if seat + 1 < parties else 0
            round += 1
        outcomes.moves[made] = _NO_MOVE
        outcomes.endings[k], outcomes.rounds[k], outcomes.times[k] = ~backers, round, time
        outcomes.offers[k] = entries[max(standing, 0)]
    beat[SEAT] = NOBODY
