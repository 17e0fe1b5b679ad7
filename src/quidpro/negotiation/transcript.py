"""What happened in one negotiation, in the compact form that loops make and the store keeps."""

from typing import NamedTuple

from quidpro.frozen import Floats, Ints
from quidpro.negotiation.watch import Fault
from quidpro.preferences.space import OutcomeSpace


class Transcript(NamedTuple):
    ending: int
    rounds: int
    """How many were begun."""
    time: float
    moves: Ints
    """`ACCEPT`, `WALK_AWAY` or an offer: its outcome number in a listed space, and else its index in `rows`."""
    rows: Floats | None = None
    times: Floats | None = None
    """The time of each move, if there was a deadline in seconds."""
    fault: Fault | None = None

    def offers(self, space: OutcomeSpace, moves: Ints) -> Floats:
        return space.rows(moves) if self.rows is None else self.rows[moves]

    def last_offer(self, space: OutcomeSpace, parties: int) -> Floats:
        """The deal as a table of one row, given that there is one: everyone else accepted it."""
        return self.offers(space, self.moves[-parties:][:1])
