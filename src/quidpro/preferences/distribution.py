"""The returns that a policy may give, with their probabilities."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quidpro.errors import InputError
from quidpro.frozen import Floats, Frozen, read_only
from quidpro.preferences.dominance import tidy
from quidpro.preferences.objectives import finite_array

SUM_TOLERANCE = 1e-6
"""By how much probabilities may miss a sum of 1, as single precision and 0.3333333 do. They are then rescaled."""


class Distribution(Frozen):
    """A row of `returns` for each of the `probabilities`, which are equal if left out. Equal rows are merged.

    >>> Distribution([[0, 4], [4, 0]], [0.25, 0.75]).mean.tolist()
    [3.0, 1.0]
    """

    def __init__(self, returns: ArrayLike, probabilities: ArrayLike | None = None) -> None:
        rows = finite_array(returns, "returns")
        if rows.ndim != 2 or not rows.size:
            raise InputError(f"returns must have a row per outcome and a column per objective, not shape {rows.shape}")
        chances = np.full(len(rows), 1 / len(rows)) if probabilities is None else shares_of(probabilities, len(rows))
        rows, chances = rows[chances > 0], chances[chances > 0]
        if len(rows) > 1:
            _, firsts, merged = np.unique(tidy(rows), axis=0, return_index=True, return_inverse=True)
            rows, chances = rows[firsts], np.bincount(merged.ravel(), chances)
        self.returns, self.probabilities = read_only(rows + 0.0), read_only(chances)
        self.mean = read_only(chances @ rows)

    def sample(self, count: int, generator: np.random.Generator) -> Floats:
        return self.returns[generator.choice(len(self), count, p=self.probabilities)]

    def to_data(self) -> list[dict[str, Any]]:
        pairs = zip(self.probabilities.tolist(), self.returns.tolist(), strict=True)
        return [{"probability": probability, "value": value} for probability, value in pairs]

    def __len__(self) -> int:
        return len(self.returns)

    def __repr__(self) -> str:
        mean = ", ".join(f"{number:.6g}" for number in self.mean)
        return f"<Distribution of {len(self):,} return{'s' * (len(self) > 1)} with mean ({mean})>"


def shares_of(given: ArrayLike, count: int) -> Floats:
    """`count` probabilities, checked, that sum to 1."""
    chances = finite_array(given, "probabilities")
    if chances.shape != (count,):
        raise InputError(f"there must be {count} probabilities, not shape {chances.shape}")
    if (chances < 0).any():
        raise InputError(f"a probability is negative: {chances.min():g}")
    if abs(chances.sum() - 1) > SUM_TOLERANCE:
        raise InputError(f"the probabilities sum to {chances.sum():.9g}, not 1")
    return chances / chances.sum()
