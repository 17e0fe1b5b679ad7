"""What holds under every protocol."""

import asyncio
import os
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import quidpro
from quidpro import InputError, generate_scenario, negotiate, negotiate_async
from quidpro.agents import BUILT_IN
from quidpro.negotiation.protocols import PROTOCOLS
from quidpro.negotiation.referee import REJECT

from network import any_broker, serving
from support import ROOT, pie, play, records, run_json, small_scenarios

every_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
new_protocols = pytest.mark.parametrize("protocol", list(PROTOCOLS)[1:])
HALFWAY = str(ROOT / "agents/meet_halfway.py:MeetHalfway")
THREE = generate_scenario(issues=3, values=4, parties=3, reservation=0.2, discount=0.9, seed=1)
HUGE = generate_scenario(issues=12, values=10, parties=3, seed=1)


def same_in_three_loops(scenario, agents, **terms):
    compiled = negotiate(scenario, agents, **terms)
    assert negotiate(scenario, agents, compiled=False, **terms).to_dict() == compiled.to_dict()
    assert asyncio.run(negotiate_async(scenario, agents, compiled=False, **terms)).to_dict() == compiled.to_dict()
    return compiled


@every_protocol
@settings(max_examples=25)
@given(small_scenarios(), st.data(), st.integers(1, 30), st.integers(), st.sampled_from(["private", "full"]))
def test_three_loops_agree_and_no_built_in_loses_by_a_deal(protocol, scenario, data, rounds, seed, information):
    agents = [data.draw(st.sampled_from(list(BUILT_IN))) for _ in scenario.parties]
    terms = {"rounds": rounds, "seed": seed, "first": seed % len(agents), "information": information}
    result = same_in_three_loops(scenario, agents, protocol=protocol, **terms)
    assert result.fault is None
    assert all(worth >= party.reservation for worth, party in zip(result.undiscounted, scenario.parties, strict=True))


@every_protocol
@pytest.mark.parametrize("parties", [2, 3])
def test_no_round_has_more_moves_than_the_compiled_loop_makes_room_for(protocol, parties):
    class Erratic(quidpro.Agent):
        def act(self, turn):
            return quidpro.ACCEPT if turn.offer and self.random.random() < 0.4 else (self.random.randrange(3),)

    for seed in range(40):
        trace = negotiate(pie(parties), [Erratic] * parties, protocol=protocol, rounds=9, seed=seed).trace
        assert np.bincount([move.round for move in trace]).max() <= PROTOCOLS[protocol].moves(parties)


@every_protocol
def test_three_loops_agree_on_a_space_too_large_to_list(protocol):
    for agents in ("zeuthen,frequency,micro", "conceder,random,annealer"):
        same_in_three_loops(HUGE, agents, protocol=protocol, rounds=25, information="full", first=2)


def test_the_check_plays_the_protocol_and_lets_a_voter_back_a_draft_that_it_would_not_sign():
    assert quidpro.check_agent("annealer", protocol="single-text").negotiations == 144


@new_protocols
@pytest.mark.parametrize("agent", ["boulware", HALFWAY])
def test_agents_that_know_only_alternating_offers_find_a_good_deal(protocol, agent):
    result = negotiate(THREE, [agent] * 3, protocol=protocol, rounds=200)
    assert min(result.undiscounted[seat] for seat in ((0, result.seller) if result.seller else range(3))) > 0.5


def watched(protocol):
    """Each turn of seat 1, with what it could see then."""
    seen = []

    class Witness(quidpro.Agent):
        def act(self, turn):
            if self.seat == 1:
                seen.append((turn, list(turn.history), list(turn.votes)))
            return (
                REJECT
                if turn.asked == "vote"
                else (10 - turn.round if self.seat == 0 else 3 * self.seat + turn.round - 3,)
            )

    negotiate(pie(3), [Witness] * 3, protocol=protocol, rounds=3)
    assert len(seen) >= 3
    return seen


@pytest.mark.parametrize("protocol", ["monotonic-concession", "tau"])
def test_a_simultaneous_offer_is_hidden_until_all_have_made_theirs(protocol):
    turns = [(turn, history) for turn, history, _ in watched(protocol) if turn.asked == "offer"]
    assert (turns[0][0].offer, turns[0][0].standing) == (None, (None,) * 3)
    assert [len(history) for _, history in turns] == [0, 3, 6]
    assert turns[1][0].standing == ((10,), (0,), (3,))


def test_votes_are_hidden_until_all_have_voted():
    assert [len(votes) for *_, votes in watched("single-text")] == [0, 3, 6]
    assert [len(votes) for turn, _, votes in watched("multiple-offers") if turn.asked == "vote"][:2] == [0, 4]


def test_a_seller_sees_only_its_own_thread():
    for turn, history, _ in watched("one-to-many"):
        assert [move.seat for move in history] == [0, 1] * turn.round + [0]
        assert (turn.thread, set(turn.standing)) == (1, {turn.offer})


def test_other_utilities_are_handed_over_only_with_full_information():
    class Peeker(quidpro.CompiledAgent):
        @staticmethod
        def strategy(seat, round, time, offered):
            if seat.others.size + seat.views.size == 0:
                return 0
            return np.argmax(seat.others[-1]) if seat.views[-1, 0] == 0.2 else -9

    for information, offer in (("private", THREE.utilities[0]), ("FULL", THREE.utilities[2])):
        result = same_in_three_loops(THREE, [Peeker, "linear", "linear"], information=information, rounds=2)
        assert result.trace[0].outcome == max(THREE.space, key=offer)


