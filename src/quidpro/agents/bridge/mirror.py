"""An `SAOMechanism` that decides nothing. It tells one negotiator of our referee's moves, as NegMAS would."""

import time as clock
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import attrs
from negmas.gb import GBNegotiator
from negmas.sao import ResponseType, SAOMechanism, SAOResponse, SAOState

from quidpro.negotiation.protocols import DEFAULT
from quidpro.negotiation.referee import time_in
from quidpro.negotiation.rules import Rules
from quidpro.preferences.space import Outcome

_CALLBACKS = ("on_round_start", "on_round_end", "on_partner_response", "on_partner_proposal")
_FIELDS = attrgetter(*(field.name for field in attrs.fields(SAOState)))


class _Partner(GBNegotiator):
    """Another party. It has a name, and no utility."""

    def propose(self, *_: Any, **__: Any) -> None:
        raise NotImplementedError

    respond = propose


class Mirror(SAOMechanism):
    """`order` has the seats from the first mover on. Only the negotiator in `seat` is real."""

    def __init__(
        self, negotiator: Any, function: Any, seat: int, order: list[int], rules: Rules, identity: int
    ) -> None:
        space = function.outcome_space
        self._posed = rules.protocol != DEFAULT
        steps = rules.rounds and rules.rounds * (len(order) + 1 if self._posed else 1)
        super().__init__(outcome_space=space, n_steps=steps, time_limit=rules.seconds, name="negotiation")
        self.id = self._nmi_params["id"] = f"negotiation-{identity}"
        self._guest, self._rules, self._ids = negotiator, rules, {each: f"seat-{each}" for each in order}
        self._next = self._ids[order[(order.index(seat) + 1) % len(order)]]
        self._position, self.now = 0, 0.0
        """`now` is the referee's time at the negotiator's latest turn."""
        self.stumble: Exception | None = None
        """The first error in a callback. NegMAS notes such errors, and plays on."""
        self._hears = {name: _overridden(negotiator, name) for name in _CALLBACKS}
        negotiator.id = negotiator.name = self._ids[seat]
        for each, name in self._ids.items():
            if each != seat:
                self.add(_Partner(name=name, id=name))
            elif not self.add(negotiator, ufun=function):
                raise RuntimeError("it refused to join the negotiation")

    def _relative_time_for(self, _: Any) -> float:
        rounds = None if self._posed else self._rules.rounds
        return max(min(time_in(self._current_state.step, rounds), 1.0) if rounds else 0.0, self.now)

    def _view(self) -> Any:
        return SAOState(*_FIELDS(self._current_state))

    def _tell(self, callback: Callable[..., None] | None) -> None:
        if callback:
            try:
                callback(state=self._view())
            except MemoryError:
                raise
            except Exception as error:
                state, self.stumble = self._current_state, self.stumble or error
                state.has_error, state.error_details, state.erred_negotiator = True, str(error), self._guest.id

    def begin(self) -> None:
        state = self._current_state
        state.running = state.started = True
        state.relative_time, self._start_time = self._relative_time_for(None), clock.perf_counter_ns()
        self._tell(self._guest._on_negotiation_start)
        self._open_round()

    def _open_round(self) -> None:
        self._tell(self._hears["on_round_start"])
        self._current_state.new_offers, self._current_state.new_data = [], []

    def _close_round(self) -> None:
        state = self._current_state
        if state.has_error:
            self._tell(self._guest.on_mechanism_error)
        state.running = state.agreement is None and not state.broken
        self._tell(self._hears["on_round_end"])
        self._history.append(self._view())
        state.step += 1
        state.time, state.relative_time, self._position = self.time, self._relative_time_for(None), 0

    def ask(self) -> Any:
        """The negotiator's response to things as they stand. One that waits is asked again."""
        if self._rules.seconds:
            self._current_state.relative_time = self._relative_time_for(None)
        while (response := self._response()) and response.response == ResponseType.WAIT:
            pass
        return response or SAOResponse(ResponseType.END_NEGOTIATION)

    def _response(self) -> Any:
        try:
            return self._guest(state=self._view(), dest=self._next)
        except MemoryError:
            raise
        except Exception:
            pass
        return self._guest(state=self._view())  # NegMAS too tries again, since some negotiators take no `dest`

    def repeat(self, seat: int, response: Any, offer: Outcome | None) -> None:
        """One move. `offer` goes with a rejection."""
        state, mover, hears = self._current_state, self._ids[seat], self._hears
        if mover != self._guest.id:
            if state.current_offer is not None and (hear := hears["on_partner_response"]):
                hear(state=self._view(), partner_id=mover, outcome=state.current_offer, response=response)
            if offer is not None and (hear := hears["on_partner_proposal"]):
                state.n_acceptances = 1
                hear(partner_id=mover, offer=offer, state=state)
        if offer is not None:
            state.n_acceptances, state.current_offer = 1, offer
            state.current_proposer = state.last_negotiator = mover
            state.new_offers.append((mover, offer))
            state.new_data.append((mover, None))
            state.new_offerer_agents = [None] * len(state.new_offers)
        elif response == ResponseType.ACCEPT_OFFER:
            state.n_acceptances += 1
            state.agreement = state.current_offer if state.n_acceptances == len(self._ids) else None
        else:
            state.broken = True
        self._position += 1
        if not self._posed and (self._position == len(self._ids) or state.broken or state.agreement is not None):
            self._close_round()
            if state.running and state.step != self._rules.rounds:
                self._open_round()

    def pose(self, seat: int, offer: Outcome | None) -> None:
        """Under another protocol, each question is a step of its own, in which `seat` has just made this offer."""
        if self._position:
            self._close_round()
            self._open_round()
        self._current_state.relative_time, self._position = self.now, 1
        if offer is None:
            self._current_state.current_offer = None
        else:
            self.repeat(seat, ResponseType.REJECT_OFFER, offer)

    def end(self, agreement: Outcome | None = None) -> None:
        """`agreement` is one that the moves have not told of."""
        state = self._current_state
        if agreement is not None:
            state.agreement, state.running = agreement, False
        state.timedout, state.running = state.running, False
        self._tell(self._guest._on_negotiation_end)


def _overridden(negotiator: Any, name: str) -> Callable[..., None] | None:
    """The callback, unless it is NegMAS's own, which does nothing."""
    callback = getattr(negotiator, name)
    return None if getattr(callback, "__func__", None) is getattr(GBNegotiator, name) else callback
