"""The winner-determination solver, against brute force and against SciPy's `milp`."""

import copy
import itertools
import pickle
import time
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import milp

from quidpro.mechanisms.packing import programme
from quidpro.mechanisms.packing.programme import Programme


class Market(NamedTuple):
    matrix: np.ndarray
    limits: np.ndarray
    owners: np.ndarray
    exact: np.ndarray
    gains: np.ndarray
    most: np.ndarray

    def programme(self):
        return Programme(sparse.csr_array(self.matrix), self.limits, self.owners, self.owner_count, self.exact)

    def solve(self, **options):
        return self.programme().solve(self.gains, self.most, **options)

    @property
    def owner_count(self):
        return self.owners.max(initial=0) + 2

    def allows(self, points):
        slack = self.limits - points @ self.matrix.T
        return ((slack == 0) | ((slack > 0) & ~self.exact)).all(axis=-1)


def by_enumeration(market, most):
    points = np.array(list(itertools.product(*(range(int(each) + 1) for each in most))), float)
    return (points @ market.gains)[market.allows(points)].max(initial=-np.inf)


def by_milp(market, most):
    rows = market.matrix, np.where(market.exact, market.limits, -np.inf), market.limits
    result = milp(-market.gains, integrality=1, bounds=(0, most), constraints=rows, options={"mip_rel_gap": 0})
    return -np.inf if result.x is None else market.gains @ result.x.round()


def check(market, optimum):
    solved, welfare = market.solve(margins=True), optimum(market, market.most)
    assert solved.proved
    assert solved.value == solved.bound == pytest.approx(welfare, rel=1e-11, abs=1e-11)
    if welfare == -np.inf:
        assert solved.amounts is None and solved.margins is None
        return
    assert market.allows(solved.amounts)
    assert (solved.amounts == solved.amounts.round().clip(0, market.most)).all()
    margins = np.zeros(market.owner_count)
    for owner in np.unique(market.owners[solved.amounts > 0]):
        margins[owner] = welfare - optimum(market, market.most * (market.owners != owner))
    assert solved.margins == pytest.approx(margins, abs=1e-11 * (1 + np.abs(market.gains) @ solved.amounts))


