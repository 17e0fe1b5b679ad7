"""An agent that plays in another process, as the loops see it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from quidpro.negotiation.agent import Action, Agent, Conclusion, Turn
from quidpro.scenarios.scenario import Scenario


class StandIn(Agent, ABC):
    """It keeps the agent's time itself, since only it knows how much of a wait is the network's.

    It raises `Interruption` for the agent's fault, and `Abandoned` for anyone else's.
    """

    @staticmethod
    @abstractmethod
    def kept(parameters: Mapping[str, Any]) -> AbstractAsyncContextManager[object]:
        """While this is entered, negotiations of an entrant with these parameters share one connection."""

    @staticmethod
    @abstractmethod
    def protocols(parameters: Mapping[str, Any]) -> Collection[str]:
        """Those that the agent has said it can play."""

    @abstractmethod
    async def begin(self, scenario: Scenario, first: int) -> None:
        """Have the agent made, and told its own part of the scenario."""

    @abstractmethod
    async def act(self, turn: Turn) -> Action: ...

    @abstractmethod
    async def leave(self, conclusion: Conclusion) -> None:
        """Tell it how things ended. This doesn't wait for an answer."""

    @abstractmethod
    def outage(self) -> float:
        """The seconds for which the network has been down since `begin`."""
