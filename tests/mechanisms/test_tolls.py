"""Learning drivers against a textbook learner, closed forms and the optimum."""

import json

import numpy as np
import pytest
from scipy.optimize import linprog

import quidpro
from quidpro import InputError, Network, tolls
from quidpro.mechanisms.priors import Prior
from quidpro.mechanisms.roads.delays import evaluate
from quidpro.mechanisms.roads.routes import route_set
from quidpro.mechanisms.tolls import learning
from quidpro.mechanisms.tolls.episodes import _explore, play
from quidpro.mechanisms.tolls.population import Population
from quidpro.mechanisms.tolls.prices import posted_prices
from quidpro.mechanisms.tolls.schemes import scheme_of
from quidpro.mechanisms.tolls.setting import Setting

from support import ROOT, run, run_json

TOWN = ROOT / "mechanisms/town.net"
SMALL = Network(
    [
        ("a", "b", "1 + f^2 / 9"),
        ("a", "c", "4 + f / 3"),
        ("b", "c", "0.3 + f / 7"),
        ("b", "d", "5"),
        ("c", "d", "1 + f / 2"),
    ],
    {("a", "d"): 7.5, ("b", "d"): 3, ("c", "d"): 0.4, ("d", "d"): 2},
)


@pytest.mark.parametrize(
    "name", ["none", "marginal", "delta:beta=2:rate=0.3", "difference", "gtq", "gtq:report=learn", "posted"]
)
def test_the_learners_are_textbook_q_learners(name):
    """Given who explores what, plain tables and the costs as they are defined give the same choices and values."""
    scheme, generator = scheme_of(name), np.random.default_rng(1)
    setting, pricing = scheme.prepared(Setting(SMALL, Population()))
    learners, options, _ = learning._seated(setting, scheme, 1, generator)
    links, kinds = setting.incidence.toarray(), len(scheme.reports)
    tables = np.split(learners.values.astype(float), learners.starts[1:])
    posted, smoothed, free = pricing.prices.copy(), 0, evaluate(SMALL.delays, np.zeros(5))[0]
    for episode in range(60):
        alpha, epsilon, chosen = 0.9 * 0.98**episode, 0.93**episode, learners.held.astype(int)
        explorers = np.zeros((len(chosen) + 1, 2), np.uint32)
        count = _explore(learners, epsilon, episode, explorers, options.holders.copy())
        chosen[explorers[:count, 0]] = explorers[:count, 1]
        flows = options.vehicles[chosen // kinds] @ links[chosen // kinds]
        (times, slopes), less = evaluate(SMALL.delays, flows), np.maximum(flows - 1, 0)
        smoothed = 0.7 * smoothed + 0.3 * 2 * (times - free)
        for learner, option in enumerate(chosen[: learners.choosers]):
            route, eta = links[option // kinds], learners.weights[learner]
            time, external = route @ times, route @ (flows * slopes)
            toll = {"none": 0, "marginal": external, "delta": route @ smoothed, "posted": route @ posted}
            toll["gtq"] = external / (scheme.reports[option % kinds] or eta) + time
            cost = (1 - eta) * time + eta * toll.get(scheme.kind, 0)
            if name == "difference":
                cost = time + route @ (less * (times - evaluate(SMALL.delays, less)[0]))
            table, place = tables[learner], option - learners.firsts[learner, 0]
            table[place] += alpha * (cost - table[place])
        rates = np.array([alpha]), np.array([epsilon]), np.array([episode])
        assert play(learners, options, setting.tree, SMALL.delays, pricing, *rates, np.zeros((3, 5))) == pytest.approx(
            flows @ times
        )
        assert flows[3] + flows[4] == pytest.approx(10.9)
        for learner, table in enumerate(tables[: learners.choosers]):
            held = table[learners.held[learner] - learners.firsts[learner, 0]]
            assert [held, learners.best[learner]] == pytest.approx([table.min()] * 2, rel=1e-4, abs=1e-20)


def test_drivers_explore_at_the_rate_epsilon_and_evenly():
    setting = Setting(quidpro.load_network("braess"), Population())
    learners, options, _ = learning._seated(setting, scheme_of("none"), 0.05, np.random.default_rng(0))
    explorers = np.zeros((learners.choosers + 1, 2), np.uint32)
    for epsilon in (1, 0.3, 0.02, 0):
        count = _explore(learners, epsilon, 5, explorers, options.holders.copy())
        expected = epsilon * 84_000 * 2 / 9  # a third of them draw the route that they hold
        assert np.abs(np.bincount(explorers[:count, 1], minlength=3) - expected).max() <= 4 * np.sqrt(expected)


@pytest.mark.parametrize(
    ("name", "vehicles", "least"),
    [
        *((f"Braess_{order}_4200_10_c1", 1, (0.999, 0.997)) for order in (1, 2, 3, 7)),
        ("BBraess_1_2100_10_c1_2100", 1, (0.999, 0.997)),
        ("BBraess_3_2100_10_c1_900", 1, (0.999, 0.997)),
        ("OW", 1, (0.998, 0.998)),
        ("SF", 20, (0.995, 0.99)),
    ],
)
def test_tolls_lead_to_the_optimum(data, name, vehicles, least):
    result = tolls(
        data.parent / f"roads/net/{name}.net", ["gtq:refund=0.5", "posted"], seeds=2, vehicles=vehicles, audit=False
    )
    assert least[0] <= result["gtq"].efficiency <= 1 + 1e-9
    assert least[1] <= result["posted"].efficiency <= 1 + 1e-9


def test_marginal_tolls_need_an_even_weight_and_learned_prices_need_none():
    even = tolls("braess", ["marginal", "delta", "difference"], eta=0.5, seeds=1, vehicles=4)
    assert min(result.efficiency for result in even.results) > 0.998
    spread = tolls("braess", ["marginal", "posted:prices=learned"], seeds=1, vehicles=4)
    assert spread["marginal"].efficiency == pytest.approx(0.964, abs=0.004)
    assert spread["posted"].efficiency > 0.98


def test_posted_prices_suit_drivers_who_are_all_alike():
    assert tolls("braess-3", eta=0.5, seeds=2, vehicles=10).results[0].efficiency > 0.997


def test_the_gain_from_lying_is_that_of_the_optimums_drivers():
    result = tolls(TOWN, "gtq", episodes=1, seeds=1)
    external = result.setting.external_costs @ result.setting.optimum.flows / result.network.drivers
    assert result["gtq"].lying_gain == pytest.approx(external / 2 / (result.system_optimum + external), rel=0.05)


def test_the_auditor_finds_gtqs_lie_and_none_under_posted_prices():
    found = quidpro.audit("braess", "gtq", tries=50_000)
    assert (found.lie.changes[0].told, found.claims) == (1, {})
    assert found.findings["after_the_fact"].mean_gain.mean == pytest.approx(5 / 2, rel=0.01)  # (1 − η) × m
    for network in ("braess-3", TOWN):
        honest = quidpro.audit(network, "posted", tries=200_000)
        assert (honest.max_gain, honest.claims["truthful"]) == (0, "not refuted")


def test_learners_find_the_lie_and_the_optimum_is_lost():
    result = tolls("braess", ["gtq", "gtq:report=1", "gtq:report=learn", "posted"], seeds=1, vehicles=4)
    assert [one.efficiency for one in result.results] == pytest.approx([1, 0.945, 0.945, 1], abs=0.004)
    assert result["gtq:report=learn"].reports["1"] > 0.9
    assert (result["gtq"].lying_gain, result["posted"].lying_gain) == (pytest.approx(0.125, abs=0.002), 0)


def test_posted_prices_are_duals_of_the_programme_over_classes():
    """Prices are optimal duals if their bound meets the programme's least cost. The soft minimum leaves a little."""
    setting = Setting(SMALL, Population(Prior(choice=(0.2, 0.4, 0.6, 0.9))))
    links, worth = setting.incidence.toarray(), np.array([0.8 / 0.2, 0.6 / 0.4, 0.4 / 0.6, 0.1 / 0.9])
    pairs, times, flows = (
        np.repeat(np.eye(4), setting.choices, axis=1),
        links @ setting.optimum.times,
        setting.optimum.flows,
    )
    costs, demands = np.outer(worth, times), np.tile(SMALL.demands / 4, 4)
    least = linprog(costs.ravel(), np.tile(links.T, 4), flows + 1e-9, np.kron(np.eye(4), pairs), demands).fun

    def gap(prices):
        cheapest = np.minimum.reduceat(costs + links @ prices, setting.routes.pair_starts[:-1], axis=1)
        return 1 - (cheapest.ravel() @ demands - prices @ flows) / least

    assert 0 <= gap(posted_prices(setting)[0]) < 0.002 < gap(setting.external_costs) / 5


def test_posted_prices_hold_when_drivers_have_more_routes(data):
    network = quidpro.load_network(data.parent / "roads/tntp/Berlin-Friedrichshain")
    first = tolls(network, ["posted", "marginal"], vehicles=5, seeds=1, episodes=4000)
    assert first["posted"].dodging < 0.02 < 0.05 < first["marginal"].dodging
    setting = first.setting.with_routes([route_set(network, [], 12), posted_prices(first.setting)[1].routes])
    scheme, schedule = scheme_of({"kind": "posted", "prices": first["posted"].prices.tolist()}), first.schedule
    run = learning.learn(setting, scheme, scheme.pricing(setting), schedule, [0], lambda _: None)
    assert first.system_optimum / run.mean_time > 0.99


def test_a_tiny_demand_a_huge_unrelated_one_and_a_narrow_lane():
    unit = Network([("a", "b", "1"), ("a", "b", "f")], {("a", "b"): 1})
    for result in tolls(unit, ["posted", "gtq", "difference"], seeds=1).results:
        assert (result.efficiency > 0.999, result.converged) == (True, True)
    beside = Network([("a", "b", "1"), ("a", "b", "f / 100")], {("a", "b"): 100, ("a", "a"): 100_000})
    assert tolls(beside, seeds=1).results[0].efficiency > 0.999
    roads = [("a", "b", "20 * (1 + 0.15 * (f / 4000)^4)"), ("a", "b", "5 * (1 + 0.15 * (f / 20)^4)")]
    assert tolls(Network(roads, {("a", "b"): 4000}), seeds=1).results[0].flows[1] == pytest.approx(33.5, abs=4)


def test_refunds_hand_back_their_share_and_change_no_choice():
    plain, refunded = tolls(TOWN, ["gtq", "gtq:refund=0.5"], seeds=2, episodes=2000).results
    assert refunded.refunds == pytest.approx(refunded.revenue / 2)
    assert (plain.mean_time, plain.revenue, plain.refunds) == (refunded.mean_time, refunded.revenue, 0)
    assert sum(band["drivers"] * band["toll"] for band in plain.by_eta) == pytest.approx(plain.revenue)


def test_learners_who_are_alone_in_their_pairs_get_refunds_too():
    result = tolls(SMALL, "gtq:refund=1", vehicles=5, seeds=1, episodes=100).results[0]
    assert result.refunds == pytest.approx(result.revenue)


def test_fractional_demand_and_trips_within_a_zone_count():
    for vehicles in (1, 2.5, 0.3):
        result = tolls(SMALL, "posted", vehicles=vehicles, seeds=1, episodes=500)["posted"]
        assert sum(band["drivers"] for band in result.by_eta) == pytest.approx(12.9)
        assert result.mean_time * 12.9 == pytest.approx(
            result.flows @ evaluate(SMALL.delays, result.flows)[0], rel=0.01
        )
        assert result.revenue == pytest.approx(result.flows @ result.prices, rel=0.02)


def test_a_seed_settles_the_result_and_too_few_episodes_are_flagged():
    first, again, other = (
        tolls(TOWN, ["none", "gtq"][: 2 - n % 2], seed=n // 2, episodes=300, seeds=3) for n in (0, 1, 2)
    )
    assert first["none"].to_dict() == again["none"].to_dict() != other["none"].to_dict()
    assert not tolls("braess-7", "gtq", episodes=20).results[0].converged
    assert not tolls("pigou", "none", epsilon_decay=1, seeds=1).results[0].converged
    assert tolls(TOWN).results[0].converged


def test_drivers_who_ignore_money():
    result = tolls("pigou", ["posted", "marginal", "gtq:report=1"], eta=0, seeds=1)
    assert [one.mean_time for one in result.results] == pytest.approx([1, 1, 1], abs=0.03)
    for eta in (0, {"choice": [0, 0.5]}):
        with pytest.raises(InputError, match=r"gtq: .*η = 0 would pay without limit"):
            tolls("pigou", "gtq", eta=eta)


def test_an_endless_prior_is_cut_off():
    weights = Population(Prior(normal=(0, 0.1))).quantile((np.arange(1000) + 0.5) / 1000)
    assert (weights.min() > 0, weights.mean()) == (True, pytest.approx(0.1 * np.sqrt(2 / np.pi), rel=0.002))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"schemes": "gqt"}, "is unknown; choose from posted"),
        ({"schemes": "gtq:refund=2"}, "refund: must be less than or equal to 1"),
        ({"schemes": "gtq:report=0"}, "report"),
        ({"schemes": "gtq:0.5"}, "as in gtq:refund=0.5"),
        ({"schemes": "none:refund=1"}, "unknown key 'refund'"),
        ({"schemes": ["none", "None"]}, "none twice"),
        ({"schemes": {"kind": "posted", "prices": [1]}}, "1 prices for 4 links"),
        ({"eta": 1}, "all ignore time"),
        ({"eta": 1.5}, "between 0 and 1"),
        ({"eta": {"uniform": [-1, 1]}}, "between 0 and 1"),
        ({"episodes": -1}, "episodes: must be greater"),
        ({"vehicles": 1e-9}, "too many"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        tolls("pigou", **settings)


def test_the_command(tmp_path):
    found = run_json("tolls", "braess", "--scheme", "gtq", "--scheme", "none", "--seeds", 1, "--out", tmp_path)
    assert [found[key] for key in ("user_equilibrium", "system_optimum", "mean_time")] == pytest.approx(
        [20, 15, 15], rel=1e-3
    )
    assert "a driver who lies saves 12.5%" in (tmp_path / "report.html").read_text()
    assert run_json("tolls", "pigou", "--episodes", 0)["mean_time"] is None
    assert "Property" not in (audited := run("audit", TOWN, "--mechanism", "gtq", "--tries", 5000).stdout)
    assert "a lie gains" in audited
    assert "use `tolls`" in run("auction", TOWN).stderr


@pytest.mark.parametrize("episodes", [0, 1, 200])
@pytest.mark.parametrize("network", [SMALL, "braess-2", Network([("a", "b", "1")], {("a", "b"): 3})], ids=str)
def test_a_report_with_and_without_a_map(network, episodes, tmp_path):
    result = tolls(network, ["posted", "posted:prices=learned", "gtq", "delta"], episodes=episodes, seeds=1)
    assert "<svg" in quidpro.write_report(result, tmp_path).read_text()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["system_optimum"] == result.system_optimum
