"""Equilibria and optima against published values, and against a general solver."""

import csv
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import brentq, linprog, minimize

from quidpro.errors import InputError
from quidpro.mechanisms.roads.assignment import equilibrium, optimum
from quidpro.mechanisms.roads.delays import delay, evaluate, marginal
from quidpro.mechanisms.roads.files import load_network
from quidpro.mechanisms.roads.network import Network
from quidpro.mechanisms.roads.projection import balance, link_flows
from quidpro.mechanisms.roads.routes import route_set


@pytest.fixture
def roads(data):
    return data.parent / "roads"


def listed(routes):
    """For each pair, its routes as tuples of links."""
    every = [tuple(part.tolist()) for part in np.split(routes.links, routes.link_starts[1:-1])]
    return [every[first:last] for first, last in zip(routes.pair_starts, routes.pair_starts[1:], strict=False)]


def all_routes(network, node, destination, seen=()):
    if node == destination:
        yield ()
    elif node not in seen and (network.through[node] or not seen):
        for link in np.flatnonzero(network.tails == node).tolist():
            for rest in all_routes(network, network.heads[link], destination, (*seen, node)):
                yield (link, *rest)


def random_network(seed):
    """A ring with chords, parallel links, loops, free links, two zones and a trip that goes nowhere."""
    generator = np.random.default_rng(seed)
    ends = [(at, (at + 1) % 5) for at in range(5)] + [(5, 0), (2, 5), (6, 3), (1, 6)]
    ends += generator.integers(7, size=(9, 2)).tolist()
    free, scale = generator.integers(0, 4, len(ends)), generator.integers(0, 4, len(ends)) / 2
    power = generator.choice([0.5, 1, 2.5, 4], len(ends))
    links = [(*end, f"{a} + {b} * f^{c}") for end, a, b, c in zip(ends, free, scale, power, strict=True)]
    trips = {tuple(pair): generator.uniform(0.2, 2) for pair in [[5, 6], [4, 4], *generator.integers(7, size=(3, 2))]}
    return Network(links, trips, zones=[5, 6]), free, scale, power


def least_on(network, routes, objective):
    """The link flows that minimise `objective`, which gives a value and its gradient."""
    every = [(pair, route) for pair, found in enumerate(routes) for route in found]
    uses = np.array([np.bincount(route, minlength=len(network.tails)) for _, route in every], float)
    serves = np.equal.outer(np.arange(len(routes)), [pair for pair, _ in every]).astype(float)

    def cost(loads):
        value, gradient = objective(np.maximum(loads @ uses, 0))
        return value, uses @ gradient

    rule = {"type": "eq", "fun": lambda loads: serves @ loads - network.demands, "jac": lambda _: serves}
    start = (network.demands / serves.sum(axis=1)) @ serves
    options = {"ftol": 1e-13, "maxiter": 1000}
    return minimize(cost, start, jac=True, bounds=[(0, None)] * len(every), constraints=rule, options=options).x @ uses


@pytest.mark.parametrize("row", range(16))
def test_both_mean_times_match_the_reference(roads, row):
    rows = list(csv.DictReader((roads / "reference.csv").read_text().splitlines()))
    assert len(rows) == 16
    network, expected = load_network(roads / rows[row]["file"]), rows[row]
    assert (len(network.demands), len(network.tails)) == (int(expected["od_pairs"]), int(expected["links"]))
    assert network.drivers == pytest.approx(float(expected["drivers"]))
    assert equilibrium(network).mean_time == pytest.approx(float(expected["ue_mean_time"]), rel=1e-6)
    assert optimum(network).mean_time == pytest.approx(float(expected["so_mean_time"]), rel=1e-6)


@pytest.mark.parametrize("name", ["SiouxFalls", "Anaheim", "Barcelona"])
def test_equilibria_match_the_published_flows(roads, name):
    network = load_network(roads / "tntp" / name)
    *_, flows, times = np.loadtxt(roads / "tntp" / name / f"{name}_flow.tntp", skiprows=1).T
    found = equilibrium(network, 1e-12)
    assert found.converged and found.gap <= 1e-12
    assert found.times == pytest.approx(times, rel=1e-6)
    unique = evaluate(network.delays, flows)[1] > 1e-7
    assert found.flows[unique] == pytest.approx(flows[unique], abs=0.05)


