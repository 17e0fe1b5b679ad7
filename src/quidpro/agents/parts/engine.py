"""The strategy of every composed agent: keep the records, then ask the model and the two rules."""

import numpy as np
from numba.extending import register_jitable

from quidpro.agents.bidding import count_above, floor, lean
from quidpro.agents.parts import concession
from quidpro.agents.parts.belief import Belief
from quidpro.agents.parts.mind import (
    BEST,
    BEST_RUNG,
    COLUMNS,
    DISTINCT,
    EXPONENT,
    FIRST,
    FRESH,
    RESERVATION,
    SEEN,
    Mind,
)
from quidpro.agents.parts.part import Acceptance, Bidding, Model, accepts, bid, learn, packed
from quidpro.frozen import Floats
from quidpro.negotiation.agent import Agent
from quidpro.negotiation.compiled_agent import KEY, LEVELS, UTILITY, Seat
from quidpro.negotiation.contracts import shaped
from quidpro.negotiation.protocols import ALTERNATING_OFFERS, SINGLE_TEXT, TAU
from quidpro.negotiation.referee import ACCEPT, WALK_AWAY, time_in
from quidpro.preferences.chance import mix
from quidpro.preferences.issues import Discrete
from quidpro.preferences.space import OutcomeSpace

# The memory starts with these. The rest is stretches, and the slots from `_ISSUES` on hold where each begins.
_WIDTH, _PREVIOUS, _OPENS, _ROUND, _TIME, _PACE, _ISSUES, _OPPONENTS, _ESTIMATES, _KEYS, _DIARY, _PARTS = range(12)
_MOST_KEYS = 2048
_MOST_TIES = 4096
_CLOCK_MARGIN = 0.01  # of a deadline in seconds, which it does not count on


def starting_memory(agent: Agent, bidding: Bidding, acceptance: Acceptance, model: Model | None) -> Floats:
    space, others = agent.space, agent.parties - 1
    width = int(space.level_counts.max()) if model else 0
    keys = 1 << min(4 * min(agent._briefing.rules.most_rounds, len(agent.ladder)), _MOST_KEYS - 1).bit_length()
    stretches = [
        np.column_stack([space.level_counts, [not isinstance(issue, Discrete) for issue in space.issues]]).ravel(),
        np.tile([0, 0, 0, -np.inf, -np.inf, -1, *concession.PRIOR, 0, 0], others),
        np.zeros(others * len(space.issues) * width),
        np.full(others * keys, -1),
        np.zeros(concession.diary_size(others, len(space.issues)) if model else 0),
        packed([bidding, acceptance, *([model] if model else [])], agent),
    ]
    starts = _PARTS + 1 + np.cumsum([0, *map(len, stretches[:-1])])
    return np.concatenate([[width, -1, 0, -1, 0, 0], starts, *stretches])


def beliefs_in(memory: Floats, space: OutcomeSpace, others: int) -> list[Belief]:
    starts = memory[_OPPONENTS : _KEYS + 1].astype(int)
    records, tables = memory[starts[0] : starts[1]].reshape(others, -1).tolist(), memory[starts[1] : starts[2]].copy()
    tables = tables.reshape(others, len(space.issues), -1)
    return [Belief(space, table, row[RESERVATION], row[EXPONENT]) for table, row in zip(tables, records, strict=True)]


def model_memory(memory: Floats) -> Floats:
    parts = memory[int(memory[_PARTS]) :]
    return parts[int(parts[-1 + 3 * 3]) : int(parts[3 * 3])]


def forget_rungs(seat: Seat, best_rung: int) -> None:
    """After a change of ladder. `best_rung` is that of the best offer that it has had."""
    memory, start = seat.memory, int(seat.memory[_OPPONENTS])
    records = memory[start : start + COLUMNS * len(seat.stances)].reshape(-1, COLUMNS)
    memory[_PREVIOUS] = -1
    records[:, BEST_RUNG] = np.where(records[:, BEST] == seat.utilities[best_rung], best_rung, -1)


