"""The drafts of single text. The mediator knows no utility, and draws from the negotiation's seed."""

import numpy as np
from numba import njit

from quidpro.frozen import Floats, Ints
from quidpro.preferences.chance import mix, uniform
from quidpro.preferences.issues import Real
from quidpro.preferences.space import Outcome, OutcomeSpace


def radices(space: OutcomeSpace) -> Ints:
    """The sizes of the digits of a listed space's outcome numbers, fastest first. A list of outcomes is one digit."""
    sizes = [space.size] if space.allowed is not None else [issue.size for issue in reversed(space.issues)]
    return np.array([size for size in sizes if size > 1] or [1], np.int64)


@njit(cache=True, _nrt=False)
def numbered_draft(sizes: Ints, text: int, seed: int, round: int) -> int:
    """In a listed space: `text` with one issue changed, or any outcome while there is no text."""
    chosen = len(sizes) if text < 0 else mix(seed, 2 * round) % len(sizes)
    stride = 1
    for position in range(chosen):
        stride *= sizes[position]
    if text < 0:
        return mix(seed, 2 * round) % stride
    digit = text // stride % sizes[chosen]
    return text + (_another(digit, sizes[chosen], uniform(seed, 2 * round + 1)) - digit) * stride


@njit(cache=True)
def _another(value: int, size: int, draw: float) -> int:
    return (value + 1 + int(draw * (size - 1))) % size


class Mediator:
    """For the loops in Python, which also play spaces that are too large to list."""

    def __init__(self, space: OutcomeSpace, seed: int) -> None:
        self.space, self.seed = space, seed
        self.sizes = radices(space) if space.listed else None
        self.open = [position for position, issue in enumerate(space.issues) if issue.size > 1]

    def draft(self, text: Outcome | None, key: int, round: int) -> Outcome:
        space = self.space
        if self.sizes is not None:
            return space[numbered_draft(self.sizes, key, self.seed, round)]
        if text is None:
            row: Floats = space.sample(1, np.random.default_rng([self.seed, round]))[0]
            return space.decode(row.tolist())
        position = self.open[mix(self.seed, 2 * round) % len(self.open)]
        issue, draw = space.issues[position], uniform(self.seed, 2 * round + 1)
        if isinstance(issue, Real):
            code = min(issue.low + draw * (issue.high - issue.low), issue.high)
        else:
            code = issue.low + _another(int(issue.encode(text[position]) - issue.low), int(issue.size), draw)
        return (*text[:position], issue.decode(code), *text[position + 1 :])
