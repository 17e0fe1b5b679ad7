"""When a compiled strategy has no time left, or nothing more to offer."""

from numba.extending import register_jitable

from quidpro.negotiation.compiled_agent import Seat
from quidpro.negotiation.protocols.board import NO, OFFER


@register_jitable
def closing(seat: Seat, round: int, time: float) -> bool:
    """Whether this may be its last chance. Under a deadline in seconds, no round is known to be the last."""
    return round >= seat.rounds - 1 or time >= 0.98


@register_jitable
def stand_firm(seat: Seat, round: int, rung: int) -> int:
    """Say that it concedes no further than `rung`, which it has offered. Where that can't be said, offer it again."""
    return NO if seat.asked == OFFER and round > 0 else rung
