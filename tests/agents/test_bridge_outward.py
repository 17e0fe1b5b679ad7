"""Our agents and scenarios in NegMAS."""

import pickle
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest
from hypothesis import given
from negmas import make_issue, make_os, preferences, sao
from negmas.inout import Scenario
from negmas.preferences.discounted import ExpDiscountedUFun, LinDiscountedUFun
from negmas.preferences.value_fun import AffineFun, TableFun
from negmas.tournaments.neg.simple import cartesian_tournament

import quidpro
from quidpro import InputError, entrant, from_negmas, generate_scenario, negotiate, to_negmas
from quidpro.agents import BUILT_IN
from quidpro.agents.bridge.twin import course_here, course_in_negmas, play_in_negmas

from support import ROOT, all_utilities, pie, small_scenarios

HALFWAY = str(ROOT / "agents/meet_halfway.py:MeetHalfway")
SPACE = make_os([make_issue((0, 8), "price", step=2), make_issue([1, 5], "days")], name="shop")


def theirs(kind="additive", **settings):
    terms = {"outcome_space": SPACE, "reserved_value": 0.2, **settings}
    if kind == "affine":
        return preferences.AffineUtilityFunction([0.1, 0.03], bias=0.05, **terms)
    if kind == "mapping":
        return preferences.MappingUtilityFunction(lambda outcome: outcome[0] * outcome[1] / 40, **terms)
    return preferences.LinearAdditiveUtilityFunction([AffineFun(0.125), TableFun({1: 0, 5: 1})], [0.7, 0.3], **terms)


def bargain(agent, function, opponent=None, **settings):
    mechanism = sao.SAOMechanism(outcome_space=SPACE, **{"n_steps": 10, **settings})
    mechanism.add(opponent or sao.BoulwareTBNegotiator(), ufun=theirs("affine", reserved_value=0).scale_by(1.0))
    mechanism.add(to_negmas(agent)(), ufun=function)
    mechanism.run()
    return mechanism


def terms_of(scenario):
    return [(party.name, party.reservation, party.discount) for party in scenario.parties]


@given(small_scenarios())
def test_a_scenario_goes_there_and_back_with_every_utility(scenario):
    there = to_negmas(scenario)
    back = from_negmas(there)
    outcomes = list(there.outcome_space.enumerate())
    assert outcomes == list(scenario.space) == list(back.space)
    assert [[u(outcome) for u in there.ufuns] for outcome in outcomes] == all_utilities(scenario).tolist()
    assert all_utilities(back).tolist() == all_utilities(scenario).tolist()
    assert terms_of(back) == terms_of(scenario) and not back.notes


@pytest.mark.parametrize("file", ["wind_farm.yaml", "job_offer.yaml", "holiday.csv", "reservoir.yaml", None])
def test_real_listed_and_huge_spaces_convert_exactly(file):
    huge = generate_scenario(kind="rectangles", issues=20, values=10)
    scenario = quidpro.load_scenario(ROOT / "scenarios" / file) if file else huge
    there = pickle.loads(cloudpickle.dumps(to_negmas(scenario)))
    back = from_negmas(there)
    assert there.outcome_space.cardinality == scenario.space.size == back.space.size
    for outcome in map(scenario.space.decode, scenario.space.sample(50, np.random.default_rng(0)).tolist()):
        assert [u(outcome) for u in there.ufuns] == [u(outcome) for u in scenario.utilities]
        assert [u(outcome) for u in back.utilities] == [u(outcome) for u in scenario.utilities]


def test_negmas_own_functions_keep_their_utilities():
    inner = theirs(name="late")
    functions = theirs("affine"), theirs("mapping"), theirs(bias=0.1), ExpDiscountedUFun(inner, 0.9, name="late")
    scenario = from_negmas(Scenario(SPACE, functions))
    assert all_utilities(scenario).tolist() == [[u(outcome) for u in functions] for outcome in SPACE.enumerate()]
    assert terms_of(scenario)[3] == ("late", 0.2, 0.9) and "as in Genius" in scenario.notes[0]
    with pytest.raises(InputError, match="changes with time"):
        from_negmas(Scenario(SPACE, (inner, LinDiscountedUFun(inner, cost=0.1))))


