"""The disclosure stage: the parties declare in turn, before the first move."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from quidpro.disclosure.names import Named
from quidpro.disclosure.strategy import DisclosureStrategy, Insider
from quidpro.errors import InputError, located
from quidpro.negotiation.entrant import text_key
from quidpro.negotiation.forum import Announcement, Staged
from quidpro.preferences.declaration import Declaration
from quidpro.preferences.projection import sample_of
from quidpro.preferences.utility import CallableUtility, Utility
from quidpro.scenarios.scenario import Scenario

Payoff = Callable[[Staged, int], float]
"""What a seat truly gets in a staged scenario."""


class Manner(NamedTuple):
    """What a study makes of every declaration."""

    public: bool = True
    verified: bool = False
    overheard: bool = False
    """Whether later speakers know even what only a mediator was told, as an auditor's liar does."""


class Stage(NamedTuple):
    scenario: Staged
    struck: frozenset[int]
    """The seats whose declarations failed verification, and were not passed on."""


def hold_stage(
    truth: Scenario,
    strategies: Sequence[Named],
    order: Sequence[int],
    seed: object,
    manner: Manner = Manner(),  # noqa: B008
    payoff: Payoff | None = None,
) -> Stage:
    """Each seat in `order` hears those before it."""
    parties, opening, struck = list(truth.parties), list[Announcement](), set[int]()

    def passed_on(seat: int, said: Declaration | None) -> list[Announcement]:
        if said is None:
            return []
        verified, party = said.verified or (manner.verified and not said.noise), truth.parties[seat].as_known
        checked = said.changed(utility=None, noise=0) if said.noise else said
        if (verified or manner.verified) and not checked.is_true_of(party.utility, party.reservation):
            return []
        if (public := said.public and manner.public, verified) != (said.public, said.verified):
            said = said.changed(public=public, verified=verified)
        return [Announcement(seat, -1, said)]

    def worth(seat: int, said: Declaration) -> float:
        assert payoff is not None
        return payoff(Staged(truth, parties, [*opening, *passed_on(seat, said)]), seat)

    for seat in order:
        party, (name, strategy) = truth.parties[seat].as_known, strategies[seat]
        heard = [said.declaration for said in opening if said.declaration.public or manner.overheard]
        random = np.random.default_rng(text_key(f"{seed} {truth.digest} {seat}"))
        me = Insider(party.utility, party.reservation, heard, random, partial(worth, seat) if payoff else None)
        with located(f"strategy {name!r} of {party.name!r}"):
            said, acted_on = _asked(strategy, me)
        opening.extend(announced := passed_on(seat, said))
        if said is not None and not announced:
            struck.add(seat)
        if acted_on is not party.utility:
            parties[seat] = replace(parties[seat], known=acted_on)
    return Stage(Staged(truth, parties, opening), frozenset(struck))


def _asked(strategy: DisclosureStrategy, me: Insider) -> tuple[Declaration | None, Utility]:
    try:
        said = strategy.declare(me)
        if not isinstance(said, Declaration | None):
            raise InputError(f"`declare` must return a quidpro.Declaration or None, not {type(said).__name__}")
        acted_on = strategy.act_on(me, said)
        if said is not None:
            said.check(me.space)
        for utility in (said and said.utility, acted_on):
            if isinstance(utility, CallableUtility):  # so that its errors are told as the strategy's
                utility.evaluate(sample_of(me.space))
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})") from error
    if not isinstance(acted_on, Utility):
        raise InputError(f"`act_on` must return a Utility, not {type(acted_on).__name__}")
    return said, acted_on
