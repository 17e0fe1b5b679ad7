"""Ranks agents, and sums up scenarios and faults, from the records alone."""

import json
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from quidpro.errors import listing
from quidpro.frozen import Floats
from quidpro.negotiation.referee import AGREEMENT
from quidpro.tournaments import store
from quidpro.tournaments.modelling import ANL, share_columns
from quidpro.tournaments.stored import StoredScenario, agent_names, played_scenarios

_RESAMPLES = 2000
_SHARED = ("agreement_rate", "rounds", "front_distance", "nash_distance")
_MEASURES = ("score", "utility", "welfare", *_SHARED)


@dataclass(frozen=True)
class Standing:
    """Each mean is taken within a scenario first, so that every scenario counts the same."""

    agent: str
    rank: int
    """Its place, or that of the first agent in the unbroken run above it that it is tied with."""
    score: float
    """Mean advantage, and under the score `anl-2026` its share of the models' accuracy as well."""
    low: float
    high: float
    """A 95% bootstrap interval for `score`, from resampling scenarios."""
    ties: tuple[str, ...]
    """The agents whose difference from this one has a 95% interval that includes 0."""
    utility: float
    welfare: float
    """The sum of all parties' utilities."""
    agreement_rate: float
    rounds: float
    front_distance: float
    nash_distance: float | None
    faults: int
    negotiations: int


class ScenarioSummary(NamedTuple):
    name: str
    parties: tuple[str, ...]
    negotiations: int
    agreement_rate: float
    welfare: float
    winner: str
    exact_front: bool
    deal_possible: bool
    notes: tuple[str, ...]


class FaultSummary(NamedTuple):
    """All of one agent's faults of one kind, with the first as an example."""

    agent: str
    kind: str
    total: int
    negotiation: int
    message: str
    traceback: str


class Standings(NamedTuple):
    leaderboard: tuple[Standing, ...]
    pairwise: dict[str, dict[str, float]]
    """An agent's mean advantage where another sat at the table."""
    scenarios: tuple[ScenarioSummary, ...]
    faults: tuple[FaultSummary, ...]


def standings(connection: Connection, seed: int) -> Standings:
    known = agent_names(connection)
    # In the order of their names, so that the order of entry changes no digit.
    ids = sorted(store.fact(connection, "agents"), key=known.__getitem__)
    names, column_of = [known[id] for id in ids], np.zeros(max(ids) + 1, np.int64)
    column_of[ids] = range(len(ids))
    means, summaries = [], []
    played, pair_sums, pair_counts = np.zeros(len(ids)), *np.zeros((2, len(ids), len(ids)))
    for scenario in sorted(played_scenarios(connection), key=lambda scenario: scenario.name):
        if tally := _tally(connection, scenario, column_of, names):
            means.append(tally.means)
            summaries.append(tally.summary)
            played += tally.played
            pair_sums += np.nan_to_num(tally.pairwise)
            pair_counts += ~np.isnan(tally.pairwise)
    faults = _faults(connection, known)
    pairwise = {
        names[a]: {names[b]: float(pair_sums[a, b] / pair_counts[a, b]) for b in np.flatnonzero(pair_counts[a])}
        for a in np.flatnonzero(played)
    }
    leaderboard = _rank(np.array(means), names, played, faults, seed) if means else ()
    return Standings(leaderboard, pairwise, tuple(summaries), faults)


class _Tally(NamedTuple):
    """Of one scenario. A mean of no records is NaN."""

    means: Floats
    """A row per agent, a column per measure."""
    pairwise: Floats
    played: Floats
    summary: ScenarioSummary


