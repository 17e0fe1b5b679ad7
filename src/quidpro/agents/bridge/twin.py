"""The same negotiation in NegMAS's own `SAOMechanism`, to check the bridge against."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from negmas.sao import SAOMechanism

from quidpro.agents.bridge import NEGOTIATOR
from quidpro.agents.bridge.chance import Generators
from quidpro.agents.bridge.exported import negotiator_class
from quidpro.agents.bridge.preferences import negmas_scenario
from quidpro.agents.names import AgentLike, resolve
from quidpro.negotiation.course import order_of_play
from quidpro.negotiation.result import Negotiation
from quidpro.negotiation.rules import Rules
from quidpro.negotiation.single import arena_of
from quidpro.scenarios.scenario import Scenario


class _Seeded(SAOMechanism):
    """Each negotiator draws from the stream that its seat would have under our referee."""

    streams: dict[str, Generators]

    def _safe_counter(self, negotiator: Any, *args: Any, **kwargs: Any) -> Any:
        with self.streams[negotiator.id]:
            return super()._safe_counter(negotiator, *args, **kwargs)

    def _call(self, negotiator: Any, *args: Any, **kwargs: Any) -> Any:
        with self.streams[negotiator.id]:
            return super()._call(negotiator, *args, **kwargs)


def play_in_negmas(scenario: Scenario, agents: Sequence[AgentLike], rounds: int, seed: int = 0, first: int = 0) -> Any:
    """Gives the finished mechanism. None of the shortcuts that negotiators get in our seats is used."""
    entrants, arena, theirs = [resolve(agent) for agent in agents], arena_of(scenario), negmas_scenario(scenario)
    seats = np.arange(len(entrants))[None]
    seed = int(arena.seeds(seed, entrants, seats, np.array([first]), np.zeros(1, np.int64))[0])
    mechanism = _Seeded(outcome_space=theirs.outcome_space, n_steps=rounds)
    mechanism.streams = {}
    for seat in order_of_play(first, len(entrants)):
        own, parameters = arena.briefing(seat, Rules(), seed).seed, dict(entrants[seat].parameters)
        stream = mechanism.streams[name := f"seat-{seat}"] = Generators(own)
        stream.restart()
        with stream:
            kind = parameters.pop(NEGOTIATOR, None)
            negotiator = kind(**parameters) if kind else negotiator_class(entrants[seat])(seed=own)
        negotiator.id = negotiator.name = name
        mechanism.add(negotiator, ufun=theirs.ufuns[seat])
    mechanism.run()
    return mechanism


def course_in_negmas(mechanism: Any) -> tuple[list[Any], Any]:
    """The offers in order, and the agreement."""
    return [tuple(offer) for offer in mechanism.offers if offer], mechanism.agreement and tuple(mechanism.agreement)


def course_here(negotiation: Negotiation) -> tuple[list[Any], Any]:
    return [move.outcome for move in negotiation.trace if move.action == "offer"], negotiation.agreement
