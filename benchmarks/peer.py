"""NegMAS, given the same utilities as quidpro and its own faster settings."""

import tempfile
import warnings
from bisect import bisect_left
from pathlib import Path

from negmas.preferences import PresortingInverseUtilityFunction
from negmas.sao import ResponseType, SAOMechanism, SAONegotiator
from negmas.tournaments.neg.simple import cartesian_tournament

import quidpro
from quidpro import to_negmas

warnings.simplefilter("ignore")

FAST_MECHANISM = {"extra_callbacks": False, "check_offers": False, "sync_calls": True}
TOURNAMENT = (
    *("anac2010_EnglandZimbabwe", "anac2010_ItexvsCypress"),
    *("anac2011_Laptop", "anac2011_Grocery", "anac2011_Camera"),
)


def tournament(scenarios, kinds: dict[str, type], scratch: Path, jobs: int, rounds: int, repeats: int = 1):
    return cartesian_tournament(
        competitors=list(kinds.values()),
        competitor_names=list(kinds),
        scenarios=[to_negmas(scenario) for scenario in scenarios],
        n_steps=rounds,
        n_repetitions=repeats,
        path=Path(tempfile.mkdtemp(dir=scratch)) / "run",
        njobs=jobs,
        mechanism_params=FAST_MECHANISM,
        self_play=False,
        normalize_ufuns=False,
        save_stats=False,
        save_scenario_figs=False,
        storage_optimization="speed",
        memory_optimization="speed",
        verbosity=0,
    )


def same_deals(theirs, results: quidpro.Tournament, time_based: list[str]) -> str:
    """Of the negotiations in NegMAS's table of details, only those among the agents `time_based` are compared."""
    ours = results.to_frame().query("repeat == 0")
    deals = set()
    for row in ours[ours.agent_1.isin(time_based) & ours.agent_2.isin(time_based)].itertuples():
        seats = [(row.agent_1, row.utility_1), (row.agent_2, row.utility_2)][:: 1 if row.first_mover == 1 else -1]
        deals.add((row.scenario, *((agent, round(utility, 5)) for agent, utility in seats)))
    their_deals = [
        (
            row.scenario.removesuffix("-1"),
            *((agent, round(utility, 5)) for agent, utility in zip(row.partners, row.utilities, strict=True)),
        )
        for row in theirs.itertuples()
        if set(row.partners) <= set(time_based)
    ]
    same = sum(deal in deals for deal in their_deals)
    return f"{same} of NegMAS's {len(their_deals)} negotiations between time-based agents end with quidpro's utilities."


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
