"""Families of utilities that can be fitted to comparisons."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from quidpro.frozen import Floats
from quidpro.preferences.comparisons import Preference
from quidpro.preferences.probit import Posterior, posterior
from quidpro.preferences.space import OutcomeSpace
from quidpro.preferences.utility import Utility

_CHUNK = 2048
_FIRM = 1e-4


class Extremes(NamedTuple):
    """For each of several utilities, its best option as a row of codes, that option's worth, and the worst one's."""

    rows: Floats
    tops: Floats
    bottoms: Floats

    @property
    def ranges(self) -> Floats:
        return np.where(self.tops > self.bottoms, self.tops - self.bottoms, 1)


class UtilityModel(ABC):
    """A utility is `features(rows) @ weights`. The weights are standard normal, but for `limits @ weights ≥ 0`."""

    name: ClassVar[str]
    space: OutcomeSpace
    options: Floats | None
    """The rows to choose from, or None for every combination of the space's values."""
    limits: Floats
    """No rows, or one for each weight."""
    slack: float = _FIRM
    """The noise with which the posterior takes the limits. An `estimate` keeps them exactly."""

    @abstractmethod
    def features(self, rows: Floats) -> Any:
        """A dense or sparse matrix."""

    @abstractmethod
    def utility(self, weights: Floats) -> Utility:
        """That of these weights, in a form that a file can hold."""

    def sample(self, count: int, generator: np.random.Generator) -> Floats:
        """Options drawn uniformly, with replacement."""
        if self.options is None:
            return self.space.sample(count, generator)
        return self.options[generator.integers(len(self.options), size=count)]

    def extremes(self, weights: Floats) -> Extremes:
        """For each column of weights, exactly."""
        assert self.options is not None
        draws = np.arange(weights.shape[1])
        best, tops, bottoms = np.zeros_like(draws), np.full(len(draws), -np.inf), np.full(len(draws), np.inf)
        for number, chunk in enumerate(self._chunks):
            worth = weights.T @ chunk.T
            places = worth.argmax(axis=1)
            best = np.where(worth[draws, places] > tops, places + number * _CHUNK, best)
            tops, bottoms = np.maximum(tops, worth[draws, places]), np.minimum(bottoms, worth.min(axis=1))
        return Extremes(self.options[best], tops, bottoms)

    def rows(self, outcomes: Sequence[Any]) -> Floats:
        return np.array([self.space.encode(outcome) for outcome in outcomes], float).reshape(-1, len(self.space.issues))

    def direction(self, said: Sequence[Preference]) -> Floats:
        """A row for each thing that these say of the weights. A tie counts as one answer each way."""
        pairs = [(p.better, p.worse) for p in said] + [(p.worse, p.better) for p in said if p.equal]
        better, worse = (self.features(self.rows([pair[side] for pair in pairs])) for side in (0, 1))
        gaps = better - worse
        return gaps if isinstance(gaps, np.ndarray) else gaps.toarray()

    def fit(self, directions: Floats, noise: float) -> Posterior:
        """`noise` is the standard deviation of a felt difference, as a share of a typical utility's range."""
        noises = np.repeat([self.slack, max(noise * self._usual_range, _FIRM)], [len(self.limits), len(directions)])
        return posterior(np.vstack([self.limits, directions]), noises)

    def estimate(self, fitted: Posterior) -> Floats:
        """The posterior mean or, if that breaks the limits, the most probable weights that keep them."""
        if ((sides := self.limits @ fitted.mean) >= 0).all():
            return fitted.mean
        from scipy.optimize import nnls

        whitening = np.linalg.inv(np.linalg.cholesky(self.limits @ fitted.covariance @ self.limits.T))
        return np.linalg.solve(self.limits, nnls(whitening, whitening @ sides, maxiter=100 * len(sides))[0])

    @cached_property
    def _usual_range(self) -> float:
        prior = posterior(self.limits, np.full(len(self.limits), self.slack))
        return float(np.median(self.extremes(prior.draw(64, np.random.default_rng(0))).ranges))

    @cached_property
    def _chunks(self) -> list[Any]:
        assert self.options is not None
        return [self.features(self.options[at : at + _CHUNK]) for at in range(0, len(self.options), _CHUNK)]
