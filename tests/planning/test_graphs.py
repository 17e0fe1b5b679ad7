import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quidpro
from quidpro.planning.effort import Effort

import brute

seeds = st.integers(0, 2**32)
U1, U2 = [[(4, 1), (0, 0)], [(1, 2), (3, 6)]], [[(3, 1), (1, 3)], [(0, 0), (1, 1)]]
METHODS = [("pareto", "auto"), ("convex", "vels"), ("convex", "cmove"), ("lorenz", "pmove"), ("esr", "auto")]


def grid(side, seed=0):
    generator, cells = np.random.default_rng(seed), np.arange(side * side).reshape(side, side)
    pairs = [
        *zip(cells[:-1].flat, cells[1:].flat, strict=True),
        *zip(cells[:, :-1].flat, cells[:, 1:].flat, strict=True),
    ]
    names = generator.permutation(side * side)
    return quidpro.CoordinationGraph([2] * side**2, [(names[[a, b]], generator.random((2, 2, 2))) for a, b in pairs])


def test_the_textbook_graph():
    graph = quidpro.CoordinationGraph(actions=[2, 2, 2], factors=[((0, 1), U1), ((1, 2), U2)])
    for method in ("vels", "cmove"):
        found = quidpro.plan(graph, set="convex", method=method)
        assert (found.values.tolist(), found.policies, found.error_bound) == (
            [[4, 7], [7, 2]],
            [(1, 1, 1), (0, 0, 0)],
            0,
        )
    assert quidpro.plan(graph, set="pareto").values.tolist() == [[4, 7], [5, 4], [7, 2]]


@pytest.mark.parametrize(("kind", "method"), METHODS)
@given(seeds)
def test_graph_solvers_equal_brute_force(kind, method, seed):
    graph, payoffs = brute.random_graph(seed)
    found = quidpro.plan(graph, kind, method=method)
    assert found.exact
    assert brute.same(found.values, brute.SETS[kind](list(payoffs.values())))
    assert np.allclose([payoffs[policy] for policy in found.policies], found.values)
    assert np.allclose([graph.simulate(policy, 1)[0] for policy in found.policies], found.values)


@pytest.mark.parametrize(("kind", "method"), [*METHODS[:4], ("pareto", "pmove")])
@given(seeds, st.sampled_from([0.02, 0.2, 0.6]))
def test_an_approximate_set_of_a_graph_keeps_its_bound(kind, method, seed, epsilon):
    graph, payoffs = brute.random_graph(seed)
    found, points = quidpro.plan(graph, kind, method=method, epsilon=epsilon), np.array(list(payoffs.values()))
    assert not found.stopped
    assert brute.covers(found, points)
    unbeaten = points[~(points[:, None] > points + 1e-9).all(axis=2).any(axis=0)]
    assert (found.slack <= epsilon * np.ptp(unbeaten, axis=0) + 1e-8).all()
    assert np.allclose([payoffs[policy] for policy in found.policies], found.values)


@pytest.mark.parametrize(("kind", "method"), METHODS[:3])
@given(seeds)
def test_scaling_and_direction_change_nothing(kind, method, seed):
    graph, _ = brute.random_graph(seed)
    generator, width = np.random.default_rng(seed), len(graph.objectives)
    scales = generator.choice([1e-6, 1e6, -1e-6, -1e6, 1], width)
    objectives = {f"o{k}": "max" if scale > 0 else "min" for k, scale in enumerate(scales)}
    factors = [(scope, table * scales) for scope, table in graph.factors]
    scaled = quidpro.CoordinationGraph(list(map(len, graph.actions)), factors, objectives)
    found, wanted = (quidpro.plan(problem, kind, method=method).values for problem in (scaled, graph))
    assert brute.same(found / scales, wanted)


def test_one_huge_penalty_hides_no_small_difference():
    graph = quidpro.load_problem("mining-day", villages=6)
    factors = [(scope, table / 1000) for scope, table in graph.factors]
    forbidden = np.zeros((len(graph.actions[0]), 2))
    forbidden[0] = -1e12
    actions = list(map(len, graph.actions))
    penalised = quidpro.CoordinationGraph(actions, [*factors, ((0,), forbidden)])
    allowed = [joint for joint in itertools.product(*map(range, actions)) if joint[0]]
    points = [graph.evaluate(joint) / 1000 for joint in allowed]
    for kind, method in METHODS[:3]:
        assert brute.same(quidpro.plan(penalised, kind, method=method).values, brute.SETS[kind](points))


