"""Serves one agent to whichever hosts ask for it."""

import asyncio
import secrets
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from quidpro.errors import InputError
from quidpro.negotiation import epilogue, threads
from quidpro.negotiation.agent import OPEN, Agent, Briefing, Conclusion, Context, History, PublicMove, Turn, Vote
from quidpro.negotiation.course import Entry, Gate, blame, history_of, order_of_play, view_of
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.forum import Announcement, desk_of
from quidpro.negotiation.mqtt import messages
from quidpro.negotiation.mqtt.join import HOST, Join
from quidpro.negotiation.mqtt.link import Link
from quidpro.negotiation.mqtt.messages import Failed, Message, Moved, Ok, Requests, action_of, encoded, log, move_of
from quidpro.negotiation.mqtt.profiles import MisfitError, declaration_in, declaration_message
from quidpro.negotiation.protocols import DEFAULT, PROTOCOLS
from quidpro.negotiation.rules import Rules
from quidpro.preferences.ladder import Ladder
from quidpro.preferences.space import Outcome
from quidpro.scenarios.scenario import Party

_FORGET = 1800.0  # seconds of a host's silence
_UNHEARD = 50  # repeats of one ping


class Ending(NamedTuple):
    """How a negotiation ended, as one served agent sees it."""

    scenario: str
    party: str
    ending: str
    agreement: Outcome | None
    utility: float
    """Its own, discounted."""


class _Seating(NamedTuple):
    scenario: str
    party: Party
    ladder: Ladder
    gate: Gate


@dataclass(eq=False)
class _Game:
    seating: _Seating
    briefing: Briefing
    history: History[PublicMove]
    entries: list[Entry]
    heard: list[PublicMove]
    """The history is a view of `entries` under alternating offers, and of this under the other protocols."""
    seq: int
    """Of the latest request, whose `reply` is None while the agent works on it."""
    reply: bytes | None = None
    agent: Agent | None = None
    stop: Callable[[], object] | None = None
    votes: list[Vote] = field(default_factory=list)
    round: int = -1
    declared: list[Announcement] = field(default_factory=list)
    sent: int = 0
    """What its agent has declared, and how much of that the host has been told."""

    def hear_declarations(self, news: list[tuple[int, int, messages.Declared]]) -> None:
        space = self.seating.ladder.space
        for seat, round, said in news:
            self.briefing.desk.heard.append(Announcement(seat, round, declaration_in(said, space)))

    def unsent(self) -> list[messages.Declared]:
        fresh, self.sent = self.declared[self.sent :], len(self.declared)
        return [declaration_message(said.declaration) for said in fresh]

    def hear(self, news: list[tuple[int, int, Any]]) -> None:
        self.heard += [PublicMove(round, seat, action_of(move)) for round, seat, move in news]

    def context(self, told: messages.Context | None) -> Context:
        if told is None:
            return OPEN
        self.hear(told.news)
        self.votes += [Vote(*vote) for vote in told.votes]
        return Context(told.asked, tuple(told.standing), view_of(self.votes), told.text, told.thread)


@dataclass
class _Session:
    heard: float = 0.0
    ping: tuple[int, int] = (0, 0)
    profiles: dict[int, _Seating | bytes | None] = field(default_factory=dict)
    """A profile, or the reply that refused it, or None while it is being read."""
    games: dict[int, _Game] = field(default_factory=dict)
    ended: dict[int, None] = field(default_factory=dict)


