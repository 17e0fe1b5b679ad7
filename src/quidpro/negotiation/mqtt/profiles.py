"""One seat's view of a scenario, to a message and back, with every utility the same to the last bit."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quidpro.errors import InputError, listing
from quidpro.negotiation.mqtt import messages
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.declaration import Declaration
from quidpro.preferences.distribution import Distribution
from quidpro.preferences.dominance import tidy
from quidpro.preferences.issues import Discrete, Integer, Real
from quidpro.preferences.rectangles import Rectangle, RectangleUtility
from quidpro.preferences.space import OutcomeSpace
from quidpro.preferences.utility import TableUtility, Utility
from quidpro.preferences.value_utilities import ValueUtility
from quidpro.scenarios.scenario import Party, Scenario


def profile_of(scenario: Scenario, seat: int, private: bool) -> messages.Profile:
    """With that party's preferences unless it is `private`, and never with another's. Its `seq` is yet to be set."""
    space, party = scenario.space, scenario.parties[seat].as_known
    issues = [
        messages.Issue(name=name, kind="discrete", values=list(issue.values))
        if isinstance(issue, Discrete)
        else messages.Issue(
            name=name, kind="integer" if isinstance(issue, Integer) else "real", low=issue.low, high=issue.high
        )
        for name, issue in zip(space.names, space.issues, strict=True)
    ]
    preferences = plan = None
    if not private:
        preferences = messages.Preferences(
            utility=_written(party.utility, f"party {party.name!r}"),
            reservation=party.reservation,
            discount=party.discount,
        )
    if scenario.planned:
        lotteries = scenario.planned.returns if private else None
        returns = lotteries and [
            list(zip(d.probabilities.tolist(), d.returns.tolist(), strict=True)) for d in lotteries
        ]
        plan = messages.Plan.model_validate({"directions": list(scenario.planned.directions), "returns": returns})
    outcomes = None if space.allowed is None else list(space)
    return messages.Profile(
        seq=0,
        scenario=scenario.name,
        party=party.name,
        issues=issues,
        outcomes=outcomes,
        preferences=preferences,
        plan=plan,
    )


def declaration_message(said: Declaration) -> messages.Declared:
    fields = {name: getattr(said, name) for name in ("reservation", "noise", "public", "verified")}
    lists = {"weights": dict(said.weights), "order": list(said.order), "comparisons": list(said.comparisons)}
    return messages.Declared(utility=said.utility and _written(said.utility, "its declaration"), **fields, **lists)  # type: ignore[arg-type]


def declaration_in(message: messages.Declared, space: OutcomeSpace) -> Declaration:
    fields: dict[str, Any] = dict(message) | {"utility": message.utility and _read(message.utility, space)}
    return Declaration(**fields)


def _written(utility: Utility, whose: str) -> Any:
    if isinstance(utility, TableUtility):
        return messages.Table(utilities=utility.table.tolist())
    if not isinstance(utility, AdditiveUtility | RectangleUtility):
        raise InputError(f"{whose}: a Python function over a space too large to list can't be sent")
    cap = None if utility.cap == math.inf else utility.cap
    if isinstance(utility, AdditiveUtility):
        return messages.Additive(weights=list(utility.weights), points=list(map(list, utility.curves)), cap=cap)
    boxes = [
        messages.Box(utility=worth, outside=outside, bounds=list(limits)) for worth, limits, outside in utility.coded
    ]
    return messages.Rectangles(rectangles=boxes, scale=utility.scale, cap=cap)


def _space(profile: messages.Profile) -> OutcomeSpace:
    def issue(given: Any) -> Any:
        return (
            Discrete(given.values)
            if given.kind == "discrete"
            else {"integer": Integer, "real": Real}[given.kind](given.low, given.high)
        )

    return OutcomeSpace({given.name: issue(given) for given in profile.issues}, profile.outcomes)


def dealt_party(profile: messages.Profile) -> Party:
    if (given := profile.preferences) is None:
        raise InputError("the host sent no utility, and the agent has none of its own")
    return Party(profile.party, _read(given.utility, _space(profile)), given.reservation, given.discount)


def _read(given: Any, space: OutcomeSpace) -> Utility:
    issues = space.issues
    if given.kind == "table":
        return TableUtility(space, given.utilities)
    if given.kind == "additive":
        pairs = zip(issues, given.points, strict=True)
        scores: list[Any] = [[s for _, s in points] if isinstance(i, Discrete) else dict(points) for i, points in pairs]
        return AdditiveUtility(space, given.weights, scores, given.cap)

    def bounds(box: messages.Box) -> dict[str, Any]:
        return {
            space.names[at]: issues[at].decode(low) if isinstance(issues[at], Discrete) else (low, high)
            for at, low, high in box.bounds
        }

    rectangles = [Rectangle(box.utility, bounds(box), box.outside) for box in given.rectangles]
    return RectangleUtility(space, rectangles, given.scale, given.cap)


@dataclass(frozen=True)
class Stake:
    """A private party's preferences over value vectors."""

    utility: ValueUtility
    reservation: float


class MisfitError(InputError):
    """It goes to the host, so it speaks only of what is public."""


def own_party(parties: Mapping[str, Party | Stake]) -> Callable[[messages.Profile], Party]:
    def party(profile: messages.Profile) -> Party:
        space, own = _space(profile), next(iter(parties.values())) if len(parties) == 1 else parties.get(profile.party)
        if own is None:
            raise MisfitError("its own file has several parties and none of that name; choose one with `--profiles`")
        if profile.party not in parties:
            messages.log.warning("Playing %s by the utility of %s.", profile.party, listing(parties))
        if isinstance(own, Stake):
            table = [*_worth(own.utility, profile), tidy(np.array(own.reservation)).item()]
            return Party(profile.party, TableUtility(space, table), table[-1])
        if (ours := own.utility.space).content != space.content:
            known = dict(zip(ours.names, map(repr, ours.issues), strict=True))
            other = [
                name for name, issue in zip(space.names, space.issues, strict=True) if known.get(name) != repr(issue)
            ]
            cause = f"differs in {listing(other)}" if other else "has other issues or outcomes, or another order"
            raise MisfitError(f"its own file must have the scenario's issues and values, in order, and {cause}")
        return replace(own.as_known, name=profile.party)

    return party


def _worth(utility: ValueUtility, profile: messages.Profile) -> list[float]:
    """Of all the outcomes but the last, which is no deal."""
    plan, objectives = profile.plan, utility.objectives
    names = tuple(issue.name for issue in profile.issues[1:])
    if not (plan and profile.outcomes) or (names, tuple(plan.directions)) != (objectives.names, objectives.directions):
        raise MisfitError("its own utility is over other objectives than the scenario's")
    if utility.minds_risk and plan.returns is None:
        raise MisfitError("its utility is under ESR, so the host's file must say `criterion: esr` for it")
    try:
        if utility.minds_risk and plan.returns:
            worth = utility.score(
                [Distribution([v for _, v in atoms], [p for p, _ in atoms]) for atoms in plan.returns]
            )
        else:
            worth = utility.evaluate(np.array([outcome[1:] for outcome in profile.outcomes[:-1]], float))
    except InputError as error:
        messages.log.error("%s", error)
        raise MisfitError("its own utility is undefined for some of the policies") from None
    return tidy(worth).tolist()