def small(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(6), random.integers(9)
    entries = [[0, 1], [0, 0, 0, 1], [0, 0, 1, 1, 2, 3, -1, -2], [0, 0, 1, 7, -(10**9), 10**6]][random.integers(4)]
    return Market(
        random.choice(entries, (height, width)).astype(float),
        random.choice([0, 1, 1, 1, 2, 3, 5, 10**9], height).astype(float),
        random.integers(4, size=width),
        random.random(height) < random.choice([0, 0.3]),
        random.integers(-2, 6, width) + random.choice([0, 1e-8, 1]) * random.random(width),
        random.choice([0, 1, 1, 1, 2, 3], width).astype(float),
    )


def auction(seed, goods=25, bids=90, size=3):
    random = np.random.default_rng(seed)
    matrix = random.permuted(np.tile(np.arange(goods) < size, (bids, 1)), axis=1).T.astype(float)
    gains = random.integers(1, 6 if seed % 2 else 10_000, bids) / 7
    return Market(matrix, np.ones(goods), np.arange(bids) // 3, np.zeros(goods, bool), gains, np.ones(bids))


def tender(seed, lots=6, suppliers=8, menus=3):
    """Suppliers have capacities, and the first `menus` of them may serve one lot only."""
    random = np.random.default_rng(seed)
    offers, switches = lots * suppliers, lots * menus
    most = random.integers(1, 2000, offers).astype(float)
    matrix = np.block(
        [
            [np.tile(np.eye(lots), suppliers), np.zeros((lots, switches))],
            [np.repeat(np.eye(suppliers), lots, axis=1), np.zeros((suppliers, switches))],
            [np.eye(switches, offers), -np.diag(most[:switches])],
            [np.zeros((menus, offers)), np.repeat(np.eye(menus), lots, axis=1)],
        ]
    )
    limits = np.r_[random.integers(1, 3000, lots), random.integers(500, 4000, suppliers), [0] * switches, [1] * menus]
    owners = np.r_[np.arange(offers), np.arange(switches)] // lots
    exact = np.arange(len(limits)) < lots * (seed % 2)
    gains = np.r_[random.integers(-200, 1000, offers) / 100, np.zeros(switches)]
    return Market(matrix, limits.astype(float), owners, exact, gains, np.r_[most, np.ones(switches)])


def side_by_side(first, second):
    fields = [np.r_[one, other] for one, other in zip(first[1:], second[1:], strict=True)]
    return Market(sparse.block_diag([first.matrix, second.matrix]).toarray(), *fields)


@settings(max_examples=600, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_small_programmes_agree_with_enumeration(seed):
    check(small(seed), by_enumeration)


@pytest.mark.parametrize("make", [auction, tender])
@pytest.mark.parametrize("seed", range(4))
def test_larger_programmes_agree_with_milp(make, seed):
    check(make(seed), by_milp)


@pytest.mark.parametrize("market", [auction(2), tender(1, 8, 12, 9)], ids=["auction", "tender"])
def test_highs_finishes_what_the_search_gives_up(market, monkeypatch):
    expected, calls, finish = market.solve(margins=True), [], programme.Highs.finish
    monkeypatch.setattr(programme, "_PATIENCE", 0)
    monkeypatch.setattr(programme.Highs, "finish", lambda *arguments: calls.append(1) or finish(*arguments))
    solved = market.solve(margins=True)
    assert calls and solved.proved
    assert solved.value == pytest.approx(expected.value, rel=1e-11)
    assert solved.margins == pytest.approx(expected.margins, abs=1e-11 * expected.value)


def test_a_huge_unrelated_bid_changes_no_margin():
    market = auction(0)
    huge = Market(np.ones((1, 1)), np.ones(1), np.array([30]), np.zeros(1, bool), np.array([1e17]), np.ones(1))
    margins = side_by_side(market, huge).solve(margins=True).margins
    assert list(margins) == [*market.solve(margins=True).margins[:30], 1e17, 0]


@pytest.mark.parametrize("factor", [2.0**-200, 2.0**200])
def test_the_unit_of_money_does_not_matter(factor):
    market = auction(2)
    scaled = market._replace(gains=market.gains * factor).solve(margins=True)
    assert scaled.margins / factor == pytest.approx(market.solve(margins=True).margins, abs=1e-7)


def test_ties_fall_the_same_way_after_other_calls_and_in_copies():
    market = auction(1)
    original = market.programme()
    first = original.solve(market.gains, market.most)
    original.solve(market.gains[::-1], market.most, margins=True)
    for each in original, copy.deepcopy(original), pickle.loads(pickle.dumps(original)):
        assert (each.solve(market.gains, market.most, margins=True).amounts == first.amounts).all()
    assert first.margins is None


@pytest.mark.parametrize("patience", [0, 10**12])
def test_a_deadline_leaves_a_feasible_point_and_a_bound(patience, monkeypatch):
    monkeypatch.setattr(programme, "_PATIENCE", patience)
    monkeypatch.setattr(programme, "_REPORT_SECONDS", 0)
    market, reports = side_by_side(auction(0, 200, 1000, 5), auction(2, 200, 1000, 5)), []
    solved = market.solve(margins=True, deadline=time.monotonic() + 1, progress=reports.append)
    assert not solved.proved and solved.margins is None and reports
    assert market.allows(solved.amounts)
    assert solved.value == market.gains @ solved.amounts < solved.bound < np.inf


@pytest.mark.parametrize("market", [side_by_side(auction(0, 40, 200), auction(2)), tender(1, 20, 30, 5)])
def test_the_bound_holds_however_early_the_search_stops(market, monkeypatch):
    optimum = market.solve().value
    for work in 1, 10**5, 10**6, 10**7:
        monkeypatch.setattr(programme, "_SLICE", work)
        solved = market.solve(deadline=0)
        assert solved.value - 1e-6 <= optimum <= solved.bound + 1e-6
        assert solved.amounts is None or market.allows(solved.amounts)


@pytest.mark.parametrize("patience", [0, 10**12])
def test_an_interruption_gets_through(patience, monkeypatch):
    def interrupt(text):
        raise KeyboardInterrupt

    monkeypatch.setattr(programme, "_PATIENCE", patience)
    monkeypatch.setattr(programme, "_REPORT_SECONDS", 0.2)
    with pytest.raises(KeyboardInterrupt):
        auction(0, 200, 1000, 5).solve(progress=interrupt)


@pytest.mark.parametrize("seed", range(2))
def test_a_block_too_large_for_an_explicit_inverse_agrees_with_milp(seed):
    check(tender(seed, lots=110, suppliers=4, menus=2), by_milp)