class Server:
    """`party_of` gives the party to play in a profile. Of a private agent's faults, the host learns only the kind."""

    def __init__(
        self,
        entrant: Entrant,
        join: Join,
        hello: messages.Hello,
        party_of: Callable[[messages.Profile], Party],
        on_end: Callable[[Ending], object] | None,
    ) -> None:
        if join.name == HOST:
            raise InputError("that is the host's join file; an agent needs its own")
        self._entrant, self._hello, self._party_of, self._on_end = entrant, hello, party_of, on_end
        self._instance, self._outbox = secrets.token_hex(8), join.topic(join.name, "outbox")
        self._sessions: dict[str, _Session] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._link = Link(join, join.topic(join.name, "inbox"), self._receive, self._pack, self._pack(None, []))

    async def run(self, ready: Callable[[], object] | None) -> None:
        await self._link.open()
        try:
            if ready:
                ready()
            await asyncio.shield(self._link.task)
        finally:
            for name in list(self._sessions):
                self._forget(name)
            await self._link.close()

    def _pack(self, session: str | None, batch: list[bytes]) -> tuple[str, bytes]:
        return self._outbox, messages.envelope(batch, instance=self._instance, session=session)

    def _forget(self, name: str) -> None:
        for game in self._sessions.pop(name).games.values():
            if game.stop:
                game.stop()

    def _receive(self, _: str, payload: bytes) -> None:
        if not (requests := messages.decoded(payload, Requests, "the host")):
            return
        now = time.monotonic()
        if (session := self._sessions.get(requests.session)) is None:
            for name in [name for name, known in self._sessions.items() if now - known.heard > _FORGET]:
                self._forget(name)
            session = self._sessions[requests.session] = _Session()
        session.heard, send = now, partial(self._link.send, requests.session)
        for request in requests.messages:
            if request.type == "turn":
                self._turn(session, request, send)
            elif request.type == "start":
                self._start(session, request, send)
            elif request.type == "profile":
                self._profile(session, request, send)
            elif request.type == "ping":
                session.ping = (request.seq, session.ping[1] + 1 if request.seq == session.ping[0] else 0)
                if session.ping[1] == _UNHEARD:
                    log.warning(
                        "The host doesn't take this agent's answers; the broker must let it write %s", self._outbox
                    )
                send(encoded(self._hello.model_copy(update={"seq": request.seq})))
            else:
                send(encoded(Ok(seq=request.seq)))
                self._close(session, request)

    def _close(self, session: _Session, request: messages.Drop | messages.End) -> None:
        number = request.profile if request.type == "drop" else request.negotiation
        session.ended[number] = None  # so that a late copy of its first request doesn't begin it again
        if len(session.ended) > 200_000:
            session.ended = dict.fromkeys(list(session.ended)[100_000:])
        session.profiles.pop(number, None)
        if request.type == "end" and (game := session.games.pop(number, None)):
            if game.stop:
                game.stop()
            if game.agent and epilogue.listens(game.agent):
                game.hear(request.news)
                game.entries += [(action_of(move), 0) for *_, move in request.news]
                conclusion = Conclusion(request.ending, request.agreement, request.time, game.history)
                self._spawn(epilogue.tell_async(game.agent, conclusion, game.briefing.rules.move_limit))
            try:
                self._report(game.seating, request)
            except Exception:  # the other negotiations must go on
                log.exception("Can't report the end of a negotiation")

    def _spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _report(self, seating: _Seating, end: messages.End) -> None:
        if self._on_end:
            party = seating.party
            worth = party.reservation if end.agreement is None else party.utility(end.agreement)
            self._on_end(
                Ending(seating.scenario, party.name, end.ending, end.agreement, worth * party.discount**end.time)
            )

    def _profile(self, session: _Session, request: messages.Profile, send: Callable[[bytes], None]) -> None:
        def read() -> _Seating | bytes:
            try:
                party = self._party_of(request)
                ladder, gate = Ladder(party.utility), Gate(party.utility.space)
                _ = ladder.levels, gate.entry(ladder[0])  # whatever must be compiled is, before a move is timed
                party.utility.space.levels(np.array(ladder.rows([0])))
                return _Seating(request.scenario, party, ladder, gate)
            except Exception as error:
                log.error("Can't play %s of %s: %s", request.party, request.scenario, error)
                told = isinstance(error, MisfitError) or not self._hello.private
                return encoded(Failed(seq=request.seq, message=str(error) if told else "its utility failed"))

        def answer(found: _Seating | bytes | None) -> None:
            if found is not None and request.seq not in session.ended:
                session.profiles[request.seq] = found
                send(found if isinstance(found, bytes) else encoded(Ok(seq=request.seq)))

        if request.seq in session.profiles or request.seq in session.ended:
            return answer(session.profiles.get(request.seq))
        session.profiles[request.seq] = None
        threads.Call(read).result.add_done_callback(lambda done: answer(done.result()))

    def _start(self, session: _Session, request: messages.Start, send: Callable[[bytes], None]) -> None:
        if request.seq in session.ended:
            return
        if game := session.games.get(request.seq):
            return self._repeat(game, request.seq, send)
        seating = session.profiles.get(request.profile)
        try:
            sound = 0 <= request.first < request.parties <= 64 and request.protocol in PROTOCOLS
            if not isinstance(seating, _Seating) or not sound:
                raise ValueError
            limits: Any = {"move_limit": request.move_limit or np.inf, "time_limit": request.time_limit or np.inf}
            rules = Rules.model_construct(
                None, rounds=request.rounds, seconds=request.seconds, protocol=request.protocol, **limits
            )
            terms = (request.seat, request.parties, rules, int(request.seed))
        except ValueError:
            return send(encoded(Failed(seq=request.seq, message="the start names an unknown profile, or is unsound")))
        entries: list[Entry] = []
        heard: list[PublicMove] = []
        order = order_of_play(request.first, request.parties)
        history = history_of(entries, order) if request.protocol == DEFAULT else view_of(heard)
        game = _Game(seating, Briefing(seating.party, seating.ladder, *terms), history, entries, heard, request.seq)
        desk = desk_of(seating.party, request.seat, [], game.declared, lambda: game.round)
        session.games[request.seq], game.briefing = game, game.briefing._replace(desk=desk)

        def create() -> Message:
            game.hear_declarations(request.declarations)
            game.agent = self._entrant.create(game.briefing)
            return Ok(seq=request.seq, declarations=game.unsent())

        self._work(game, create, self._entrant.built_in, send)

    def _turn(self, session: _Session, request: messages.Turn, send: Callable[[bytes], None]) -> None:
        if not (game := session.games.get(request.negotiation)) or game.agent is None:
            if request.negotiation not in session.ended:
                send(encoded(Failed(seq=request.seq, kind="exit", message="it doesn't know the negotiation")))
            return
        if request.seq <= game.seq or game.reply is None:
            return self._repeat(game, request.seq, send)
        game.seq, game.reply, game.round = request.seq, None, request.round
        game.hear_declarations(request.declarations)
        game.entries += [(action_of(move), 0) for move in request.moves]
        act: Any = game.agent.act
        turn = Turn(
            request.offer, request.time, request.round, request.proposer, game.history, game.context(request.context)
        )

        def moved(action: object) -> Message:
            game.entries.append(entry := game.seating.gate.entry(action))
            return Moved(seq=request.seq, move=move_of(entry[0]), declarations=game.unsent())

        async def awaited() -> Message:
            return moved(await act(turn))

        if self._entrant.asynchronous:
            game.stop = self._spawn(self._await(game, awaited, send)).cancel
        else:
            self._work(game, lambda: moved(act(turn)), self._entrant.built_in, send)

    def _repeat(self, game: _Game, seq: int, send: Callable[[bytes], None]) -> None:
        if seq == game.seq and game.reply is not None:
            send(game.reply)

    def _work(self, game: _Game, work: Callable[[], Message], quick: bool, send: Callable[[bytes], None]) -> None:
        def attempt() -> Message | BaseException:
            try:
                return work()
            except BaseException as error:
                return error

        if quick:
            return self._answer(game, attempt(), send)
        call = threads.Call(attempt)
        call.result.add_done_callback(
            lambda done: None if done.cancelled() else self._answer(game, done.result(), send)
        )
        game.stop = call.stop

    async def _await(self, game: _Game, work: Callable[[], Coroutine[Any, Any, Message]], send: Any) -> None:
        try:
            result: Message | BaseException = await work()
        except BaseException as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            result = error
        self._answer(game, result, send)

    def _answer(self, game: _Game, result: Message | BaseException, send: Callable[[bytes], None]) -> None:
        if isinstance(result, BaseException):
            _, _, kind, message, traceback = blame(result, 0, 0)
            log.warning("Fault on %s: %s", game.seating.scenario, traceback.rstrip() or message)
            told = (
                {"message": "its details are private"}
                if self._hello.private
                else {"message": message, "traceback": traceback}
            )
            result = Failed.model_validate({"seq": game.seq, "kind": kind, **told})
        game.reply, game.stop = encoded(result), None
        send(game.reply)
