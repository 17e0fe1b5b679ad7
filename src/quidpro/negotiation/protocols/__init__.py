"""The protocols. Each is one step function with no I/O, which all three loops drive."""

from collections.abc import Callable
from typing import Any, NamedTuple

from quidpro.negotiation.protocols import (
    alternating_offers,
    monotonic_concession,
    multiple_offers,
    one_to_many,
    single_text,
    tau,
)
from quidpro.negotiation.protocols.board import Board, Call

ALTERNATING_OFFERS, MONOTONIC_CONCESSION, SINGLE_TEXT, MULTIPLE_OFFERS, TAU, ONE_TO_MANY = range(6)
"""The values of `Seat.protocol`."""


class Protocol(NamedTuple):
    number: int
    step: Callable[[Board, Call, int], Call]
    """From a call and the move that answers it to the next call."""
    moves: Callable[[int], int]
    """The most moves in a round, for a number of parties. The compiled loop writes them unchecked."""
    slots: Callable[[int, int, Any], int] = lambda *_: 0
    """The length of its ledger, for a number of parties, rounds and outcomes."""


DEFAULT = "alternating-offers"
PROTOCOLS = {
    DEFAULT: Protocol(ALTERNATING_OFFERS, alternating_offers.step, lambda parties: parties),
    "monotonic-concession": Protocol(MONOTONIC_CONCESSION, monotonic_concession.step, lambda parties: parties),
    "single-text": Protocol(SINGLE_TEXT, single_text.step, lambda parties: 2 * parties + 1),
    "multiple-offers": Protocol(MULTIPLE_OFFERS, multiple_offers.step, lambda parties: parties**2),
    "tau": Protocol(TAU, tau.step, lambda parties: parties * (parties + 1), tau.slots),
    "one-to-many": Protocol(ONE_TO_MANY, one_to_many.step, lambda parties: 2 * parties - 2),
}
