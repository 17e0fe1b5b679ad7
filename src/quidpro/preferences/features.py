"""A Gaussian prior over utilities: a utility is a weighted sum of an outcome's features, with unknown weights.

It is measured in standard deviations over the outcomes, so that its mean is 0 and its variance is 1.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from quidpro.frozen import Floats, Ints
from quidpro.preferences.issues import Discrete
from quidpro.preferences.projection import objectives_of, sample_of
from quidpro.preferences.space import OutcomeSpace

_STRETCHES = 4  # of an ordered issue, each of which may depart from its straight line
_ROUGHNESS = 0.2  # the share of an ordered issue's variance that is not a straight line


class Gaussian(NamedTuple):
    """Independent beliefs about the weights."""

    means: Floats
    variances: Floats


class Features:
    """An outcome has one feature from each *column*: an issue's level, or a number that is linear in its issues."""

    def __init__(self, space: OutcomeSpace) -> None:
        self.space, rows = space, sample_of(space)
        objectives, sizes = objectives_of(space), space.level_counts.copy()
        ordered = objectives or [at for at, i in enumerate(space.issues) if not isinstance(i, Discrete) and i.size > 2]
        self._merged = np.ones_like(sizes)
        self._merged[ordered] = -(-sizes[ordered] // _STRETCHES)
        sizes = -(-sizes // self._merged)
        self.coarse = not objectives and math.prod(sizes.tolist()) < space.size
        """Whether different outcomes may have the same levels."""
        self._ordered, self._counted = (
            ordered,
            [at for at, size in enumerate(sizes) if size > 1 and at not in objectives],
        )
        self._centre, spread = rows[:, ordered].mean(axis=0), rows[:, ordered].std(axis=0)
        self._lines = np.diag(1 / np.where(spread > 0, spread, 1))
        if objectives:  # they vary together, so it takes their principal components
            strengths, axes = np.linalg.eigh(np.atleast_2d(np.cov((rows[:, ordered] @ self._lines).T, bias=True)))
            self._lines = self._lines @ (axes / np.sqrt(strengths.clip(min=1e-9)))[:, strengths > 1e-6]
        lines = self._lines.shape[1]
        self._starts = lines + np.cumsum([0, *sizes[self._counted]])
        self.issues: Ints = np.array(
            [*([-1] * lines if objectives else ordered), *np.repeat(self._counted, sizes[self._counted])], np.int64
        )
        """The issue that each feature belongs to, or -1."""
        places, values = self.of(rows)
        exact = np.concatenate([np.zeros(lines), np.repeat(1 / sizes[self._counted], sizes[self._counted])])
        shares = np.bincount(places.ravel(), values.ravel(), len(self.issues)) / len(rows)
        self.means = np.where(
            np.arange(len(exact)) < lines, 0, exact if space.allowed is None and not ordered else shares
        )
        self.squares = np.where(np.arange(len(exact)) < lines, 1, self.means)
        """Each feature's mean over the outcomes, and its mean square."""
        rough = np.isin(self.issues, ordered) | bool(objectives)
        self.prior = self.scaled(
            np.where(rough, np.where(np.arange(len(exact)) < lines, 1 - _ROUGHNESS, _ROUGHNESS), 1)
        )

    def of(self, rows: Floats) -> tuple[Ints, Floats]:
        """For each row and column, the feature that it has, and that feature's value."""
        lines = self._lines.shape[1]
        places = np.empty((len(rows), lines + len(self._counted)), np.int64)
        values = np.ones(places.shape)
        places[:, :lines], values[:, :lines] = np.arange(lines), (rows[:, self._ordered] - self._centre) @ self._lines
        places[:, lines:] = self._starts[:-1] + (self.space.levels(rows) // self._merged)[:, self._counted]
        return places, values

    def evaluate(self, weights: Floats, rows: Floats) -> Floats:
        places, values = self.of(rows)
        return (weights[places] * values).sum(axis=1)

    def scaled(self, variances: Floats) -> Gaussian:
        """The prior whose variances are in these ratios."""
        return Gaussian(np.zeros(len(variances)), variances / ((variances * (self.squares - self.means**2)).sum() or 1))

    def fit(self, utilities: Floats) -> Floats:
        """The weights for utilities of `sample_of(space)`, by least squares, the lines first."""
        places, values = self.of(sample_of(self.space))
        rest, weights = (utilities - utilities.mean()) / (utilities.std() or 1), np.zeros(len(self.issues))
        for _ in range(1 if len(utilities) == self.space.size else 3):
            for place, value in zip(places.T, values.T, strict=True):
                step = np.bincount(place, rest * value, len(weights)) / np.bincount(place, value**2, len(weights)).clip(
                    min=1e-300
                )
                weights, rest = weights + step, rest - step[place] * value
        return weights


features_of = lru_cache(maxsize=8)(Features)
