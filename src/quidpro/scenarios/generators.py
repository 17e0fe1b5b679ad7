"""Seeded random scenarios."""

import math
from typing import Literal

import numpy as np
from pydantic import Field, model_validator

from quidpro.documents import Document, Number, validate
from quidpro.frozen import Floats
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.rectangles import Rectangle, RectangleUtility
from quidpro.preferences.space import OutcomeSpace
from quidpro.preferences.utility import Utility
from quidpro.scenarios.scenario import MOST_PARTIES, Party, Scenario


class Recipe(Document):
    """What `generate_scenario` makes. Equal recipes make equal scenarios."""

    issues: int = Field(4, ge=1, le=1000)
    values: int = Field(5, ge=2, le=1000)
    """Per issue, so that there are values ** issues outcomes."""
    parties: int = Field(2, ge=2, le=MOST_PARTIES)
    opposition: Number = Field(0.5, ge=0, le=1)
    """0: all want the same. 0.5: their wishes are independent. 1: what one gains, the others lose."""
    kind: Literal["additive", "rectangles"] = "additive"
    reservation: Number = 0.0
    discount: Number = Field(1.0, gt=0, le=1)
    seed: int = Field(0, ge=0)
    name: str | None = None

    @model_validator(mode="after")
    def _not_too_large(self) -> "Recipe":
        if self.issues * self.values * self.parties > 2_000_000:
            raise ValueError("issues × values × parties must be at most 2,000,000")
        return self


def generate_scenario(recipe: Recipe | None = None, /, **settings: object) -> Scenario:
    """A random scenario with utilities from 0 to 1. Give a `Recipe`, or its fields by name.

    >>> generate_scenario(issues=3, values=4, opposition=0.8, seed=1).space.size
    64
    """
    recipe = validate({**dict(recipe or {}), **settings}, Recipe)
    generator = np.random.default_rng(recipe.seed)
    utilities = (_additive if recipe.kind == "additive" else _rectangles)(recipe, generator)
    parties = [
        Party(f"party{number}", utility, recipe.reservation, recipe.discount)
        for number, utility in enumerate(utilities, 1)
    ]
    size = f"{recipe.issues}x{recipe.values}"
    return Scenario(parties, recipe.name or f"{recipe.kind}-{size}-opposition{recipe.opposition:g}-seed{recipe.seed}")


def _stakes(recipe: Recipe, draws: Floats) -> Floats:
    """Blend each party's own draws with their mean (agreement) or with their differences from it (conflict)."""
    mean = draws.sum(axis=0) / len(draws)
    extreme = mean if recipe.opposition < 0.5 else draws - mean
    share = abs(2 * recipe.opposition - 1)
    return (1 - share) * draws + share * extreme


def _additive(recipe: Recipe, generator: np.random.Generator) -> list[Utility]:
    values = [f"v{number}" for number in range(1, recipe.values + 1)]
    space = OutcomeSpace({f"issue{number}": values for number in range(1, recipe.issues + 1)})
    importance = 0.1 + generator.random((recipe.parties, recipe.issues, 1))
    stakes = _stakes(recipe, importance * (generator.random((*importance.shape[:2], recipe.values)) - 0.5))
    stakes -= stakes.min(axis=2, keepdims=True)
    spans = stakes.max(axis=2)
    return [
        AdditiveUtility(space, (span / math.fsum(span)).tolist(), (stake / span[:, None]).tolist())
        for stake, span in zip(stakes, spans, strict=True)
    ]


def _rectangles(recipe: Recipe, generator: np.random.Generator) -> list[Utility]:
    space = OutcomeSpace({f"issue{number}": range(recipe.values) for number in range(1, recipe.issues + 1)})
    shapes = []
    for _ in range(3 * recipe.issues):
        bounded = generator.permutation(recipe.issues)[: generator.integers(1, 4)]
        edges = np.sort(generator.integers(recipe.values, size=(len(bounded), 2))).tolist()
        shapes.append({space.names[i]: tuple(edge) for i, edge in zip(bounded, edges, strict=True)})
    return [
        RectangleUtility(
            space,
            [Rectangle(abs(gain), shape, outside=gain < 0) for gain, shape in zip(stake, shapes, strict=True)],
            scale=math.fsum(map(abs, stake)),
        )
        for stake in _stakes(recipe, generator.random((recipe.parties, len(shapes))) - 0.5).tolist()
    ]
