"""Real brokers and served agents on loopback, for the tests of MQTT."""

import asyncio
import json
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

import aiomqtt

import quidpro
from quidpro.negotiation.mqtt.broker import find_program
from quidpro.negotiation.mqtt.join import Join, read_join

from support import COMMAND, ROOT

NAMES = ("alice", "bob", "carol")
_AMQTT = """
import asyncio, sys
from amqtt.broker import Broker

async def main():
    listeners = {"default": {"type": "tcp", "bind": f"127.0.0.1:{sys.argv[1]}"}}
    plugins = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
    await Broker({"listeners": listeners, "plugins": plugins}).start()
    print("ready", flush=True)
    await asyncio.Event().wait()

asyncio.run(main())
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **{"cwd": ROOT, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def amqtt_broker(folder):
    """As a broker that exists already, with join files written by hand."""
    port = free_port()
    with running(sys.executable, "-c", _AMQTT, port, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline() == "ready\n"
        for name in ("host", *NAMES):
            (folder / f"{name}.toml").write_text(
                f'name = "{name}"\naddress = "127.0.0.1"\nport = {port}\npassword = "x"\nprefix = "some/where"\n'
            )
        yield folder


@contextmanager
def any_broker(folder):
    """Gives the folder of its join files."""
    with quidpro.Broker(folder, NAMES, port=0) if find_program("mosquitto") else amqtt_broker(folder):
        yield folder


@asynccontextmanager
async def serving(folder, **agents):
    """Each value is an agent, or an agent and the keywords of `serve`."""
    tasks = []
    for name, agent in agents.items():
        agent, terms = agent if isinstance(agent, tuple) else (agent, {})
        tasks.append(asyncio.create_task(quidpro.serve(agent, folder / f"{name}.toml", **terms)))
    try:
        yield tasks
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


@contextmanager
def served(folder, name, agent, *options):
    """In a process of its own."""
    command = [*COMMAND, "agent", agent, "--join", folder / f"{name}.toml", *options]
    with running(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield process


def raw_client(path, **options):
    join: Join = read_join(path)
    nodelay = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    login = {"username": join.password and join.name, "password": join.password}
    return aiomqtt.Client(join.address, join.port, socket_options=nodelay, **login | options)


def topic(folder, name, box):
    return read_join(folder / "host.toml").topic(name, box)


def replies(session, *messages, instance="x"):
    return json.dumps({"version": 1, "instance": instance, "session": session, "messages": messages})


def moves(negotiation):
    """The trace, without the agents' names."""
    return [move._replace(agent="") for move in negotiation.trace]
