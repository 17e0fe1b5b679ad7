"""One party's side of a scenario as a NegMAS negotiator sees it.

Every negotiation gets NegMAS objects of its own, which its negotiator may change at will. Behind them stand
read-only tables, which are made once for each party and scenario.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from random import getrandbits
from typing import Any
from weakref import WeakKeyDictionary

from attrs import define, field
from negmas.outcomes import CartesianOutcomeSpace, DiscreteCartesianOutcomeSpace
from negmas.preferences.discounted import ExpDiscountedUFun

from quidpro.agents.bridge.chance import Generators
from quidpro.agents.bridge.memory import TooManyOutcomes
from quidpro.agents.bridge.preferences import (
    Exact,
    ExactAdditive,
    discounted,
    issue_values,
    negmas_issue,
    value_functions,
)
from quidpro.agents.bridge.sorting import Presorted, Table
from quidpro.negotiation.agent import Briefing
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.space import LISTING_LIMIT, Outcome, OutcomeSpace
from quidpro.scenarios.scenario import Party

_ENUMERABLE = 8 * LISTING_LIMIT


@define(frozen=True, repr=False)
class _Grid(DiscreteCartesianOutcomeSpace):
    table: Table | None = field(default=None, eq=False, kw_only=True)
    is_product: bool = field(default=False, eq=False, kw_only=True)
    """Whether the table has the outcomes in the order of the issues' product."""
    _draws: list[tuple[Any, int, int]] = field(factory=list, eq=False, init=False)

    def random_outcome(self) -> Any:
        """The same draws as NegMAS's, without its four calls for each issue. Some agents make 10,000 a move."""
        if not self._draws and all(type(issue.values) is list for issue in self.issues):
            self._draws.extend((i.values, len(i.values), len(i.values).bit_length()) for i in self.issues)
        if self._constraints or not self._draws:
            return DiscreteCartesianOutcomeSpace.random_outcome(self)
        outcome = []
        for values, count, bits in self._draws:
            while (drawn := getrandbits(bits)) >= count:
                pass
            outcome.append(values[drawn])
        return tuple(outcome)

    def __contains__(self, item: object) -> bool:
        return item is self or DiscreteCartesianOutcomeSpace.__contains__(self, item)

    def enumerate(self) -> Any:
        if self.table and not self._constraints:
            return list(self.table.outcomes)
        if self.cardinality > _ENUMERABLE:
            raise TooManyOutcomes(self.cardinality)
        return DiscreteCartesianOutcomeSpace.enumerate(self)


class _Tabled(Presorted):
    """Answers from the shared table, where there is one."""

    def __call__(self: Any, offer: Outcome | None) -> float:
        if self.table and not self._constraints:
            try:
                return self.table.worth(offer)
            except (KeyError, TypeError):
                pass
        return super().__call__(offer)  # type: ignore[misc]


class _General(_Tabled, Exact):
    pass


class _Additive(_Tabled, ExactAdditive):
    pass


class _Discounted(Presorted, ExpDiscountedUFun):
    _cached_extreme_outcomes: tuple[Outcome, Outcome] | None

    @property
    def table(self) -> Table | None:  # type: ignore[override]
        return None if self._ufun._constraints or self.factor != "relative_time" else self._ufun.table

    def shrinkage(self) -> float:
        nmi = self._owner and self._owner._nmi
        return self.discount**nmi._mechanism._current_state.relative_time if nmi and self.discount else 1.0

    def __call__(self, offer: Outcome | None) -> float:
        if offer is None or self._constraints or self.factor != "relative_time":
            return super().__call__(offer)
        return self.shrinkage() * self._ufun(offer)

    def extreme_outcomes(self, *args: Any, **kwargs: Any) -> Any:
        """NegMAS would list the space and ask for each utility in turn."""
        if not (args or kwargs or self._constraints or self._cached_extreme_outcomes):
            if table := self.table:
                scaled = self.shrinkage() * table.utilities
                self._cached_extreme_outcomes = table.outcomes[scaled.argmin()], table.outcomes[scaled.argmax()]
            elif self.outcome_space.is_discrete():
                self._cached_extreme_outcomes = self._ufun.extreme_outcomes()
        return super().extreme_outcomes(*args, **kwargs)


class Outlook:
    """`shown` turns our outcome into the negotiator's, and `meant` turns it back.

    They differ only where a scenario lists some combinations of values and not others. Most negotiators combine
    values freely, so there they see one issue, with a value for each outcome.
    """

    def __init__(self, party: Party) -> None:
        space = party.utility.space
        self.values = issue_values(space)
        self.shown: Callable[[Any], Any] = _same
        self.meant: Callable[[Any], Any] = _same
        if space.allowed is not None and math.prod(map(len, self.values)) > space.size:
            party = self._flattened(party)
        self.party, self.space = party, party.utility.space
        self.table = Table(party.utility) if space.listed else None

    def _flattened(self, party: Party) -> Party:
        space = party.utility.space
        outcomes = list(space)
        named = len(self.values[0]) == len(outcomes)  # as a coverage set's policies are
        labels = [outcome[0] for outcome in outcomes] if named else [f"#{k}" for k in range(len(outcomes))]
        flat = OutcomeSpace({space.names[0] if named else "outcome": labels})
        back = dict(zip(flat, outcomes, strict=True))
        self.values, self.shown = [labels], dict(zip(outcomes, flat, strict=True)).__getitem__
        self.meant = lambda offer: back.get(tuple(offer), offer)
        return replace(party, utility=AdditiveUtility(flat, [1], [party.utility.tabulate().tolist()]))

    def _outcome_space(self) -> Any:
        issues = list(map(negmas_issue, self.values, self.space.names))
        if all(issue.is_discrete() for issue in issues):
            return _Grid(issues, name="scenario", table=self.table, is_product=self.space.allowed is None)  # type: ignore[arg-type, call-arg, misc]
        return CartesianOutcomeSpace(issues, name="scenario")

    def function(self, discounting: bool) -> Any:
        """A utility function, with an outcome space, for one negotiation."""
        function = self._undiscounted()
        function._extremes = self._extremes
        if discounting:
            return discounted(function, self.party.discount, _Discounted)
        function.discount_factor = self.party.discount
        return function

    def _undiscounted(self) -> Any:
        utility, outcome_space, name = self.party.utility, self._outcome_space(), "utility"
        common = {"reserved_value": self.party.reservation, "name": name, "id": name}
        if isinstance(utility, AdditiveUtility):
            function = _Additive([], utility.weights, utility=utility, **common)
            function.values, function.issues = value_functions(utility, outcome_space), list(outcome_space.issues)
        else:
            function = _General(utility=utility, **common)
        function.outcome_space, function.table = outcome_space, self.table  # the constructor's checks are slow
        return function

    @cached_property
    def _extremes(self) -> tuple[Outcome, Outcome]:
        with Generators(0):  # whichever negotiation asks first
            return self._undiscounted().extreme_outcomes()


def _same(outcome: Any) -> Any:
    return outcome


_outlooks: WeakKeyDictionary[Ladder, Outlook] = WeakKeyDictionary()


def outlook_of(briefing: Briefing) -> Outlook:
    """It lasts as long as the party's ladder."""
    if (outlook := _outlooks.get(briefing.ladder)) is None:
        outlook = _outlooks[briefing.ladder] = Outlook(briefing.party)
    return outlook
