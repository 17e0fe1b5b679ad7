"""The tables that negotiations on one scenario share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from quidpro.errors import InputError
from quidpro.frozen import Floats, Ints, read_only, remembered
from quidpro.negotiation.agent import Briefing
from quidpro.negotiation.course import Gate
from quidpro.negotiation.entrant import Entrant, text_key
from quidpro.negotiation.forum import Forum, closed_desk
from quidpro.negotiation.rules import Rules
from quidpro.preferences.chance import mix
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.pareto import evaluate_all
from quidpro.preferences.space import Outcome
from quidpro.scenarios.scenario import Party, Scenario


class Tables(NamedTuple):
    """All parties' ladders end to end, for the compiled loop. A *place* is an index into them."""

    starts: Ints
    utilities: Floats
    levels: NDArray[np.uint8]
    keys: Ints
    entries: Ints
    """For each place, its outcome's row of `worth`, which stands for that outcome in the compiled loop."""
    homes: Ints
    """For each of those rows, a place that has it."""
    worth: Floats
    """A column per party, by the utility that its agent is given."""
    reservations: Floats
    discounts: Floats


class Arena:
    """Only the referee holds it, for it knows everyone's utilities."""

    def __init__(self, scenario: Scenario) -> None:
        require_parties(scenario)
        self.scenario, self.space = scenario, scenario.space
        self.parties = tuple(party.as_known for party in scenario.parties)
        """As the agents see them. All play goes by these, and only the scores go by the scenario's own."""
        self._seated = tuple(map(_with_owner, self.parties, scenario.parties))
        self.ladders: list[Any] = [None if party.private else Ladder(party.utility) for party in self.parties]
        self.reservations = np.array([party.reservation for party in scenario.parties])
        self.discounts = np.array([party.discount for party in scenario.parties])
        self.gate = Gate(self.space)

    def briefing(self, seat: int, rules: Rules, seed: int, forum: Forum | None = None) -> Briefing:
        """Without a `forum`, an agent hears the opening declarations, and can make none."""
        parties = self.parties
        others = (*parties[seat + 1 :], *parties[:seat]) if rules.information == "full" else ()
        desk = forum.desk(seat) if forum else closed_desk(self.scenario)
        return Briefing(
            self._seated[seat], self.ladders[seat], seat, len(parties), rules, mix(seed, seat), others, desk
        )

    @cached_property
    def worth(self) -> Callable[[Outcome], list[float]]:
        """Gives every party's utility for an outcome, as its agent knows it."""
        space, utilities = self.space, self.scenario.known_utilities
        return remembered(lambda outcome: evaluate_all(utilities, np.array([space.encode(outcome)], float))[0].tolist())

    @cached_property
    def disclosed(self) -> Floats:
        """`Seat.others` of each seat, flat and end to end."""
        tables, seats = self.tables, np.arange(len(self.ladders))
        stretches = np.split(tables.entries, tables.starts[1:-1])
        parts = [tables.worth[entries][:, np.roll(seats, -seat)[1:]].T for seat, entries in enumerate(stretches)]
        return read_only(np.concatenate([part.ravel() for part in parts]))

    def seeds(self, seed: int, entrants: Sequence[Entrant], lineups: Ints, firsts: Ints, repeats: Ints) -> Ints:
        """From the run's seed, the scenario's content, the seats and the repeat, and from nothing else."""
        keys = np.array([entrant.key for entrant in entrants])
        return _seeds(text_key(f"{seed} {self.scenario.true_digest}"), keys[lineups], firsts, repeats)

    @cached_property
    def _rows(self) -> Floats:
        return np.concatenate([ladder.rows() for ladder in self.ladders])

    def rows(self, entries: Ints) -> Floats:
        return self.space.rows(entries) if self.space.listed else self._rows[entries]

    @cached_property
    def tables(self) -> Tables:
        if self.space.listed:
            keys = entries = np.concatenate([ladder.numbers for ladder in self.ladders])
            worth = np.empty((len(self.space), len(self.ladders)))
            for seat, ladder in enumerate(self.ladders):
                worth[ladder.numbers, seat] = ladder.utilities
            homes = np.empty(len(self.space), np.int64)
            homes[self.ladders[0].numbers] = np.arange(len(homes))
        else:
            keys, homes = self.space.keys(self._rows), np.arange(len(self._rows))
            _, firsts, alike = np.unique(keys, return_index=True, return_inverse=True)
            entries = firsts[alike]
            worth = evaluate_all(self.scenario.known_utilities, self._rows)
        return Tables(
            np.cumsum([0, *map(len, self.ladders)]),
            read_only(np.concatenate([ladder.utilities for ladder in self.ladders])),
            read_only(np.concatenate([ladder.levels for ladder in self.ladders]), np.uint8),
            keys,
            entries,
            homes,
            worth,
            self.reservations,
            self.discounts,
        )


def _with_owner(seen: Party, true: Party) -> Party:
    return seen if seen is true else replace(seen, owner=lambda outcome: true.utility(outcome))


def require_parties(scenario: Scenario) -> None:
    if len(scenario.parties) < 2:
        raise InputError(f"{scenario.name}: a negotiation needs two or more parties, and this has one")


@njit(cache=True)
def _seeds(root: int, keys: Ints, firsts: Ints, repeats: Ints) -> Ints:
    seeds = np.empty(len(keys), np.int64)
    for k in range(len(keys)):
        seed = root
        for key in keys[k]:
            seed = mix(seed, key)
        seeds[k] = mix(mix(seed, firsts[k]), repeats[k])
    return seeds
