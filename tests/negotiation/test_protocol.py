import random
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quidpro
from quidpro import ACCEPT, WALK_AWAY, InputError, negotiate
from quidpro.agents import BUILT_IN

from support import ROOT, pie, small_scenarios


class Script(quidpro.Agent):
    def __init__(self, *moves):
        self.moves = moves

    def act(self, turn):
        return self.moves[min(turn.round, len(self.moves) - 1)]


def test_an_offer_counts_as_acceptance_and_a_deal_needs_everyone():
    agents = [Script((9,), ACCEPT), Script(ACCEPT), Script((4,))]
    result = negotiate(pie(3), agents, rounds=9)
    assert [move.action for move in result.trace] == ["offer", "accept", "offer", "accept", "accept"]
    assert (result.agreement, result.rounds, result.time) == ((4,), 2, 0.2)
    assert result.utilities == pytest.approx((0.4, 0.6, 0.6))


def test_repeating_the_standing_offer_is_no_acceptance():
    assert negotiate(pie(), [Script((5,)), Script((5,))], rounds=3).ending == "rounds"


@pytest.mark.parametrize(
    ("answer", "ending", "time", "worth"),
    [
        (ACCEPT, "agreement", 0.5, (0.7, 0.3)),
        (WALK_AWAY, "walk-away", 0.5, (0.2, 0.2)),
        ((0,), "rounds", 1, (0.2, 0.2)),
    ],
)
def test_the_discount_falls_on_deals_and_reservation_values(answer, ending, time, worth):
    result = negotiate(pie(reservation=0.2, discount=0.25), [Script((7,)), Script((0,), answer)], rounds=3)
    assert (result.ending, result.time) == (ending, time)
    assert result.utilities == pytest.approx([utility * 0.25**time for utility in worth])


def test_what_an_agent_sees():
    seen = []

    class Witness(quidpro.Agent):
        def act(self, turn):
            seen.append((self.seat, turn.round, turn.time, turn.offer, turn.proposer, list(turn.history)))
            return {"x": self.seat}

    negotiate(pie(), [Witness, Witness], rounds=3, first=1)
    assert seen[:3] == [
        (1, 0, 0.25, None, None, []),
        (0, 0, 0.25, (1,), 1, [(0, 1, (1,))]),
        (1, 1, 0.5, (0,), 0, [(0, 1, (1,)), (0, 0, (0,))]),
    ]
    assert len(seen) == 6


def test_an_agent_may_offer_any_point_of_a_real_issue():
    deal = (61234.567, 22, "remote", "no")
    assert negotiate(ROOT / "scenarios/job_offer.yaml", [Script(deal), Script(ACCEPT)]).agreement == deal


def same_in_both_loops(scenario, agents, **settings):
    compiled, python = (negotiate(scenario, agents, compiled=flag, **settings) for flag in (True, False))
    assert compiled.to_dict() == python.to_dict()
    return compiled


@given(small_scenarios(), st.data(), st.integers(1, 30), st.integers())
def test_both_loops_agree_and_no_built_in_goes_under_its_reservation_value(scenario, data, rounds, seed):
    agents = [data.draw(st.sampled_from(list(BUILT_IN))) for _ in scenario.parties]
    result = same_in_both_loops(scenario, agents, rounds=rounds, seed=seed, first=seed % len(agents))
    assert result.fault is None
    for move in result.trace:
        assert move.utilities is None or move.utilities[move.seat] >= scenario.parties[move.seat].reservation


@pytest.mark.parametrize("parties", [2, 3])
def test_both_loops_agree_on_a_space_too_large_to_list(parties):
    scenario = quidpro.generate_scenario(issues=30, values=10, parties=parties, kind="rectangles")
    for agent in BUILT_IN:
        same_in_both_loops(scenario, [agent, "frequency", "micro"][:parties], rounds=60)


def test_global_generators_are_seeded_inside_and_untouched_outside():
    class Dice(quidpro.Agent):
        def act(self, turn):
            return (random.randrange(5) + self.random.randrange(5),)

    state = random.getstate()
    one, same, other = (negotiate(pie(), [Dice, Dice], rounds=10, seed=seed).trace for seed in (1, 1, 2))
    assert one == same != other
    assert random.getstate() == state


def test_a_compiled_agents_generators_are_seeded_in_both_loops():
    class Dice(quidpro.CompiledAgent):
        def memory(self):
            return [np.random.randint(3) + self.random.randrange(3)]

        @staticmethod
        def strategy(seat, round, time, offered):
            return int(seat.memory[0]) + np.random.randint(5)

    traces = {same_in_both_loops(pie(), [Dice, Dice], rounds=9, seed=seed, first=1).trace for seed in (1, 1, 2, 3)}
    assert len(traces) == 3


def test_a_deadline_in_seconds_lasts_that_long():
    started = time.monotonic()
    result = negotiate(pie(), ["hardliner", "hardliner"], seconds=0.3)
    times = [move.time for move in result.trace]
    assert time.monotonic() - started >= 0.3
    assert (result.ending, result.time) == ("seconds", 1)
    assert times == sorted(times)
    assert times[-1] < 1
    assert negotiate(pie(), ["hardliner", "hardliner"], seconds=60, rounds=5).ending == "rounds"


def test_an_acceptance_after_the_deadline_does_not_count():
    class Late(quidpro.Agent):
        def act(self, turn):
            time.sleep(0.3)
            return ACCEPT

    assert negotiate(pie(), ["hardliner", Late], seconds=0.2).ending == "seconds"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"agents": ["linear"]}, "an agent for each of its parties"),
        ({"rounds": 0}, "rounds: must be greater than or equal to 1"),
        ({"rouns": 5}, "did you mean 'rounds'"),
        ({"first": 2}, "seat from 0 to 1"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        negotiate(pie(), **{"agents": ["linear", "linear"], **settings})
