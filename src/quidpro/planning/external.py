"""A user's own solver of weighted sums, under linear support."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from quidpro.documents import validate
from quidpro.errors import InputError, located
from quidpro.frozen import Floats
from quidpro.planning.coverage import CoverageSet
from quidpro.planning.found import Found
from quidpro.planning.linear_support import LinearSupport, Solution, Solver
from quidpro.planning.planner import Accuracy, Progress
from quidpro.preferences.issues import finite
from quidpro.preferences.objectives import Objectives, ObjectivesLike

_CHECKED = 64  # of the latest answers, against which a new vector is held


def linear_support(
    solver: Callable[..., Any],
    objectives: ObjectivesLike,
    *,
    reuse: bool = False,
    progress: Progress = None,
    **settings: Any,
) -> CoverageSet:
    """The convex coverage set of whatever `solver` optimises.

    `solver(weights)` gives the value vector that maximises `weights @ value`, or a `Solution` with that vector, its
    policy, and its `gap` if it may not be the best. An objective to minimise has a negative weight. With `reuse`, it
    is called as `solver(weights, earlier)`, where `earlier` is the best solution so far for those weights, or None.

    `settings` are `epsilon`, `solves`, `seconds` and `effort`. Wherever it stops, the set's bound holds.

    >>> points = np.array([[0, 3], [1, 1], [2, 2], [3, 0]])
    >>> linear_support(lambda weights: points[(points @ weights).argmax()], 2).values.tolist()
    [[0.0, 3.0], [2.0, 2.0], [3.0, 0.0]]
    """
    known, accuracy = Objectives(objectives), validate(settings, Accuracy)
    signs = known.signs
    asked: deque[list[float]] = deque(maxlen=_CHECKED)
    known_values: set[bytes] = set()

    def solve(weights: Floats, earlier: Solution | None) -> Solution:
        if reuse:
            answer = solver(weights * signs, earlier and earlier._replace(value=earlier.value * signs))
        else:
            answer = solver(weights * signs)
        value, policy, gap = answer if isinstance(answer, Solution) else Solution(answer)
        if not (
            isinstance(value, np.ndarray) and value.shape == signs.shape and np.abs(value).max() < 1e50 and gap == 0
        ):
            with located(f"the solver's answer for weights {(weights * signs).round(6).tolist()}"):
                value, gap = known.vector(value), finite(gap, "its gap")
                if gap < 0:
                    raise InputError(f"its gap must not be negative, but is {gap:g}")
        solution = Solution(value * signs, policy, gap)
        if earlier:
            _agree(solution.value @ weights + gap, weights, earlier.value, signs)
        if asked and solution.value.tobytes() not in known_values:
            known_values.add(solution.value.tobytes())
            table = np.array(asked)
            worst = (table[:, :-1] @ solution.value - table[:, -1]).argmax()
            _agree(table[worst, -1], table[worst, :-1], solution.value, signs)
        asked.append([*weights.tolist(), solution.value @ weights + gap])
        return solution

    support = LinearSupport(Solver(solve, 1, "the given solver"), np.zeros(len(known)), accuracy.limits(progress))
    return Found.convex(support, accuracy.epsilon, "linear support").finished("convex", known, None)


def _agree(claimed: float, weights: Floats, rival: Floats, signs: Floats) -> None:
    """`claimed` is the solver's word for the most that `weights` can give."""
    if (excess := rival @ weights - claimed) > 1e-6 * (np.abs(rival) @ weights):
        raise InputError(
            f"for weights {(weights * signs).round(6).tolist()} the solver's answer is worse than another of its own, "
            f"by {excess:.3g}; it must maximise `weights @ value`, or return a Solution with a `gap` that covers that"
        )
