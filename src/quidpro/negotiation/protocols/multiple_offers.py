"""Alternating multiple offers (Aydoğan et al. 2017).

Each party bids in turn, and then the others vote on each bid. The first bid that all of them accept is the deal.
"""

from quidpro.negotiation.protocols.ballot import ask_for_bid, ask_for_votes, bid_of, next_voter
from quidpro.negotiation.protocols.board import (
    COUNT,
    NONE,
    START,
    VOTE,
    Board,
    Call,
    after,
    before,
    cast,
    clear,
    stepwise,
    stopped,
)  # fmt: skip
from quidpro.negotiation.referee import AGREEMENT


@stepwise
def step(board: Board, call: Call, move: int) -> Call:
    asked, seat, round, offer, author = call
    if asked == START:
        clear(board)
        return ask_for_bid(board, seat, round, seat)
    if asked != VOTE:
        bid = bid_of(board, call, move)
        if bid == NONE:
            return stopped(call, move)
        board.bids[seat] = board.seen[seat] = bid
        if after(board, seat) == board.first:
            return ask_for_votes(board, round, board.first)
        return ask_for_bid(board, after(board, seat), round, seat)
    if not cast(board, move):
        return stopped(call, move)
    voter = next_voter(board, call, move)
    if voter != NONE:
        return VOTE, voter, round, offer, author
    if board.notes[COUNT] == board.parties - 1:
        return ~AGREEMENT, seat, round, offer, author
    if after(board, author) != board.first:
        return ask_for_votes(board, round, after(board, author))
    return ask_for_bid(board, board.first, round + 1, before(board, board.first))
