"""Rules for bilateral trade."""

from collections.abc import Collection
from typing import ClassVar

import numpy as np
from pydantic import Field

from quidpro.documents import Number
from quidpro.frozen import Floats
from quidpro.mechanisms.mechanism import BALANCED, NO_DEFICIT, RATIONAL, Award, Bids, Rule, Strategy
from quidpro.mechanisms.trades.trade import SIDES, Trade


class DoubleAuction(Rule):
    """They trade if the buyer bids at least what the seller asks, at k × bid + (1 − k) × ask (Chatterjee and
    Samuelson 1983)."""

    market: ClassVar = Trade
    vectorised: ClassVar[bool] = True
    guarantees: ClassVar[Collection[str]] = (RATIONAL, BALANCED, NO_DEFICIT)
    k: Number = Field(0.5, ge=0, le=1)

    def run(self, bids: Bids[Trade]) -> Award:
        bid, ask = bids.price[:, :1], bids.price[:, 1:]
        traded = (bid >= ask) * np.ones(2)
        return Award(traded, traded * SIDES * (self.k * bid + (1 - self.k) * ask))

    def equilibrium(self, market: Trade) -> Strategy | None:
        """The linear one, where both are uniform on the same range. There are many others."""
        ranges = [prior.uniform for prior in market.types.priors.values()]
        if len(ranges) != 2 or ranges[0] is None or ranges[0] != ranges[1]:
            return None
        (low, high), k = ranges[0], self.k
        slopes = np.array([[1 / (1 + k)], [1 / (2 - k)]])
        starts = np.array([[k * (1 - k) / (2 + 2 * k)], [(1 - k) / 2]])

        def linear(honest: Floats) -> Floats:
            return low + starts * (high - low) + slopes * (honest - low)

        return linear
