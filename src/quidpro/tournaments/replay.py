"""The trace of any recorded negotiation. No user's code is run."""

import json
from sqlite3 import Connection

from quidpro import agents as built_ins
from quidpro.agents.names import resolve
from quidpro.documents import validate
from quidpro.errors import InputError
from quidpro.negotiation.result import Negotiation
from quidpro.negotiation.single import play_here
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import Fault
from quidpro.scenarios.analysis import solve
from quidpro.tournaments import store
from quidpro.tournaments.batches import Trace
from quidpro.tournaments.settings import Settings
from quidpro.tournaments.stored import StoredScenario


def replay(connection: Connection, id: int) -> Negotiation:
    """Built-in agents play again from the seed, and are checked against the record. Other traces are stored."""
    query = "SELECT ending, rounds, time, agreement FROM negotiations WHERE id = ?"
    if not (record := connection.execute(query, [id if 0 < id < 2**63 else 0]).fetchone()):
        low, high = connection.execute("SELECT min(id), max(id) FROM negotiations").fetchone()
        raise InputError(
            f"there is no negotiation {id}; " + (f"ids run from {low} to {high}" if low else "none was played")
        )
    scenario_id, seats, first, repeat = connection.execute(
        "SELECT scenario, seats, first_mover, first_repeat + ?1 - first_id FROM pairings "
        "WHERE first_id <= ?1 ORDER BY first_id DESC LIMIT 1",
        [id],
    ).fetchone()
    stored, settings = (StoredScenario(connection, scenario_id), validate(store.fact(connection, "settings"), Settings))
    agents = [
        connection.execute("SELECT name, built_in FROM agents WHERE id = ?", [a]).fetchone() for a in json.loads(seats)
    ]
    if trace := connection.execute("SELECT moves, rows, worth, times FROM traces WHERE id = ?", [id]).fetchone():
        moves, rows, worth, times = Trace(*trace).arrays(len(stored.space().issues), len(agents))
        fault = connection.execute(
            "SELECT seat, round, kind, message, traceback FROM faults WHERE id = ?", [id]
        ).fetchone()
        scenario = stored.scenario(rows, worth)
        transcript = Transcript(*record[:3], moves, rows, times, fault and Fault(*fault))  # type: ignore[call-arg]
    else:
        scenario = stored.scenario(None, None)
        entrants = []
        for name, built_in in agents:
            kind, parameters = json.loads(built_in)
            entrants.append(resolve(getattr(built_ins, kind), name, parameters))
        again = play_here(scenario, entrants, settings, settings.seed, first, repeat=repeat)
        transcript = again.transcript
        deal = None if again.deal is None else again.deal.astype("<f8").tobytes()
        if (transcript.ending, transcript.rounds, transcript.time, deal) != record:
            made_by = store.fact(connection, "version")
            raise InputError(f"negotiation {id} plays differently now; replay it with quidpro {made_by}, which made it")
    analysis = solve(scenario, front) if (front := stored.known_front()) else None
    return Negotiation(scenario, tuple(name for name, _ in agents), first, settings, transcript, analysis)
