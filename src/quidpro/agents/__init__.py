"""The built-in agents, finding agents by name, and checking a user's own."""

from quidpro.agents.composed import (
    Champion,
    Composed,
    ExpectedUtility,
    Ignoring,
    NiceTitForTat,
    Sceptical,
    TradeOff,
    Trusting,
)
from quidpro.agents.frequency import Frequency
from quidpro.agents.micro import Micro
from quidpro.agents.shopper import Shopper
from quidpro.agents.simple import Hardliner, Random
from quidpro.agents.slow_concession import SlowConcession
from quidpro.agents.time_based import Boulware, Conceder, Linear, TimeBased
from quidpro.agents.tit_for_tat import TitForTat
from quidpro.agents.voters import Annealer, HillClimber
from quidpro.agents.zeuthen import Zeuthen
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
    "zeuthen": Zeuthen,
    "hill-climber": HillClimber,
    "annealer": Annealer,
    "slow-concession": SlowConcession,
    "shopper": Shopper,
    "trade-off": TradeOff,
    "nice-tit-for-tat": NiceTitForTat,
    "expected-utility": ExpectedUtility,
    "trusting": Trusting,
    "sceptical": Sceptical,
    "ignoring": Ignoring,
    "champion": Champion,
}

__all__ = [
    "BUILT_IN",
    "Annealer",
    "Boulware",
    "Champion",
    "Composed",
    "Conceder",
    "ExpectedUtility",
    "Frequency",
    "Hardliner",
    "HillClimber",
    "Ignoring",
    "Linear",
    "Micro",
    "NiceTitForTat",
    "Random",
    "Sceptical",
    "Shopper",
    "SlowConcession",
    "TimeBased",
    "TitForTat",
    "TradeOff",
    "Trusting",
    "Zeuthen",
]  # fmt: skip
