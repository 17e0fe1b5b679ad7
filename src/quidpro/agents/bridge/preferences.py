"""Our outcome spaces and utilities as NegMAS's, with every utility the same to the last bit."""

import math
import pickle
from functools import cached_property, partial
from typing import Any

import cloudpickle
import numpy as np
from negmas.inout import Scenario as NegmasScenario
from negmas.outcomes import make_issue, make_os
from negmas.outcomes.outcome_space import SubsetCartesianOutcomeSpace
from negmas.preferences import LinearAdditiveUtilityFunction, UtilityFunction
from negmas.preferences.discounted import ExpDiscountedUFun
from negmas.preferences.value_fun import AffineFun, LambdaFun, TableFun

from quidpro.errors import InputError
from quidpro.preferences.additive import AdditiveUtility, Curve
from quidpro.preferences.issues import Discrete, Integer, Issue, Value
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.space import Outcome, OutcomeSpace
from quidpro.preferences.utility import CallableUtility, TableUtility, Utility
from quidpro.scenarios.formats.negmas_objects import with_constant
from quidpro.scenarios.scenario import Party, Scenario

_TABLED = 4096  # an integer issue with more values than this is scored by a function


def issue_values(space: OutcomeSpace) -> list[list[Value] | tuple[float, float]]:
    """For each issue, its values or its bounds. Where outcomes are listed, it has just the values that occur."""
    if space.allowed is not None:
        columns = zip(space.issues, space.allowed.T, strict=True)
        return [[issue.decode(code) for code in np.unique(column).tolist()] for issue, column in columns]
    return [_values(issue) for issue in space.issues]


def _values(issue: Issue) -> list[Value] | tuple[float, float]:
    if isinstance(issue, Discrete):
        return list(issue.values)
    return (issue.low, issue.high) if issue.size > 1 else [issue.low]


def negmas_issue(values: list[Value] | tuple[float, float], name: str) -> Any:
    """NegMAS refuses numbers of two types on one issue."""
    mixed = set(map(type, values)) == {int, float}
    return make_issue(list(map(float, values)) if mixed else values[:], name)


def negmas_scenario(scenario: Scenario) -> Any:
    scenario.require_utilities("NegMAS")
    space = _negmas_space(scenario.space, scenario.name)
    return NegmasScenario(space, tuple(_function(party, space) for party in scenario.parties), name=scenario.name)


def _negmas_space(space: OutcomeSpace, name: str) -> Any:
    issues = list(map(negmas_issue, issue_values(space), space.names))
    if space.allowed is None:
        return make_os(issues, name=name)
    issues[0].listed_outcomes = tuple(space)
    return ListedOutcomeSpace(issues, name=name)


class ListedOutcomeSpace(SubsetCartesianOutcomeSpace):
    """NegMAS's tournaments make a space anew from its issues alone, so the first issue carries the list."""

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "outcomes", self.outcomes or getattr(self.issues[0], "listed_outcomes", ()))
        super().__attrs_post_init__()

    def __deepcopy__(self, _: object) -> "ListedOutcomeSpace":
        """A copy of the issues would lose the list."""
        return type(self)(self.issues, outcomes=self.outcomes, name=self.name, constraints=list(self.constraints))


