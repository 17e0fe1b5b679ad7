"""`compose` and `model_accuracy`, which take parts, agents and scenarios by name."""

from collections.abc import Callable, Iterable
from pathlib import Path

from quidpro.agents.accuracy import Accuracy, measure
from quidpro.agents.composed import NO_MODEL, Composed
from quidpro.agents.names import AgentLike, resolve
from quidpro.agents.parts.descriptions import PARTS, PartLike, label, read_part
from quidpro.agents.parts.part import Model
from quidpro.api.negotiating import each_agent, each_scenario
from quidpro.documents import pieces, validate
from quidpro.errors import InputError, located
from quidpro.negotiation.entrant import Entrant
from quidpro.tournaments.programme import Programme, ScenarioLike, gather_entrants
from quidpro.tournaments.settings import Settings


def compose(
    bidding: PartLike, acceptance: PartLike = "next", model: PartLike | None = None, name: str | None = None
) -> Entrant:
    """An agent from a bidding rule, an acceptance rule and an opponent model, each a name or one of `quidpro.parts`.

    >>> compose("time-based(exponent=8)", "next | last-chance", "bayesian").name
    'time-based(exponent=8)+next|last-chance+bayesian'
    """
    return resolve(Composed, name, {"bidding": bidding, "acceptance": acceptance, "model": model or NO_MODEL})


def model_accuracy(
    scenarios: Iterable[ScenarioLike] | ScenarioLike,
    models: Iterable[PartLike] | str | None = None,
    opponents: Iterable[AgentLike] | str = ("boulware", "linear", "conceder"),
    *,
    rounds: int = 100,
    seed: int = 0,
    progress: Callable[[str], object] | None = None,
) -> Accuracy:
    """Compare opponent models' estimates with the truth over time. By default, all built-in models."""
    names = [name for name, kind in PARTS.items() if issubclass(kind, Model)] if models is None else models
    with located("models"):
        parts = [read_part(name, Model) for name in (pieces(names, ",") if isinstance(names, str) else names)]
        if not parts or len(set(map(label, parts))) < len(parts):
            raise InputError("name one or more, and each only once")
        for part in parts:
            part.address()
    entrants = gather_entrants(each_agent(opponents), Path())
    if remote := [entrant.name for entrant in entrants if entrant.stands_in]:
        raise InputError(f"{remote[0]} is remote, and models are measured in this process")
    programme = Programme(entrants, validate({"rounds": rounds, "seed": seed, "self_play": True}, Settings))
    programme.gather(each_scenario(scenarios), Path())
    return measure(programme.scenarios, parts, entrants, programme.settings, seed, progress, programme.refused)
