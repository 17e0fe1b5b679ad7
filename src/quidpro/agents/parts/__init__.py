"""The parts that agents are composed of, and what a part of your own needs. It is also `quidpro.parts`."""

from quidpro.agents.bidding import count_above
from quidpro.agents.parts.acceptance import AllOf, AnyOf, Constant, LastChance, Next, Time, Window
from quidpro.agents.parts.bayesian import Bayesian
from quidpro.agents.parts.belief import Belief
from quidpro.agents.parts.brinkmanship import Brinkmanship
from quidpro.agents.parts.checked import appeal, demand, favourite, normalise
from quidpro.agents.parts.counting import Frequency, WindowedFrequency
from quidpro.agents.parts.declared import Declared, FairShare
from quidpro.agents.parts.influence import ExpectedUtility
from quidpro.agents.parts.mind import Mind
from quidpro.agents.parts.offering import Micro, NiceTitForTat, TimeBased, TitForTat, TradeOff, Zeuthen
from quidpro.agents.parts.part import Acceptance, Bidding, Model
from quidpro.agents.parts.weights import Weights

__all__ = [
    "Acceptance",
    "AllOf",
    "AnyOf",
    "Bayesian",
    "Belief",
    "Bidding",
    "Brinkmanship",
    "Constant",
    "Declared",
    "ExpectedUtility",
    "FairShare",
    "Frequency",
    "LastChance",
    "Micro",
    "Mind",
    "Model",
    "Next",
    "NiceTitForTat",
    "Time",
    "TimeBased",
    "TitForTat",
    "TradeOff",
    "Weights",
    "Window",
    "WindowedFrequency",
    "Zeuthen",
    "appeal",
    "count_above",
    "demand",
    "favourite",
    "normalise",
]  # fmt: skip