class Exact(UtilityFunction):
    """A NegMAS utility function that asks a quidpro `utility`."""

    def __init__(self, *args: Any, utility: Utility | bytes, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.utility: Utility = pickle.loads(utility) if isinstance(utility, bytes) else utility

    def eval(self, offer: Outcome | None) -> float:
        return self.reserved_value if offer is None else self.utility(offer)

    def extreme_outcomes(
        self, outcome_space: Any = None, issues: Any = None, outcomes: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        if (outcome_space is None or outcome_space == self.outcome_space) and not (
            issues or outcomes or self._constraints
        ):
            return self._extremes
        return super().extreme_outcomes(outcome_space, issues, outcomes, *args, **kwargs)

    @cached_property
    def _extremes(self) -> tuple[Outcome, Outcome]:
        """NegMAS would try to list a huge space, or combine values that a list of outcomes keeps apart."""
        space = self.utility.space
        if isinstance(self, LinearAdditiveUtilityFunction) and space.allowed is None:
            return super().extreme_outcomes()
        if space.listed:
            table = self.utility.tabulate()
            return space[int(table.argmin())], space[int(table.argmax())]
        ladder = Ladder(self.utility)
        return ladder[-1], ladder[0]

    def scale_by(self, scale: float, scale_reserved: bool = True) -> Any:
        """NegMAS's tournaments normalise with these two, and its general forms of them lose the outcome space."""
        return self._moved(scale, 0.0, self.reserved_value * (scale if scale_reserved else 1))

    def shift_by(self, offset: float, shift_reserved: bool = True) -> Any:
        return self._moved(1.0, offset, self.reserved_value + (offset if shift_reserved else 0))

    def _moved(self, scale: float, offset: float, reservation: float) -> Any:
        utility = _moved(self.utility, scale, offset)
        common = {"outcome_space": self.outcome_space, "name": self.name, "constraints": self._constraints}
        if not isinstance(self, ExactAdditive):
            return Exact(utility=utility, reserved_value=reservation, **common)
        weights, bias = [scale * weight for weight in self.weights], scale * self._bias + offset
        return ExactAdditive(self.values, weights, bias, utility=utility, reserved_value=reservation, **common)

    def to_stationary(self) -> Any:
        return self

    def to_dict(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return super().to_dict(*args, **kwargs) | {"utility": cloudpickle.dumps(self.utility)}


class ExactAdditive(Exact, LinearAdditiveUtilityFunction):
    """It has `weights` and `values`, but keeps the cap and the rounding of ours."""

    def eval(self, offer: Outcome | None) -> float:
        try:
            return super().eval(offer)
        except InputError:  # NegMAS's value functions reach beyond an issue's bounds, and searches rely on that
            return LinearAdditiveUtilityFunction.eval(self, offer)


def _moved(utility: Utility, scale: float, offset: float) -> Utility:
    space = utility.space
    if isinstance(utility, AdditiveUtility) and scale > 0 and any(utility.weights):
        scores = [
            {issue.decode(code) if isinstance(issue, Discrete) else code: score for code, score in curve}
            for issue, curve in zip(space.issues, utility.curves, strict=True)
        ]
        cap = None if utility.cap == math.inf else scale * utility.cap + offset
        return with_constant(space, [scale * weight for weight in utility.weights], scores, offset, cap)
    if space.listed:
        return TableUtility(space, (scale * utility.tabulate() + offset).tolist())
    return CallableUtility(space, lambda outcome: scale * utility(outcome) + offset)


def value_functions(utility: AdditiveUtility, outcome_space: Any) -> list[Any]:
    return list(map(_value_function, utility.space.issues, outcome_space.issues, utility.curves))


def _value_function(issue: Issue, theirs: Any, curve: Curve) -> Any:
    if isinstance(issue, Discrete):
        return TableFun({issue.decode(code): score for code, score in curve})
    codes, scores = zip(*curve, strict=True)
    if len(curve) == 2 and codes[0] <= issue.low and issue.high <= codes[1]:
        slope = (scores[1] - scores[0]) / (codes[1] - codes[0])
        return AffineFun(slope, scores[0] - slope * codes[0])
    if isinstance(issue, Integer) and issue.size <= _TABLED:
        return TableFun(dict(zip(values := list(theirs.all), np.interp(values, codes, scores).tolist(), strict=True)))
    return LambdaFun(partial(np.interp, xp=codes, fp=scores))


def _function(party: Party, outcome_space: Any) -> Any:
    """It is of NegMAS's own classes where they give the same numbers."""
    utility = party.utility
    common = {"outcome_space": outcome_space, "reserved_value": party.reservation, "name": party.name}
    if not isinstance(utility, AdditiveUtility):
        return discounted(Exact(utility=utility, **common), party.discount)
    kind = LinearAdditiveUtilityFunction if _is_plain(utility) else partial(ExactAdditive, utility=utility)
    return discounted(kind(value_functions(utility, outcome_space), utility.weights, **common), party.discount)


def _is_plain(utility: AdditiveUtility) -> bool:
    """Whether it only adds up entries of tables, and never reaches its cap."""
    top = 0.0
    for weight, curve in zip(utility.weights, utility.curves, strict=True):
        top += max(weight * score for _, score in curve)
    space = utility.space
    return top <= utility.cap and space.allowed is None and all(isinstance(i, Discrete) for i in space.issues)


def discounted(function: Any, discount: float, kind: Any = ExpDiscountedUFun) -> Any:
    """By `discount` to the power of relative time, as our referee pays."""
    if discount == 1:
        return function
    return kind(function, discount, "relative_time", name=function.name, reserved_value=function.reserved_value)
