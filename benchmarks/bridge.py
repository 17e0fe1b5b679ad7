"""NegMAS's negotiators under quidpro's referee: how many play, whether they play alike, and how fast.

Name the parts to run, of `survey`, `offers`, `speed` and `discounts`. Without names, all are run.
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import peer
from common import FIELD, GENIUS, load, print_header, print_row, timed

import quidpro
from quidpro.agents.bridge import PORTS, catalogue
from quidpro.agents.bridge.twin import course_here, course_in_negmas, play_in_negmas

OPPONENT = "negmas.sao:BoulwareTBNegotiator"
TIME_BASED = [f"negmas.sao:{name}TBNegotiator" for name in ("Boulware", "Linear", "Conceder")]
ROUNDS = 20
GROUPS = {"negmas_genius_agents": 3, "negmas_negolog": 1}  # some of NegoLog's take a second to negotiate


def with_terms(scenario: quidpro.Scenario, name: str, **terms: float) -> quidpro.Scenario:
    return quidpro.Scenario([replace(party, **terms) for party in scenario.parties], name)


PLAIN = with_terms(quidpro.load_scenario(GENIUS / "anac2010_ItexvsCypress"), "plain", reservation=0.2)
DISCOUNTED = with_terms(quidpro.load_scenario(GENIUS / "anac2011_Laptop"), "discounted", reservation=0.3, discount=0.7)


@cache
def in_negmas(name: str, scenario: quidpro.Scenario, seed: int, first: int):
    """Its offers and agreement in `SAOMechanism`, or else the error that it made there."""
    try:
        mechanism = play_in_negmas(scenario, [name, OPPONENT], ROUNDS, seed, first)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return mechanism.state.error_details if mechanism.state.has_error else course_in_negmas(mechanism)


def error_in_negmas(name: str) -> str | None:
    runs = (in_negmas(name, PLAIN, 0, 0), in_negmas(name, DISCOUNTED, 0, 1))
    return next((run for run in runs if isinstance(run, str)), None)


def ports() -> dict[str, list[str]]:
    return {module: [f"{module}:{name}" for name in catalogue.negotiators()[module]] for module in PORTS}


def survey() -> None:
    """Round robins of a few ports and `boulware`, on a plain scenario and a discounted one."""
    problems = []
    print_header("Package", "Negotiators", "Run in NegMAS", "No fault here", "Negotiations")
    for module, names in ports().items():
        problems += [(name, "NegMAS", error) for name in names if (error := error_in_negmas(name))]
        running, faulty, played = [name for name in names if not error_in_negmas(name)], {}, 0
        for start in range(0, len(running), GROUPS[module]):
            agents = [*running[start : start + GROUPS[module]], "boulware"]
            results = quidpro.tournament([PLAIN, DISCOUNTED], agents, rounds=ROUNDS, workers=1, progress=False)
            faulty |= {fault.agent: f"{fault.kind}: {fault.message}" for fault in results.faults}
            played += results.negotiations
        problems += [(name, "quidpro", cause) for name, cause in faulty.items()]
        sound = len(running) - len(faulty)
        print_row(module, len(names), len(running), f"{sound} ({sound / len(running):.0%})", f"{played:,}")
    if problems:
        print_header("Negotiator", "Fails in", "Cause")
        for problem in problems:
            print_row(*problem)


def offers() -> None:
    """A negotiator counts as deterministic if three seeds give it one course in NegMAS."""
    names = [name for names in ports().values() for name in names if not error_in_negmas(name)]
    print_header("Scenario", "Deterministic", "Same offers here", "Stochastic", "Same offers under one seed")
    different = []
    for scenario, first in ((PLAIN, 0), (DISCOUNTED, 1)):
        counts, alike = Counter(), Counter()
        for name in names:
            theirs = in_negmas(name, scenario, 0, first)
            fixed = all(in_negmas(name, scenario, seed, first) == theirs for seed in (1, 2))
            ours = course_here(quidpro.negotiate(scenario, [name, OPPONENT], rounds=ROUNDS, seed=0, first=first))
            counts[fixed] += 1
            alike[fixed] += ours == theirs
            different += [] if ours == theirs else [f"{name} ({scenario.name})"]
        print_row(scenario.name, counts[True], alike[True], counts[False], alike[False])
    print(f"\nDifferent: {', '.join(different) or 'none'}.")


def speed() -> None:
    """One worker each. Our time includes the records and the report; NegMAS's has no statistics or figures."""
    scenarios, repeats = [load(folder) for folder in peer.TOURNAMENT], 10
    agents = [quidpro.entrant(name, name.partition(":")[2]) for name in TIME_BASED]
    kinds = {agent.name: quidpro.to_negmas(agent) for agent in agents}
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"rounds": 100, "repeats": repeats, "workers": 1, "progress": False}
        seconds, ours = timed(lambda: quidpro.tournament(scenarios, agents, **settings))
        their_seconds, theirs = timed(lambda: peer.tournament(scenarios, kinds, Path(scratch), -1, 100, repeats), 1)
    rate, their_rate = ours.negotiations / seconds, len(theirs.details) / their_seconds
    print_header("NegMAS's time-based agents", "Negotiations", "Seconds", "A second", "quidpro's ratio")
    cells = (len(theirs.details), f"{their_seconds:.2f}", f"{their_rate:.0f}", f"**{rate / their_rate:.1f}×**")
    print_row("In NegMAS", *cells)
    print_row("In quidpro", ours.negotiations, f"{seconds:.2f}", f"{rate:.0f}", "")
    print(f"\n{peer.same_deals(theirs.details, ours, list(kinds))}")


def discounts() -> None:
    """What the field gets against our time-based agents, by how it is told of its discount."""
    scenarios = [quidpro.load_scenario(GENIUS / f"anac2012_{name}") for name in ("LaptopA", "ItexvsCypressB")]
    scenarios = [with_terms(each, each.name, discount=discount) for each, discount in product(scenarios, (0.5, 0.75))]
    print_header("Mean utility", "Utilities shrink, as in NegMAS", "With `discounting=False`")
    for name in FIELD:
        means = []
        for discounting in (True, False):
            agent, paid = quidpro.entrant(name, discounting=discounting), []
            for scenario, other, seat in product(scenarios, ("boulware", "linear"), (0, 1)):
                agents = [agent, other][:: -1 if seat else 1]
                paid.append(quidpro.negotiate(scenario, agents, rounds=50).utilities[seat])
            means.append(f"{np.mean(paid):.3f}")
        print_row(name, *means)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (survey, offers, speed, discounts)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