@pytest.mark.parametrize("seed", range(30))
def test_random_networks_match_a_general_solver(seed):
    network, free, scale, power = random_network(seed)
    routes = [list(all_routes(network, *pair)) for pair in zip(network.origins, network.destinations, strict=True)]
    for solve, factor in ((equilibrium, scale), (optimum, scale * (power + 1))):

        def integral(flows, factor=factor):
            return (free * flows + factor * flows ** (power + 1) / (power + 1)).sum(), free + factor * flows**power

        found = solve(network, 1e-10)
        ours, costs = integral(found.flows)
        theirs, _ = integral(least_on(network, routes, integral))
        assert ours == pytest.approx(theirs, rel=1e-6, abs=1e-9)
        least = [min(costs[list(route)].sum() for route in choices) for choices in routes]
        assert network.demands @ least == pytest.approx(found.flows @ costs * (1 - found.gap), rel=1e-12)
        assert np.add.reduceat(found.route_flows, found.routes.pair_starts[:-1]) == pytest.approx(network.demands)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("count", [1, 3, 1000])
def test_shortest_routes_match_enumeration(seed, count):
    network, free, *_ = random_network(seed)
    for pair, found in enumerate(listed(route_set(network, [], count))):
        every = list(all_routes(network, network.origins[pair], network.destinations[pair]))
        assert len(set(found)) == len(found) and set(found) <= set(every)
        assert [free[list(route)].sum() for route in found] == sorted(free[list(r)].sum() for r in every)[:count]


def test_a_route_set_holds_each_used_route_once(roads):
    network = load_network(roads / "tntp/Anaheim")
    assignments = [equilibrium(network), optimum(network)]
    parts = [listed(route_set(network, [], 4)), *(listed(assignment.routes) for assignment in assignments)]
    for found, *sources in zip(listed(route_set(network, assignments, 4)), *parts, strict=True):
        assert found == list(dict.fromkeys(route for source in sources for route in source))
    with pytest.raises(InputError, match="at least 1"):
        route_set(network, [], 0)


def test_few_shortest_routes_miss_the_optimum_of_sioux_falls(roads):
    network = load_network(roads / "tntp/SiouxFalls")
    best, delays = optimum(network), marginal(network.delays)

    def reachable(routes):
        loads, count = np.zeros(len(routes.link_starts) - 1), len(network.tails)
        loads[routes.pair_starts[:-1]] = network.demands
        flows = link_flows(routes, loads, count)
        balance(delays, routes, loads, flows, np.arange(len(network.demands)), 1e-3, 2000)
        return flows @ evaluate(network.delays, flows)[0] / network.drivers

    # Which of several equally short routes come first moves these a little.
    assert reachable(route_set(network, [], 4)) == pytest.approx(20.66, abs=0.25)
    assert reachable(route_set(network, [], 10)) == pytest.approx(19.98, abs=0.02)
    assert reachable(route_set(network, [best], 1)) == pytest.approx(best.mean_time, rel=1e-7)


@pytest.mark.parametrize(
    ("formula", "time"),
    [
        ("1 + f / 50 + (f / 40)^3", lambda f: 1 + f / 50 + (f / 40) ** 3),
        ("exp(f / 20)", lambda f: np.exp(f / 20)),
        ("exp(f)", np.exp),
        ("sqrt(f) + f / 10", lambda f: np.sqrt(f) + f / 10),
        ("2 * f^0.3", lambda f: 2 * f**0.3),
        ("log(1 + f) * 2", lambda f: np.log(1 + f) * 2),
        ("max(2, f / 7)", lambda f: np.maximum(2, f / 7)),
        ("max(0, f - 33.3)", lambda f: np.maximum(0, f - 33.3)),
        ("max(1 + f / 30, f - 41)", lambda f: np.maximum(1 + f / 30, f - 41)),
        ("1 / (1 - f / 101)", lambda f: 1 / (1 - f / 101)),
    ],
)
def test_any_rising_formula_is_solved(formula, time):
    network = Network([("a", "b", formula), ("a", "b", "5 + f / 100")], {("a", "b"): 100})
    flows = np.linspace(0, 100, 777)
    found = np.array([delay(network.delays, 0, flow) for flow in flows])
    assert found[:, 0] == pytest.approx(time(flows), rel=1e-7, abs=1e-9)
    assert np.isfinite(found).all() and (found[:, 1] >= -1e-9).all()
    split = brentq(lambda flow: time(flow) - 5 - (100 - flow) / 100, 0, 100)
    assert equilibrium(network).mean_time == pytest.approx(time(split), rel=1e-7)

    def mean(flow):
        return (flow * time(flow) + (100 - flow) * (5 + (100 - flow) / 100)) / 100

    near = flows[mean(flows).argmin()]
    assert optimum(network).mean_time == pytest.approx(
        mean(np.linspace(near - 0.13, near + 0.13, 10**6)).min(), rel=1e-6
    )


