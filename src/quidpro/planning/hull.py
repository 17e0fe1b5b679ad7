"""The convex hull of value vectors as weighted sums see it: its corner weights, faces and vertices."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from quidpro.frozen import Floats, Ints
from quidpro.preferences.dominance import TIE

_CELLS = 2**22  # of one product of points and weights


class Hull(NamedTuple):
    """A row per face. A face's *corner weight* is the weighting under which all its points tie for best."""

    weights: Floats
    """Each sums to 1. Faces that lie in one plane repeat theirs."""
    faces: Ints
    """Rows of the points, padded with -1 where a face is open towards a worse value of an objective."""
    spans: Floats
    """The points' range in each objective, or 0 if that is a rounding error."""
    units: Floats
    """In which the points are best spread out."""


def spans_of(points: Floats, noise: Floats) -> Floats:
    spans = np.ptp(points, axis=0)
    return spans * (spans > noise + TIE * np.abs(points).max(axis=0))


def upper_hull(points: Floats, noise: Floats) -> Hull:
    """Of points in which more is better.

    The hull is unbounded below. Sending each shortfall x to x / (1 + sum(x)) brings its far ends in to the unit
    vectors and keeps planes flat, so Qhull always gets a solid body, however few or degenerate the points are.
    """
    count, width = points.shape
    spans = spans_of(points, noise)
    if width == 1:
        return Hull(np.ones((1, 1)), points.argmax(axis=0)[None], spans, np.ones(1))
    shortfalls = (points.max(axis=0) - points) * (spans > 0)
    # Between the usual shortfall and the greatest, so that one extreme point doesn't crush the rest together.
    usual = np.sort(shortfalls, axis=0)[
        (count - 1 + (shortfalls == 0).sum(axis=0)).clip(max=2 * count - 2) // 2, np.arange(width)
    ]
    units = np.where(spans > 0, np.sqrt(np.maximum(usual, 1e-16 * spans)) * np.sqrt(spans), 1)
    shortfalls /= units
    body = np.vstack([shortfalls / (1 + shortfalls.sum(axis=1, keepdims=True)), np.eye(width)])
    try:
        found = ConvexHull(body, qhull_options="Qx Q12" if width > 4 else "Q12")
    except QhullError:  # faces too nearly parallel to merge, which moving the points by about 1e-11 resolves
        found = ConvexHull(body, qhull_options="QJ")
    faces = np.where(found.simplices < count, found.simplices, -1).astype(np.int64)
    near = faces.max(axis=1) >= 0
    weights = -(found.equations[near, :-1] + found.equations[near, -1:])
    weights = weights * (weights > 1e-14 * weights.max(axis=1, keepdims=True)) / units
    return Hull(weights / weights.sum(axis=1, keepdims=True), faces[near], spans, units)


def best_at(points: Floats, weights: Floats) -> Ints:
    """For each weighting, the row of the point with the greatest sum."""
    step = max(1, _CELLS // len(points))
    return np.concatenate([(weights[i : i + step] @ points.T).argmax(axis=1) for i in range(0, len(weights), step)])


def margin(weights: Floats, points: Floats, noise: Floats) -> Floats:
    """By how much a weighted sum must beat that of `points`, row by row, to count as better."""
    return (weights * (noise + TIE * np.abs(points))).sum(axis=-1)


def vertices(points: Floats, noise: Floats) -> Ints:
    """Of undominated points, the fewest among which every weighted sum finds its best. Coplanar ones don't count."""
    if len(points) <= 2:
        return np.arange(len(points))
    hull = upper_hull(points, noise)
    # A vertex is clear if it beats all its neighbours in the middle of the weights for which it is best.
    fair = hull.weights / (hull.weights @ hull.units)[:, None]
    middles = np.zeros((len(points) + 1, points.shape[1]))
    np.add.at(middles, hull.faces, fair[:, None])
    clear = np.zeros(len(points) + 1, bool)
    clear[hull.faces] = True
    candidates = np.flatnonzero(clear[:-1])
    for own in hull.faces.T:
        weights, mine = middles[own], points[own]
        leads = ((mine[:, None] - points[hull.faces]) * weights[:, None]).sum(axis=2)
        rivals = (hull.faces >= 0) & (hull.faces != own[:, None])
        clear[own[((leads <= margin(weights, mine, noise)[:, None]) & rivals).any(axis=1)]] = False
    kept, doubtful = candidates[clear[candidates]], candidates[~clear[candidates]]
    if not len(kept):
        kept = doubtful[best_at(points[doubtful], 1 / hull.units[None])]
    # Two nearly equal vertices are both doubtful, and one of them must come back.
    while len(doubtful := np.setdiff1d(doubtful, kept)):
        weights, faces = upper_hull(points[kept], noise)[:2]
        held, rivals = points[kept[faces.max(axis=1)]], doubtful[best_at(points[doubtful], weights)]
        excess = ((points[rivals] - held) * weights).sum(axis=1) - margin(weights, held, noise)
        if excess.max() <= 0:
            break
        kept = np.union1d(kept, rivals[[excess.argmax()]])
    # An optimum that is 1e15 times worse in another objective lies beyond Qhull's precision.
    missed = points.max(axis=0) - points[kept].max(axis=0) > noise + 10 * TIE * np.abs(points.max(axis=0))
    return np.union1d(kept, points.argmax(axis=0)[missed])
