"""`to_negmas` and `from_negmas`."""

import os
from pathlib import Path
from typing import Any, overload

from quidpro.agents.names import AgentLike, resolve
from quidpro.errors import InputError, located
from quidpro.scenarios.files import load_scenario
from quidpro.scenarios.formats.negmas_objects import party_of, space_of
from quidpro.scenarios.scenario import Scenario


@overload
def to_negmas(ours: Scenario, /) -> Any: ...
@overload
def to_negmas(ours: AgentLike, /) -> type[Any]: ...
def to_negmas(ours: Scenario | AgentLike, /) -> Any:
    """An agent as a class of NegMAS negotiator, or a scenario as NegMAS's `Scenario` with the same utilities.

    An agent is given as to `negotiate`. A discount becomes an `ExpDiscountedUFun` over relative time.
    """
    if isinstance(ours, os.PathLike) or (
        isinstance(ours, str) and ":" not in ours and Path(ours).suffix and Path(ours).exists()
    ):
        ours = load_scenario(ours)
    if isinstance(ours, Scenario):
        from quidpro.agents.bridge.preferences import negmas_scenario

        return negmas_scenario(ours)
    entrant = resolve(ours)
    from quidpro.agents.bridge.exported import negotiator_class

    return negotiator_class(entrant)


def from_negmas(scenario: Any, /) -> Scenario:
    """NegMAS's `Scenario` as ours, with the same utilities. Its `notes` tell of anything that had to be chosen."""
    if not (hasattr(scenario, "ufuns") and hasattr(scenario, "outcome_space")):
        hint = "; a negotiator takes a seat as it is" if isinstance(scenario, type) else ""
        raise InputError(f"from_negmas takes a negmas.Scenario, not a {type(scenario).__name__}{hint}")
    names = [function.name for function in scenario.ufuns]
    if len(set(names)) < len(names):
        names = [f"{name} {number}" for number, name in enumerate(names, 1)]
    parties, notes, title = [], list[str](), scenario.name or "scenario"
    with located(title):
        space = space_of(scenario.outcome_space)
        for name, function in zip(names, scenario.ufuns, strict=True):
            with located(f"party {name!r}"):
                parties.append(party_of(function, space, name, notes))
        return Scenario(parties, title, notes)
