"""An agent under a name, ready to be made anew for each negotiation."""

import copy
import hashlib
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from quidpro.negotiation.agent import Agent, Briefing
from quidpro.negotiation.compiled_agent import CompiledAgent
from quidpro.negotiation.stand_in import StandIn


@dataclass(frozen=True, eq=False)
class Entrant:
    """`agent` is a class, which is called with `parameters`, or an instance, which is copied."""

    name: str
    agent: type[Agent] | Agent
    parameters: Mapping[str, Any] = field(default_factory=dict)
    seed_name: str | None = None
    code: str | None = None
    private: bool = False
    """An agent elsewhere declares the name for its seeds, its fingerprint, and whether it has its own utility."""
    foreign: bool = False
    """Whether a user's code is among the parameters of a built-in class."""

    @property
    def kind(self) -> type[Agent]:
        return self.agent if isinstance(self.agent, type) else type(self.agent)

    @cached_property
    def compiled(self) -> bool:
        """Whether the compiled loop can play it: it has a `strategy`, and no `act` of its own."""
        return issubclass(self.kind, CompiledAgent) and self.kind.act is CompiledAgent.act

    @cached_property
    def built_in(self) -> bool:
        """Whether it is quidpro's own strategy, which is quick, makes no faults, and plays one seed one way."""
        return self.kind.__module__.startswith("quidpro.agents.") and self.compiled and not self.foreign

    @cached_property
    def asynchronous(self) -> bool:
        return inspect.iscoroutinefunction(self.kind.act)

    @cached_property
    def stands_in(self) -> bool:
        return issubclass(self.kind, StandIn)

    @cached_property
    def key(self) -> int:
        """What its name adds to a seed."""
        return text_key(self.seed_name or self.name)

    def create(self, briefing: Briefing) -> Agent:
        agent = self.agent.__new__(self.agent) if isinstance(self.agent, type) else copy.deepcopy(self.agent)
        vars(agent)["_briefing"] = briefing  # not by assignment, which a frozen dataclass forbids
        if isinstance(self.agent, type):
            shared = self.stands_in or not self.parameters
            self.agent.__init__(agent, **(self.parameters if shared else copy.deepcopy(dict(self.parameters))))
        if isinstance(agent, CompiledAgent):
            _ = agent._start  # `memory` runs now, in either loop
        return agent


@lru_cache(maxsize=256)
def text_key(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8]) >> 1
