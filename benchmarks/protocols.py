"""Each protocol on one core: its speed and its deals, and then beside NegMAS where that has the protocol.

Rates are of separate calls of `negotiate`, after the first has sorted the scenario. NegMAS's are of `Mechanism.run`.
"""

import os
import time
from collections.abc import Callable

import numpy as np
import peer
from common import print_header, print_row, timed
from negmas.gb import TAUMechanism
from negmas.gb.negotiators import CABNegotiator
from negmas.negotiators import BinaryComparatorNegotiator
from negmas.sao import BoulwareTBNegotiator
from negmas.st import HillClimbingSTMechanism

import quidpro
from quidpro.negotiation.result import thread_of

ROWS = (
    ("alternating-offers", "boulware,boulware", "private"),
    ("monotonic-concession", "boulware,boulware", "private"),
    ("monotonic-concession", "zeuthen,zeuthen", "full"),
    ("single-text", "hill-climber,hill-climber", "private"),
    ("single-text", "annealer,annealer", "private"),
    ("multiple-offers", "boulware,boulware", "private"),
    ("tau", "slow-concession,slow-concession", "private"),
    ("one-to-many", "shopper,boulware,boulware,boulware", "private"),
)


def scenarios(parties: int) -> list[quidpro.Scenario]:
    recipe = {"issues": 4, "values": 5, "opposition": 0.8, "reservation": 0.2, "parties": parties}
    return [quidpro.generate_scenario(**recipe, seed=seed) for seed in range(30)]


def play(games: list[quidpro.Scenario], agents: str, **settings: object) -> tuple[float, float, list]:
    """Moves a second, milliseconds a negotiation, and the results."""
    runs = [timed(lambda game=game: quidpro.negotiate(game, agents, **settings), 5) for game in games]
    seconds, results = sum(seconds for seconds, _ in runs), [result for _, result in runs]
    return sum(len(result.transcript.moves) for result in results) / seconds, 1000 * seconds / len(games), results


def distances(scenario: quidpro.Scenario, utilities: object) -> tuple[float, float]:
    analysis = quidpro.analyse(scenario)
    to_front = np.linalg.norm(analysis.pareto_front - utilities, axis=1).min()
    return to_front, np.linalg.norm(np.subtract(analysis.nash.utilities, utilities))


def own_rows() -> None:
    print_header("Protocol", "Agents", "Moves/s", "Python loop", "Moves", "Deals", "To front", "To Nash")
    for protocol, agents, information in ROWS:
        games, terms = scenarios(agents.count(",") + 1), {"protocol": protocol, "information": information}
        (fast, _, results), (slow, *_) = play(games, agents, **terms), play(games[:10], agents, compiled=False, **terms)
        pairs = [(thread_of(r.scenario, r.seller or 1), np.take(r.undiscounted, [0, r.seller or 1])) for r in results]
        front, nash = np.mean([distances(*pair) for pair in pairs], axis=0)
        moves, deals = np.mean([(len(r.transcript.moves), r.agreement is not None) for r in results], axis=0)
        cells = f"{fast:,.0f}", f"{slow:,.0f}", f"{moves:,.0f}", f"{deals:.0%}", f"{front:.3f}", f"{nash:.3f}"
        print_row(protocol, agents.replace(",", ", "), *cells)


def alternate(game: quidpro.Scenario) -> Callable[[], object]:
    table = peer.Table(game)
    return lambda: table.negotiate((BoulwareTBNegotiator,) * 2, 0, 1000).agreement


def seated(mechanism: type, negotiator: type) -> Callable[[quidpro.Scenario], Callable[[], object]]:
    def prepare(game: quidpro.Scenario) -> Callable[[], object]:
        theirs = peer.to_negmas(game)
        session = mechanism(outcome_space=theirs.outcome_space, n_steps=1000)
        for utility in theirs.ufuns:
            session.add(negotiator(), preferences=utility)
        # Its hill climber wraps the agreement in another tuple.
        return lambda: getattr(session.run(), "current_offer" if mechanism is HillClimbingSTMechanism else "agreement")

    return prepare


def peer_rows() -> None:
    """Both mediators draw at random, so single text's deals can be compared only by their distance to the front.

    NegMAS's stops at a local optimum, and quidpro's plays all 1,000 rounds.
    """
    print_header("Protocol", "NegMAS, ms", "quidpro, ms", "", "Same deal", "To front: NegMAS", "quidpro")
    games = scenarios(2)[:10]
    for protocol, agent, prepare in (
        ("alternating-offers", "boulware", alternate),
        ("single-text", "hill-climber", seated(HillClimbingSTMechanism, BinaryComparatorNegotiator)),
        ("tau", "slow-concession", seated(TAUMechanism, CABNegotiator)),
    ):
        sessions, started = list(map(prepare, games)), time.perf_counter()
        theirs = [session() for session in sessions]
        their_ms = 1000 * (time.perf_counter() - started) / len(games)
        _, our_ms, results = play(games, f"{agent},{agent}", protocol=protocol)
        ours = [result.agreement for result in results]
        fronts = [f"{np.mean(list(map(to_front, games, deals))):.3f}" for deals in (theirs, ours)]
        same = f"{sum(a == b for a, b in zip(ours, theirs, strict=True))} of {len(games)}"
        print_row(protocol, f"{their_ms:,.1f}", f"{our_ms:.2f}", f"**{their_ms / our_ms:,.0f}×**", same, *fronts)


def to_front(game: quidpro.Scenario, deal: tuple | None) -> float:
    return distances(game, [party.utility(deal) if deal else party.reservation for party in game.parties])[0]


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    own_rows()
    peer_rows()