@new_protocols
def test_faults_and_deadlines_in_seconds(protocol):
    class Late(quidpro.Agent):
        def act(self, turn):
            return self.best if turn.round < 2 else (99,)

    result = same_in_three_loops(pie(), [Late, Late], protocol=protocol, first=1)
    assert (result.fault.kind, result.fault.round, result.rounds) == ("illegal-move", 2, 3)
    result = negotiate(pie(reservation=0.6), "boulware,boulware", protocol=protocol, seconds=0.05)
    times = [move.time for move in result.trace]
    assert (result.ending, times) == ("seconds", sorted(times))


def test_reject_is_no_move_of_alternating_offers():
    class Refuser(quidpro.Agent):
        def act(self, turn):
            return REJECT

    assert "REJECT" in same_in_three_loops(pie(), ["linear", Refuser]).fault.message


@pytest.mark.parametrize("protocol", ["monotonic-concession", "single-text", "one-to-many"])
def test_a_tournament_stores_replays_exports_and_resumes(protocol, tmp_path):
    agents, terms = ["conceder", "annealer", HALFWAY, "random"], {"protocol": protocol, "workers": 1}
    results = play(THREE, agents[:3], tmp_path, **terms)
    assert play(THREE, agents, tmp_path, **terms).played == 72 - results.negotiations
    for row in results.to_frame().iloc[::7].itertuples():
        lineup, replayed = [row.agent_1, row.agent_2, row.agent_3], results.replay(row.id)
        again = negotiate(THREE, lineup, protocol=protocol, rounds=20, first=row.first_mover - 1)
        assert replayed.to_dict() == again.to_dict()
        assert (row.protocol, row.utility_1, row.utility_2, row.utility_3) == (protocol, *again.utilities)
        assert not again.seller or row.seller == again.seller + 1
    before = records(tmp_path)
    with pytest.raises(InputError, match=f"made with protocol {protocol}, not alternating-offers"):
        play(THREE, agents, tmp_path)
    assert records(tmp_path) == before


async def test_every_protocol_plays_the_same_over_mqtt(tmp_path):
    told = []

    class Listener(quidpro.agents.Conceder):
        def finish(self, conclusion):
            told.append((*conclusion[:3], list(conclusion.history)))

    listener = quidpro.entrant(Listener, "listener")
    with any_broker(tmp_path) as folder:
        async with serving(folder, alice="annealer", bob=listener), quidpro.connect(folder / "host.toml"):
            seats, broker = ["mqtt:alice", "mqtt:bob", "micro"], folder / "host.toml"
            for protocol in PROTOCOLS:
                told.clear()
                here = negotiate(THREE, ["annealer", listener, "micro"], protocol=protocol, rounds=12)
                there = await negotiate_async(THREE, seats, protocol=protocol, rounds=12, broker=broker)
                assert there.transcript.moves.tolist() == here.transcript.moves.tolist()
                async with asyncio.timeout(20):
                    while len(told) < 2:
                        await asyncio.sleep(0.01)
                assert told[0] == told[1]
            with pytest.raises(InputError, match="no agent is sent another party's utility"):
                await negotiate_async(THREE, seats, information="full", broker=broker)


def test_a_remote_agent_that_names_no_protocols_plays_only_alternating_offers():
    from quidpro.negotiation.entrant import Entrant
    from quidpro.negotiation.mqtt.messages import Hello
    from quidpro.negotiation.mqtt.remote import Remote
    from quidpro.negotiation.rules import Rules
    from quidpro.negotiation.single import check_rules

    old = Entrant("mqtt:old", Remote, {"hello": Hello(seq=0)})
    check_rules(Rules(), [old], 2)
    with pytest.raises(InputError, match="mqtt:old can't play tau"):
        check_rules(Rules(protocol="tau"), [old], 2)


def test_finish_is_told_only_what_the_party_may_know():
    told = {}

    class Listener(quidpro.agents.Linear):
        def finish(self, conclusion):
            told[self.seat] = conclusion

    result = same_in_three_loops(pie(3), [Listener] * 3, protocol="one-to-many", rounds=9)
    assert told[0][:3] == told[result.seller][:3] == ("agreement", result.agreement, result.time)
    assert told[3 - result.seller][:2] == ("walk-away", None)
    assert len(told[0].history) == len(result.trace) == len(told[1].history) + len(told[2].history)


@pytest.mark.parametrize("misdeed", [lambda: 1 / 0, lambda: time.sleep(60), lambda: os._exit(3)])
def test_a_fault_in_finish_changes_no_result(misdeed):
    class Sore(quidpro.agents.Linear):
        def finish(self, conclusion):
            misdeed()

    result = negotiate(pie(), [Sore, "linear"], isolated=True, move_limit=0.3)
    assert (result.fault, result.agreement) == (None, negotiate(pie(), "linear,linear").agreement)


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"protocol": "single-txt"}, "did you mean 'single-text'"),
        ({"information": "some"}, "choose from private"),
        ({"idle_rounds": 2}, "goes with monotonic-concession or tau"),
    ],
)
def test_bad_protocol_settings_are_refused(terms, cause):
    with pytest.raises(InputError, match=cause):
        negotiate(pie(), "linear,linear", **terms)


def test_the_command_line_takes_a_protocol_as_typed():
    options = ["--agents", "zeuthen,zeuthen", "--protocol", "Monotonic_Concession", "--information", "full"]
    found = run_json("negotiate", "scenarios/holiday.csv", *options)
    assert found["protocol"] == "monotonic-concession"
    assert (
        tuple(found["undiscounted"])
        == quidpro.analyse(quidpro.load_scenario(ROOT / "scenarios/holiday.csv")).nash.utilities
    )
