"""Plays many negotiations between compiled agents in one call."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from quidpro.frozen import Floats, Ints, read_only
from quidpro.negotiation.arena import Arena, Tables
from quidpro.negotiation.compiled_agent import (
    APPRAISALS,
    KEY,
    LEVELS,
    RESERVATION,
    UTILITY,
    CompiledAgent,
    Seat,
    compile_strategy,
)  # fmt: skip
from quidpro.negotiation.contracts import shaped
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.machine_code import borrowed, call_step, call_strategy, step_address
from quidpro.negotiation.minutes import blank_board
from quidpro.negotiation.protocols import ALTERNATING_OFFERS, PROTOCOLS, SINGLE_TEXT, alternating_offers
from quidpro.negotiation.protocols.board import COUNTED, DRAFT, KEPT, NO_MOVE, NONE, START, TEXT, THREAD, Board
from quidpro.negotiation.protocols.mediator import numbered_draft, radices
from quidpro.negotiation.referee import AGREEMENT, FAULT, OUT_OF_ROUNDS, time_in
from quidpro.negotiation.rules import Rules
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import NEGOTIATION, NOBODY, ROUND, SEAT, Interruption, Watch
from quidpro.preferences.chance import mix

_NOTHING_DISCLOSED, _NO_DIGITS = read_only(np.empty(0)), np.empty(0, np.int64)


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
    """Each deal, as an entry of the arena's tables."""
    sellers: Ints
    moves: Ints
    """A row for each negotiation, or only for the last: its moves, then `NO_MOVE`."""


class _Players(NamedTuple):
    """For each entrant, its code's address and, for each seat, a stretch of `memories` to start from."""

    addresses: Ints
    spans: Ints
    memories: Floats


class _Terms(NamedTuple):
    protocol: int
    address: int
    """Of its step. That of alternating offers is part of the loop, and the others compile when first played."""
    rounds: int
    disclosed: Floats
    radices: Ints


class _Scratch(NamedTuple):
    """Each has a row for each seat."""

    memory: Floats
    stances: Floats
    views: Floats
    backed: Ints
    """The place of the offer that it stands behind, as far as the party to move may know."""
    seeds: Ints


def play(
    arena: Arena, entrants: Sequence[Entrant], fixtures: Fixtures, watch: Watch, all_moves: bool = False
) -> Outcomes | None:
    """Gives None if an agent can't be made, which is for the Python loop to report.

    So it does for single text in a space that is too large to list, whose drafts are on no ladder, and for an
    agent that leaves its ladder.
    """
    (count, parties), rules, beat = fixtures.lineups.shape, watch.rules, np.asarray(watch.beat)
    protocol, full = PROTOCOLS[rules.protocol], rules.information == "full"
    if protocol.number == SINGLE_TEXT and not arena.space.listed:
        return None
    try:
        players = _prepare(arena, entrants, fixtures, rules, beat)
    except (Exception, SystemExit, Interruption):
        return None
    finally:
        beat[SEAT] = NOBODY
    if players is None:
        return None
    endings, rounds, offers, sellers = np.empty((4, count), np.int64)
    moves = np.empty((count if all_moves else 1, rules.most_rounds * protocol.moves(parties) + 1), np.int64)
    outcomes = Outcomes(endings, rounds, np.empty(count), offers, sellers, moves)
    scratch = _Scratch(
        np.empty((parties, (players.spans[..., 1] - players.spans[..., 0]).max())),
        np.empty((parties, parties - 1, LEVELS + len(arena.space.issues))),
        np.empty((parties, (parties - 1) * full, parties)),
        *np.empty((2, parties), np.int64),
    )
    terms = _Terms(
        protocol.number,
        0 if protocol.number == ALTERNATING_OFFERS else step_address(protocol.step),
        rules.most_rounds,
        arena.disclosed if full else _NOTHING_DISCLOSED,
        radices(arena.space) if protocol.number == SINGLE_TEXT else _NO_DIGITS,
    )
    general = (protocol.number != ALTERNATING_OFFERS or full) or None
    board = blank_board(arena.scenario, rules, 0, arena.tables.worth, partial(np.zeros, dtype=np.int64))
    _play(
        arena.tables,
        players,
        fixtures,
        terms,
        general,
        board._replace(reservations=arena.reservations),
        beat,
        scratch,
        outcomes,
    )
    return outcomes


def transcript(arena: Arena, outcomes: Outcomes) -> Transcript:
    """Of the last negotiation played."""
    moves, rows = outcomes.moves[-1, : (outcomes.moves[-1] == NO_MOVE).argmax()].copy(), None
    ending, deal = int(outcomes.endings[-1]), int(outcomes.offers[-1])
    if not arena.space.listed:
        offers, where = np.flatnonzero(moves >= 0), moves == deal
        _, firsts, renumbered = np.unique(arena.tables.keys[moves[offers]], return_index=True, return_inverse=True)
        rows, moves[offers] = arena.rows(moves[offers[firsts]]), renumbered
        deal = int(moves[where.argmax()])
    ended = Transcript(ending, int(outcomes.rounds[-1]), float(outcomes.times[-1]), moves, rows)
    return ended._replace(deal=deal, seller=int(outcomes.sellers[-1])) if ending == AGREEMENT else ended


