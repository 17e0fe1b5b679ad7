"""Single negotiations in a worker, where an agent can end the process or hang beyond any signal's reach."""

from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.result import Negotiation
from quidpro.negotiation.single import check_seats
from quidpro.negotiation.transcript import Transcript
from quidpro.scenarios.scenario import Scenario
from quidpro.tournaments.batches import Batch, Job
from quidpro.tournaments.pool import play_all
from quidpro.tournaments.schedule import Runs
from quidpro.tournaments.settings import Settings


def play_isolated(
    scenario: Scenario, games: Sequence[tuple[Sequence[Entrant], int]], settings: Settings
) -> Generator[Negotiation, None, None]:
    """Play each line-up with its first mover, in order and in one worker."""
    for lineup, first in games:
        check_seats(scenario, lineup, first, settings)
    entrants = list(dict.fromkeys(entrant for lineup, _ in games for entrant in lineup))
    lineups = np.array([[entrants.index(entrant) for entrant in lineup] for lineup, _ in games])
    ids = np.arange(len(games))
    batch = Batch(0, Runs(ids, np.zeros_like(ids), np.ones_like(ids), np.array([first for _, first in games]), lineups))
    with closing(play_all(Job([scenario], entrants, settings, keep_all_traces=True), [batch], 1)) as stream:
        for records in stream:
            columns = (records.ids, records.endings, records.rounds, records.times)
            for id, ending, rounds, time in zip(*(column.tolist() for column in columns), strict=True):
                lineup, first = games[id]
                moves, rows, _, times = records.traces[id].arrays(len(scenario.space.issues), len(lineup))
                transcript = Transcript(ending, rounds, time, moves, rows, times, records.faults.get(id))
                transcript = transcript._replace(declarations=records.declarations.get(id, ()))
                yield Negotiation(scenario, tuple(entrant.name for entrant in lineup), first, settings, transcript)
