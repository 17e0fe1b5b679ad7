"""Mediated single text (Klein, Faratin, Sayama and Bar-Yam 2003).

Each round the mediator changes one issue of the working text, and all vote at once. A draft that everyone accepts
becomes the working text. That binds nobody, so a party can climb from a text that it would never sign. After each
such change, and in the last round, the parties are asked to sign the text, and it is the deal once all do.
"""

from quidpro.negotiation.protocols.board import (
    COUNT,
    DRAFT,
    MEDIATOR,
    NONE,
    SEALED,
    SIGN,
    START,
    TEXT,
    VOTE,
    YES,
    Board,
    Call,
    after,
    cast,
    clear,
    stepwise,
    stopped,
)  # fmt: skip
from quidpro.negotiation.referee import AGREEMENT


@stepwise
def step(board: Board, call: Call, move: int) -> Call:
    asked, seat, round, offer, _ = call
    if asked == START:
        clear(board)
        return DRAFT, MEDIATOR, round, NONE, MEDIATOR
    if asked == DRAFT:
        return _put(board, VOTE, round, move)
    if not cast(board, move):
        return stopped(call, move)
    seat = after(board, seat)
    if seat != board.first and (asked == VOTE or move == YES):
        board.notes[SEALED] = 1 if asked == VOTE else 0
        return asked, seat, round, offer, MEDIATOR
    board.notes[SEALED], unanimous = 0, board.notes[COUNT] == board.parties
    if unanimous and asked == SIGN:
        return ~AGREEMENT, seat, round, offer, MEDIATOR
    if unanimous:
        board.notes[TEXT] = offer
    if asked == VOTE and board.notes[TEXT] >= 0 and (unanimous or round + 1 >= board.rounds):
        return _put(board, SIGN, round, board.notes[TEXT])
    return DRAFT, MEDIATOR, round + 1, board.notes[TEXT], MEDIATOR


@stepwise
def _put(board: Board, asked: int, round: int, text: int) -> Call:
    """The mediator speaks for the other parties, so its text is shown as their offer."""
    board.notes[COUNT] = 0
    for seat in range(board.parties):
        board.seen[seat] = text
    return asked, board.first, round, text, MEDIATOR
