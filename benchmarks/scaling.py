"""Time and peak memory of planning as problems grow. Each row runs in a process of its own."""

import multiprocessing
import resource
from functools import partial

import numpy as np
from common import print_header, print_row, timed
from scipy import sparse

import quidpro


def mining(villages: int, objectives: int = 2):
    label = f"Mining Day, {villages:,} villages"
    return label, partial(quidpro.load_problem, "mining-day", villages=villages, objectives=objectives)


def random_mdp(states: int, **timing) -> quidpro.MDP:
    """Four actions, each with three next states drawn from all."""
    generator, pairs = np.random.default_rng(0), 4 * states
    places = np.repeat(np.arange(pairs), 3), generator.integers(states, size=3 * pairs)
    matrix = sparse.coo_array((generator.dirichlet([1] * 3, pairs).ravel(), places), (pairs, states))
    return quidpro.MDP(matrix, generator.random((states, 4, 2)), **timing)


ROWS = [
    *((*mining(villages), "convex", 0) for villages in (10, 100, 1000, 10_000)),
    *((*mining(villages), "convex", 0.01) for villages in (10_000, 100_000)),
    *((*mining(villages), "pareto", 0) for villages in (10, 100, 300)),
    (*mining(10_000), "pareto", 0.01),
    *((*mining(villages, width), "convex", 0) for villages, width in ((100, 3), (50, 4), (25, 5))),
    *((*mining(1000, width), "convex", 0.01) for width in (3, 4, 5)),
    ("Random MDP, 1,000 states, discount 0.95", partial(random_mdp, 1000, discount=0.95), "convex", 0),
    ("Random MDP, 10,000 states, discount 0.95", partial(random_mdp, 10_000, discount=0.95), "convex", 0.01),
    ("Random MDP, 100,000 states, discount 0.95", partial(random_mdp, 100_000, discount=0.95), "convex", 0.01),
    ("Random MDP, 100,000 states, horizon 30", partial(random_mdp, 100_000, horizon=30), "convex", 0.01),
    ("Social robot, 100,172 states", partial(quidpro.load_problem, "social-robot", rows=316, columns=317), "convex", 0),
]


def measure(row: int) -> None:
    label, build, kind, epsilon = ROWS[row]
    for small in ("mining-day", "deep-sea-treasure"):  # loads the compiled code
        quidpro.plan(small, kind, epsilon=epsilon)
    build_seconds, problem = timed(build, 1)
    seconds, found = timed(lambda: quidpro.plan(problem, kind, epsilon=epsilon), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    sample = range(0, len(found), 1 + len(found) // 5)
    assert all(np.allclose(problem.evaluate(found.policies[k]), found.values[k], rtol=1e-9) for k in sample)
    error = "exact" if found.exact else f"{(found.slack / np.ptp(found.values, axis=0)).max():.2%}"
    times = f"{build_seconds:.2f} s", f"{seconds:.3f} s"
    print_row(label, len(problem.objectives), kind, error, f"{len(found):,}", *times, f"{peak:.0f} MB")


def main() -> None:
    print_header("Problem", "Objectives", "Set", "Error", "Policies", "Building", "Planning", "Peak memory")
    for row in range(len(ROWS)):
        process = multiprocessing.get_context("spawn").Process(target=measure, args=(row,))
        process.start()
        process.join()


if __name__ == "__main__":
    main()
