"""The buyer's scoring rule. It is announced before the bids, so nothing in it depends on them."""

from typing import Any, Self

import numpy as np
from pydantic import model_validator

from quidpro.documents import Document, Number, plain_key
from quidpro.errors import InputError, listing, located
from quidpro.frozen import Floats, read_only
from quidpro.preferences.issues import LARGEST
from quidpro.preferences.objectives import Objectives
from quidpro.preferences.value_utilities import FormulaUtility, LinearUtility, PerObjective, ValueUtility

_STEPS = np.linspace(0, 1, 17)
_CHECKED_BIDS = 200


class WeightedProduct(ValueUtility):
    """Each objective raised to its exponent, with those to minimise under the line, as in quality² / price."""

    def __init__(self, objectives: Objectives, exponents: PerObjective) -> None:
        super().__init__(objectives, "ser")
        self.powers = read_only(self._weights(exponents, "product") * objectives.signs)

    def compute(self, rows: Floats) -> Floats:
        product = np.ones(len(rows))
        for column, power in zip(rows.T, self.powers.tolist(), strict=True):
            product *= column**power
        return product


class ScoreTerms(Document):
    weights: dict[str, Number] | None = None
    scales: dict[str, tuple[Number, Number]] | None = None
    product: dict[str, Number] | None = None
    formula: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _shares_have_scales(cls, given: Any) -> Any:
        entries = {plain_key(key): entry for key, entry in given.items()} if isinstance(given, dict) else {}
        if "%" in str(entries.get("weights")) and "scales" not in entries:
            raise ValueError("weights in per cent need `scales`, such as {price: [500, 1200]}, to say per cent of what")
        return given

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.weights, self.product, self.formula)) != 1:
            raise ValueError("give one of weights, product or formula")
        if self.scales is not None and self.weights is None:
            raise ValueError("`scales` goes with `weights`")
        return self

    def utility(self, objectives: Objectives) -> ValueUtility:
        if self.formula is not None:
            return FormulaUtility(objectives, self.formula)
        weights = by_field(self.weights or self.product or {}, objectives, np.nan, price=1)
        if np.isnan(weights).any():
            raise InputError(
                f"{objectives.names[np.isnan(weights).argmax()]} has no weight; give 0 if it doesn't count"
            )
        if self.product is not None:
            return WeightedProduct(objectives, weights)
        with located("scales"):
            spans = by_field({name: abs(b - a) for name, (a, b) in (self.scales or {}).items()}, objectives, 1)
            if not spans.all():
                raise InputError("a scale's two ends must differ")
        return LinearUtility(objectives, weights / spans)


def by_field(given: dict[str, float], objectives: Objectives, default: float, price: float | None = None) -> Floats:
    """A number for the price and for each attribute."""
    vector = np.full(len(objectives), default, float)
    vector[0] = default if price is None else price
    for name, number in given.items():
        vector[field(name, objectives)] = number
    return vector


def field(name: str, objectives: Objectives) -> int:
    try:
        return objectives.position(name)
    except InputError as error:
        raise InputError(str(error).replace("objective", "attribute", 1)) from None


class Score:
    """A utility over a bid's price and attributes, on tables whose last axis holds them."""

    def __init__(self, utility: ValueUtility) -> None:
        self.utility, self.objectives = utility, utility.objectives
        self.slope: float | None = None
        """What a unit of money takes from the score, if that is the same for every bid: it is *linear in money*."""
        if isinstance(utility, LinearUtility):
            self.slope = utility.weights[0].item()
        elif isinstance(utility, FormulaUtility):
            self.slope = utility.formula.slope(self.objectives.names[0])
            self.slope = None if self.slope is None else -self.slope
        if self.slope is not None and not self.slope > 0:
            raise InputError("the score must fall as the price rises")
        self.has_inverse = self.slope is not None or isinstance(utility, WeightedProduct)
        """Whether `price_for` has a formula, and needs no search."""

    def __call__(self, table: Floats) -> Floats:
        """NaN where it is undefined."""
        with np.errstate(all="ignore"):
            scores = self.utility.compute(table.reshape(-1, table.shape[-1], order="F"))
        return scores.reshape(table.shape[:-1], order="F")

    def price_for(self, table: Floats, scores: Floats, targets: Any) -> Floats:
        """The price at which each bid, which now has its entry of `scores`, would score its target.

        It is infinite if no price is high enough, and below 0 if none is low enough.
        """
        prices = table[..., 0]
        if self.slope is not None:
            return prices + (scores - targets) * (1 / self.slope)
        if isinstance(self.utility, WeightedProduct):
            with np.errstate(all="ignore"):
                return prices * (np.maximum(targets, 0) / scores) ** (1 / self.utility.powers[0])
        trial, rises = np.array(table, order="F"), scores >= targets

        def reaches(prices: Floats) -> Any:
            trial[..., 0] = prices
            return self(trial) >= targets

        low, high = prices * rises, np.where(rises, np.maximum(2 * prices, 1e-9), prices)
        while (further := rises & reaches(high) & (high < LARGEST)).any():
            low, high = np.where(further, high, low), np.where(further, 4 * high, high)
        for _ in range(56):
            middle = (low + high) / 2
            fine = reaches(middle)
            low, high = np.where(fine, middle, low), np.where(fine, high, middle)
        # Where the score jumps over the target, or ends, no price gives it.
        trial[..., 0] = high
        missed = np.abs(self(trial) - targets)
        trial[..., 0] = prices / 2
        size = np.abs(scores) + np.abs(targets) + np.nan_to_num(np.abs(self(trial) - scores), posinf=0)
        jumps = ~(missed <= 1e-6 * size) | (high >= LARGEST)
        return np.where(low == 0, -1, np.where(rises & jumps, np.inf, low))

    def require_sound(self, bids: Floats) -> None:
        """Over the range of these bids, it must be real, fall with the price, and follow each attribute."""
        self._require_real(bids, self(bids))
        low, high = bids.min(axis=0), bids.max(axis=0)
        low[0] = min(low[0], 0.99 * high[0])
        sample = bids[:: len(bids) // _CHECKED_BIDS + 1]
        for place, name in enumerate(self.objectives.names):
            ladder = np.repeat(sample[:, None], len(_STEPS), axis=1)
            ladder[..., place] = low[place] + _STEPS * (high[place] - low[place])
            scores = self(ladder)
            gains = np.diff(scores) * self.objectives.signs[place]
            wrong = gains < -1e-12 * np.abs(scores[:, 1:])
            if not place and self.slope is None and high[0] > low[0]:
                wrong = (gains <= 0) & (scores[:, 1:] != 0)  # a product with a factor of 0 is worthless at any price
            if wrong.any():
                row, step = np.argwhere(wrong)[0]
                way = "fall" if not place else "not fall" if self.objectives.signs[place] > 0 else "not rise"
                pair = [
                    f"{scores[row, at]:.6g} at ({self.objectives.text(ladder[row, at])})" for at in (step, step + 1)
                ]
                raise InputError(f"the score must {way} as {name} rises, but it is {listing(pair)}")

    def _require_real(self, bids: Floats, scores: Floats) -> None:
        if not (fine := np.abs(scores) <= LARGEST).all():
            place = self.objectives.text(bids[fine.argmin()])
            raise InputError(f"the score must be a real number, but it is {scores[fine.argmin()]} at ({place})")
