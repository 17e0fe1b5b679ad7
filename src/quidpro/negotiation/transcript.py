"""What happened in one negotiation, in the compact form that loops make and the store keeps."""

from typing import NamedTuple

import numpy as np

from quidpro.frozen import Floats, Ints
from quidpro.negotiation.forum import Announcement
from quidpro.negotiation.watch import Fault
from quidpro.preferences.space import OutcomeSpace


class Transcript(NamedTuple):
    ending: int
    rounds: int
    """How many were begun."""
    time: float
    moves: Ints
    """As they counted. A `Signal` or an offer: its outcome number in a listed space, and else its index in `rows`."""
    rows: Floats | None = None
    times: Floats | None = None
    """The time of each move, if there was a deadline in seconds."""
    fault: Fault | None = None
    deal: int | None = None
    """The offer that was agreed on. A stored transcript lacks this and the next, which follow from its moves."""
    seller: int = 0
    """Under one-to-many, the seat that closed with the buyer. Otherwise it is 0."""
    declarations: tuple[Announcement, ...] = ()

    def offers(self, space: OutcomeSpace, moves: Ints) -> Floats:
        return space.rows(moves) if self.rows is None else self.rows[moves]

    def agreed(self, space: OutcomeSpace) -> Floats:
        """The deal as a table of one row, given that there is one."""
        return self.offers(space, np.array([self.deal]))
