"""How good a set of value vectors is. Here more is better in every objective."""

import numpy as np

from quidpro.frozen import Floats
from quidpro.planning.hull import best_at, upper_hull

_WEIGHTINGS = 2**14


def best_sums(points: Floats, weights: Floats) -> Floats:
    return (points[best_at(points, weights)] * weights).sum(axis=1)


def mean_best_sum(points: Floats, noise: Floats) -> float:
    """Over weights drawn uniformly from those that sum to 1: exact in two objectives, and else by Sobol points."""
    width = points.shape[1]
    if width <= 2:
        weights = upper_hull(points, noise).weights
        weights = weights[np.argsort(weights[:, 0])]
        return float(np.trapezoid(best_sums(points, weights), weights[:, 0]) if width == 2 else points.max())
    from scipy.stats import qmc

    cuts = np.sort(qmc.Sobol(width - 1, seed=0).random(_WEIGHTINGS))
    return float(best_sums(points, np.diff(cuts, prepend=0, append=1)).mean())


def greatest_sum_loss(points: Floats, reference: Floats, noise: Floats) -> float:
    """Over all weights that sum to 1. The loss is convex where one point is best, so it peaks at a corner weight."""
    weights = upper_hull(points, noise).weights
    return float((best_sums(reference, weights) - best_sums(points, weights)).max())
