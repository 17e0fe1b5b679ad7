"""Monotonic concession (Rosenschein and Zlotkin 1994; for more than two parties, after Endriss 2006).

All propose at once. A proposal that is no better for the others than the party's last is void, and the last one
stands. A proposal is the deal when each party likes it as much as its own, or as one that it has accepted. If all
stand firm in one round, it is a stalemate. `marks` has the worst offer that each party has accepted.
"""

from quidpro.negotiation.protocols.board import (
    COUNTED,
    FIRM,
    IDLE,
    NO,
    NONE,
    OFFER,
    SEALED,
    START,
    YES,
    Board,
    Call,
    after,
    before,
    clear,
    idled,
    reveal,
    stepwise,
    stopped,
)  # fmt: skip
from quidpro.negotiation.referee import AGREEMENT, STALEMATE


@stepwise
def step(board: Board, call: Call, move: int) -> Call:
    asked, seat, round, offer, _ = call
    if asked == START:
        clear(board)
        return OFFER, seat, round, NONE, NONE
    own = board.bids[seat]
    if move == NO and own >= 0:
        board.notes[FIRM] += 1
    elif move == YES and offer >= 0:
        if not _content(board, seat, offer):
            board.marks[seat], board.notes[IDLE] = offer, -1
    elif move < 0:
        return stopped(call, move)
    elif own < 0 or _joint_gain(board, seat, move) > _joint_gain(board, seat, own):
        board.bids[seat], board.notes[IDLE] = move, -1
    else:
        board.notes[COUNTED] = own
    board.notes[SEALED], seat = 1, after(board, seat)
    if seat == board.first:
        reveal(board)
        author = _agreeable(board)
        if author != NONE:
            return ~AGREEMENT, seat, round, board.bids[author], author
        if idled(board) or board.notes[FIRM] == board.parties:
            return ~STALEMATE, seat, round, NONE, NONE
        board.notes[FIRM], round = 0, round + 1
    # Each round puts one proposal to everyone, or three parties could accept each other's in a circle for ever.
    author = (board.first + round) % board.parties
    author = before(board, seat) if author == seat else author
    return OFFER, seat, round, board.seen[author], author if round else NONE


@stepwise
def _joint_gain(board: Board, seat: int, offer: int) -> float:
    """The product of the other parties' gains or, if any of them would lose, the sum of their losses."""
    product, loss = 1.0, 0.0
    for other in range(board.parties):
        if other != seat:
            gain = board.worth[offer, other] - board.reservations[other]
            product, loss = product * gain, loss + min(gain, 0.0)
    return loss if loss < 0 else product


@stepwise
def _content(board: Board, seat: int, offer: int) -> bool:
    worth, accepted = board.worth[offer, seat], board.marks[seat]
    return worth >= board.worth[board.bids[seat], seat] or (accepted >= 0 and worth >= board.worth[accepted, seat])


@stepwise
def _agreeable(board: Board) -> int:
    """The first seat, in order of play, whose proposal contents everyone."""
    for offset in range(board.parties):
        author, content = (board.first + offset) % board.parties, 0
        for seat in range(board.parties):
            content += _content(board, seat, board.bids[author])
        if content == board.parties:
            return author
    return NONE