def _tally(connection: Connection, scenario: StoredScenario, column_of: Floats, names: list[str]) -> _Tally | None:
    parties, agents = len(scenario.parties), len(names)
    sums = [f"ending = {AGREEMENT}", "rounds", "front_distance", "nash_distance", *store.utility_columns(parties)]
    sums += share_columns(parties) if store.fact(connection, "settings").get("score") == ANL else []
    rows = connection.execute(
        f"SELECT seats, count(*), {', '.join(f'sum({column})' for column in sums)} "
        f"FROM pairings p CROSS JOIN negotiations n ON {store.SELECTED} WHERE scenario = ? GROUP BY first_id",
        [scenario.id],
    ).fetchall()
    if not rows:
        return None
    seats = column_of[json.loads(f"[{','.join(row[0] for row in rows)}]")].astype(int)
    table = np.array([row[1:] for row in rows], float)
    counts, shared, utilities = table[:, :1], table[:, 1:5], table[:, 5 : 5 + parties]
    advantages, welfare = scenario.advantages(utilities / counts) * counts, utilities.sum(axis=1)
    advantages += table[:, 5 + parties :] if table.shape[1] > 5 + parties else 0
    totals, pairs, played = (np.zeros((agents, 1 + len(_MEASURES))), np.zeros((agents, agents, 2)), np.zeros(agents))
    for seat in range(parties):
        own = np.column_stack([counts, advantages[:, seat]])
        np.add.at(totals, seats[:, seat], np.column_stack([own, utilities[:, seat], welfare, shared]))
        np.add.at(played, seats[:, seat], counts[:, 0] * (seats[:, :seat] != seats[:, [seat]]).all(axis=1))
        for other in set(range(parties)) - {seat}:
            np.add.at(pairs, (seats[:, seat], seats[:, other]), own)
    means, total = _mean(totals[:, 1:], totals[:, :1]), counts.sum()
    best = np.flatnonzero(means[:, 0] >= np.nanmax(means[:, 0]) - 1e-12)
    summary = ScenarioSummary(
        scenario.name,
        tuple(party["name"] for party in scenario.parties),
        int(total),
        float(shared[:, 0].sum() / total),
        float(welfare.sum() / total),
        listing((names[index] for index in best), 2),
        scenario.error_bound == 0,
        not np.isnan(shared[:, 3]).all(),
        tuple(scenario.notes),
    )
    return _Tally(means, _mean(pairs[..., 1], pairs[..., 0]), played, summary)


def _mean(sums: Floats, counts: Floats) -> Floats:
    return np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)


def _over_scenarios(means: Floats) -> Floats:
    return _mean(np.nansum(means, axis=0), (~np.isnan(means)).sum(axis=0))


def _rank(
    means: Floats, names: list[str], played: Floats, faults: tuple[FaultSummary, ...], seed: int
) -> tuple[Standing, ...]:
    present = np.flatnonzero(played)
    overall, scores = _over_scenarios(means)[present], means[:, present, 0]
    generator = np.random.default_rng(abs(seed))
    draws = np.array(
        [_over_scenarios(scores[generator.integers(len(scores), size=len(scores))]) for _ in range(_RESAMPLES)]
    )
    draws = np.where(np.isnan(draws), overall[:, 0], draws)
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    beats = np.array([np.quantile(draws[:, [a]] - draws, 0.025, axis=0) > 1e-12 for a in range(len(present))])
    order = np.argsort(-overall[:, 0].round(12), kind="stable").tolist()
    leaderboard: list[Standing] = []
    rank = 1
    for place, a in enumerate(order, 1):
        rank = place if beats[order[rank - 1], a] else rank
        name = names[present[a]]
        measures = {
            key: None if np.isnan(value) else value for key, value in zip(_MEASURES, overall[a].tolist(), strict=True)
        }
        leaderboard.append(
            Standing(
                agent=name,
                rank=rank,
                low=float(min(low[a], overall[a, 0])),
                high=float(max(high[a], overall[a, 0])),
                ties=tuple(names[present[b]] for b in order if b != a and not beats[a, b] and not beats[b, a]),
                faults=sum(fault.total for fault in faults if fault.agent == name),
                negotiations=int(played[present[a]]),
                **measures,  # type: ignore[arg-type]
            )
        )
    return tuple(leaderboard)


def _faults(connection: Connection, names: dict[int, str]) -> tuple[FaultSummary, ...]:
    # Beside min(), SQLite takes the bare columns from the row that has the minimum.
    rows = connection.execute(
        "SELECT json_extract(seats, '$[' || seat || ']') AS agent, kind, count(*), min(n.id), message, traceback "
        f"FROM pairings p CROSS JOIN faults n ON {store.SELECTED} "
        "GROUP BY agent, kind ORDER BY count(*) DESC, agent, kind"
    )
    return tuple(FaultSummary(names[agent], *rest) for agent, *rest in rows)