def _prepare(
    arena: Arena, entrants: Sequence[Entrant], fixtures: Fixtures, rules: Rules, beat: Ints
) -> _Players | None:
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
            if not agent._keeps_to_its_ladder:
                return None
            addresses[index] = compile_strategy(type(agent).strategy).address
            memories.append(agent._start)
            spans[index, seat] = end, (end := end + len(memories[-1]))
    return _Players(addresses, spans, np.concatenate(memories))


@njit(cache=True, nogil=True, _nrt=False)
def _play(
    tables: Tables,
    players: _Players,
    fixtures: Fixtures,
    terms: _Terms,
    general: bool | None,
    blank: Board,
    beat: Ints,
    scratch: _Scratch,
    outcomes: Outcomes,
) -> None:
    """`general` is None for alternating offers in private. Numba compiles that case apart, without the rest."""
    starts, utilities, levels, keys, entries, homes, worth, reservations, discounts = tables
    memory, stances, views, backed, seeds = scratch
    parties, rounds, notes = blank.parties, terms.rounds, blank.notes
    public = general is None or terms.protocol == ALTERNATING_OFFERS
    informed = 0 if general is None else views.shape[1]
    for k in range(len(fixtures.ids)):
        beat[NEGOTIATION] = fixtures.ids[k]
        for seat in range(parties):
            start, end = players.spans[fixtures.lineups[k, seat], seat]
            for slot in range(end - start):
                memory[seat, slot] = players.memories[start + slot]
            backed[seat], seeds[seat] = NONE, mix(fixtures.seeds[k], seat)
        stances.fill(-1)
        views.fill(-1)
        board = Board(
            parties, fixtures.firsts[k], blank.rounds, blank.idle_rounds, notes,
            blank.seen, blank.bids, blank.kept, blank.marks, blank.ledger, worth, reservations,
        )  # fmt: skip
        moves = outcomes.moves[min(k, len(outcomes.moves) - 1)]
        call = (START, board.first, 0, NONE, NONE)
        move, made, standing, current, time = NO_MOVE, -1, NONE, -1, 0.0
        while True:
            if public:
                call = alternating_offers.step(board, call, move)
            else:
                notes[COUNTED] = move
                call = call_step(terms.address, board, call, move)
                move = notes[COUNTED]
            asked, seat, round, offer, _ = call
            if made >= 0:
                moves[made] = move
            made += 1
            if asked < 0:
                break
            if round != current:
                if round == rounds:
                    asked, time = ~OUT_OF_ROUNDS, 1.0
                    break
                beat[ROUND], current, time = round, round, time_in(round, rounds)
            if asked >= KEPT:
                mediator = mix(fixtures.seeds[k], parties)
                move = numbered_draft(terms.radices, offer, mediator, round) if asked == DRAFT else offer
                continue
            other = seat
            for row in range(parties - 1):
                other = other + 1 if other + 1 < parties else 0
                place = backed[other] if public else homes[board.seen[other]] if board.seen[other] >= 0 else NONE
                if place >= 0:
                    stances[seat, row, UTILITY] = worth[entries[place], seat]
                    stances[seat, row, KEY] = keys[place]
                    for issue in range(levels.shape[1]):
                        stances[seat, row, LEVELS + issue] = levels[place, issue]
                if informed:
                    views[seat, row, RESERVATION] = reservations[other]
                    for judge in range(informed if place >= 0 else 0):
                        views[seat, judge, APPRAISALS + row] = worth[entries[place], (seat + 1 + judge) % parties]
            entrant, low, high = fixtures.lineups[k, seat], starts[seat], starts[seat + 1]
            size = players.spans[entrant, seat, 1] - players.spans[entrant, seat, 0]
            text = -np.inf if public or notes[TEXT] < 0 else worth[notes[TEXT], seat]
            own = -1.0 if public or board.seen[seat] < 0 else float(keys[homes[board.seen[seat]]])
            view = Seat(
                borrowed(utilities)[low:high], borrowed(levels)[low:high], borrowed(stances)[seat],
                borrowed(memory)[seat, :size], reservations[seat], discounts[seat], rounds, seeds[seat],
                terms.protocol, asked, text, own,
                shaped(terms.disclosed[low * informed :], (informed, high - low if informed else 0)),
                borrowed(views)[seat],
            )  # fmt: skip
            beat[SEAT] = seat
            offered = worth[offer, seat] if offer >= 0 else -np.inf
            move = call_strategy(players.addresses[entrant], view, round, time, offered)
            if move >= high - low:
                move = NO_MOVE
            elif move >= 0:
                standing = low + move
                move = entries[standing]
            backed[seat] = standing
        moves[made - 1 if asked == ~FAULT else made] = NO_MOVE
        outcomes.endings[k], outcomes.rounds[k], outcomes.times[k] = ~asked, current + 1, time
        outcomes.offers[k], outcomes.sellers[k] = max(offer, 0), max(notes[THREAD], 0)
    beat[SEAT] = NOBODY
