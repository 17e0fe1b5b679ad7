import itertools

import pytest

import quidpro
from quidpro import InputError, check_agent, entrant

from support import ROOT, pie

AGENT = "import quidpro\nclass Mine(quidpro.Agent):\n    def act(self, turn):\n        return (3,)\n"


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
        (lambda self, turn: self.utility(turn.offer) and self.best, "exception"),
        (lambda self, turn: self.ladder[-1], "under its reservation value"),
        (lambda self, turn: self.ladder[min(next(COUNTER) % 7, len(self.ladder) - 1)], "two different negotiations"),
        (lambda self, turn: max(self.space, key=self.utility), "can't be listed"),
    ],
)
def test_the_check_finds_common_mistakes(act, problem):
    with pytest.raises(AssertionError, match=problem):
        check_agent(type("Flawed", (quidpro.Agent,), {"act": act}))
