"""A mechanism of your own. Try `quidpro check-mechanism mechanisms/all_pay.py:AllPay`."""

import numpy as np

import quidpro


class AllPay(quidpro.Mechanism):
    """The highest bid wins, and everyone pays its own bid."""

    market = quidpro.Sale
    guarantees = ("efficient", "no-deficit")
    vectorised = True  # `run` works along the last axis, so it can take many auctions at once

    def run(self, bids: quidpro.Bids) -> quidpro.Award:
        winner = bids.price.argmax(axis=-1, keepdims=True)
        return quidpro.Award(allocation=np.arange(len(bids.market.bidders)) == winner, payments=bids.price)
