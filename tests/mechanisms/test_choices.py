"""Choices among outcomes, and division, against brute force."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from quidpro import Choice, Division, auction, audit


def tables(rows, least):
    def of_width(width):
        return st.lists(
            st.lists(st.integers(least, 6), min_size=width, max_size=width), min_size=rows[0], max_size=rows[1]
        )

    return st.integers(1, 5).flatmap(of_width)


def named(rows):
    return list("abcde"[: len(rows[0])]), {f"p{at}": row for at, row in enumerate(rows)}


@given(tables((1, 4), -3))
def test_vcg_over_outcomes(rows):
    result, table = auction(Choice(*named(rows))), np.array(rows)
    margins = [table.sum(axis=0).max() - np.delete(table, at, 0).sum(axis=0).max() for at in range(len(rows))]
    assert list(result.utilities.values()) == margins


def test_weights_on_objectives_are_values_in_money():
    plans, objectives = {"bus": {"cost": 2, "speed": 3}, "tram": [5, 7]}, {"cost": "min", "speed": "max"}
    result = auction(Choice(plans, {"town": {"cost": 1}, "riders": [0, 2]}, objectives=objectives))
    assert (result.allocation[0]["outcome"], result.payments) == ("tram", {"town": 0, "riders": 3})


def test_dagva_by_its_definition():
    kinds, chances = [-2, 1, 3], [0.5, 0.3, 0.2]
    bidders = {name: [0, {"choice": kinds, "chances": chances}] for name in "xyz"}

    def reward(own):
        pairs = product(zip(kinds, chances, strict=True), repeat=2)
        return sum(p * q * (a + b) * (own + a + b > 0) for (a, p), (b, q) in pairs)

    for reports in product(kinds, repeat=3):
        bids = {name: [0, report] for name, report in zip("xyz", reports, strict=True)}
        rewards = np.array(list(map(reward, reports)))
        paid = auction(Choice(["no", "yes"], bidders, bids=bids), "dagva").payments
        assert list(paid.values()) == pytest.approx((rewards.sum() - rewards) / 2 - rewards)
    found = audit(Choice(["no", "yes"], bidders), "dagva", tries=200_000)
    assert found.findings["in_expectation"].proved
    assert found.findings["after_the_fact"].among_types > 0.1
    assert set(found.claims.values()) == {"proved"}
    assert found.properties["individually-rational"].shortfall > 0


@given(tables((2, 2), 0).filter(lambda rows: all(map(any, rows))))
def test_division_is_envy_free_and_adjusted_winner_the_best_equal_one(rows):
    points = 100 * np.array(rows) / np.sum(rows, axis=1, keepdims=True)
    adjusted, cut = (auction(Division(*named(rows)), rule) for rule in ("adjusted-winner", "cut-and-choose"))
    best = linprog(-points[0], A_eq=[points.sum(axis=0)], b_eq=[100], bounds=(0, 1))
    assert list(adjusted.values.values()) == pytest.approx([-best.fun] * 2)
    assert sum(record["share"] < 1 for record in adjusted.allocation) in (0, 2)
    assert cut.values["p0"] == pytest.approx(50)
    assert cut.values["p1"] >= 50 - 1e-9
    floors = np.array(list(cut.values.values()))
    better = linprog(
        points[1] - points[0], [-points[0], points[1]], [1e-9 - floors[0], 100 + 1e-9 - floors[1]], bounds=(0, 1)
    )
    assert cut.market.best_welfare(points[None], floors[None]) == pytest.approx(100 - better.fun, abs=1e-6)


def test_adjusted_winner_rewards_a_lie_about_weights():
    found = audit(Division(["house", "boat"], {"one": [75, 25], "other": [25, 75]}), tries=20_000)
    lie = found.lie.report / found.lie.report.sum()
    assert found.max_gain == pytest.approx(25 / 3, rel=1e-3)
    assert sorted(lie) == pytest.approx([0.25, 0.75], abs=0.01)
