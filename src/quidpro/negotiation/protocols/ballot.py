"""What multiple offers and TAU share: a round of bids, and then a vote of the others on each bid."""

from quidpro.negotiation.protocols.board import (
    COUNT,
    COUNTED,
    KEPT,
    NO,
    NONE,
    OFFER,
    SEALED,
    VOTE,
    YES,
    Board,
    Call,
    after,
    stepwise,
)  # fmt: skip


@stepwise
def bid_of(board: Board, call: Call, move: int) -> int:
    """To accept is to bid the offer shown, and to reject is to keep one's bid. Gives under 0 if there is no bid."""
    if move == YES:
        board.notes[COUNTED] = call[3]
        return call[3]
    return board.bids[call[1]] if move == NO else move if move >= 0 else NONE


@stepwise
def ask_for_bid(board: Board, seat: int, round: int, author: int) -> Call:
    """Show it the bid of `author`, unless it has named its next bid in a vote."""
    kept, board.kept[seat] = board.kept[seat], NONE
    if kept >= 0:
        return KEPT, seat, round, kept, seat
    return OFFER, seat, round, board.seen[author], author if board.seen[author] >= 0 else NONE


@stepwise
def ask_for_votes(board: Board, round: int, author: int) -> Call:
    board.notes[COUNT] = 0
    return VOTE, after(board, author), round, board.bids[author], author


@stepwise
def next_voter(board: Board, call: Call, move: int) -> int:
    """Gives `NONE` when all have voted on this bid, and only then are the votes told.

    A party's first counter-offer is kept as its next bid, so an agent that counts its offers loses none to a vote.
    """
    _, seat, _, _, author = call
    if move >= 0 and board.kept[seat] == NONE:
        board.kept[seat] = move
    voter = after(board, seat)
    board.notes[SEALED] = 0 if voter == author else 1
    return NONE if voter == author else voter
