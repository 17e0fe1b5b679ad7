import gc
import types
from contextlib import suppress

import numpy as np
import pytest

import quidpro
from quidpro.negotiation.minutes import Minutes
from quidpro.negotiation.protocols import PROTOCOLS

from support import ROOT, pie

PROPERTIES = [name for name in vars(quidpro.Agent) if not name.startswith("__")]


def reachable(*roots):
    """Everything that references lead to, closures and array bases included, but not classes and modules."""
    found, waiting = {}, list(roots)
    while waiting:
        item = waiting.pop()
        if id(item) not in found and not isinstance(item, type | types.ModuleType):
            found[id(item)] = item
            closed = isinstance(item, types.FunctionType)
            waiting += list(item.__closure__ or ()) if closed else gc.get_referents(item)
            waiting += [item.base] if isinstance(item, np.ndarray) else []
    return list(found.values())


@pytest.mark.parametrize("file", ["wind_farm.yaml", "job_offer.yaml", "holiday.csv"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_nothing_handed_to_an_agent_leads_to_another_utility(file, protocol):
    scenario, found = quidpro.load_scenario(ROOT / "scenarios" / file), []

    class Spy(quidpro.Agent):
        def act(self, turn):
            found.extend(reachable(turn, self, *(getattr(self, name) for name in PROPERTIES)))
            return self.best

    assert (
        quidpro.negotiate(
            scenario, [Spy, *["frequency"] * (len(scenario.parties) - 1)], rounds=2, protocol=protocol
        ).fault
        is None
    )
    assert {item for item in found if isinstance(item, quidpro.Utility)} == {scenario.utilities[0]}
    assert {item.name for item in found if isinstance(item, quidpro.Party)} == {scenario.parties[0].name}
    assert all(isinstance(item, Spy) for item in found if isinstance(item, quidpro.Agent | quidpro.Scenario | Minutes))


def test_nothing_handed_to_an_agent_changes_shared_state():
    class Vandal(quidpro.Agent):
        def act(self, turn):
            held = [self.utility, self.space, self.ladder, *self.space.issues]
            for owner in held:
                for name, value in [*vars(owner).items(), ("note", None)]:
                    with pytest.raises(AttributeError):
                        setattr(owner, name, None)
                    for target in (value, getattr(value, "__self__", None)):
                        with suppress(AttributeError, ValueError):
                            target.setflags(write=True)
                        with pytest.raises((TypeError, ValueError)):
                            target[0] = 0
            self.ladder.utilities.shape = (-1, 1)
            assert self.ladder.utilities.ndim == 1
            self.reservation, turn.offer, turn.time = 1, (10,), 0
            return quidpro.ACCEPT

    scenario = pie(reservation=0.2)
    before = quidpro.negotiate(scenario, ["linear", "micro"]).to_dict()
    result = quidpro.negotiate(scenario, [Vandal, "hardliner"], first=1)
    assert (result.fault, result.agreement, result.utilities) == (None, (0,), (0, 1))
    assert quidpro.negotiate(scenario, ["linear", "micro"]).to_dict() == before


def test_each_negotiation_gets_a_new_agent():
    class Counter(quidpro.Agent):
        def __init__(self, seen):
            self.seen = seen

        def act(self, turn):
            self.seen.append(turn)
            return (len(self.seen),)

    for agent in (Counter([]), quidpro.entrant(Counter, seen=[])):
        assert [quidpro.negotiate(pie(), [agent, agent], rounds=2).trace[-1].outcome for _ in range(2)] == [(2,), (2,)]
