"""NegMAS, given the same utilities as quidpro and its own faster settings."""

import warnings
from bisect import bisect_left

from negmas import make_issue, make_os
from negmas.inout import Scenario
from negmas.preferences import LinearAdditiveUtilityFunction, PresortingInverseUtilityFunction
from negmas.preferences.value_fun import TableFun
from negmas.sao import ResponseType, SAOMechanism, SAONegotiator

import quidpro

warnings.simplefilter("ignore")

FAST_MECHANISM = {"extra_callbacks": False, "check_offers": False, "sync_calls": True}


def to_negmas(scenario: quidpro.Scenario) -> Scenario:
    """For additive utilities on discrete issues. NegMAS's own reader of Genius files gives other utilities."""
    space = scenario.space
    issues = [make_issue(list(i.values), name) for name, i in zip(space.names, space.issues, strict=True)]
    outcomes = make_os(issues, name=scenario.name)
    functions = [
        LinearAdditiveUtilityFunction(
            [
                TableFun({issue.decode(code): score for code, score in curve})
                for issue, curve in zip(space.issues, party.utility.curves, strict=True)
            ],
            weights=list(party.utility.weights),
            outcome_space=outcomes,
            reserved_value=party.reservation,
            name=party.name,
        )
        for party in scenario.parties
    ]
    return Scenario(outcomes, tuple(functions), name=scenario.name)


class BisectingInverse(PresortingInverseUtilityFunction):
    """NegMAS's `worst_in` scans every outcome, which costs it 10× on Energy. This gives it a binary search."""

    def init(self) -> None:
        super().init()
        self.ascending = [float(utility) for utility in self.utils[: self._last_rational + 1]]

    def worst_in(self, rng, normalized=False, **_):
        index = min(bisect_left(self.ascending, rng[0]), len(self.ascending) - 1)
        # It keeps NegMAS's rule, which allows a nearer outcome just under the range.
        nearer = index and rng[0] - self.ascending[index - 1] < min(1e-6, self.ascending[index] - rng[0])
        return self.outcomes[index - nearer]


class Table:
    """A scenario whose outcomes NegMAS has sorted once, for all its negotiations to share."""

    def __init__(self, scenario: quidpro.Scenario) -> None:
        self.scenario = to_negmas(scenario)
        self.inverses = [BisectingInverse(u, rational_only=True) for u in self.scenario.ufuns]
        for inverse in self.inverses:
            inverse.init()

    def negotiate(self, kinds: tuple[type, ...], first: int, rounds: int) -> SAOMechanism:
        mechanism = SAOMechanism(outcome_space=self.scenario.outcome_space, n_steps=rounds, **FAST_MECHANISM)
        for seat in (first, 1 - first):
            negotiator = kinds[seat](ufun_inverter=lambda _, seat=seat: self.inverses[seat])
            mechanism.add(negotiator, ufun=self.scenario.ufuns[seat])
        mechanism.run()
        return mechanism


class PlainNegotiator(SAONegotiator):
    """The agent of `plain_agents.py`, written for NegMAS with the same care for speed."""

    exponent: float

    def __init__(self, ufun_inverter) -> None:
        super().__init__()
        self.inverse = ufun_inverter(None)
        self.top = self.inverse.ascending[-1]
        self.span = self.top - self.inverse.ascending[0]

    def respond(self, state, source=None):
        threshold = self.top - self.span * state.relative_time**self.exponent
        if state.current_offer is not None and self.ufun(state.current_offer) >= threshold:
            return ResponseType.ACCEPT_OFFER
        return ResponseType.REJECT_OFFER

    def propose(self, state, dest=None):
        threshold = self.top - self.span * state.relative_time**self.exponent
        return self.inverse.outcomes[bisect_left(self.inverse.ascending, threshold)]


class Late(PlainNegotiator):
    exponent = 4.0


class Even(PlainNegotiator):
    exponent = 1.0


class Early(PlainNegotiator):
    exponent = 0.25
