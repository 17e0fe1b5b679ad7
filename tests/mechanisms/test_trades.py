"""Chatterjee and Samuelson's double auction."""

import numpy as np
import pytest

import quidpro
from quidpro.mechanisms import DoubleAuction

from support import ROOT

FILE = ROOT / "mechanisms/double_auction.yaml"


def test_the_linear_bids_trade_with_probability_9_in_32():
    market, honest = quidpro.load_market(FILE), np.random.default_rng(0).random((50, 2, 1))
    assert DoubleAuction().equilibrium(market)(honest) == pytest.approx(2 * honest / 3 + [[1 / 12], [1 / 4]])
    found = quidpro.auction(FILE, auctions=1_000_000)
    assert found.intervals["trade"].mean == pytest.approx(9 / 32, abs=0.002)
    assert (found.welfare, found.revenue) == pytest.approx((9 / 64, 0), abs=0.001)
    assert quidpro.auction(FILE, bidding="truthful").to_dict()["trade"] == pytest.approx(1 / 2, abs=0.007)


def test_the_linear_bids_leave_no_gain_in_expectation_and_the_truth_does():
    settled, honest = (
        quidpro.audit(FILE, bidding=bidding, tries=2_000_000).findings["in_expectation"]
        for bidding in ("equilibrium", "truthful")
    )
    assert settled.lie is None and settled.liars == honest.liars == 2
    # Against a truthful seller, a buyer of value v bids 2v/3 and gains v²/12, which is 1/36 on average.
    assert honest.mean_gain.mean == pytest.approx(1 / 36, abs=0.004) and honest.lie


@pytest.mark.parametrize("k", [0, 0.3, 1])
def test_each_linear_bid_is_a_best_reply_by_brute_force(k):
    rule, grid = DoubleAuction(k=k), np.linspace(10, 30, 801)
    market = quidpro.Trade({"uniform": [10, 30]}, {"uniform": [10, 30]})
    bids, asks = rule.equilibrium(market)(np.repeat(grid, 2).reshape(-1, 2, 1))[..., 0].T

    def earned(bid, ask, value, side):
        return ((bid >= ask) * side * (value - k * bid - (1 - k) * ask)).mean(axis=-1)

    for at in range(0, 801, 100):
        assert earned(grid[:, None], asks, grid[at], 1).max() < earned(bids[at], asks, grid[at], 1) + 0.02
        assert earned(bids, grid[:, None], grid[at], -1).max() < earned(bids, asks[at], grid[at], -1) + 0.02


def test_one_trade_and_none():
    found = quidpro.auction(quidpro.Trade(buyer=10, seller=2), DoubleAuction(k=0.25))
    assert (found.payments, found.utilities) == ({"buyer": 4, "seller": -4}, {"buyer": 6, "seller": 2})
    assert not quidpro.auction(quidpro.Trade(buyer=2, seller=10)).allocation
