"""One of our agents in NegMAS's `SAOMechanism`."""

import inspect
import math
import random
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar

from negmas.common import PreferencesChangeType
from negmas.sao import ResponseType, SAOCallNegotiator, SAOResponse, SAOState

from quidpro.errors import InputError
from quidpro.negotiation import background
from quidpro.negotiation.agent import Action, Briefing, Conclusion, History, PublicMove, Turn
from quidpro.negotiation.course import Gate
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.referee import ACCEPT, WALK_AWAY
from quidpro.negotiation.rules import Rules
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.space import Outcome, OutcomeSpace
from quidpro.scenarios.formats.negmas_objects import layers_of, reservation_of, space_of, utility_of, worst_of
from quidpro.scenarios.scenario import Party

_LEAST_DISCOUNT = 1e-300
_MOST_ROUNDS = 1_000_000


class Envoy(SAOCallNegotiator):
    """Plays `entrant`. Without a `seed` it draws one from `random`, which NegMAS's own seeding covers."""

    entrant: ClassVar[Entrant]

    def __init__(self, *args: Any, seed: int | None = None, **kwargs: Any) -> None:
        self._seed = seed
        self._forget()
        super().__init__(*args, **kwargs)

    def _forget(self) -> None:
        self._agent: Any = None
        self._moves: list[PublicMove] = []
        self._steps_read = self._offers_read = self._round = 0

    def on_negotiation_start(self, state: Any) -> None:
        self._forget()

    def on_negotiation_end(self, state: Any) -> None:
        if self._agent is not None:
            ending = "agreement" if state.agreement is not None else "walk-away" if state.broken else "rounds"
            history = History(self._moves.__len__, self._moves.__getitem__)
            told = Conclusion(
                ending, state.agreement and self._known(state.agreement), min(state.relative_time, 1), history
            )
            if inspect.iscoroutine(pending := self._agent.finish(told)):
                background.wait_for(pending, users=True)

    def on_preferences_changed(self, changes: list[Any]) -> None:
        """An agent's utility is fixed, so a new one takes over, with the history so far."""
        if any(change.type != PreferencesChangeType.Initialization for change in changes):
            self._agent = None

    def __call__(self, state: Any, dest: str | None = None) -> Any:
        if self.has_ufun and (changes := self.ufun.changes()):
            self.on_preferences_changed(changes)
        if self._agent is None:  # not in a callback, where NegMAS would swallow an error
            self._seat_agent()
        self._note_moves(state)
        offer = None if state.current_offer is None else self._known(state.current_offer)
        proposer = None if offer is None else self.nmi.negotiator_index(state.current_proposer)
        history = History(self._moves.__len__, self._moves.__getitem__)
        action = self._agent.act(Turn(offer, state.relative_time, self._round, proposer, history))
        action = self._gate.entry(background.wait_for(action, users=True) if self.entrant.asynchronous else action)[0]
        if action is ACCEPT and offer is None:
            raise InputError(f"{self.entrant.name} accepted when there was no offer")
        if action is ACCEPT and state.current_offer not in self._agent.space:
            action = self._agent.best
        self._moves.append(PublicMove(self._round, self._agent.seat, action))
        self._round += 1
        if action is WALK_AWAY:
            return SAOResponse(ResponseType.END_NEGOTIATION, None)
        if action is ACCEPT:
            return SAOResponse(ResponseType.ACCEPT_OFFER, state.current_offer)
        return SAOResponse(ResponseType.REJECT_OFFER, action)

    def _seat_agent(self) -> None:
        if (nmi := self.nmi) is None or not self.has_ufun:
            raise InputError(f"{self.entrant.name} needs a negotiation and a utility function")
        *discounts, inner = layers = layers_of(self.ufun)
        space = space_of(nmi.outcome_space)
        if any(layer._constraints for layer in layers) and space.listed:
            feasible = [outcome for outcome in space if all(layer.satisfies_constraints(outcome) for layer in layers)]
            space = OutcomeSpace(dict(zip(space.names, space.issues, strict=True)), feasible)
        utility = utility_of(inner, space, structured=True)
        reservation = reservation_of(layers)
        ladder = Ladder(utility)
        party = Party(self.name, utility, worst_of(utility) if reservation is None else reservation)
        party = replace(party, discount=_discount(discounts, ladder[0], nmi))
        seed = random.getrandbits(63) if self._seed is None else self._seed % 2**63
        briefing = Briefing(party, ladder, nmi.negotiator_index(self.id), nmi.n_negotiators, _rules(nmi), seed)
        self._gate, self._agent = Gate(space), self.entrant.create(briefing)

    def _known(self, offer: Any) -> Outcome:
        """NegMAS lets offers from outside the space pass. The agent sees its worst outcome, and can't accept it."""
        space = self._agent.space
        try:
            return space.decode(space.encode(offer))
        except InputError:
            return self._agent.ladder[-1]

    def _note_moves(self, state: Any) -> None:
        """From NegMAS's record of offers, since callbacks may be off. Whoever made none has accepted."""
        nmi, seat, parties = self.nmi, self._agent.seat, self._agent.parties
        steps = [past.new_offers for past in nmi.history[self._steps_read :]]
        offers = dict(list(chain(*steps, state.new_offers))[self._offers_read :])
        self._steps_read, self._offers_read = self._steps_read + len(steps), len(state.new_offers)
        ids = nmi.negotiator_ids
        for other in [*(range(seat + 1, parties) if self._round else ()), *range(seat)]:
            offer = offers.get(ids[other])
            action: Action = ACCEPT if offer is None else self._known(offer)
            if offer is not None or self._moves:
                self._moves.append(PublicMove(self._round - (other > seat), other, action))


def _steps(nmi: Any) -> int | None:
    """Where each step may be the last, the number to expect."""
    return nmi.n_steps or (math.ceil(1 / nmi.pend) if nmi.pend > 0 and nmi.time_limit == math.inf else None)


def _rules(nmi: Any) -> Rules:
    rounds = _steps(nmi)
    if rounds and nmi.atomic_steps:
        rounds = math.ceil(rounds / nmi.n_negotiators)
    seconds = nmi.time_limit if nmi.time_limit < math.inf else None
    return Rules(rounds=rounds and min(rounds, _MOST_ROUNDS), seconds=seconds)


def _discount(discounts: list[Any], best: Outcome, nmi: Any) -> float:
    """The share of its best outcome's worth that is left at the deadline, whatever the form of the discounts."""
    seconds = nmi.time_limit if nmi.time_limit < math.inf else 0.0
    end, left = SAOState(step=_steps(nmi) or 0, time=seconds, relative_time=1.0), 1.0
    for layer in discounts:
        if (whole := layer.eval_on_state(best, nmi, SAOState())) > 0:
            left *= layer.eval_on_state(best, nmi, end) / whole
    return min(max(left, _LEAST_DISCOUNT), 1.0)
