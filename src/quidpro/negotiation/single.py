"""One negotiation, on the fastest loop that can play it."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np

from quidpro.errors import InputError, listing
from quidpro.negotiation import async_loop, compiled_loop, python_loop
from quidpro.negotiation.agent import Agent
from quidpro.negotiation.arena import Arena
from quidpro.negotiation.compiled_loop import Fixtures
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.protocols import MONOTONIC_CONCESSION, PROTOCOLS, TAU, tau
from quidpro.negotiation.referee import FAULT
from quidpro.negotiation.result import Negotiation
from quidpro.negotiation.rules import Rules
from quidpro.negotiation.seeding import global_generators_kept, seed_global_generators
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import NEGOTIATION, NOBODY, Fault, Watch
from quidpro.scenarios.scenario import Scenario

_in_use: WeakValueDictionary[Scenario, Arena] = WeakValueDictionary()


@lru_cache(maxsize=4)
def arena_of(scenario: Scenario) -> Arena:
    """Negotiations share their tables if they run at once, or one after another on the same few scenarios."""
    return _in_use.get(scenario) or _in_use.setdefault(scenario, Arena(scenario))


def check_rules(rules: Rules, entrants: Sequence[Entrant], parties: int) -> None:
    """Refuse what the protocol, or an agent in another process, can't play."""
    if PROTOCOLS[rules.protocol].number == TAU and parties > tau.MOST_PARTIES:
        raise InputError(f"tau takes at most {tau.MOST_PARTIES} parties, not {parties}")
    for entrant in entrants:
        if entrant.stands_in:
            if rules.information == "full":
                raise InputError(f"{entrant.name} plays over MQTT, where no agent is sent another party's utility")
            if rules.protocol not in (known := entrant.kind.protocols(entrant.parameters)):  # type: ignore[attr-defined]
                raise InputError(f"{entrant.name} can't play {rules.protocol}; its hello names only {listing(known)}")


def check_seats(scenario: Scenario, entrants: Sequence[Entrant], first: int, rules: Rules) -> None:
    check_rules(rules, entrants, len(scenario.parties))
    if len(entrants) != len(scenario.parties):
        parties = listing(party.name for party in scenario.parties)
        raise InputError(f"{scenario.name} needs an agent for each of its parties ({parties}), not {len(entrants)}")
    for party, entrant in zip(scenario.parties, entrants, strict=True):
        if party.private and not entrant.private:
            raise InputError(
                f"party {party.name!r} is private, so its agent must be mqtt:NAME, served with `--utility`; "
                f"{entrant.name} is not"
            )
    if scenario.private and (rules.information == "full" or PROTOCOLS[rules.protocol].number == MONOTONIC_CONCESSION):
        scenario.require_utilities("full information" if rules.information == "full" else rules.protocol)
    if first not in range(len(entrants)):
        raise InputError(f"the first mover must be a seat from 0 to {len(entrants) - 1}, not {first}")


def play_here(
    scenario: Scenario,
    entrants: Sequence[Entrant],
    rules: Rules,
    seed: int,
    first: int = 0,
    compiled: bool = True,
    repeat: int = 0,
) -> Negotiation:
    """Play in this process. The result is that of a tournament with the same seed."""
    arena, fixture = _set_up(scenario, entrants, rules, seed, first, repeat)
    watch = Watch(np.array([-1, -1, NOBODY]).data, rules)
    if all(entrant.built_in for entrant in entrants):
        transcript = play_fixture(arena, entrants, fixture, watch, compiled)
    else:
        with global_generators_kept(), watch.alarm():
            transcript = play_fixture(arena, entrants, fixture, watch, compiled)
    return Negotiation(scenario, tuple(entrant.name for entrant in entrants), first, rules, transcript)


async def play_async(
    scenario: Scenario, entrants: Sequence[Entrant], rules: Rules, seed: int, first: int, compiled: bool
) -> Negotiation:
    """Play on the running event loop, with the same result."""
    if compiled and rules.seconds is None and all(entrant.built_in for entrant in entrants):
        await asyncio.sleep(0)
        return play_here(scenario, entrants, rules, seed, first)
    arena, fixture = _set_up(scenario, entrants, rules, seed, first, 0)
    transcript = await async_loop.play(arena, entrants, first, int(fixture.seeds[0]), rules)
    return Negotiation(scenario, tuple(entrant.name for entrant in entrants), first, rules, transcript)


def _set_up(
    scenario: Scenario, entrants: Sequence[Entrant], rules: Rules, seed: int, first: int, repeat: int
) -> tuple[Arena, Fixtures]:
    arena = arena_of(scenario)
    check_seats(scenario, entrants, first, rules)
    lineups, firsts, zero = np.arange(len(entrants))[None], np.array([first]), np.zeros(1, np.int64)
    return arena, Fixtures(zero, lineups, firsts, arena.seeds(seed, entrants, lineups, firsts, zero + repeat))


def play_fixture(
    arena: Arena,
    entrants: Sequence[Entrant],
    fixture: Fixtures,
    watch: Watch,
    compiled: bool,
    known: Fault | None = None,
    judge: python_loop.Judge | None = None,
) -> Transcript:
    """Play the one row of `fixture`."""
    seated = [entrants[index] for index in fixture.lineups[0].tolist()]
    watch.beat[NEGOTIATION] = int(fixture.ids[0])
    compiled = compiled and all(entrant.compiled and entrant.kind.finish is Agent.finish for entrant in seated)
    if compiled and not known and not judge and watch.rules.seconds is None:
        seed_global_generators(seated, int(fixture.seeds[0]))
        outcomes = compiled_loop.play(arena, entrants, fixture, watch)
        if outcomes is not None and outcomes.endings[0] != FAULT:
            return compiled_loop.transcript(arena, outcomes)
    return python_loop.play(arena, seated, int(fixture.firsts[0]), int(fixture.seeds[0]), watch, known, judge)
