"""Stacked alternating offers (Aydoğan et al. 2017).

Parties move in turn. Each accepts the standing offer, replaces it with its own, or walks away. An offer counts as its
proposer's acceptance, and a deal needs everyone. Nothing is hidden, so the step keeps no notes.
"""

from quidpro.negotiation.protocols.board import MOVE, START, YES, Board, Call, stepwise, stopped
from quidpro.negotiation.referee import AGREEMENT


@stepwise
def step(board: Board, call: Call, move: int) -> Call:
    asked, seat, round, offer, proposer = call
    following = seat + 1
    if following == board.parties:
        following = 0
    if move >= 0:
        offer, proposer = move, seat
    elif move != YES or offer < 0:
        return (MOVE, seat, round, offer, proposer) if asked == START else stopped(call, move)
    elif following == proposer:
        return ~AGREEMENT, seat, round, offer, proposer
    return MOVE, following, round + 1 if following == board.first else round, offer, proposer
