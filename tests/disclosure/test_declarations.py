import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau

import quidpro
from quidpro import Declaration, negotiate
from quidpro.disclosure.names import STRATEGIES

from network import any_broker, serving
from support import all_utilities, pie, play, small_scenarios

SCENARIO = quidpro.generate_scenario(issues=3, opposition=0.8, reservation=0.1, seed=3)


class Announcer(quidpro.Agent):
    """Says one thing before the start, another in round 3, and a third to a mediator."""

    def __init__(self):
        self.declare(Declaration(order=self.space.names, comparisons=[(self.best, self.ladder[-1])]))

    def act(self, turn):
        if turn.round == 3:
            self.declare(Declaration(self.utility, reservation=self.reservation, verified=True))
            self.declare(Declaration(weights=dict.fromkeys(self.space.names, 1), public=False))
        return self.best if len(self.declarations) < 3 else self.worst_above(1 - turn.time / 2)


@settings(max_examples=120)
@given(small_scenarios(), st.data())
def test_any_strategy_is_scored_by_the_truth_and_plays_alike_in_both_loops(scenario, data):
    disclose = [data.draw(st.sampled_from([*list(STRATEGIES)[:-1], "fixed-pie(acts=true)"])) for _ in scenario.parties]
    agents = [data.draw(st.sampled_from(["trusting", "sceptical", "ignoring"])) for _ in scenario.parties]
    fast, slow = (negotiate(scenario, agents, disclose=disclose, rounds=12, compiled=c) for c in (True, False))
    assert (fast.fault, fast.trace) == (None, slow.trace)
    for party, worth in zip(scenario.parties, fast.undiscounted, strict=True):
        assert worth == (party.utility(fast.agreement) if fast.agreement else party.reservation) >= party.reservation


def test_truthful_and_trusting_parties_agree_near_the_nash_point():
    for seed in range(5):
        scenario = quidpro.generate_scenario(opposition=0.75, reservation=0.2, seed=seed)
        result = negotiate(scenario, "trusting,trusting", disclose="truthful,truthful", rounds=200)
        assert np.prod(np.subtract(result.utilities, 0.2)) > 0.9 * np.prod(
            np.subtract(result.analysis.nash.utilities, 0.2)
        )


def test_only_public_declarations_are_heard_and_all_are_recorded():
    heard = []

    class Listener(quidpro.agents.Trusting):
        def act(self, turn):
            heard.append([(seat, round) for seat, round, _ in self.declarations])
            return super().act(turn)

    result = negotiate(SCENARIO, [Announcer, Listener], disclose="silent,truthful", rounds=30)
    assert heard[2:4] == [[(1, -1), (0, -1)], [(1, -1), (0, -1), (0, 3)]]
    assert [(seat, round, said.public) for seat, round, said in result.declarations][2:] == [
        (0, 3, True),
        (0, 3, False),
    ]


@pytest.mark.parametrize(
    "claim",
    [{"reservation": 0.5}, {"utility": SCENARIO.utilities[1]}, {"comparisons": "reversed"}, {"weights": [1, 1, 1]}],
    ids=lambda claim: next(iter(claim)),
)
def test_a_false_declaration_can_be_made_but_not_verified(claim):
    class Liar(quidpro.agents.Linear):
        def __init__(self, verified):
            filled = {"comparisons": [(self.ladder[-1], self.best)], "weights": dict.fromkeys(self.space.names, 1)}
            self.declare(
                Declaration(**{key: filled.get(key, value) for key, value in claim.items()}, verified=verified)
            )

    cheap, sworn = (negotiate(SCENARIO, [quidpro.entrant(Liar, verified=v), "trusting"]) for v in (False, True))
    assert (cheap.fault, len(cheap.declarations)) == (None, 1)
    assert "can't be verified: it is false" in sworn.fault.message


def test_noise_has_the_scale_that_its_privacy_level_states():
    scenario = quidpro.generate_scenario(issues=20, values=50)
    said = negotiate(scenario, "hardliner,hardliner", disclose="noisy(epsilon=100),silent", rounds=1).declarations[0][2]
    true, declared = (
        np.array([u.terms(i, np.arange(50.0)) for i in range(20)]) for u in (scenario.utilities[0], said.utility)
    )
    true, declared = (terms - terms.mean(axis=1, keepdims=True) for terms in (true, declared))
    scale = said.noise / (2**0.5 / 100)  # the declared utility is stretched over the true range
    assert np.abs(declared / scale - true).mean() == pytest.approx(1 / 100, rel=0.1)


@pytest.mark.parametrize("seats", [("mqtt:alice", "trusting"), (Announcer, "mqtt:bob")], ids=["speaker", "listener"])
async def test_declarations_travel_over_mqtt(seats, tmp_path):
    terms = {"disclose": "silent,exaggerated", "rounds": 30}
    local = negotiate(SCENARIO, [Announcer, "trusting"], **terms)
    with any_broker(tmp_path) as folder:
        async with serving(folder, alice=Announcer, bob="trusting"):
            far = await quidpro.negotiate_async(SCENARIO, seats, broker=folder / "host.toml", **terms)
    assert [move[4:] for move in far.trace] == [move[4:] for move in local.trace]
    assert [(*said[:2], said[2].summary) for said in far.declarations] == [
        (*s[:2], s[2].summary) for s in local.declarations
    ]
    assert len(far.declarations) == 4


def test_the_anl_score_adds_each_agents_share_of_the_models_accuracy():
    class Guesser(quidpro.agents.Linear):
        def model_of(self, seat):
            return lambda outcome: -self.utility(outcome)

    class Seer(quidpro.agents.Linear):
        def model_of(self, seat):
            return SCENARIO.utilities[seat]

    agents = [Guesser, Seer, "linear", "champion"]
    plain, anl = (play([SCENARIO], agents, score=score, workers=1) for score in ("advantage", "ANL 2026"))
    guess = (1 + kendalltau(*(all_utilities(SCENARIO) * [-1, 1]).T).statistic) / 2
    shares = {(a, b): anl.pairwise[a][b] - plain.pairwise[a][b] for a in anl.pairwise for b in anl.pairwise[a]}
    assert (shares["Guesser", "Seer"], shares["Seer", "linear"], shares["linear", "champion"]) == pytest.approx(
        (guess / (1 + guess), 1, 0)
    )
    assert 0.3 < shares["champion", "Seer"] < 0.5
    assert anl.to_frame().query("agent_1 == 'Guesser'").accuracy_1.tolist() == pytest.approx([guess] * 6)
    alone = play([pie()], "linear,boulware", score="anl-2026")
    assert alone.pairwise["linear"]["boulware"] - play([pie()], "linear,boulware").pairwise["linear"][
        "boulware"
    ] == pytest.approx(0.5)
