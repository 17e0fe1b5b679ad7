"""What a protocol's step function works with. All of it runs as it is both in Python and compiled.

An offer is a number from 0 up, and equal outcomes have equal numbers.
"""

from typing import Any, NamedTuple

from numba.extending import register_jitable

from quidpro.negotiation.referee import ACCEPT, FAULT, REJECT, WALK_AWAY, WALKED_AWAY

Call = tuple[int, int, int, int, int]
"""What is asked, of which seat, in which round, about which offer, and who made that.

In the last call, `~ending` stands for what is asked, the round is that of the last move, and the offer is the deal.
"""

MOVE, OFFER, VOTE, SIGN, KEPT, DRAFT, START = range(7)
"""What is asked. The first four are the values of `Seat.asked`, and the others go to no agent.

`KEPT` is answered by the call's own offer, which its seat has named already. `DRAFT` is answered by the mediator.
"""
ASKED = ("move", "offer", "vote", "sign")
NONE = MEDIATOR = -1
YES, LEAVE, NO = int(ACCEPT), int(WALK_AWAY), int(REJECT)
NO_MOVE = -4
"""It answers `START`. To any other call it is a fault."""

COUNTED, SEALED, THREAD, TEXT, COUNT, FIRM, IDLE, SLOT = range(8)
"""The slots of `Board.notes`. A loop reads the first four, and the rest are the step's own.

`COUNTED` is the move on entry, and on return what it counts as, which is all that is recorded or told. While
`SEALED` is set, moves are held back from the parties. If `THREAD` is a seat, only it and seat 0 hear the next move.
`TEXT` is the mediator's working text.
"""
NOTES = 8

stepwise = register_jitable(_nrt=False)
"""For a step and its parts, which make no arrays, and so need no reference counts."""


class Board(NamedTuple):
    """The referee's state. Its sequences are lists in Python, and arrays when compiled."""

    parties: int
    first: int
    rounds: int
    """0 with a deadline in seconds, when any round may be the last."""
    idle_rounds: int
    """So many rounds in a row without progress are a stalemate. With 0, none are."""
    notes: Any
    seen: Any
    """By seat, the offer that it stands behind, as far as the party that is asked may know."""
    bids: Any
    kept: Any
    marks: Any
    """These three have an entry per seat, for the step's own use."""
    ledger: Any
    worth: Any
    """`worth[offer, seat]` is a utility. In Python only monotonic concession has it."""
    reservations: Any


@stepwise
def clear(board: Board) -> None:
    for slot in range(NOTES):
        board.notes[slot] = 0
    board.notes[THREAD] = board.notes[TEXT] = NONE
    for seat in range(board.parties):
        board.seen[seat] = board.bids[seat] = board.kept[seat] = board.marks[seat] = NONE


@stepwise
def after(board: Board, seat: int) -> int:
    return seat + 1 if seat + 1 < board.parties else 0


@stepwise
def before(board: Board, seat: int) -> int:
    return seat - 1 if seat > 0 else board.parties - 1


@stepwise
def stopped(call: Call, move: int) -> Call:
    """After a move that doesn't answer the call: to walk away is allowed, and anything else is a fault."""
    return ~WALKED_AWAY if move == LEAVE else ~FAULT, call[1], call[2], call[3], call[4]


@stepwise
def cast(board: Board, move: int) -> bool:
    """Count a vote, and tell whether it was one. A counter-offer is a no."""
    if move == YES:
        board.notes[COUNT] += 1
    elif move >= 0 or move == NO:
        board.notes[COUNTED] = NO
    else:
        return False
    return True


@stepwise
def reveal(board: Board) -> None:
    board.notes[SEALED] = 0
    for seat in range(board.parties):
        board.seen[seat] = board.bids[seat]


@stepwise
def idled(board: Board) -> bool:
    """Close a round, and tell whether too many have gone by without progress. Progress sets `IDLE` to -1."""
    board.notes[IDLE] += 1
    return 0 < board.idle_rounds <= board.notes[IDLE]
