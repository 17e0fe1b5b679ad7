"""A grid of parameters, as entrants."""

import math
from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from quidpro.agents.composed import Composed
from quidpro.agents.names import AgentLike, resolve
from quidpro.agents.notation import called
from quidpro.agents.parts.descriptions import label
from quidpro.agents.parts.part import Part
from quidpro.errors import InputError
from quidpro.negotiation.entrant import Entrant

_MOST = 1000


def grid(agent: AgentLike, values: Mapping[str, Any] | None = None, /, **named: Any) -> list[Entrant]:
    """An entrant for each combination of the values that are listed for an agent's parameters.

    >>> [entrant.name for entrant in grid("boulware", exponent=[2, 8])]
    ['boulware(exponent=2)', 'boulware(exponent=8)']
    """
    return expand(agent, None, {}, {**(values or {}), **named}, Path())


def expand(
    agent: AgentLike, name: str | None, parameters: Mapping[str, Any], values: Mapping[str, Any], folder: Path
) -> list[Entrant]:
    """`parameters` are the same for all. A value that is no list is a list of one."""
    axes = {
        k: list(v) if isinstance(v, Iterable) and not isinstance(v, str | Mapping | Part) else [v]
        for k, v in values.items()
    }
    for key, axis in axes.items():
        if not axis:
            raise InputError(f"the grid has no values for {key!r}")
        if key in parameters:
            raise InputError(f"{key!r} is both in the grid and among the parameters")
    if (count := math.prod(map(len, axes.values()))) > _MOST:
        raise InputError(f"the grid makes {count:,} agents; the most is {_MOST:,}")
    entrants = []
    for point in (dict(zip(axes, combination, strict=True)) for combination in product(*axes.values())):
        made = resolve(agent, name, {**parameters, **point}, folder)
        if point and (name or made.kind is not Composed):  # a plain composed agent is named by its parts
            shown = {key: label(value) if isinstance(value, Part) else value for key, value in point.items()}
            made = resolve(made, called(made.name, shown))
        entrants.append(made)
    return entrants