def test_an_optimum_on_corners_matches_cutting_planes(roads):
    """Each link takes free * max(1, flow / capacity), so its total is the greatest of a line and a parabola."""
    city = load_network(roads / "tntp/SiouxFalls")
    free, count = city.delays.free, len(city.tails)
    capacity = (0.15 * free / city.delays.scale) ** 0.25
    links = zip(city.tails, city.heads, free, capacity, strict=True)
    trips = dict(zip(zip(city.origins, city.destinations, strict=True), city.demands, strict=True))
    found = optimum(Network([(a, b, f"{t} * max(1, f / {c})") for a, b, t, c in links], trips))
    assert found.converged and np.isclose(found.flows, capacity).any()

    arriving = np.zeros((24, 24))
    arriving[city.origins, city.destinations] = city.demands
    arriving -= np.diag(arriving.sum(axis=1))
    incidence = (np.eye(24)[city.heads] - np.eye(24)[city.tails]).T
    conserved = sparse.hstack([sparse.kron(sparse.eye(24), incidence), sparse.csr_array((24 * 24, count))])
    touching = [found.flows * share for share in (0.9, 0.999, 1, 1.001, 1.1)]
    lines = [(free, 0 * free), *((2 * free * x / capacity, free * x**2 / capacity) for x in touching)]
    cuts = sparse.vstack([sparse.hstack([sparse.diags(slope)] * 24 + [-sparse.eye(count)]) for slope, _ in lines])
    totals = np.append(np.zeros(24 * count), np.ones(count))
    bound = linprog(totals, cuts, np.concatenate([drop for _, drop in lines]), conserved, arriving.ravel()).fun
    assert found.mean_time == pytest.approx(bound / city.drivers, rel=1e-6)


def test_a_time_that_levels_off_has_an_equilibrium_but_no_sure_optimum():
    network = Network([("a", "b", "min(f, 10)"), ("a", "b", 8)], {("a", "b"): 100})
    assert equilibrium(network).flows == pytest.approx([8, 92])
    with pytest.raises(InputError, match=r"link a → b: flow × time is not convex near a flow of 10\b"):
        optimum(network)


def test_trips_that_take_no_time():
    network = Network([("a", "b", 0)], {("a", "a"): 1, ("a", "b"): 2})
    assert equilibrium(network).mean_time == optimum(network).mean_time == 0
    assert listed(route_set(network, [optimum(network)], 3)) == [[()], [(0,)]]
    assert equilibrium(Network([("a", "b", "f")], {("a", "a"): 1})).mean_time == 0


def test_a_gap_that_is_not_reached_is_reported(monkeypatch):
    monkeypatch.setattr("quidpro.mechanisms.roads.assignment._SWEEPS", 0)
    with pytest.warns(RuntimeWarning, match="stalled at a gap of"):
        found = optimum(load_network("pigou"))
    assert not found.converged and found.gap == 0.5 and "stalled" in repr(found)


@pytest.mark.parametrize("gap", [0, -1, 1, float("nan"), "small"])
def test_a_gap_must_be_a_share(gap):
    with pytest.raises(InputError, match="the gap"):
        equilibrium(load_network("pigou"), gap)


def test_progress_is_told_and_may_interrupt():
    def interrupt(text):
        assert text.startswith("optimum: gap")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        optimum(load_network("braess-7"), progress=interrupt)


def test_ctrl_c_in_a_kernel_is_an_ordinary_interrupt(roads):
    script = """
import itertools, os, signal, subprocess, sys
from quidpro.mechanisms.roads.assignment import load_network, optimum
from quidpro.mechanisms.roads.routes import route_set
network = load_network(sys.argv[1])
signal.signal(signal.SIGINT, signal.default_int_handler)
works = [lambda: optimum(network), lambda: route_set(network, [], 2)]
for work in works:
    work()
for work, step in itertools.product(works, range(10)):
    try:
        subprocess.Popen(f"sleep {0.05 + 0.003 * step}; kill -INT {os.getpid()}", shell=True)
        while True:
            work()
    except KeyboardInterrupt:
        pass
"""
    subprocess.run([sys.executable, "-c", script, roads / "tntp/Anaheim"], check=True, timeout=120)


def test_networks_and_results_stay_read_only_through_a_pickle():
    network = pickle.loads(pickle.dumps(load_network("braess")))
    found = pickle.loads(pickle.dumps(optimum(network)))
    assert not any(array.flags.writeable for array in (*network.delays, network.demands, found.flows, *found.routes))
    with pytest.raises(AttributeError):
        network.name = "other"
