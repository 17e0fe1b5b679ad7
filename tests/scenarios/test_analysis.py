import json

import moocore
import numpy as np
import pytest
from hypothesis import given

import quidpro
from quidpro.preferences import pareto

from support import ROOT, all_utilities, small_scenarios, table, undominated


def shortfall(front, points):
    """The most by which some point beats every member of the front, for some party."""
    return max((point - front).max(axis=1).min() for point in points)


@given(small_scenarios(kinds=["additive"]) | small_scenarios())
def test_front_and_solutions_equal_brute_force(scenario):
    analysis, everything = quidpro.analyse(scenario), all_utilities(scenario)
    assert analysis.exact
    assert sorted(analysis.pareto_front.round(9).tolist()) == undominated(everything).tolist()
    assert [[u(o) for u in scenario.utilities] for o in analysis.outcomes] == analysis.pareto_front.tolist()
    assert sum(analysis.welfare.utilities) == pytest.approx(everything.sum(axis=1).max())
    reservations = np.array([party.reservation for party in scenario.parties])
    gains = (everything - reservations)[(everything - reservations >= -1e-12).all(axis=1)]
    if not len(gains):
        assert analysis.nash is analysis.egalitarian is analysis.kalai_smorodinsky is None
        return
    assert np.prod(analysis.nash.utilities - reservations) == pytest.approx(gains.prod(axis=1).max())
    assert min(analysis.egalitarian.utilities - reservations) == pytest.approx(gains.min(axis=1).max())
    if (ideal := gains.max(axis=0)).min() > 1e-9:
        shares = (analysis.kalai_smorodinsky.utilities - reservations) / ideal
        assert shares.min() == pytest.approx((gains / ideal).min(axis=1).max())


def test_the_four_solutions_can_all_differ():
    analysis = quidpro.analyse(table((10, 0), (7, 0.5), (5.5, 0.56), (0.9, 0.9), (0, 1)))
    assert [point.outcome for point in analysis.solutions.values()] == [(1,), (2,), (3,), (0,)]
    assert analysis.opposition == pytest.approx(np.hypot(0.3, 0.5))


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_scale_changes_nothing(scale):
    rows = np.random.default_rng(0).random((200, 3))
    plain, scaled = (quidpro.analyse(table(*(rows * [1, factor, 1]).tolist())) for factor in (1, scale))
    assert scaled.outcomes == plain.outcomes
    assert (scaled.nash.outcome, scaled.opposition) == (plain.nash.outcome, pytest.approx(plain.opposition))


def test_a_huge_penalty_blurs_nothing_else():
    rows = [(x / 2000, 1 - x / 2000) for x in range(2001)]
    analysis = quidpro.analyse(table(*rows, (-1e12, -1e12), (-1e12, 2)))
    assert (len(analysis.pareto_front), analysis.nash.utilities) == (2002, (0.5, 0.5))


def test_a_front_too_large_to_hold_is_thinned_and_says_so():
    analysis = quidpro.analyse(quidpro.generate_scenario(issues=21, values=2, opposition=1))
    assert len(analysis.pareto_front) < 400_000
    assert 0 < analysis.error_bound < 0.001


def test_a_huge_additive_front_is_exact_and_holds_every_weighted_optimum():
    scenario = quidpro.generate_scenario(issues=50, values=10)
    analysis = quidpro.analyse(scenario)
    terms = np.array([[u.terms(i, np.arange(10.0)) for i in range(50)] for u in scenario.utilities])
    assert analysis.exact
    for share in np.linspace(0, 1, 11):
        best = (share * terms[0] + (1 - share) * terms[1]).max(axis=1).sum()
        assert (analysis.pareto_front @ [share, 1 - share]).max() == pytest.approx(best)


def test_the_bound_on_a_real_issue_holds():
    scenario = quidpro.load_scenario(ROOT / "scenarios/job_offer.yaml")
    analysis = quidpro.analyse(scenario)
    sample = pareto.evaluate_all(scenario.utilities, scenario.space.sample(300_000, np.random.default_rng(1)))
    assert "approximate" in analysis.status
    assert 0 < shortfall(analysis.pareto_front, moocore.filter_dominated(sample, maximise=True)) <= analysis.error_bound


@pytest.mark.parametrize("parties", [2, 3])
def test_the_bound_of_a_thinned_front_holds(monkeypatch, parties):
    scenario = quidpro.generate_scenario(issues=10, values=5, parties=parties, opposition=0.7)
    exact = quidpro.analyse(scenario)
    monkeypatch.setattr(pareto, "_MERGE_LIMIT", 200)
    thinned = quidpro.analyse(scenario)
    assert exact.exact
    assert 0 < shortfall(thinned.pareto_front, exact.pareto_front) <= thinned.error_bound


def test_every_geniusweb_front_and_nash_point_matches(data):
    folders = sorted((data / "geniusweb").iterdir())
    assert len(folders) >= 25
    for folder in folders:
        known = json.loads((folder / "specials.json").read_text())
        analysis = quidpro.analyse(quidpro.load_scenario(folder))
        front = np.array(sorted(point["utility"] for point in known["pareto_front"]))
        assert analysis.scenario.space.size == known["size"]
        assert analysis.pareto_front == pytest.approx(front, abs=1e-9)
        assert analysis.nash.utilities == pytest.approx(known["nash"]["utility"], abs=1e-9)


def test_negolog_figures_match(data):
    folders = sorted((data / "negolog").iterdir())
    assert len(folders) >= 12
    for folder in folders:
        known = json.loads((folder / "specs.json").read_text())
        analysis = quidpro.analyse(quidpro.load_scenario(folder))
        assert np.prod(analysis.nash.utilities) == pytest.approx(known["Nash_A"] * known["Nash_B"])
        assert sum(analysis.welfare.utilities) == pytest.approx(known["Kalai_A"] + known["Kalai_B"])


def test_search_comes_close_to_the_published_nonlinear_fronts(data):
    files = sorted(data.glob("genius/*/pareto.xml"))
    assert len(files) >= 12
    for file in files:
        analysis = quidpro.analyse(quidpro.load_scenario(file.parent))
        assert analysis.error_bound is None
        assert analysis.pareto_front.max(axis=0).tolist() == [1, 1]
        assert shortfall(analysis.pareto_front, np.loadtxt(file, delimiter=",")) < 0.01, file
