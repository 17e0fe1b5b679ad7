import itertools
import os
from dataclasses import dataclass

import pytest

import quidpro
from quidpro import InputError, check_agent, entrant

from support import ROOT, pie

AGENT = "import quidpro\nclass Mine(quidpro.Agent):\n    def act(self, turn):\n        return (3,)\n"
COMPILED = """import quidpro
class Mine(quidpro.CompiledAgent):
    def strategy(seat, round, time, offered):
        return 0
"""


def test_each_agent_gets_the_helpers_of_its_own_folder(write, tmp_path):
    source = AGENT.replace("(3,)", "(utils.EAGER + __import__('lib.lazy').lazy.LAZY,)") + "import utils\n"
    for folder, number in (("one", 1), ("two", 2)):
        write(f"{folder}/agent.py", source)
        write(f"{folder}/utils.py", f"EAGER = {number}")
        write(f"{folder}/lib/lazy.py", "from utils import EAGER\nLAZY = 2 * EAGER")
    agents = [f"{tmp_path}/{folder}/agent.py:Mine" for folder in ("one", "two")]
    assert [move.outcome for move in quidpro.negotiate(pie(), agents, rounds=1).trace] == [(3,), (6,)]
    write("two/utils.py", "EAGER = 3")
    assert [move.outcome for move in quidpro.negotiate(pie(), agents, rounds=1).trace] == [(3,), (9,)]


def test_a_frozen_dataclass_plays_and_an_early_instance_is_explained():
    @dataclass(frozen=True)
    class Fixed(quidpro.Agent):
        slices: int = 4

        def act(self, turn):
            return (self.slices,)

    assert [move.outcome for move in quidpro.negotiate(pie(), [Fixed, Fixed(2)], rounds=1).trace] == [(4,), (2,)]
    with pytest.raises(InputError, match="has no seat yet"):
        _ = Fixed().best


def test_files_and_modules_are_found_and_keep_their_names(write, monkeypatch):
    monkeypatch.chdir(write("my_own_module.py", AGENT).parent)
    result = quidpro.negotiate(pie(), "my_own_module.py:Mine, my_own_module:Mine", rounds=1)
    assert result.agents == ("my_own_module.py:Mine", "my_own_module:Mine")
    write("my_own_module.py", AGENT.replace("3", "4"))
    assert quidpro.negotiate(pie(), "my_own_module.py:Mine,Tit_For_Tat").trace[0].outcome == (4,)


@pytest.mark.parametrize(
    ("name", "source", "cause"),
    [
        ("bulware", "", "unknown agent 'bulware'; did you mean 'boulware'"),
        ("a.py", AGENT, r"as a\.py:Class"),
        ("b.py:Mine", AGENT, "there is no file"),
        ("a.py:Mien", AGENT, "did you mean 'Mine'"),
        ("a.py:Mine", "x = 1\n1 / 0", "failed at line 2: ZeroDivisionError"),
        ("a.py:Mine", "class Mine: pass", "not a subclass"),
        ("a.py:Mine", AGENT.replace("act", "akt"), "no `act` method"),
        ("a.py:Mine", AGENT + "    def __init__(self, level): pass", "missing a required argument: 'level'"),
        ("a.py:Mine", COMPILED.replace("(seat", "(self, seat"), "must be a static method"),
        ("a.py:Mine", COMPILED.replace("return 0", "return 0.9"), "a rung's number, not float64"),
        ("a.py:Mine", COMPILED.replace("return 0", "return open('x')"), "Numba can't compile"),
        ("no_such_module:Mine", "", "No module named"),
    ],
)
def test_bad_agents_are_refused_before_play(write, monkeypatch, name, source, cause):
    monkeypatch.chdir(write("a.py", source).parent)
    with pytest.raises(InputError, match=cause):
        entrant(name)


def test_bad_parameters_of_a_built_in_are_refused():
    with pytest.raises(InputError, match="exponent must be positive"):
        entrant("boulware", exponent=-1)
    with pytest.raises(InputError, match="takes none"):
        entrant("micro", exponent=1)


@pytest.mark.parametrize("name", ["stubborn.py:Stubborn", "meet_halfway.py:MeetHalfway", "last_minute.py:LastMinute"])
def test_the_example_agents_pass(name):
    assert check_agent(f"{ROOT}/agents/{name}")


COUNTER = itertools.count()


@pytest.mark.parametrize(
    ("act", "problem"),
    [
        (lambda self, turn: self.utility(turn.offer) and self.best, "`turn.offer` is None"),
        (lambda self, turn: os._exit(0), "exit code 0"),
        (lambda self, turn: self.ladder[-1], "under its reservation value"),
        (lambda self, turn: self.ladder[min(next(COUNTER) % 7, len(self.ladder) - 1)], "two different negotiations"),
        (lambda self, turn: max(self.space, key=self.utility), "can't be listed"),
    ],
)
def test_the_check_finds_common_mistakes(act, problem):
    with pytest.raises(AssertionError, match=problem):
        check_agent(type("Flawed", (quidpro.Agent,), {"act": act}))
