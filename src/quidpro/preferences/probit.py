"""What noisy comparisons say about weights that are standard normal beforehand.

The posterior is approximated by expectation propagation (Minka 2001). Unlike the Laplace approximation it matches
means and variances even where a factor is a step, so one method serves both answers and hard constraints.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from quidpro.frozen import Floats

_MOST_SWEEPS, _SETTLED = 30, 3e-3


class Posterior(NamedTuple):
    """A normal distribution. Outside the span of `basis` it is still the prior."""

    mean: Floats
    basis: Floats
    """Orthonormal columns."""
    covariance: Floats
    """Within that basis."""

    def draw(self, count: int, generator: np.random.Generator) -> Floats:
        """A column per draw."""
        prior = generator.standard_normal((len(self.mean), count))
        variances, axes = np.linalg.eigh(self.covariance)
        shrinking = (axes * (np.sqrt(variances.clip(0)) - 1)) @ axes.T
        return self.mean[:, None] + prior + (self.basis @ shrinking) @ (self.basis.T @ prior)


def posterior(directions: Floats, noises: Floats) -> Posterior:
    """Given that each row of `directions`, times the weights, plus its own normal noise, came out above 0."""
    count, size = directions.shape
    basis = np.eye(size) if size <= count else np.linalg.qr(directions.T)[0]
    mean, covariance = _propagate(np.ascontiguousarray(directions @ basis), np.array(noises, float) ** 2)
    return Posterior(basis @ mean, basis, covariance)


@njit(cache=True, fastmath={"reassoc", "contract"})
def _propagate(directions: Floats, noises: Floats) -> tuple[Floats, Floats]:
    """Each row has a normal stand-in, which is taken out and fitted again to what the others leave open."""
    count, size = directions.shape
    mean, covariance, lean = np.zeros(size), np.eye(size), np.zeros(size)
    precisions, pulls = np.zeros(count), np.zeros(count)
    for _ in range(_MOST_SWEEPS):
        moved = 0.0
        for row in range(count):
            centre = variance = 0.0
            for i in range(size):
                total = 0.0
                for j in range(size):
                    total += covariance[i, j] * directions[row, j]
                lean[i] = total
                centre += directions[row, i] * mean[i]
                variance += directions[row, i] * total
            if variance < 1e-14 or variance * precisions[row] >= 1:
                continue
            open_variance = 1 / (1 / variance - precisions[row])
            open_centre = open_variance * (centre / variance - pulls[row])
            spread = math.sqrt(open_variance + noises[row])
            z = open_centre / spread
            # The density over the distribution function. Both underflow far out, where a series takes over.
            if z < -25:
                hazard = -z - 1 / z + 2 / z**3
            else:
                hazard = math.sqrt(2 / math.pi) * math.exp(-z * z / 2) / math.erfc(-z / math.sqrt(2))
            new_centre = open_centre + open_variance * hazard / spread
            new_variance = open_variance * (1 - open_variance / spread**2 * hazard * (z + hazard))
            precisions[row] = 1 / new_variance - 1 / open_variance
            pulls[row] = new_centre / new_variance - open_centre / open_variance
            moved = max(moved, abs(new_centre - centre) / math.sqrt(variance))
            for i in range(size):
                mean[i] += lean[i] * (new_centre - centre) / variance
                step = lean[i] * (new_variance - variance) / variance**2
                for j in range(size):
                    covariance[i, j] += step * lean[j]
        if moved < _SETTLED:
            break
    return mean, covariance
