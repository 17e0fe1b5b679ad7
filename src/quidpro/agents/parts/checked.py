"""The helpers that a user's part calls. The built-in parts' own check no index."""

from numba.extending import register_jitable

from quidpro.agents.parts import choosing, mind
from quidpro.agents.parts.mind import Mind
from quidpro.negotiation.compiled_agent import Seat


@register_jitable
def _within(index: int, count: int) -> int:
    if not 0 <= index < count:
        raise IndexError("there is no such rung or other party")
    return index


@register_jitable
def favourite(seat: Seat, own: Mind, rung: int) -> int:
    return choosing.favourite(seat, own, _within(rung, len(seat.utilities)))


@register_jitable
def appeal(seat: Seat, own: Mind, rung: int) -> float:
    return mind.appeal(seat, own, _within(rung, len(seat.utilities)))


@register_jitable
def demand(seat: Seat, own: Mind, other: int) -> float:
    return mind.demand(seat, own, _within(other, len(own.opponents)))


@register_jitable
def normalise(own: Mind, other: int) -> None:
    if mind.modelled(own):
        mind.normalise(own, _within(other, len(own.opponents)))
