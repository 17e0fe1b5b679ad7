"""Tentative agreements, unique offers (Mohammad 2023).

All bid at once, and then the others vote on each bid. A yes is tentative and stands for good: the deal is the first
outcome that every party has both bid and accepted. A bid that the party has made before is void, and its last one
stands. A party that stands firm bids no more, and once all have, it is a stalemate.

The ledger is a hash table of offers, each with the sets of seats that have bid it and accepted it. `marks` has the
author of a bid that the party has just accepted and never made, which it is then asked to take up.
"""

from quidpro.negotiation.protocols.ballot import ask_for_bid, ask_for_votes, bid_of, next_voter
from quidpro.negotiation.protocols.board import (
    COUNTED,
    FIRM,
    IDLE,
    NO,
    NONE,
    SEALED,
    START,
    VOTE,
    YES,
    Board,
    Call,
    after,
    before,
    cast,
    clear,
    idled,
    reveal,
    stepwise,
    stopped,
)  # fmt: skip
from quidpro.negotiation.referee import AGREEMENT, STALEMATE

MOST_PARTIES = 62
_PRIME, _GOLDEN = 2**31 - 1, 1_327_217_885
_BIDDERS, _BACKERS, _WIDTH = 1, 2, 3


def slots(parties: int, rounds: int, outcomes: float) -> int:
    return _WIDTH * (2 * int(min(parties * (rounds + 1), outcomes)) + 1)


@stepwise
def step(board: Board, call: Call, move: int) -> Call:
    asked, seat, round, offer, author = call
    ledger, everyone = board.ledger, (1 << board.parties) - 1
    if asked == START:
        clear(board)
        for slot in range(len(ledger)):
            ledger[slot] = 0
        return ask_for_bid(board, seat, round, seat)
    if asked != VOTE:
        bid = bid_of(board, call, move)
        if bid == NONE:
            return stopped(call, move)
        line = _line(board, bid)
        if move == NO:
            board.notes[FIRM] |= 1 << seat
        elif ledger[line + _BIDDERS] >> seat & 1:
            board.notes[COUNTED] = board.bids[seat]
        else:
            ledger[line + _BIDDERS] |= 1 << seat
            board.bids[seat], board.notes[IDLE] = bid, -1
        board.notes[SEALED] = 1
        return _next_bid(board, round, (seat - board.first) % board.parties + 1)
    if not cast(board, move):
        return stopped(call, move)
    line = _line(board, offer)
    if move == YES:
        ledger[line + _BACKERS] |= 1 << seat
        if board.marks[seat] == NONE and not ledger[line + _BIDDERS] >> seat & 1:
            board.marks[seat] = author
    voter = NONE if seat == author else next_voter(board, call, move)
    lacking = everyone & ~ledger[line + _BACKERS]
    if voter == NONE and seat != author and ledger[line + _BIDDERS] == everyone and lacking == 1 << author:
        voter = author  # it turned this down when another party bid it, and may have come round since
    if voter != NONE:
        return VOTE, voter, round, offer, author
    if ledger[line + _BIDDERS] & ledger[line + _BACKERS] == everyone:
        return ~AGREEMENT, seat, round, offer, author
    if after(board, author) != board.first:
        return ask_for_votes(board, round, after(board, author))
    if idled(board) or board.notes[FIRM] == everyone:
        return ~STALEMATE, seat, round, NONE, NONE
    return _next_bid(board, round + 1, 0)


@stepwise
def _next_bid(board: Board, round: int, start: int) -> Call:
    """Ask the next party that still bids, from this place in the order of play, or else open the voting."""
    for offset in range(start, board.parties):
        seat = (board.first + offset) % board.parties
        if not board.notes[FIRM] >> seat & 1:
            liked, board.marks[seat] = board.marks[seat], NONE
            if liked != NONE:
                board.kept[seat] = NONE
            return ask_for_bid(board, seat, round, before(board, seat) if liked == NONE else liked)
    reveal(board)
    return ask_for_votes(board, round, board.first)


@stepwise
def _line(board: Board, offer: int) -> int:
    """Where the offer stands in the ledger, which is never more than half full. It is entered if it is new."""
    lines = len(board.ledger) // _WIDTH
    line = (offer % _PRIME) * _GOLDEN % _PRIME % lines  # neighbours must scatter, or runs of them pile up
    while board.ledger[line * _WIDTH] != 0 and board.ledger[line * _WIDTH] != offer + 1:
        line = (line + 1) % lines
    board.ledger[line * _WIDTH] = offer + 1
    return line * _WIDTH
