"""The seat of an agent that plays over MQTT."""

import asyncio
import math
from collections.abc import Collection, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, NoReturn

from quidpro.errors import BrokerError, InputError
from quidpro.negotiation.agent import Action, Conclusion, History, PublicMove, Turn
from quidpro.negotiation.course import Abandoned, printable
from quidpro.negotiation.mqtt import messages
from quidpro.negotiation.mqtt.host import Host, ProfileKey, acquire, connect, release
from quidpro.negotiation.mqtt.join import Join
from quidpro.negotiation.mqtt.messages import Failed, Hello, Moved, Ok, action_of, move_of
from quidpro.negotiation.mqtt.peer import GoneError, LateError
from quidpro.negotiation.mqtt.profiles import declaration_in, declaration_message
from quidpro.negotiation.stand_in import StandIn
from quidpro.negotiation.watch import Fault, Interruption, overlong_move, overlong_moves
from quidpro.scenarios.scenario import Scenario


class Remote(StandIn):
    def __init__(self, name: str, join: Join, hello: Hello) -> None:
        self._name, self._join, self._hello = name, join, hello
        self._host: Host | None = None
        self._key: ProfileKey | None = None
        self._negotiation: int | None = None
        self._round, self._spent, self._outage_before = -1, 0.0, 0.0
        self._moves_known = self._votes_known = self._declarations_known = 0

    @staticmethod
    def kept(parameters: Mapping[str, Any]) -> AbstractAsyncContextManager[object]:
        return connect(parameters["join"])

    @staticmethod
    def protocols(parameters: Mapping[str, Any]) -> Collection[str]:
        return parameters["hello"].protocols

    def outage(self) -> float:
        return self._host.outage - self._outage_before if self._host else 0.0

    async def begin(self, scenario: Scenario, first: int) -> None:
        rules = self._briefing.rules
        try:
            self._host = host = await acquire(self._join)
            self._peer = peer = await host.present(self._name)
            if peer.gone or not peer.hello:
                raise GoneError(peer.gone)
            if (peer.hello.fingerprint, peer.hello.private) != (self._hello.fingerprint, self._hello.private):
                raise GoneError("it came back with other code")
            self._key = (self._name, peer.instance, scenario, self.seat)
            profile = await host.borrow(peer, self._key)
        except (GoneError, LateError, BrokerError, InputError) as error:
            self._fail(error)
        self._negotiation, self._outage_before = next(host.numbers), host.outage
        start = messages.Start(
            seq=self._negotiation,
            profile=profile,
            seat=self.seat,
            parties=self.parties,
            first=first,
            rounds=rules.rounds,
            seconds=rules.seconds,
            move_limit=rules.move_limit if rules.move_limit < math.inf else None,
            time_limit=rules.time_limit if rules.time_limit < math.inf else None,
            seed=str(self._briefing.seed),
            protocol=rules.protocol,
            declarations=self._announced(),
        )
        self._space = scenario.space
        self._pass_on(await self._ask(start, Ok))

    async def act(self, turn: Turn) -> Action:
        assert self._host is not None and self._negotiation is not None
        self._round = turn.round
        context = self._context(turn) if turn.standing else None
        request = messages.Turn(
            seq=next(self._host.numbers),
            negotiation=self._negotiation,
            round=turn.round,
            time=turn.time,
            offer=turn.offer,
            proposer=turn.proposer,
            moves=[] if context else [move_of(move.action) for move in turn.history[1 - self.parties :]],
            context=context,
            declarations=self._announced(),
        )
        self._pass_on(reply := await self._ask(request, Moved))
        if not context:  # the agent notes its own move
            self._moves_known = len(turn.history) + 1
        return action_of(reply.move)

    def _announced(self) -> list[tuple[int, int, messages.Declared]]:
        heard = self._briefing.desk.heard
        news, self._declarations_known = heard[self._declarations_known :], len(heard)
        try:
            return [(seat, round, declaration_message(said)) for seat, round, said in news]
        except InputError as error:  # another party's declaration is no fault of this agent
            raise Abandoned(error) from None

    def _pass_on(self, reply: Ok | Moved) -> None:
        if reply.declarations:
            try:
                for said in reply.declarations:
                    self.declare(declaration_in(said, self._space))
            except (InputError, ValueError, IndexError) as error:
                raise Interruption(
                    Fault(self.seat, self._round, "illegal-move", str(error)[:1000]), reported=True
                ) from None
            self._declarations_known = len(self._briefing.desk.heard)

    def _news(self, history: History[PublicMove]) -> list[tuple[int, int, Any]]:
        news, self._moves_known = history[self._moves_known :], len(history)
        return [(round, seat, move_of(action)) for round, seat, action in news]

    def _context(self, turn: Turn) -> messages.Context:
        votes, self._votes_known = turn.votes[self._votes_known :], len(turn.votes)
        told = {"standing": list(turn.standing), "news": self._news(turn.history), "votes": list(map(tuple, votes))}
        return messages.Context.model_validate(turn.context._asdict() | told)

    async def leave(self, conclusion: Conclusion) -> None:
        if (host := self._host) is None:
            return
        if self._negotiation is not None:
            fields = conclusion._asdict() | {"negotiation": self._negotiation, "news": self._news(conclusion.history)}
            end = messages.End.model_validate({"seq": next(host.numbers), **fields})
            self._peer.ask(end, Ok, self._join.patience, wanted=False)
        if self._key is not None:
            host.give_back(self._key)
        await release(self._join)

    async def _ask(self, request: messages.Numbered, expected: type[messages.Numbered]) -> Any:
        assert self._host is not None and self._key is not None
        rules = self._briefing.rules
        try:
            if self._host.error or self._peer.instance != self._key[1]:
                raise self._host.error or GoneError("its process was restarted")
            question = self._peer.ask(request, expected, min(rules.move_limit, rules.time_limit - self._spent))
            assert question.answer is not None
            reply = await question.answer
        except asyncio.CancelledError:
            self._peer.withdraw(question)
            raise
        except (GoneError, LateError, BrokerError, InputError) as error:
            self._fail(error)
        self._spent += question.took
        if isinstance(reply, Failed):
            texts = printable(reply.message[:1000]), printable(reply.traceback[-20_000:])
            raise Interruption(Fault(self.seat, self._round, reply.kind, *texts), reported=True)
        if self._spent > rules.time_limit:
            raise Interruption(overlong_moves(self.seat, self._round, rules), reported=True)
        return reply

    def _fail(self, error: Exception) -> NoReturn:
        rules, place = self._briefing.rules, (self.seat, self._round)
        if isinstance(error, BrokerError | InputError):
            raise Abandoned(error) from None
        if isinstance(error, GoneError):
            fault = Fault(*place, "exit", str(error))
        elif error.args:
            fault = Fault(*place, "exception", str(error))
        else:
            fault = (overlong_move if rules.move_limit <= rules.time_limit - self._spent else overlong_moves)(
                *place, rules
            )
        raise Interruption(fault, reported=True) from None
