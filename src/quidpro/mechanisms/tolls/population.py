"""How drivers weigh money against time."""

import numpy as np

from quidpro.errors import InputError
from quidpro.frozen import Floats
from quidpro.mechanisms.priors import Prior

UNIFORM = Prior(uniform=(0, 1))


class Population:
    """The distribution of η. A driver's cost is (1 − η) × time + η × toll. An endless prior is cut off at 0 and 1."""

    def __init__(self, given: float | Prior = UNIFORM) -> None:
        self.prior = given if isinstance(given, Prior) else Prior(choice=(given,))
        low, high = self.prior.quantile(np.array([0.0, 1.0]))
        self._window = self._level_of(0.0), self._level_of(1.0)
        if self.prior.uniform or self.prior.choice:
            self._window = (0.0, 1.0) if 0 <= low <= high <= 1 else (0.0, 0.0)
        if self._window[1] - self._window[0] < 1e-6:
            raise InputError(f"eta: a weight on money lies between 0 and 1, and these run from {low:g} to {high:g}")
        self.has_zero = bool(self.prior.choice and low == 0)
        """Whether some drivers ignore money altogether."""

    def quantile(self, levels: Floats) -> Floats:
        low, high = self._window
        return self.prior.quantile(low + levels * (high - low)).clip(0 if self.has_zero else 1e-12, 1)

    def _level_of(self, weight: float) -> float:
        low, high = 0.0, 1.0
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (middle, high) if self.prior.quantile(np.array(middle)) < weight else (low, middle)
        return low

    def __str__(self) -> str:
        kind, numbers = next(iter(self.prior.model_dump(exclude_none=True).items()))
        shown = ", ".join(f"{number:g}" for number in np.atleast_1d(numbers))
        return shown if kind == "choice" and len(numbers) == 1 else f"{kind} ({shown})"
