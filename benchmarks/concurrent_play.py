"""Many negotiations at once: on one event loop against NegMAS, and over Mosquitto against a bare aiomqtt loop.

Over MQTT a remote agent meets a built-in one, and each of its moves is a request and a reply. The bare loop sends
requests of the same size at QoS 1 to an echo in another process, and its best number in flight counts.
"""

import asyncio
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import aiomqtt
from common import load, print_header, print_row, timed

import quidpro
from quidpro.negotiation.mqtt.join import Join, read_join

ROUNDS, REQUESTS = 100, 20_000
PAYLOAD = b"x" * 250
MANY = [(1000, "linear"), (10_000, "linear")]
SERVED = {
    "Built in": ("boulware", [*MANY, (10_000, "random"), (1, "hardliner")]),
    "Plain Python": (f"{Path(__file__).with_name('plain_agents.py')}:Late", MANY),
}


def client(join: Join) -> aiomqtt.Client:
    nodelay = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    login = {"username": join.name, "password": join.password}
    made = aiomqtt.Client(join.address, join.port, socket_options=nodelay, timeout=float("inf"), **login)
    made.pending_calls_threshold = sys.maxsize
    return made


async def echo(join: Join) -> None:
    async with client(join) as own, asyncio.TaskGroup() as group:
        await own.subscribe(join.topic(join.name, "inbox"), qos=1)
        print("ready", flush=True)
        async for message in own.messages:
            group.create_task(own.publish(join.topic(join.name, "outbox"), message.payload[:100], qos=1))


async def bare_rate(join: Join, in_flight: int) -> float:
    count = REQUESTS // (5 if in_flight == 1 else 1)
    async with client(join) as own, asyncio.TaskGroup() as group:
        await own.subscribe(join.topic("echo", "outbox"), qos=1)
        started = time.perf_counter()
        for number in range(count + in_flight):
            if number >= in_flight:
                await anext(own.messages)
            if number < count:
                group.create_task(own.publish(join.topic("echo", "inbox"), PAYLOAD, qos=1))
        return count / (time.perf_counter() - started)


@contextmanager
def running(*command: object):
    with subprocess.Popen(
        [sys.executable, *map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


async def at_once(scenario: quidpro.Scenario, games: list, **terms) -> list[quidpro.Negotiation]:
    return await asyncio.gather(*(quidpro.negotiate_async(scenario, agents, **own, **terms) for agents, own in games))


def over_mqtt(scenario: quidpro.Scenario) -> None:
    with tempfile.TemporaryDirectory() as folder, quidpro.Broker(folder, ["echo", "far"], port=0) as broker:
        host = read_join(broker.join_file())
        with running(__file__, broker.join_file("echo")) as process:
            process.stdout.readline()
            bare = {width: max(asyncio.run(bare_rate(host, width)) for _ in range(3)) for width in (1, 20, 200, 900)}
        print_header("Served agent", "At once", "Remote moves in each", "A second", "Bare loop", "", "Same as local")
        for label, (agent, rows) in SERVED.items():
            with running("-m", "quidpro", "agent", agent, "--join", broker.join_file("far")):
                asyncio.run(at_once(scenario, [("mqtt:far,linear", {})], broker=host))
                for count, opponent in rows:
                    rounds = ROUNDS if count > 1 else 5000
                    games = [(["mqtt:far", opponent], {"seed": seed, "rounds": rounds}) for seed in range(count)]
                    seconds, results = timed(lambda games=games: asyncio.run(at_once(scenario, games, broker=host)))
                    entrant = quidpro.entrant(agent)
                    local = [quidpro.negotiate(scenario, [entrant, opponent], **own) for _, own in games]
                    same = sum(alike(a, b) for a, b in zip(results, local, strict=True))
                    moves = sum(result.rounds for result in results)
                    best = bare[1] if count == 1 else max(bare.values())
                    rates = f"{moves / seconds:,.0f}", f"{best:,.0f}", f"**{moves / seconds / best:.0%}**"
                    print_row(label, f"{count:,}", f"{moves / count:,.1f}", *rates, f"{same:,}")


def alike(a: quidpro.Negotiation, b: quidpro.Negotiation) -> bool:
    return a.transcript.moves.tolist() == b.transcript.moves.tolist() and a.utilities == b.utilities


def in_process(scenario: quidpro.Scenario) -> None:
    import peer
    import plain_agents

    plain = {plain_agents.Late: peer.Late, plain_agents.Even: peer.Even, plain_agents.Early: peer.Early}
    pairings, table = list(product(product(plain, repeat=2), (0, 1))), peer.Table(scenario)
    their_seconds, theirs = timed(
        lambda: [table.negotiate(tuple(map(plain.get, p)), first, 1000) for p, first in pairings]
    )
    their_count = sum(len(mechanism.trace) for mechanism in theirs)

    def awaited(kind: type) -> type:
        async def act(self, turn):
            return kind.act(self, turn)

        return type(kind.__name__, (kind,), {"act": act})

    print_header("Agents", "NegMAS", "Async loop", "", "Offers made")
    for label, kinds in (
        ("Plain", {kind: kind for kind in plain}),
        ("`async`", {kind: awaited(kind) for kind in plain}),
    ):
        games = [([kinds[kind] for kind in pair], {"first": first}) for pair, first in pairings] * 56
        seconds, ours = timed(lambda games=games: asyncio.run(at_once(scenario, games, rounds=1000)))
        count = sum(int((result.transcript.moves >= 0).sum()) for result in ours)
        rates = their_count / their_seconds, count / seconds
        counts = f"{their_count:,} / {count // 56:,}"
        print_row(label, *(f"{rate:,.0f}" for rate in rates), f"**{rates[1] / rates[0]:.0f}×**", counts)


if __name__ == "__main__":
    if sys.argv[1:]:
        asyncio.run(echo(read_join(sys.argv[1])))
    laptop = load("anac2011_Laptop")
    in_process(laptop)
    over_mqtt(laptop)
