"""Link prices under which drivers who value time differently choose the optimum (Fleischer, Jain and Mahdian 2004).

They are the duals of a linear programme that sends classes of drivers along routes, at the least cost in money, with
no link fuller than at the optimum. In its best answer those who value time least take the slowest routes. So it needs
no variable for each class and route: only, for each step from one route of a pair to the next slower, how many of
each class go beyond that step.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from quidpro.errors import InputError
from quidpro.frozen import Floats
from quidpro.mechanisms.tolls.setting import Setting

_MOST_CLASSES, _FEWEST_CLASSES, _VARIABLES = 400, 2, 100_000
SLACK = 1e-3
"""The share by which a link may be fuller than at the optimum. The last bit would take tolls ten times as high."""
LEAST_ETA = 1 / 80
"""Drivers who care less than this for money are priced as if they cared this much, or prices would have no limit."""


def posted_prices(setting: Setting, least_eta: float = LEAST_ETA, slack: float = SLACK) -> Floats:
    demands, choices, links = setting.network.demands, setting.choices, len(setting.network.tails)
    pairs, times = np.repeat(np.arange(len(choices)), choices), setting.incidence @ setting.optimum.times
    order = np.lexsort((times, pairs))
    steps = np.flatnonzero(np.diff(pairs) == 0)
    if not len(steps):
        return np.zeros(links)
    faster, slower, own = order[steps], order[steps + 1], pairs[steps]
    classes = int(np.clip(_VARIABLES // len(steps), _FEWEST_CLASSES, _MOST_CLASSES))
    # With few classes, each pair has them at other places, so that together they cover the population.
    offsets = np.full(len(choices), 0.5) if classes >= 40 else np.random.default_rng(0).random(len(choices))
    weights = setting.population.quantile((np.arange(classes) + offsets[own, None]) / classes).clip(min=least_eta)
    costs = (times[slower] - times[faster])[:, None] * (1 - weights) / weights
    # The variables: how many go beyond each step, and then those numbers by class.
    count, eye = len(steps), sparse.eye_array(len(steps), format="csr")
    later = np.flatnonzero(np.diff(own) == 0)
    moved = (setting.incidence[slower] - setting.incidence[faster]).T
    room = setting.optimum.flows - setting.incidence[order[setting.routes.pair_starts[:-1]]].T @ demands
    limits = sparse.vstack([moved, eye[later + 1] - eye[later]])
    found = linprog(
        np.append(np.zeros(count), costs),
        sparse.hstack([limits, sparse.csr_array((limits.shape[0], count * classes))]),
        np.append(room + slack * (setting.optimum.flows + demands.mean()), np.zeros(len(later))),
        sparse.hstack([eye, -sparse.kron(eye, np.ones((1, classes)))]),
        np.zeros(count),
        np.outer(np.append(demands[own], np.repeat(demands[own] / classes, classes)), [0, 1]),
    )
    if not found.success:
        raise InputError(f"the prices could not be computed ({found.message}); let the authority learn them")
    return np.maximum(-found.ineqlin.marginals[:links], 0) + 0.0
