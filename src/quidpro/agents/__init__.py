"""The built-in agents, finding agents by name, and checking a user's own."""

from quidpro.agents.frequency import Frequency
from quidpro.agents.micro import Micro
from quidpro.agents.simple import Hardliner, Random
from quidpro.agents.time_based import Boulware, Conceder, Linear, TimeBased
from quidpro.agents.tit_for_tat import TitForTat
from quidpro.negotiation.agent import Agent

BUILT_IN: dict[str, type[Agent]] = {
    "boulware": Boulware,
    "linear": Linear,
    "conceder": Conceder,
    "hardliner": Hardliner,
    "random": Random,
    "tit-for-tat": TitForTat,
    "micro": Micro,
    "frequency": Frequency,
}

__all__ = [
    "BUILT_IN", "Boulware", "Conceder", "Frequency", "Hardliner", "Linear", "Micro", "Random", "TimeBased",
    "TitForTat",
]  # fmt: skip
