"""One buyer, in seat 0, and several sellers (after Rahwan, Kowalczyk and Pham 2002).

The buyer and each seller alternate offers in a private thread. In a round, one side moves in every open thread, and
then the other. The first acceptance is the deal, and ends all threads. To walk away closes one thread.

By thread, `bids` has the standing offer, `kept` the seller's last, and `marks` whether it is closed.
"""

from quidpro.negotiation.protocols.board import (
    COUNT,
    LEAVE,
    MOVE,
    NONE,
    SLOT,
    START,
    THREAD,
    YES,
    Board,
    Call,
    clear,
    stepwise,
    stopped,
)  # fmt: skip
from quidpro.negotiation.referee import AGREEMENT

BUYER = 0


@stepwise
def step(board: Board, call: Call, move: int) -> Call:
    asked, seat, round, offer, proposer = call
    thread, slot, sellers = board.notes[THREAD], board.notes[SLOT], board.parties - 1
    if asked == START:
        clear(board)
        slot = -1
    elif move >= 0:
        board.bids[thread] = move
        if seat != BUYER:
            board.kept[thread] = move
    elif move == YES and offer >= 0:
        return ~AGREEMENT, seat, round, offer, proposer
    elif move == LEAVE and board.notes[COUNT] + 1 < sellers:
        board.marks[thread] = 1
        board.notes[COUNT] += 1
    else:
        return stopped(call, move)
    while True:
        slot, round = (slot + 1, round) if slot + 1 < 2 * sellers else (0, round + 1)
        thread = 1 + (max(board.first - 1, 0) + slot) % sellers
        if board.marks[thread] == NONE:
            break
    board.notes[THREAD], board.notes[SLOT] = thread, slot
    seat, other = (BUYER, thread) if (slot < sellers) == (board.first == BUYER) else (thread, BUYER)
    offer = board.bids[thread]
    for party in range(board.parties):  # the standing offer takes the place of any party that is out of sight
        board.seen[party] = board.kept[party] if seat == BUYER and board.marks[party] == NONE else offer
    return MOVE, seat, round, offer, other if offer >= 0 else NONE
