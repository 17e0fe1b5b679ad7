"""Additive utilities over issues, as a family to fit to comparisons."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from quidpro.errors import InputError
from quidpro.frozen import Floats
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.comparisons import Preference
from quidpro.preferences.fitting import Extremes, UtilityModel
from quidpro.preferences.issues import Discrete, Issue, Real
from quidpro.preferences.space import OutcomeSpace

_POINTS, _MOST_SCORES = 6, 20_000


class AdditiveModel(UtilityModel):
    """Each value of a discrete issue has its own score. A numeric issue has a line through six points, which is
    expected to be nearly straight. An issue that only names the listed outcomes counts for nothing.
    """

    name = "additive"

    def __init__(self, space: OutcomeSpace) -> None:
        self.space, self.options = space, space.allowed
        self._points = list(map(_points, space.issues))
        self._starts = np.cumsum([0, *map(len, self._points)])
        if self._starts[-1] > _MOST_SCORES:
            raise InputError(f"the issues have {self._starts[-1]:,} values, and at most {_MOST_SCORES:,} can be fitted")
        roots = [_root(issue, len(points)) for issue, points in zip(space.issues, self._points, strict=True)]
        if space.allowed is not None and space.size > 2:
            names = [
                isinstance(issue, Discrete) and len(np.unique(column)) == space.size
                for issue, column in zip(space.issues, space.allowed.T, strict=True)
            ]
            roots = [root * float(all(names) or not name) for root, name in zip(roots, names, strict=True)]
        self._root = sparse.csr_array(sparse.block_diag(roots))
        """From the weights to the scores of all points."""
        self.limits = np.empty((0, self._root.shape[1]))

    def features(self, rows: Floats) -> Any:
        places = np.column_stack(
            [
                np.interp(codes, points, np.arange(start, start + len(points)))
                for codes, points, start in zip(rows.T, self._points, self._starts, strict=False)
            ]
        ).ravel()
        below, lines = np.floor(places), np.repeat(np.arange(len(rows)), rows.shape[1])
        shares, columns = np.append(1 - places + below, places - below), np.append(below, np.ceil(places))
        shape = len(rows), self._starts[-1]
        return sparse.csr_array((shares, (np.tile(lines, 2), columns.astype(int))), shape) @ self._root

    def sample(self, count: int, generator: np.random.Generator) -> Floats:
        """A real issue moves in twentieths of its range, which are easier to compare than any numbers."""
        rows = super().sample(count, generator)
        for position, issue in enumerate(self.space.issues):
            if self.options is None and isinstance(issue, Real):
                rows[:, position] = generator.choice(np.linspace(issue.low, issue.high, 21), count)
        return rows

    def extremes(self, weights: Floats) -> Extremes:
        if self.options is not None:
            return super().extremes(weights)
        scores = np.split(self._root @ weights, self._starts[1:-1])
        rows = np.column_stack([points[own.argmax(axis=0)] for points, own in zip(self._points, scores, strict=True)])
        return Extremes(rows, *(np.sum([end(own, axis=0) for own in scores], axis=0) for end in (np.max, np.min)))

    def utility(self, weights: Floats) -> AdditiveUtility:
        """Its worst outcome is worth 0 and its best 1, unless all are alike."""
        ends, scores = self.extremes(weights[:, None]), np.split(self._root @ weights, self._starts[1:-1])
        shift = (sum(own.min() for own in scores) - ends.bottoms.item()) / len(scores)  # 0 if all combine freely
        spans = np.array([max(np.ptp(own), 1e-12) for own in scores])
        values = [
            dict(
                zip(
                    map(issue.decode, points.tolist()),
                    ((own - own.min() + shift) / span).round(9).tolist(),
                    strict=True,
                )
            )
            for issue, points, own, span in zip(self.space.issues, self._points, scores, spans, strict=True)
        ]
        return AdditiveUtility(self.space, (spans / ends.ranges.item()).tolist(), values)


def estimated(space: OutcomeSpace, comparisons: Sequence[Preference], noise: float) -> AdditiveUtility:
    """The posterior mean, scaled to run from 0 to 1."""
    model = AdditiveModel(space)
    return model.utility(model.fit(model.direction(comparisons), noise).mean)


def _points(issue: Issue) -> Floats:
    if isinstance(issue, Discrete):
        return np.arange(issue.size, dtype=float)
    points = np.linspace(issue.low, issue.high, _POINTS)
    return np.unique(points if isinstance(issue, Real) else points.round())


def _root(issue: Issue, count: int) -> Any:
    """A square root of the scores' covariance: on a numeric issue, a trend plus a smaller random walk."""
    if isinstance(issue, Discrete):
        return sparse.eye_array(count)
    walk = np.tri(count, count, -1) / np.sqrt(count)
    walk[:, -1] = np.linspace(0, 2.5, count)
    return sparse.csr_array(walk)
