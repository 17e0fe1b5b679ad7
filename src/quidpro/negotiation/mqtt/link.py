"""A connection to a broker that mends itself, and sends whatever has gathered as one payload."""

import asyncio
import logging
import math
import secrets
import socket
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import AsyncExitStack, suppress
from typing import Any

import aiomqtt
from aiomqtt.exceptions import MqttConnectError

from quidpro.errors import BrokerError, InputError
from quidpro.negotiation.mqtt.join import Join
from quidpro.negotiation.mqtt.messages import MOST_REPLY_BYTES, log

_KEEPALIVE, _TO_CONNECT, _TO_CLOSE, _FIRST_WAIT = 15, 10.0, 2.0, 5.0  # seconds
_AT_ONCE = 128  # messages in a payload, so that the far end can work on some while the next are made
_REFUSED_LOGIN = (134, 135)
_reached: set[Join] = set()
_quiet = logging.getLogger("quidpro.mqtt.client")
_quiet.setLevel(logging.CRITICAL)  # it would log each failed attempt, and this module tells of them itself


class Link:
    """`receive` gets each topic and payload. `pack` makes a topic and a payload of the messages to one address.

    Nothing is kept for a lost connection: the host repeats a request until it is answered.
    """

    def __init__(
        self,
        join: Join,
        subscription: str,
        receive: Callable[[str, bytes], None],
        pack: Callable[[Any, list[bytes]], tuple[str, bytes]],
        farewell: tuple[str, bytes] | None = None,
    ) -> None:
        self.join, self._subscription, self._receive, self._pack = join, subscription, receive, pack
        self._farewell = farewell
        self._waiting: dict[Hashable, deque[bytes]] = {}
        self._stirred, self._connected = asyncio.Event(), asyncio.Event()
        self._client: aiomqtt.Client | None = None
        self.connections = 0
        self.acknowledged = time.monotonic()
        """When the broker last showed that it is there."""

    async def open(self) -> None:
        """`task` then runs until the link is closed, or until the broker refuses the login."""
        if type(asyncio.get_running_loop()).__name__ == "ProactorEventLoop":
            raise InputError(
                "MQTT needs asyncio.SelectorEventLoop; use asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)"
            )
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(lambda _: self._connected.set())
        try:
            await self._connected.wait()
        except asyncio.CancelledError:
            await self.close()
            raise
        if self.task.done():
            self.task.result()

    async def close(self) -> None:
        # A will is sent only if the connection breaks, and not when a client takes its leave.
        if self._client and self._farewell:
            with suppress(aiomqtt.MqttError, TimeoutError):
                async with asyncio.timeout(_TO_CLOSE):
                    await self._client.publish(*self._farewell, qos=1)
        if self.task.cancel():
            await asyncio.wait([self.task], timeout=_TO_CLOSE)

    def send(self, address: Hashable, message: bytes) -> None:
        if self._client is not None:
            self._waiting.setdefault(address, deque()).append(message)
            self._stirred.set()

    async def _run(self) -> None:
        join, pause, give_up = self.join, 0.05, time.monotonic() + self.join.patience
        if join not in _reached:  # a mistaken address should fail soon
            give_up = min(give_up, time.monotonic() + _FIRST_WAIT)
        while True:
            connections = self.connections
            try:
                await self._converse()
            except (aiomqtt.MqttError, TimeoutError) as error:
                if isinstance(error, MqttConnectError) and getattr(error.rc, "value", None) in _REFUSED_LOGIN:
                    raise InputError(
                        f"the broker at {join.place} refused the login of {join.username or join.name!r}: "
                        "wrong password or user name; use the join file that the broker last wrote"
                    ) from None
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise InputError(
                        f"the broker at {join.place} has a certificate that isn't trusted: {error}"
                    ) from None
                if not self.connections and time.monotonic() > give_up:
                    cause = str(error) or "no answer, as when only one side uses TLS"
                    raise BrokerError(
                        f"can't reach the broker at {join.place} ({cause}); is `quidpro broker` running?"
                    ) from None
            if self.connections > connections:
                log.warning("Lost the broker at %s; trying again.", join.place)
                pause = 0.05
            await asyncio.sleep(pause := min(pause * 1.5, 0.5))

    async def _converse(self) -> None:
        """On a new client, for a reused one can miss a refused login."""
        join = self.join
        client = aiomqtt.Client(
            join.address,
            join.port,
            username=join.username or (join.password and join.name),
            password=join.password,
            identifier=f"qp{secrets.token_hex(10)}",  # whoever could guess it could take over the connection
            will=self._farewell and aiomqtt.Will(*self._farewell, qos=1),
            tls_context=join.tls_context(),
            keepalive=_KEEPALIVE,
            timeout=math.inf,  # its own timeouts cost a task per message, and can swallow a cancellation
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_quiet,
        )
        async with AsyncExitStack() as stack:
            async with asyncio.timeout(_TO_CONNECT):
                await stack.enter_async_context(client)
                granted = await client.subscribe(self._subscription, qos=1)
            if any(getattr(code, "is_failure", False) for code in granted):
                raise InputError(f"the broker at {join.place} doesn't let {join.name!r} read {self._subscription}")
            self._client, self.connections, self.acknowledged = client, self.connections + 1, time.monotonic()
            self._connected.set()
            _reached.add(join)
            if self.connections > 1:
                log.warning("The broker is back.")
            writer = asyncio.create_task(self._write(client))
            try:
                async for message in client.messages:
                    if not message.retain:  # it is from before the subscription, so no answer to anything
                        self._receive(message.topic.value, message.payload)
            finally:
                self._client, self._waiting = None, {}
                writer.cancel()

    async def _write(self, client: aiomqtt.Client) -> None:
        """One payload at a time awaits its acknowledgement, so no queue on the way can overflow."""
        with suppress(aiomqtt.MqttError):  # the reader meets it too
            while await self._stirred.wait():
                self._stirred.clear()
                while self._waiting:
                    messages = self._waiting.pop(address := next(iter(self._waiting)))
                    batch, size = list[bytes](), 0
                    while messages and len(batch) < _AT_ONCE and size < MOST_REPLY_BYTES // 4:
                        batch.append(messages.popleft())
                        size += len(batch[-1])
                    if messages:
                        self._waiting[address] = messages
                    await client.publish(*self._pack(address, batch), qos=1)
                    self.acknowledged = time.monotonic()
