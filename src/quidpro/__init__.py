"""Negotiation and mechanism design with several objectives.

Names load on first use, so that `quidpro --help` doesn't wait for Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_HOMES = {
    "api": "check_agent negotiate tournament",
    "agents.conformance": "AgentCheck",
    "agents.names": "entrant",
    "errors": "InputError",
    "negotiation.agent": "Action Agent Turn",
    "negotiation.compiled_agent": "CompiledAgent Seat",
    "negotiation.referee": "ACCEPT WALK_AWAY",
    "negotiation.result": "Move Negotiation",
    "preferences.additive": "AdditiveUtility",
    "preferences.issues": "Discrete Integer Real",
    "preferences.rectangles": "Rectangle RectangleUtility",
    "preferences.space": "Outcome OutcomeSpace",
    "preferences.utility": "CallableUtility TableUtility Utility",
    "reports.pages": "write_report",
    "scenarios.analysis": "Analysis analyse",
    "scenarios.files": "load_scenario save_scenario",
    "scenarios.generators": "Recipe generate_scenario",
    "scenarios.scenario": "Party Scenario",
    "tournaments.results": "Tournament load_tournament",
    "tournaments.settings": "Settings",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)

if TYPE_CHECKING:
    from quidpro.agents.conformance import AgentCheck as AgentCheck
    from quidpro.agents.names import entrant as entrant
    from quidpro.api import check_agent as check_agent
    from quidpro.api import negotiate as negotiate
    from quidpro.api import tournament as tournament
    from quidpro.errors import InputError as InputError
    from quidpro.negotiation.agent import Action as Action
    from quidpro.negotiation.agent import Agent as Agent
    from quidpro.negotiation.agent import Turn as Turn
    from quidpro.negotiation.compiled_agent import CompiledAgent as CompiledAgent
    from quidpro.negotiation.compiled_agent import Seat as Seat
    from quidpro.negotiation.referee import ACCEPT as ACCEPT
    from quidpro.negotiation.referee import WALK_AWAY as WALK_AWAY
    from quidpro.negotiation.result import Move as Move
    from quidpro.negotiation.result import Negotiation as Negotiation
    from quidpro.preferences.additive import AdditiveUtility as AdditiveUtility
    from quidpro.preferences.issues import Discrete as Discrete
    from quidpro.preferences.issues import Integer as Integer
    from quidpro.preferences.issues import Real as Real
    from quidpro.preferences.rectangles import Rectangle as Rectangle
    from quidpro.preferences.rectangles import RectangleUtility as RectangleUtility
    from quidpro.preferences.space import Outcome as Outcome
    from quidpro.preferences.space import OutcomeSpace as OutcomeSpace
    from quidpro.preferences.utility import CallableUtility as CallableUtility
    from quidpro.preferences.utility import TableUtility as TableUtility
    from quidpro.preferences.utility import Utility as Utility
    from quidpro.reports.pages import write_report as write_report
    from quidpro.scenarios.analysis import Analysis as Analysis
    from quidpro.scenarios.analysis import analyse as analyse
    from quidpro.scenarios.files import load_scenario as load_scenario
    from quidpro.scenarios.files import save_scenario as save_scenario
    from quidpro.scenarios.generators import Recipe as Recipe
    from quidpro.scenarios.generators import generate_scenario as generate_scenario
    from quidpro.scenarios.scenario import Party as Party
    from quidpro.scenarios.scenario import Scenario as Scenario
    from quidpro.tournaments.results import Tournament as Tournament
    from quidpro.tournaments.results import load_tournament as load_tournament
    from quidpro.tournaments.settings import Settings as Settings
else:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("quidpro")
        if name == "agents":
            return import_module("quidpro.agents")
        if name not in _HOME_OF:
            raise AttributeError(f"module 'quidpro' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"quidpro.{_HOME_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
