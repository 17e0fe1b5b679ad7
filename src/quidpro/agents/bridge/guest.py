"""A NegMAS negotiator in one of our seats."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from negmas.gb import GBNegotiator
from negmas.outcomes import ExtendedOutcome
from negmas.sao import ResponseType, SAONegotiator

from quidpro.agents.bridge import NEGOTIATOR, shortcuts, unwritten
from quidpro.agents.bridge.chance import Generators
from quidpro.agents.bridge.memory import memory_capped
from quidpro.agents.bridge.mirror import Mirror
from quidpro.agents.bridge.outlook import outlook_of
from quidpro.errors import InputError
from quidpro.negotiation.agent import Action, Agent, Conclusion, History, PublicMove, Turn
from quidpro.negotiation.course import order_of_play
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.protocols import DEFAULT
from quidpro.negotiation.protocols.board import MEDIATOR
from quidpro.negotiation.referee import ACCEPT, WALK_AWAY
from quidpro.preferences.space import Outcome

_SIGNALS = {ACCEPT: ResponseType.ACCEPT_OFFER, WALK_AWAY: ResponseType.END_NEGOTIATION}
_ASKING = (GBNegotiator.__call__, SAONegotiator.__call__)  # those that make a move by `respond` and `propose`


class Guest(Agent):
    """With `discounting` off, the negotiator's utility function is undiscounted, and has a `discount_factor`."""

    _mirror: Mirror | None = None

    def __init__(self, negmas_class: Any, discounting: bool = True, **parameters: Any) -> None:
        self._outlook = outlook_of(self._briefing)
        self._heard, self._own_offer = 0, self.best
        self._generators = Generators(self._briefing.seed)
        with self._generators:
            self._function = self._outlook.function(discounting)
        self._generators.restart()  # NegMAS draws as it makes issues
        self._negotiator = self._guarded(lambda: negmas_class(**parameters))

    def act(self, turn: Turn) -> Action:
        try:
            return self._guarded(self._move, turn)
        except BaseException:
            self._mirror = None  # after its own fault, it is told no more
            raise

    def _guarded(self, work: Callable[..., Any], *arguments: Any) -> Any:
        with self._generators:
            if self.space.listed:
                return work(*arguments)
            with memory_capped(self.space.size):
                return work(*arguments)

    def _move(self, turn: Turn) -> Action:
        mirror, posed = self._mirror or self._begin(turn.history), self.protocol != DEFAULT
        if self.seconds or posed:
            mirror.now = turn.time
        if posed:
            other = (self.seat + 1) % self.parties if turn.proposer in (None, MEDIATOR, self.seat) else turn.proposer
            mirror.pose(other or 0, turn.offer and self._outlook.shown(turn.offer))
        else:
            self._catch_up(mirror)
        try:
            action = self._action(mirror.ask(), turn)
        except Exception as error:
            raise error from (mirror.stumble or error.__cause__)
        if action is WALK_AWAY and mirror.stumble:
            raise mirror.stumble
        if posed and isinstance(action, tuple):
            mirror.repeat(self.seat, ResponseType.REJECT_OFFER, self._outlook.shown(action))
        return action

    def _begin(self, history: History[PublicMove]) -> Mirror:
        """Only now is it known who opens."""
        order = order_of_play(history[0].seat if history and self.protocol == DEFAULT else self.seat, self.parties)
        self._history = history
        shortcuts.before_start(self._negotiator, self._function)
        self._mirror = Mirror(
            self._negotiator, self._function, self.seat, order, self._briefing.rules, self._briefing.seed
        )
        self._mirror.begin()
        shortcuts.after_start(self._negotiator)
        return self._mirror

    def _catch_up(self, mirror: Mirror) -> None:
        moves = self._history[self._heard :]
        self._heard += len(moves)
        for _, seat, action in moves:
            if isinstance(action, tuple):
                mirror.repeat(seat, ResponseType.REJECT_OFFER, self._outlook.shown(action))
            else:
                mirror.repeat(seat, _SIGNALS[action], None)

    def _action(self, response: Any, turn: Turn) -> Action:
        """Whatever would end the negotiation in NegMAS walks away. We have no pass, so that repeats its offer."""
        kind, offer, data = response.response, response.outcome, response.data
        if isinstance(offer, ExtendedOutcome):
            offer, data = offer.outcome, offer.data
        if kind == ResponseType.REJECT_OFFER:
            if offer is not None:
                self._own_offer = self._outlook.meant(offer)
            elif not data and self._negotiator.capabilities.get("propose", True):
                return WALK_AWAY
            return self._own_offer
        if kind == ResponseType.ACCEPT_OFFER and turn.offer is not None:
            return ACCEPT
        return self._own_offer if kind == ResponseType.NO_RESPONSE else WALK_AWAY

    def model_of(self, seat: int) -> Callable[[Outcome], float] | None:
        model = self._negotiator.opponent_ufun
        return None if model is None else lambda outcome: model(self._outlook.shown(outcome))

    def finish(self, conclusion: Conclusion) -> None:
        if mirror := self._mirror:
            with suppress(Exception), self._generators:
                if self.protocol == DEFAULT:
                    self._catch_up(mirror)
                    mirror.end()
                else:
                    mirror.end(conclusion.agreement and self._outlook.shown(conclusion.agreement))
                shortcuts.after_end(self._negotiator)


def guest(name: str, negotiator: Any, parameters: dict[str, Any]) -> Entrant:
    """Mistakes that would spoil every negotiation stop the run before it starts."""
    if not isinstance(negotiator, type):
        raise InputError("a NegMAS negotiator is made anew for each negotiation, so give its class, not an instance")
    if not issubclass(negotiator, GBNegotiator):
        raise InputError("is no negotiator for alternating offers, so it can't take a seat")
    if negotiator.__call__ in _ASKING and "propose" in unwritten(negotiator):
        raise InputError("has no propose method")
    if inspect.isabstract(negotiator):
        raise InputError(f"has no {' or '.join(unwritten(negotiator))} method")
    own = {key: value for key, value in parameters.items() if key != "discounting"}
    try:
        inspect.signature(negotiator).bind(**own)
        if own:  # most pass on what they don't know, so only a call tells
            with Generators(0):
                negotiator(**own)
    except Exception as error:
        raise InputError(f"its parameters don't fit its constructor: {error}") from None
    return Entrant(name, Guest, {NEGOTIATOR: negotiator, **parameters})
