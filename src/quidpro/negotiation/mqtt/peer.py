"""The host's dealings with one agent: what it has been asked, whether it is there, and how long it takes."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from quidpro.negotiation.mqtt import messages
from quidpro.negotiation.mqtt.messages import MOST_CAPACITY, Failed, Hello, Numbered, Replies, encoded, log

GRACE = 5.0
"""The seconds that an agent has to come back once its connection has closed."""
_NOTICE = 1.5
_REPEAT = 0.25  # seconds before a request that a ping has overtaken is sent again
_BYTES_A_SECOND = 1e6  # that are allowed for a large request to arrive


class GoneError(Exception):
    pass


class LateError(Exception):
    pass


@dataclass(slots=True, eq=False)
class Question:
    seq: int
    payload: bytes
    expected: type[Numbered]
    limit: float
    answer: "asyncio.Future[Numbered] | None"
    since: float = 0.0
    """By the peer's clock, when it was first sent."""
    sent: float = 0.0
    repeated: float = 0.0
    """By the real one, when it was first and last sent."""
    took: float = 0.0


class Peer:
    """Its clock runs only while the agent could answer: the broker is up, and it has been heard since any outage.

    Unless the agent is concurrent, a request's time starts once the earlier ones are answered.
    """

    def __init__(self, name: str, send: Callable[[bytes], None], numbers: Iterator[int], patience: float) -> None:
        self.name, self._send, self._numbers, self._patience = name, send, numbers, patience
        self.hello: Hello | None = None
        self.instance: str | None = None
        self.gone: str | None = None
        """Why it is given up, until it is heard again."""
        self.changed = asyncio.Event()
        self._flying: dict[int, Question] = {}
        self._queued: deque[Question] = deque()
        self._clock = self._head_since = self._silence = self._longest_limit = 0.0
        self._leaving: float | None = None
        self._interrupted = False
        self._served = 0.0
        self._ping: tuple[int, float] | None = None

    @property
    def busy(self) -> bool:
        return bool(self._flying or self._queued)

    @property
    def _concurrent(self) -> bool:
        return bool(self.hello and self.hello.concurrent)

    def ask(self, request: Numbered, expected: type[Numbered], limit: float, wanted: bool = True) -> Question:
        """The answer, if `wanted`, is of the `expected` kind or `Failed`, or raises `GoneError` or `LateError`."""
        answer = asyncio.get_running_loop().create_future() if wanted else None
        question = Question(request.seq, encoded(request), expected, limit, answer)
        if self.gone:
            _fail(question, GoneError(self.gone))
        else:
            self._queued.append(question)
            self._release()
        return question

    def withdraw(self, question: Question) -> None:
        self._flying.pop(question.seq, None)
        self._release()

    def _release(self) -> None:
        room = min(self.hello.capacity, MOST_CAPACITY) if self.hello else 0
        while self._queued and len(self._flying) < room:
            question = self._queued.popleft()
            if not (question.answer and question.answer.done()):
                question.since = self._clock
                question.sent = question.repeated = time.monotonic()
                self._flying[question.seq] = question
                self._send(question.payload)

    def ping(self) -> None:
        self._ping = self._ping or (next(self._numbers), time.monotonic())
        self._send(encoded(messages.Ping(seq=self._ping[0])))

    def receive(self, replies: Replies) -> None:
        """Only the answer to an open question counts, so a duplicate or a late message changes nothing."""
        if replies.session is None:
            if replies.instance == self.instance and self._leaving is None:
                self._leaving = 0.0
            return
        now, served, answered = time.monotonic(), self._served, []
        for reply in replies.messages:
            if isinstance(reply, Hello):
                self._greet(reply, replies.instance)
            elif replies.instance == self.instance and (question := self._flying.get(reply.seq)):
                if not isinstance(reply, question.expected | Failed):
                    log.warning("Ignored %r from %s, which doesn't answer request %d", reply.type, self.name, reply.seq)
                    continue
                if next(iter(self._flying)) == reply.seq and not self._concurrent:
                    self._head_since = self._clock
                answered.append(self._flying.pop(reply.seq))
                if question.answer and not question.answer.done():
                    question.answer.set_result(reply)
        if answered:
            for question in answered:
                waited = min(now - max(question.sent, served), self._clock - question.since + _REPEAT)
                question.took = max(waited / len(answered), (self._clock - question.since - 1) * self._concurrent)
            self._served, self._silence = now, 0.0
            self._release()

    def _greet(self, hello: Hello, instance: str) -> None:
        if self._ping is None or hello.seq != self._ping[0]:
            return
        if self.instance not in (None, instance):
            if not (self.gone or self._leaving is not None or self._silence > GRACE):
                return log.warning("Two processes answer as %s; only the first plays.", self.name)
            self.give_up("its process was restarted")
        asked, now = self._ping[1], time.monotonic()
        self.hello, self.instance, self.gone = hello.model_copy(update={"seq": 0}), instance, None
        self._ping, self._leaving, self._silence, self._interrupted = None, None, 0.0, False
        for question in self._flying.values():
            if (
                question.repeated <= asked
                and now - question.repeated > _REPEAT + len(question.payload) / _BYTES_A_SECOND
            ):
                question.repeated = now
                self._send(question.payload)
        self._release()
        self.changed.set()

    def interrupt(self) -> None:
        """The broker was away, so what was sent may be lost, and the agent needs time to connect again."""
        self._interrupted, self._silence, self._ping = True, 0.0, None

    def tick(self, seconds: float) -> None:
        """So much time has passed with the broker there."""
        self._silence += seconds
        if self.gone:
            return
        if not self.hello and self._silence - seconds < _NOTICE <= self._silence:
            log.warning("Waiting for %s to join.", self.name)
        if self._leaving is not None and not self._interrupted:
            self._leaving += seconds
            if self._leaving > GRACE:
                self.give_up("its connection closed")
        elif self._silence > self._patience + (0 if self._interrupted else self._longest_limit):
            self.give_up(f"nothing was heard from it for {self._silence:.0f} s")
        elif not self._interrupted:
            self._clock += seconds
            self._longest_limit = max((question.limit for question in self._flying.values()), default=0)
            for question in list(self._flying.values()):
                if self._clock - max(question.since, self._head_since) > question.limit + seconds:
                    _fail(self._flying.pop(question.seq), LateError())
                    if self._silence > question.limit / 2 and not self._concurrent:  # the rest wait behind that one
                        self._head_since = self._clock
            self._release()

    def give_up(self, reason: str, error: Exception | None = None) -> None:
        self.gone = reason
        for question in (*self._flying.values(), *self._queued):
            _fail(question, error or GoneError(reason))
        self._flying.clear()
        self._queued.clear()
        self.changed.set()


def _fail(question: Question, error: Exception) -> None:
    if question.answer and not question.answer.done():
        question.answer.set_exception(error)