def test_the_methods_agree_on_a_larger_mining_day():
    graph = quidpro.load_problem("mining-day", villages=25, seed=1)
    pareto, vels, cmove = (quidpro.plan(graph, kind, method=method) for kind, method in METHODS[:3])
    assert len(pareto) > 3 * len(vels) > 30
    assert brute.same(vels.values, cmove.values)
    assert brute.same(vels.values, quidpro.plan(pareto.values, "convex").values)
    for epsilon, method in itertools.product((0.003, 0.1), ("auto", "pmove")):
        rough = quidpro.plan(graph, epsilon=epsilon, method=method)
        assert brute.covers(rough, pareto.values)
        assert len(rough) < len(pareto) and not rough.stopped


def test_the_order_finds_a_narrow_way_through_shuffled_graphs():
    assert "width 12" in quidpro.plan(grid(12), "convex", epsilon=0.5).method
    star = quidpro.CoordinationGraph([3] * 2000, [((0, leaf), np.ones((3, 3, 2))) for leaf in range(1, 2000)])
    assert "width 1" in quidpro.plan(star, "convex").method


@pytest.mark.parametrize("kind", ["convex", "pareto"])
def test_a_wide_graph_is_refused_with_its_size_and_solved_approximately(kind):
    graph = grid(32)
    with pytest.raises(quidpro.TooLargeError, match=r"1,024 agents.*too wide.*32 neighbours.*epsilon"):
        quidpro.plan(graph, kind)
    found = quidpro.plan(graph, kind, epsilon=0.1, effort=0.05)
    assert "mini-buckets" in found.method
    assert 0 < found.error_bound < 0.1 * found.values.max()
    assert np.allclose([graph.evaluate(policy) for policy in found.policies], found.values)


@given(seeds)
def test_mini_buckets_bound_the_best_sum(seed):
    generator = np.random.default_rng(seed)
    factors = [(pair, generator.normal(size=(2, 2, 2))) for pair in itertools.combinations(range(8), 2)]
    graph = quidpro.CoordinationGraph([2] * 8, factors)
    solver = graph.solver(Effort(1e-7), exact=False)
    weights, points = generator.dirichlet([1, 1]), quidpro.plan(graph).values
    value, _, gap = solver.solve(weights, None)
    assert "mini-buckets" in solver.name
    assert value @ weights - 1e-9 <= (points @ weights).max() <= value @ weights + gap + 1e-9
    for kind in ("convex", "pareto"):
        assert brute.covers(quidpro.plan(graph, kind, epsilon=0.01, effort=1e-7), points)


def test_sets_that_outgrow_the_limit_are_refused():
    with pytest.raises(quidpro.TooLargeError, match=r"partial sets of up to [\d,]+ members; allow an error"):
        quidpro.plan("mining-day", parameters={"villages": 60, "objectives": 3}, effort=0.02)


@pytest.mark.parametrize(
    ("actions", "factors", "message"),
    [
        ([2, 3], [((0, 1), U1)], r"factor 1: its payoffs have shape \(2, 2, 2\), not \(2, 3, objectives\)"),
        ([2, 2], [((0, 1), U1), ((0,), [[1], [2]])], r"factor 2: .* not \(2, 2\)"),
        ([2], [((0,), [[1, 2], [3, float("nan")]])], r"factor 1: payoffs\[1, 1\] is nan"),
        ([2], [((0,), [[1, 2], [3]])], "rows of equal length"),
        ([2, 2], [((0, 2), U1)], "there is no agent 2"),
        ([2, 2], [((0, -1), U1)], "there is no agent -1"),
        ([2, 2], [((0, 0), U1)], "names an agent twice"),
        ([2, 0], [((0,), U1[0])], "agent 1: there must be at least one action"),
        (np.array([40_000]), [], "at most 10,000 actions"),
        ([2], [((0,), [[1, 2], [3, "x"]])], "must be numbers, not 'x'"),
        ([2], [], "at least one factor"),
    ],
)
def test_a_bad_graph_is_refused(actions, factors, message):
    with pytest.raises(quidpro.InputError, match=message):
        quidpro.CoordinationGraph(actions, factors)
