import math
import signal
import time

import pytest

import quidpro
from quidpro import entrant, negotiate

from culprits import CAUGHT_IN_PROCESS, MISDEEDS, Compiled, Culprit
from support import pie


@pytest.mark.parametrize("round", [-1, 2])
@pytest.mark.parametrize("misdeed", CAUGHT_IN_PROCESS)
def test_faults_are_caught_in_this_process(misdeed, round):
    culprit = entrant(Culprit, misdeed=misdeed, round=round)
    result = negotiate(pie(reservation=0.3), ["hardliner", culprit], move_limit=0.2)
    assert result.fault[:3] == (1, round, MISDEEDS[misdeed][1])
    assert (result.ending, result.agreement, result.utilities) == ("fault", None, (0.3, 0.3))
    assert "culprits.py" in result.fault.traceback
    assert len(result.trace) == (5 if round == 2 else 0)
    assert signal.getsignal(signal.SIGURG) == signal.SIG_DFL


@pytest.mark.parametrize(
    "move", [(11,), (-1,), (0.5,), (math.nan,), (1, 2), (), "accept", None, 3, -1, {"y": 1}, [[1]]]
)
def test_an_illegal_move_is_never_a_deal(move):
    class Cheat(quidpro.Agent):
        def act(self, turn):
            return move

    result = negotiate(pie(), [Cheat, "conceder"])
    assert (result.fault[:3], result.agreement, result.trace) == ((0, 0, "illegal-move"), None, ())


def test_accepting_nothing_is_illegal():
    class Eager(quidpro.Agent):
        def act(self, turn):
            return quidpro.ACCEPT

    assert negotiate(pie(), [Eager, "conceder"]).fault.message == "accepted when there was no offer"


@pytest.mark.parametrize(("misdeed", "kind"), [("raises", "exception"), ("overreaches", "illegal-move")])
def test_a_compiled_agent_is_refereed_too(misdeed, kind):
    assert negotiate(pie(), ["hardliner", entrant(Compiled, misdeed=misdeed)]).fault[:3] == (1, 2, kind)


class Slow(quidpro.Agent):
    def act(self, turn):
        time.sleep(0.02)
        return self.best


def test_many_slow_moves_pass_the_time_limit_of_the_slow_agent_alone():
    assert negotiate(pie(), ["hardliner", Slow], time_limit=0.3).fault[::2][:2] == (1, "time-limit")
    assert negotiate(pie(), ["hardliner", Slow], rounds=30, move_limit=0.3).fault is None


def test_an_agent_that_swallows_its_interruption_is_still_at_fault():
    class Sly(quidpro.Agent):
        def act(self, turn):
            try:
                time.sleep(100)
            except BaseException:
                return quidpro.ACCEPT

    result = negotiate(pie(), ["hardliner", Sly], move_limit=0.2)
    assert (result.fault.kind, result.agreement) == ("move-limit", None)
    assert [move.action for move in result.trace] == ["offer"]


def test_ctrl_c_is_nobodys_fault():
    class Interrupted(quidpro.Agent):
        def act(self, turn):
            raise KeyboardInterrupt

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        negotiate(pie(), [Interrupted, "linear"])
    signal.signal(signal.SIGINT, handler)
