from itertools import product

import numpy as np
import pytest

import quidpro
from quidpro import negotiate
from quidpro.agents import BUILT_IN

from support import all_utilities, pie, table


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_passes_the_check(name):
    assert quidpro.check_agent(name).negotiations == 144


@pytest.mark.parametrize(("name", "exponent"), [("boulware", 4), ("linear", 1), ("conceder", 0.25)])
def test_time_based_offers_follow_the_curve(name, exponent):
    result = negotiate(pie(slices=100, reservation=0.2), [name, "hardliner"], rounds=12)
    aspirations = 0.2 + 0.8 * (1 - (np.arange(1, 13) / 13) ** exponent)
    assert [move.outcome[0] for move in result.trace[::2]] == np.ceil(100 * (aspirations - 1e-4)).tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("issues", "reservation"), [(2, 0), (3, 0.3), (4, 0.55), (5, 0)])
def test_time_based_agents_make_negmas_offers(issues, reservation):
    from negmas import MappingUtilityFunction, make_issue, make_os, sao

    theirs = {name: getattr(sao, f"{name.title()}TBNegotiator") for name in ("boulware", "linear", "conceder")}
    scenario = quidpro.generate_scenario(issues=issues, values=6, opposition=0.75, reservation=reservation)
    space = make_os([make_issue(list(issue.values)) for issue in scenario.space.issues])
    functions = [
        MappingUtilityFunction(
            dict(zip(scenario.space, column, strict=True)), outcome_space=space, reserved_value=reservation
        )
        for column in all_utilities(scenario).T.tolist()
    ]
    for pair, rounds in product(product(theirs, repeat=2), (5, 300)):
        mechanism = sao.SAOMechanism(outcome_space=space, n_steps=rounds)
        for name, function in zip(pair, functions, strict=True):
            mechanism.add(theirs[name](), ufun=function)
        mechanism.run()
        ours = negotiate(scenario, pair, rounds=rounds)
        assert [move.outcome for move in ours.trace if move.action == "offer"] == [o for _, o in mechanism.trace]
        assert ours.agreement == mechanism.agreement


def test_tiny_utilities_are_bargained_over_like_large_ones():
    rows = [(x / 10, 1 - x / 10) for x in range(11)]
    deals = [negotiate(table(*(np.array(rows) * scale).tolist()), "boulware,linear").agreement for scale in (1, 1e-8)]
    assert deals[0] == deals[1] == (7,)


def test_micro_concedes_one_rung_for_each_new_offer():
    assert [move.outcome[0] for move in negotiate(pie(), "micro,micro").trace] == [10, 0, 9, 1, 8, 2, 7, 3, 6, 4, 5, 5]
    assert {move.outcome[0] for move in negotiate(pie(), "micro,hardliner").trace[::2]} == {10, 9}


def test_tit_for_tat_returns_concessions_and_makes_few_of_its_own():
    scenario = pie(slices=1000)
    assert negotiate(scenario, "tit-for-tat,hardliner").trace[-2].outcome[0] == pytest.approx(900, abs=1)
    assert negotiate(scenario, "tit-for-tat,linear").agreement[0] == pytest.approx(476, abs=3)


def test_random_offers_cover_what_is_acceptable():
    offers = {move.outcome[0] for move in negotiate(pie(reservation=0.45), "random,hardliner").trace[::2]}
    assert offers == set(range(5, 11))


def test_the_frequency_model_finds_offers_that_suit_the_opponent():
    def worth_to_opponent(agent, seed):
        trace = negotiate(quidpro.generate_scenario(issues=6, opposition=0.8, seed=seed), [agent, "boulware"]).trace
        return np.mean([move.utilities[1] for move in trace[800:1200:2]])

    assert np.mean([worth_to_opponent("frequency", s) - worth_to_opponent("boulware", s) for s in range(5)]) > 0.02


@pytest.mark.parametrize("name", BUILT_IN)
def test_an_agent_with_nothing_to_gain_walks_away(name):
    assert negotiate(pie(reservation=2), [name, "linear"]).ending == "walk-away"


def test_a_subclass_can_wrap_a_built_in():
    class Proud(quidpro.agents.Linear):
        def act(self, turn):
            action = super().act(turn)
            return quidpro.WALK_AWAY if action == (6,) else action

    plain, proud = (negotiate(pie(), [agent, "hardliner"], rounds=9).trace[::2] for agent in ("linear", Proud))
    assert [move.outcome for move in plain[:4]] == [(9,), (8,), (7,), (6,)]
    assert [move.outcome for move in proud] == [(9,), (8,), (7,), None]
