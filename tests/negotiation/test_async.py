import asyncio
import io
import sys
import threading
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import quidpro
from quidpro import negotiate, negotiate_async
from quidpro.agents import BUILT_IN

from culprits import CAUGHT_IN_PROCESS, MISDEEDS, Culprit
from network import moves
from support import ROOT, pie, play, records, small_scenarios


class Chancy(quidpro.Agent):
    def act(self, turn):
        if turn.offer is not None and self.random.random() < 0.02 * len(turn.history):
            return quidpro.ACCEPT
        return self.random.choice(self.ladder)


class AsyncChancy(Chancy):
    async def act(self, turn):
        await asyncio.sleep(0)
        return super().act(turn)


class Waits(quidpro.Agent):
    def __init__(self, seconds, log=None):
        self.seconds, self.log = seconds, log

    async def act(self, turn):
        try:
            await asyncio.sleep(self.seconds)
        finally:
            if self.log:
                self.log("left")
        return self.best


class Blocks(Waits):
    def act(self, turn):
        time.sleep(self.seconds)
        return self.best


@settings(max_examples=30)
@given(small_scenarios(), st.data())
async def test_the_async_loop_gives_the_compiled_trace(scenario, data):
    agents = [data.draw(st.sampled_from(list(BUILT_IN))) for _ in scenario.parties]
    terms = {"rounds": data.draw(st.integers(1, 30)), "seed": 3, "first": data.draw(st.integers(0, len(agents) - 1))}
    compiled, awaited = (
        negotiate(scenario, agents, **terms),
        await negotiate_async(scenario, agents, compiled=False, **terms),
    )
    assert (awaited.trace, awaited.utilities, awaited.rounds) == (compiled.trace, compiled.utilities, compiled.rounds)


@pytest.mark.parametrize("scenario", [pie(3), quidpro.load_scenario(ROOT / "scenarios/job_offer.yaml")])
async def test_plain_and_async_agents_play_alike_in_either_loop(scenario):
    results = []
    for kinds in ([Chancy, Chancy], [AsyncChancy, Chancy], [AsyncChancy, AsyncChancy]):
        agents = [*(quidpro.entrant(kind, "x") for kind in kinds), "micro"][: len(scenario.parties)]
        results += [await negotiate_async(scenario, agents, seed=5), negotiate(scenario, agents, seed=5)]
    assert len(results[0].trace) > 3
    assert all(moves(result) == moves(results[0]) for result in results)


def test_async_agents_play_in_tournaments(tmp_path):
    for kind in (Chancy, AsyncChancy):
        play(pie(), [quidpro.entrant(kind, "x"), "linear"], tmp_path / kind.__name__, repeats=3)
    assert records(tmp_path / "Chancy") == records(tmp_path / "AsyncChancy")


@pytest.mark.parametrize("round", [-1, 2])
@pytest.mark.parametrize("misdeed", CAUGHT_IN_PROCESS)
async def test_faults_are_those_of_the_python_loop(misdeed, round):
    agents = ["hardliner", quidpro.entrant(Culprit, misdeed=misdeed, round=round)]
    result = await negotiate_async(pie(), agents, move_limit=0.2)
    assert result.fault[:3] == (1, round, MISDEEDS[misdeed][1])
    assert len(result.trace) == max(2 * round + 1, 0)
    assert misdeed == "quits" or "culprits.py" in result.fault.traceback


@pytest.mark.parametrize("error", [SystemExit, asyncio.CancelledError, ValueError])
@pytest.mark.parametrize("blocking", [False, True])
async def test_whatever_an_async_agent_raises_is_its_fault(error, blocking):
    class Raises(quidpro.Agent):
        async def act(self, turn):
            raise error

    result = negotiate(pie(), [Raises, "linear"]) if blocking else await negotiate_async(pie(), [Raises, "linear"])
    assert result.fault[:2] == (0, 0)


@pytest.mark.parametrize("misdeed", ["loops", "sleeps"])
def test_an_async_agent_that_blocks_costs_no_other_a_negotiation(misdeed):
    class Hog(Culprit):
        async def act(self, turn):
            return super().act(turn)

    agents = [quidpro.entrant(Hog, misdeed=misdeed, round=0), quidpro.entrant(Waits, seconds=0), "linear"]
    results = play(pie(), agents, move_limit=0.2, workers=1)
    assert {standing.agent: standing.faults for standing in results.leaderboard} == {"Hog": 8, "Waits": 0, "linear": 0}


async def test_an_async_agent_is_held_to_both_limits():
    log = []
    hung = await negotiate_async(pie(), [quidpro.entrant(Waits, seconds=99, log=log.append), "linear"], move_limit=0.1)
    assert (hung.fault.kind, log) == ("move-limit", ["left"])
    assert "asyncio.sleep" in hung.fault.traceback
    slow = await negotiate_async(pie(), [quidpro.entrant(Waits, seconds=0.01), "hardliner"], time_limit=0.2)
    assert slow.fault.kind == "time-limit"
    timed = await negotiate_async(pie(), [quidpro.entrant(Waits, seconds=0.01), "hardliner"], seconds=0.1)
    assert (timed.ending, timed.time) == ("seconds", 1)


async def test_thousands_share_a_loop_and_blocked_agents_stall_none():
    gate = threading.Event()

    class Stuck(quidpro.Agent):
        def act(self, turn):
            gate.wait()
            return quidpro.WALK_AWAY

    scenario = pie()
    stuck = [asyncio.create_task(negotiate_async(scenario, [Stuck, "linear"], move_limit=100)) for _ in range(100)]
    kinds = [quidpro.entrant(Waits, seconds=0.2), Chancy] * 1500
    others = await asyncio.gather(*(negotiate_async(scenario, [kind, "linear"], rounds=3) for kind in kinds))
    assert not any(result.fault for result in others) and not any(task.done() for task in stuck)
    gate.set()
    assert {result.ending for result in await asyncio.gather(*stuck)} == {"walk-away"}


@pytest.mark.parametrize("kind", [Waits, Blocks, "hardliner"])
async def test_cancelling_leaves_nothing_running(kind):
    log, before = [], asyncio.all_tasks()
    agent = kind if isinstance(kind, str) else quidpro.entrant(kind, seconds=3, log=log.append)
    task = asyncio.create_task(negotiate_async(pie(), [agent, "hardliner"], rounds=10**6, compiled=False))
    await asyncio.sleep(0.05)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert asyncio.all_tasks() == before
    assert log == ["left"] * (kind is Waits)


def test_a_person_plays_at_the_terminal(monkeypatch, capsys):
    typed = "accept\nhelp\nsalary=1\nSalary=70000, Workplace=Remote\nsame\n0.5\nbest\nissues\na\n"
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    result = negotiate(ROOT / "scenarios/job_offer.yaml", "hardliner,human", first=1, isolated=True)
    own = [move for move in result.trace if move.seat == 1]
    assert [move.action for move in own] == ["offer"] * 3 + ["accept"]
    assert own[0].outcome == own[1].outcome == (70000, 35, "remote", "yes")
    assert own[2].utilities[1] == pytest.approx(0.5, abs=1e-3)
    said = capsys.readouterr()
    assert said.out == "" and "no offer to accept" in said.err and "is outside 50000" in said.err
    assert negotiate(pie(), "human,linear").ending == "walk-away"  # at the end of its input