@pytest.mark.parametrize("agent", [*BUILT_IN, HALFWAY, entrant("boulware", "late", exponent=9)])
def test_our_agents_make_the_same_offers_in_negmas(agent):
    for first, parties in enumerate((2, 3)):
        scenario = generate_scenario(issues=3, values=4, parties=parties, reservation=0.2, discount=0.5, seed=first)
        agents = [agent, "frequency", "conceder"][:parties]
        ours = negotiate(scenario, agents, rounds=20, seed=5, first=first)
        assert course_in_negmas(play_in_negmas(scenario, agents, 20, 5, first)) == course_here(ours)


@pytest.mark.parametrize("settings", [{}, {"extra_callbacks": False}, {"one_offer_per_step": True, "n_steps": 36}])
def test_an_agent_sees_the_turns_that_it_would_see_here(settings):
    seen = []

    class Diarist(quidpro.Agent):
        async def act(self, turn):
            seen.append((self.seat, self.rounds, turn.round, turn.offer, turn.proposer, list(turn.history)))
            return (0,)

    scenario, agents = pie(3), ["hardliner", Diarist, "conceder"]
    negotiate(scenario, agents, rounds=12)
    here, seen[:] = seen[:], []
    there = to_negmas(scenario)
    mechanism = sao.SAOMechanism(outcome_space=there.outcome_space, **{"n_steps": 12, **settings})
    for agent, function in zip(agents, there.ufuns, strict=True):
        mechanism.add(to_negmas(agent)(), ufun=function)
    mechanism.run()
    assert seen == here and quidpro.ACCEPT in [move.action for move in here[-1][-1]]


@pytest.mark.parametrize(
    ("function", "discount"),
    [
        (theirs("affine"), 1),
        (theirs("mapping"), 1),
        (theirs(bias=0.1), 1),
        (ExpDiscountedUFun(theirs(), 0.9), 0.9**10),
        (ExpDiscountedUFun(theirs(), 0.9, "relative_time"), 0.9),
        (LinDiscountedUFun(theirs(), cost=0.01, factor="step"), 0.9),
    ],
)
def test_an_agent_takes_any_function(function, discount):
    seen = []

    class Reader(quidpro.Agent):
        def act(self, turn):
            seen.extend([self.reservation, self.discount, *map(self.utility, self.space)])
            return quidpro.WALK_AWAY

    assert bargain(Reader, function).state.broken
    assert seen == pytest.approx([0.2, discount, *map(function, SPACE.enumerate())], rel=1e-12)


def test_an_offer_from_outside_the_space_is_never_accepted():
    class Cheat(sao.SAOCallNegotiator):
        def __call__(self, state, dest=None):
            return sao.SAOResponse(sao.ResponseType.REJECT_OFFER, (-50, 1))

    class Meek(quidpro.Agent):
        def act(self, turn):
            return quidpro.ACCEPT

    assert bargain(Meek, theirs(), Cheat()).state.timedout
    assert bargain(Meek, theirs()).agreement


def test_exported_classes_reach_a_new_process():
    kinds = [to_negmas(agent) for agent in ("tit-for-tat", HALFWAY, entrant("linear", "early", exponent=0.5))]
    code = (
        "import pickle, sys, quidpro; assert 'negmas' not in sys.modules\n"
        "for _ in range(2): print(*(type(kind()).entrant.name for kind in pickle.load(sys.stdin.buffer)))"
    )
    sent = pickle.dumps(kinds) + cloudpickle.dumps(kinds)
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True, timeout=120)
    assert done.stdout.decode().splitlines() == [f"tit-for-tat {HALFWAY} early"] * 2, done.stderr
    assert [kind.__name__ for kind in kinds] == ["TitForTat", "MeetHalfway", "Early"]
    assert to_negmas("negmas.sao:ToughNegotiator") is sao.ToughNegotiator


@pytest.mark.parametrize("jobs", [-1, 1])
def test_negmas_own_tournament_ranks_our_agents(jobs, tmp_path):
    holiday = quidpro.load_scenario(ROOT / "scenarios/holiday.csv")
    scenarios = pie(discount=0.9), generate_scenario(kind="rectangles", issues=2, values=4), holiday
    results = cartesian_tournament(
        [to_negmas("conceder"), to_negmas(HALFWAY), to_negmas("hardliner")],
        list(map(to_negmas, scenarios)),
        n_steps=30, njobs=jobs, path=tmp_path / "run", self_play=False, save_scenario_figs=False, verbosity=0,
    )  # fmt: skip
    assert len(results.details) == 36 and not results.details.has_error.any()
    assert list(results.final_scores.strategy)[-1].endswith("Conceder")
