"""Linear support to an exact set of 20 vectors, against morl-baselines' `LinearSupport`.

Both call the same solver, which scans 20 points of a sphere, so the time is that of the outer loop.
"""

import contextlib
import io
import warnings

import numpy as np
from common import print_header, print_row, same_vectors, timed
from morl_baselines.multi_policy.linear_support.linear_support import LinearSupport

import quidpro

VECTORS = 20


class Scan:
    def __init__(self, points: np.ndarray) -> None:
        self.points, self.calls = points, 0

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        self.calls += 1
        return self.points[(self.points @ weights).argmax()]


def theirs(points: np.ndarray) -> tuple[list[np.ndarray], int]:
    """Its threshold of improvement is a millionth of the vectors' size."""
    scan, support = Scan(points), LinearSupport(points.shape[1], epsilon=1e-6 * points.max(), verbose=False)
    with contextlib.redirect_stdout(io.StringIO()):
        while (weights := support.next_weight(algo="ols")) is not None:
            support.add_solution(scan(weights), weights)
    return support.ccs, scan.calls


def ours(points: np.ndarray) -> tuple[np.ndarray, int]:
    scan = Scan(points)
    return quidpro.linear_support(scan, points.shape[1]).values, scan.calls


def main() -> None:
    warnings.simplefilter("ignore")
    print_header("Objectives", "Size", "morl-baselines", "quidpro", "", "Vectors found", "Weights solved")
    for width, size in ((2, 100), (3, 100), (2, 1e-4), (3, 1e-4)):
        points = np.abs(np.random.default_rng(0).normal(size=(VECTORS, width)))
        points *= size / np.linalg.norm(points, axis=1, keepdims=True)
        ours(points)  # loads the compiled code
        their_seconds, (their_set, their_calls) = timed(lambda points=points: theirs(points))
        our_seconds, (our_set, our_calls) = timed(lambda points=points: ours(points), 21)
        found = [same_vectors(points, vectors) for vectors in (their_set, our_set)]
        ratio = f"**{their_seconds / our_seconds:,.0f}×**" if min(found) == VECTORS else ""
        times = f"{their_seconds:.2f} s", f"{our_seconds * 1000:.1f} ms"
        print_row(width, f"{size:g}", *times, ratio, "{} / {}".format(*found), f"{their_calls} / {our_calls}")


if __name__ == "__main__":
    main()
