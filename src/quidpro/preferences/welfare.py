"""How good an outcome is for a group, given what each member gets."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from quidpro.errors import InputError, suggest
from quidpro.frozen import Floats, Frozen, read_only
from quidpro.preferences.dominance import first_by
from quidpro.preferences.objectives import finite_array

WELFARES = ("utilitarian", "nash", "egalitarian", "leximin", "gini")


class Welfare(Frozen):
    """Call it with a row of utilities, or a table of rows, for their welfare.

    | Kind | Welfare | `weights` |
    |---|---|---|
    | `utilitarian` | The sum | Factors, one per party |
    | `nash` | The product, with a negative utility counted as 0 | Exponents, one per party |
    | `egalitarian` | The least | |
    | `leximin` | The least, but `best` goes on to the second least, and so on | |
    | `gini` | A weighted sum from the worst off upwards (Weymark 1981) | Not rising; by default the Gini index's |

    The kind may also be a function of one row.

    >>> Welfare("leximin").best([[1, 9, 2], [3, 1, 3]]), Welfare("nash")([2, 3])
    (1, 6.0)
    """

    def __init__(self, kind: str | Callable[[Floats], float], weights: Sequence[float] | None = None) -> None:
        self._function = kind if callable(kind) else None
        self.kind = (
            "custom" if callable(kind) else re.sub(r"^generali[sz]ed[ _-]|[ _-]welfare$", "", str(kind).strip().lower())
        )
        if not callable(kind) and self.kind not in WELFARES:
            raise InputError(f"there is no welfare function {kind!r}; {suggest(kind, WELFARES)}")
        self.weights = None if weights is None else read_only(finite_array(weights, "weights").ravel())
        if self.weights is None:
            return
        if self.kind not in ("utilitarian", "nash", "gini"):
            raise InputError(f"{self.kind} welfare takes no weights")
        if (self.weights < 0).any() or not self.weights.any():
            raise InputError("weights must not be negative, and at least one must be above 0")
        if self.kind == "gini" and (np.diff(self.weights) > 0).any():
            raise InputError("Gini weights start with the worst off, and must not rise")

    def __call__(self, utilities: ArrayLike) -> Floats | float:
        rows = finite_array(utilities, "utilities")
        return self.of_rows(rows) if rows.ndim == 2 else self.of_rows(rows.reshape(1, -1)).item()

    @property
    def piecewise_linear(self) -> bool:
        return self.kind not in ("nash", "custom")

    def weights_for(self, parties: int) -> Floats:
        if self.weights is None:
            return np.arange(2 * parties - 1, 0, -2) / parties**2 if self.kind == "gini" else np.ones(parties)
        if len(self.weights) != parties:
            raise InputError(f"{self.kind} welfare has {len(self.weights)} weights for {parties} parties")
        return self.weights

    def of_rows(self, rows: Floats) -> Floats:
        if self._function is not None:
            return finite_array([self._function(row) for row in rows.copy()], "the welfare")
        weights = self.weights_for(rows.shape[1])
        if self.kind == "gini":
            return (np.sort(rows) * weights).sum(axis=1)
        if self.kind == "nash":
            return (rows.clip(min=0) ** weights).prod(axis=1)
        return (rows * weights).sum(axis=1) if self.kind == "utilitarian" else rows.min(axis=1)

    def best(self, utilities: ArrayLike) -> int:
        """The row of greatest welfare. Ties go to the greater sum, or the fairer one, so it is never dominated."""
        rows = finite_array(utilities, "utilities")
        if rows.ndim != 2 or not rows.size:
            raise InputError(f"utilities must have a row per option and a column per party, not shape {rows.shape}")
        if self.kind == "leximin":
            return first_by(np.sort(rows))
        # A party's unit doesn't move the Nash point, and without units a long product can't overflow.
        units = np.abs(rows).max(axis=0).clip(min=1e-300) if self.kind == "nash" else 1
        scaled = rows / units
        return first_by(np.column_stack([self.of_rows(scaled), scaled.sum(axis=1), np.sort(scaled)]))

    def __repr__(self) -> str:
        return f"Welfare({self.kind!r}{'' if self.weights is None else f', {self.weights.tolist()}'})"