@register_jitable(inline="always")
def mind_of(seat: Seat, round: int, time: float, offered: float, chances: float, planned: float) -> Mind:
    memory, others, issues = seat.memory, len(seat.stances), seat.levels.shape[1]
    width = int(memory[_WIDTH])
    return Mind(
        round, time, offered, chances, int(memory[_PREVIOUS]), planned,
        shaped(memory[int(memory[_OPPONENTS]) :], (others, COLUMNS)),
        shaped(memory[int(memory[_ESTIMATES]) :], (others, issues, width)),
        shaped(memory[int(memory[_ISSUES]) :], (issues, 2)),
    )  # fmt: skip


@lean
def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
    memory, chances = seat.memory, _chances(seat, round, time, offered)
    mind, parts = mind_of(seat, round, time, offered, chances, np.nan), memory[int(memory[_PARTS]) :]
    _take_note(seat, mind, memory[int(memory[_KEYS]) : int(memory[_DIARY])])
    if memory[_WIDTH]:
        learn(parts, 2, seat, mind)
        concession.follow(seat, mind, memory[int(memory[_DIARY]) : int(memory[_PARTS])])
    if seat.utilities[0] < seat.reservation:
        return ACCEPT.value if offered >= seat.reservation else WALK_AWAY.value
    move = bid(parts, 0, seat, mind)
    if move >= len(seat.utilities) or move < WALK_AWAY.value:  # for the referee to judge
        return move
    if move >= 0 and seat.utilities[move] < seat.reservation:
        move = count_above(seat, seat.reservation) - 1
    planned = seat.utilities[move] if move >= 0 else seat.reservation
    if accepts(parts, 1, seat, mind_of(seat, round, time, offered, chances, planned)) or move == ACCEPT.value:
        if offered >= seat.reservation:
            return ACCEPT.value
        move = max(mind.previous, 0) if move == ACCEPT.value else move
    if seat.protocol != SINGLE_TEXT:  # where an offer only means no
        memory[_PREVIOUS] = move
    return move


@register_jitable
def _chances(seat: Seat, round: int, time: float, offered: float) -> float:
    """In the last round, only the opener's offer can still be answered by everyone. TAU needs a round more."""
    memory = seat.memory
    if memory[_ROUND] < 0:
        memory[_OPENS] = offered == -np.inf and seat.protocol == ALTERNATING_OFFERS
    elif round > memory[_ROUND]:
        memory[_PACE] = max(time - memory[_TIME], 0.8 * memory[_PACE])
    memory[_ROUND], memory[_TIME] = round, time
    chances = max(seat.rounds - 1 - round + memory[_OPENS] - (seat.protocol == TAU), 0.0)
    if time > time_in(round, seat.rounds) + 1e-9 and memory[_PACE] > 0:  # the clock sets the time
        chances = min(chances, max(np.floor((1 - _CLOCK_MARGIN - time) / memory[_PACE]) - 1, 0.0))
    return chances


@register_jitable
def _take_note(seat: Seat, mind: Mind, keys: Floats) -> None:
    """`keys` has one slot for each hash, so after thousands of offers an old one may pass for fresh."""
    slots = len(keys) // len(seat.stances)
    for other in range(len(seat.stances)):
        stance, record = seat.stances[other], mind.opponents[other]
        if stance[KEY] < 0:
            record[FRESH] = False
            continue
        slot = other * slots + (mix(int(stance[KEY]), 0) & (slots - 1))
        record[FRESH], keys[slot] = keys[slot] != stance[KEY], stance[KEY]
        record[DISTINCT] += record[FRESH]
        if not record[SEEN]:
            record[FIRST] = stance[UTILITY]
        record[SEEN] += 1
        if stance[UTILITY] > record[BEST]:
            record[BEST], record[BEST_RUNG] = stance[UTILITY], _rung_of(seat, stance)


@register_jitable
def _rung_of(seat: Seat, stance: Floats) -> int:
    """The rung of an acceptable offer, or -1 if it is not on the ladder."""
    end = count_above(seat, stance[UTILITY]) if stance[UTILITY] >= floor(seat) else 0
    for rung in range(end - 1, max(end - _MOST_TIES, 0) - 1, -1):
        if seat.utilities[rung] != stance[UTILITY]:
            break
        issue = 0
        while issue < seat.levels.shape[1] and seat.levels[rung, issue] == stance[LEVELS + issue]:
            issue += 1
        if issue == seat.levels.shape[1]:
            return rung
    return -1
