"""The host's one connection, which all its negotiations share."""

import asyncio
import itertools
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from weakref import WeakKeyDictionary

from quidpro.errors import BrokerError, InputError, listing, suggest
from quidpro.negotiation.mqtt import messages
from quidpro.negotiation.mqtt.join import HOST, Join, JoinLike, read_join
from quidpro.negotiation.mqtt.link import Link
from quidpro.negotiation.mqtt.messages import MOST_PROFILE_BYTES, MOST_REPLY_BYTES, Failed, Hello, Ok, Replies, log
from quidpro.negotiation.mqtt.peer import GRACE, LateError, Peer
from quidpro.negotiation.mqtt.profiles import profile_of
from quidpro.scenarios.scenario import Scenario

_BEAT = 0.2  # seconds between pings
_STALLED = 3.0  # seconds without an acknowledgement that count as an outage
_SPARE_PROFILES = 16

ProfileKey = tuple[str, str | None, Scenario, int]
"""An agent, its instance, a scenario and a seat."""


class Host:
    def __init__(self, join: Join) -> None:
        if join.name != HOST:
            raise InputError(f"the join file is for {join.name}; a host needs the one named {HOST!r}")
        self.join, self.numbers = join, itertools.count(1)
        self.outage = 0.0
        """The seconds for which the broker has been away."""
        self.error: Exception | None = None
        self._session = secrets.token_hex(8)
        self._peers: dict[str, Peer] = {}
        self._profiles: dict[ProfileKey, asyncio.Task[int]] = {}
        self._uses: Counter[ProfileKey] = Counter()
        self._link = Link(join, join.topic("+", "outbox"), self._receive, self._pack)

    async def open(self) -> None:
        await self._link.open()
        self._keeper = asyncio.create_task(self._keep_time())

    async def close(self) -> None:
        """It first lets the agents hear how their negotiations ended."""
        try:
            for key in list(self._profiles):
                self._drop(key)
            with suppress(TimeoutError):
                async with asyncio.timeout(GRACE):
                    while any(peer.busy for peer in self._peers.values()):
                        await asyncio.sleep(0.002)
        finally:
            self._keeper.cancel()
            await self._link.close()

    def peer(self, name: str) -> Peer:
        if self.error:
            raise self.error
        if name not in self._peers:
            if self.join.agents is not None and name not in self.join.agents:
                raise InputError(f"the broker has no participant {name!r}; {suggest(name, self.join.agents)}")
            self._peers[name] = Peer(name, partial(self._link.send, name), self.numbers, self.join.patience)
            self._peers[name].ping()
        return self._peers[name]

    async def present(self, name: str) -> Peer:
        """Once it has said hello, or has been given up."""
        peer = self.peer(name)
        while not (peer.hello or peer.gone):
            peer.changed.clear()
            await peer.changed.wait()
        return self.peer(name)

    async def roll_call(self, names: Iterable[str]) -> dict[str, Hello]:
        peers = [await self.present(peer.name) for peer in [self.peer(name) for name in names]]
        if absent := listing(dict.fromkeys(peer.name for peer in peers if not peer.hello)):
            raise BrokerError(
                f"{absent} didn't answer within {self.join.patience:g} s; each must run `quidpro agent AGENT --join "
                f"NAME.toml`, and the broker's ACL must allow the topics under {self.join.prefix}/NAME"
            )
        return {peer.name: peer.hello for peer in peers if peer.hello}

    async def borrow(self, peer: Peer, key: ProfileKey) -> int:
        """The number under which the agent knows a profile. Whatever comes of it, `give_back` must follow."""
        self._uses[key] += 1
        dealing = self._profiles.pop(key, None)
        if dealing is None or (dealing.done() and dealing.exception()):
            dealing = asyncio.create_task(self._deal(peer, *key[2:]))
        self._profiles[key] = dealing  # the least recently used comes first
        return dealing.result() if dealing.done() else await asyncio.shield(dealing)

    def give_back(self, key: ProfileKey) -> None:
        self._uses[key] -= 1
        if not self._uses[key]:
            del self._uses[key]
            if len(self._profiles) > len(self._uses) + _SPARE_PROFILES * len(self._peers):
                self._drop(next(spare for spare in self._profiles if spare not in self._uses))

    def _drop(self, key: ProfileKey) -> None:
        if not (dealing := self._profiles.pop(key)).cancel() and not dealing.exception():
            request = messages.Drop(seq=next(self.numbers), profile=dealing.result())
            self._peers[key[0]].ask(request, Ok, self.join.patience, wanted=False)

    async def _deal(self, peer: Peer, scenario: Scenario, seat: int) -> int:
        private, party = bool(peer.hello and peer.hello.private), scenario.parties[seat]
        if party.private and not private and peer.hello:
            raise InputError(f"party {party.name!r} is private, so {peer.name} must bring a utility with `--utility`")
        profile = await asyncio.to_thread(profile_of, scenario, seat, private or party.private)
        profile.seq = next(self.numbers)
        if len(messages.encoded(profile)) > MOST_PROFILE_BYTES:
            raise InputError(
                f"the profile of {party.name!r} is larger than {MOST_PROFILE_BYTES >> 20} MB, too large to send"
            )
        answer = peer.ask(profile, Ok, self.join.patience).answer
        assert answer is not None
        try:
            reply = await answer
        except LateError:
            raise LateError(f"it took more than {self.join.patience:g} s to read its profile") from None
        if isinstance(reply, Failed):
            refusal = f"{peer.name} can't play {party.name!r} of {scenario.name}: {reply.message[:500]}"
            raise InputError(refusal) if private else LateError(refusal)
        return profile.seq

    def _pack(self, name: str, batch: list[bytes]) -> tuple[str, bytes]:
        return self.join.topic(name, "inbox"), messages.envelope(batch, session=self._session)

    def _receive(self, topic: str, payload: bytes) -> None:
        """The topic alone says who sent it, for only the topic is guarded by the broker."""
        if not (peer := self._peers.get(topic.split("/")[-2])):
            return
        if len(payload) > MOST_REPLY_BYTES:
            log.warning("Ignored a payload of more than %d MB from %s", MOST_REPLY_BYTES >> 20, peer.name)
        elif (replies := messages.decoded(payload, Replies, peer.name)) and replies.session in (self._session, None):
            peer.receive(replies)

    async def _keep_time(self) -> None:
        """Time passes for the agents only between pings that the broker has acknowledged."""
        link, connections = self._link, self._link.connections
        while not link.task.done():
            started, pinged = time.monotonic(), bool(self._peers)
            for peer in self._peers.values():
                peer.ping()
            await asyncio.sleep(_BEAT)
            now = time.monotonic()
            if not pinged:
                link.acknowledged = now
            elif link.connections == connections and link.acknowledged > started:
                for peer in self._peers.values():
                    peer.tick(min(now - started, 2 * _BEAT))
            else:
                self.outage += now - started
                if link.connections != connections or now - link.acknowledged > _STALLED:
                    connections = link.connections
                    for peer in self._peers.values():
                        peer.interrupt()
                if now - max(link.acknowledged, started if now - started > _STALLED else 0) > self.join.patience:
                    break
        lost = f"lost the broker at {self.join.place} for {self.join.patience:g} s; a tournament can be resumed"
        failure = link.task.exception() if link.task.done() and not link.task.cancelled() else None
        self.error = failure if isinstance(failure, Exception) else BrokerError(lost)
        for peer in self._peers.values():
            peer.give_up(lost, self.error)


class _Shared:
    def __init__(self, join: Join) -> None:
        self.host, self.users = Host(join), 0
        self.opening = asyncio.create_task(self.host.open())


_shared: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[Join, _Shared]] = WeakKeyDictionary()


async def acquire(join: Join) -> Host:
    """This event loop's connection to a broker. It stays open until each `acquire` has had its `release`."""
    hosts = _shared.setdefault(asyncio.get_running_loop(), {})
    shared = hosts.get(join) or hosts.setdefault(join, _Shared(join))
    shared.users += 1
    try:
        await (shared.opening if shared.opening.done() else asyncio.shield(shared.opening))
    except BaseException:
        await release(join)
        raise
    return shared.host


async def release(join: Join) -> None:
    hosts = _shared[asyncio.get_running_loop()]
    hosts[join].users -= 1
    if not hosts[join].users:
        shared = hosts.pop(join)
        if not shared.opening.cancel() and not shared.opening.exception():
            await shared.host.close()


@asynccontextmanager
async def connect(broker: JoinLike) -> AsyncIterator[Join]:
    """Keep the host's connection open across negotiations that follow one another. Pass what it gives as `broker`."""
    await acquire(join := read_join(broker))
    try:
        yield join
    finally:
        await release(join)
