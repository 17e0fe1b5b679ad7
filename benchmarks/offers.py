"""Offers a second on one core: three time-based agents in all 18 pairings, with 1,000 rounds.

NegMAS sorts each scenario beforehand, off the clock, and keeps no records. quidpro is timed twice: as a
whole tournament, with its sorting, store and report, and as separate calls of `negotiate`.
"""

import os
from itertools import product

import peer
import plain_agents
from common import load, print_header, print_row, timed
from negmas.sao import BoulwareTBNegotiator, ConcederTBNegotiator, LinearTBNegotiator

import quidpro

ROUNDS = 1000
SCENARIOS = ("anac2011_Laptop", "anac2011_Camera", "anac2010_Travel", "anac2011_Energy")
BUILT_IN = {"boulware": BoulwareTBNegotiator, "linear": LinearTBNegotiator, "conceder": ConcederTBNegotiator}
PLAIN = {plain_agents.Late: peer.Late, plain_agents.Even: peer.Even, plain_agents.Early: peer.Early}


def compare(scenario: quidpro.Scenario, table: peer.Table, agents: dict, repeats: int) -> None:
    games = list(product(product(agents, repeat=2), (0, 1)))
    their_seconds, theirs = timed(
        lambda: [table.negotiate(tuple(map(agents.get, pair)), first, ROUNDS) for pair, first in games]
    )
    call_seconds, ours = timed(
        lambda: [quidpro.negotiate(scenario, pair, first=first, rounds=ROUNDS) for pair, first in games], 21
    )
    run_seconds, _ = timed(
        lambda: quidpro.tournament(
            scenario, agents, rounds=ROUNDS, repeats=repeats, self_play=True, workers=1, progress=False
        )
    )
    offers = [[move for move in result.trace if move.action == "offer"] for result in ours]
    # Tied outcomes may come in another order, so offers are compared by their worth to the proposer.
    gap = max(
        abs(move.utilities[move.seat] - scenario.utilities[move.seat](outcome))
        for mine, mechanism in zip(offers, theirs, strict=True)
        for move, (_, outcome) in zip(mine, mechanism.trace, strict=False)
    )
    their_count, our_count = sum(len(mechanism.trace) for mechanism in theirs), sum(map(len, offers))
    their_rate = their_count / their_seconds
    rates = (our_count * repeats / run_seconds, our_count / call_seconds)
    cells = [text for rate in rates for text in (f"{rate:,.0f}", f"**{rate / their_rate:,.0f}×**")]
    print_row(scenario.name, f"{their_rate:,.0f}", *cells, f"{their_count:,} / {our_count:,}", f"{gap:.0e}")


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    scenarios = [load(folder) for folder in SCENARIOS]
    tables = [peer.Table(scenario) for scenario in scenarios]
    for title, agents, repeats in (("Built-in", BUILT_IN, 10_000), ("Plain Python", PLAIN, 400)):
        print_header(title, "NegMAS", "`tournament`", "", "`negotiate`", "", "Offers made", "Largest gap")
        for scenario, table in zip(scenarios, tables, strict=True):
            compare(scenario, table, agents, repeats)


if __name__ == "__main__":
    main()
