"""A tender's description, as it is typed."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from quidpro.documents import Document, Number, plain_key
from quidpro.errors import InputError, listing, located
from quidpro.frozen import Floats
from quidpro.mechanisms.priors import Uncertain
from quidpro.mechanisms.tenders.score import Score, ScoreTerms, by_field
from quidpro.preferences.objectives import Objectives
from quidpro.preferences.value_utilities import LinearUtility, ValueUtility


def _whole(given: Any) -> Any:
    if isinstance(given, float) and 0 < given < 1000:  # YAML has made 1 of 1.000
        raise ValueError("must be a whole number, with no point")
    return given


Units = Annotated[int, BeforeValidator(_whole), Field(ge=0, le=10**9)]
Reserve = dict[str, Number] | Number | None
_ROLES = ("price", "supplier", "lot", "configuration", "capacity", "score")


class LotTerms(Document):
    demand: Units | None = None
    reserve: Reserve = None


def _as_lot(given: Any) -> Any:
    return given if isinstance(given, dict | LotTerms) else {"demand": given}


def _as_score(given: Any) -> Any:
    return {"formula": given} if isinstance(given, str) else given


class TenderTerms(Document):
    model_config = Document.model_config | {"arbitrary_types_allowed": True}

    attributes: dict[str, str] = Field(default_factory=dict)
    score: Annotated[ScoreTerms | ValueUtility | None, BeforeValidator(_as_score)] = None
    demand: Units = 1
    reserve: Reserve = None
    lots: dict[str, Annotated[LotTerms, BeforeValidator(_as_lot)]] | None = None
    capacities: dict[str, Units] = Field(default_factory=dict)
    partial: bool = False

    bids: Any = None
    worksheet: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    exclude: list[str] = Field(default_factory=list)
    ignore: list[str] = Field(default_factory=list)
    spread: Number = Field(0.0, ge=0, le=1)
    delivered: dict[str, dict[str, Number | dict[str, Number]]] = Field(default_factory=dict)

    suppliers: dict[str, dict[str, Uncertain]] | Annotated[int, Field(ge=0, le=10_000)] | None = None
    private: dict[str, Uncertain] = Field(default_factory=dict)
    cost: str | None = None
    choose: dict[str, tuple[Number, Number]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        of_bids = [
            name
            for name in ("bids", "worksheet", "columns", "exclude", "ignore", "spread", "delivered")
            if self._has(name)
        ]
        of_model = [name for name in ("suppliers", "private", "cost", "choose") if self._has(name)]
        if of_bids and of_model:
            raise ValueError(f"`{of_model[0]}` doesn't go with `{of_bids[0]}`: give the bids, or a model of suppliers")
        if of_model and not (self.cost and self.suppliers is not None):
            raise ValueError("a model of suppliers needs `suppliers` and their `cost`")
        return self

    def _has(self, name: str) -> bool:
        given = getattr(self, name)
        return given is not None and (name in ("bids", "suppliers") or bool(given))

    def remarks(self, score: Score) -> tuple[str, ...]:
        """Weights that look like shares are still per unit, so it is said what they come to."""
        if isinstance(self.score, ScoreTerms) and not self.score.scales and isinstance(score.utility, LinearUtility):
            price, *weights = score.utility.weights.tolist()
            rates = listing(f"{name} {weight / price:g}" for name, weight in zip(self.attributes, weights, strict=True))
            return (f"By these weights, one unit is worth, in money: {rates}.",) * (price != 1 and bool(weights))
        return ()

    def scoring_rule(self) -> Score:
        with located("attributes"):
            for name in self.attributes:
                if plain_key(name) in _ROLES:
                    raise InputError(f"an attribute can't be named {name!r}; the price and the rest are known already")
            objectives = Objectives({"price": "min", **self.attributes})
        with located("score"):
            if isinstance(self.score, ValueUtility):
                if self.score.objectives != objectives:
                    raise InputError(f"the utility must be over {objectives}, not {self.score.objectives}")
                return Score(self.score)
            if self.score is None and self.attributes:
                raise InputError(f"say how {listing(self.attributes)} count: give weights, a product or a formula")
            return Score((self.score or ScoreTerms(weights={"price": 1})).utility(objectives))


def outside_option(given: Reserve, score: Score) -> Floats:
    """A reserve as its score, and then the offer that it stands for. The score is NaN if it follows from the offer."""
    names, option = score.objectives.names, np.full(len(score.objectives) + 1, np.nan)
    with located("reserve"):
        if isinstance(given, int | float):
            if len(names) > 1:
                offer = ", ".join([f"price: {given:g}", *(f"{name}: …" for name in names[1:])])
                raise InputError(f"a price alone can't be scored; give the whole offer, as {{{offer}}}")
            given = {"price": given}
        if given is None or list(map(plain_key, given)) == ["score"]:
            option[0] = -np.inf if given is None else next(iter(given.values()))
            return option
        option[1:] = by_field(given, score.objectives, np.nan)
        if lacking := [name for name, number in zip(names, option[1:], strict=True) if np.isnan(number)]:
            raise InputError(f"the offer has no {listing(lacking)}")
        score.require_sound(option[None, 1:])
        return option
