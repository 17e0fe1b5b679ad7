"""A ranking of a few outcomes, which is all that the agent of an uncertain profile is told."""

from itertools import pairwise

import numpy as np

from quidpro.preferences.comparisons import Preference
from quidpro.preferences.utility import Utility


def drawn_ranking(utility: Utility, count: int, errors: int) -> tuple[Preference, ...]:
    """Each of `count` outcomes against the next best, where `errors` of them have been moved to a random place.

    Which outcomes they are depends on the space and the count alone.
    """
    space, generator = utility.space, np.random.default_rng(count)
    if space.listed:
        rows = space.rows(generator.choice(len(space), min(count, len(space)), replace=False))
    else:
        rows = np.unique(space.sample(count, generator), axis=0)
    worth = utility.evaluate(rows).round(12)
    order = np.argsort(-worth, kind="stable").tolist()
    for row in generator.permutation(len(rows))[:errors].tolist():
        place = order.index(row)
        order.insert((place + int(generator.integers(1, max(len(rows), 2)))) % len(rows), order.pop(place))
    outcomes = [space.decode(row) for row in rows.tolist()]
    return tuple(Preference(outcomes[a], outcomes[b], bool(worth[a] == worth[b])) for a, b in pairwise(order))
