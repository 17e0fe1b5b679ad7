"""Commands about play over MQTT."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import quidpro
from quidpro.cli import options
from quidpro.cli.options import split
from quidpro.cli.screen import agents_print_aside, show, show_json
from quidpro.errors import counted, plain

_ENDINGS_SHOWN = 20


def broker(
    agents: Annotated[list[str], Option("--agents", metavar="A,B", help="The participants' names.")],
    port: Annotated[int, Option(help="0 takes the folder's last, or any that is free.")] = 1883,
    folder: Annotated[Path, Option("--dir", metavar="DIR", help="For join files and configuration.")] = Path("broker"),
    bind: Annotated[
        str, Option(metavar="IP", help="Where to listen. Anything but loopback turns TLS on.")
    ] = "127.0.0.1",
    address: Annotated[str | None, Option(metavar="NAME", help="By which participants reach this machine.")] = None,
    tls: Annotated[bool, Option("--tls", help="Use TLS on loopback too.")] = False,
    seed: options.IdleSeed = None,
    json: options.Json = False,
) -> None:
    """Run Mosquitto, with a password and a join file for each participant."""
    _end_on_sigterm()
    with quidpro.Broker(folder, split(agents) or [], port, bind, address, tls) as running:
        files = {name: str(running.join_file(name)) for name in ("host", *running.agents)}
        if json:
            show_json(
                {
                    "address": running.address,
                    "port": running.port,
                    "tls": running.tls,
                    "pid": running.pid,
                    "files": files,
                }
            )
        else:
            lines = [f"Listening on {running.bind}, port {running.port}, {'with' if running.tls else 'without'} TLS."]
            lines.append("Give each participant its own join file, and no other. Stop with Ctrl-C.")
            lines += [f"  quidpro agent boulware --join {folder / name}.toml" for name in running.agents]
            seats = ",".join(f"mqtt:{name}" for name in running.agents) + ",boulware" * (len(running.agents) < 2)
            show(
                [*lines, f"  quidpro tournament --scenarios scenarios --agents {seats} --broker {folder / 'host.toml'}"]
            )
        sys.stdout.flush()
        running.wait()


def agent(
    agent: Annotated[str, Argument(metavar="AGENT", help="A built-in name, `human`, file.py:Class or module:Class.")],
    join: Annotated[Path, Option(metavar="FILE", help="Your join file, from the host.")],
    utility: Annotated[
        Path | None, Option(metavar="SCENARIO", help="Play by your own utility in this file, and never send it.")
    ] = None,
    profiles: options.Profiles = None,
    negotiations: Annotated[int | None, Option(min=1, metavar="N", help="Stop after this many.")] = None,
    seed: Annotated[int | None, Option(help="Changes nothing: the host seeds each negotiation.")] = None,
    json: options.Json = False,
) -> None:
    """Serve an agent to a host, until Ctrl-C."""
    import asyncio

    from quidpro.reports.tables import number, outcome_text

    endings: list[Any] = []
    totals = {"negotiations": 0, "agreements": 0}

    def tell(text: str) -> None:
        print(plain(text), file=sys.stderr, flush=True)

    def ended(ending: Any) -> None:
        totals["negotiations"] += 1
        totals["agreements"] += ending.agreement is not None
        if totals["negotiations"] <= _ENDINGS_SHOWN:
            endings.append(ending._asdict())
            result = f"deal on ({outcome_text(ending.agreement)})" if ending.agreement else f"no deal ({ending.ending})"
            tell(f"{ending.scenario}, as {ending.party}: {result}; utility {number(ending.utility)}.")
        elif totals["negotiations"] % 10 ** (len(str(totals["negotiations"])) - 1) == 0:
            tell(f"{totals['negotiations']:,} negotiations so far; only the first {_ENDINGS_SHOWN} are shown.")
        if totals["negotiations"] == negotiations:
            asyncio.get_running_loop().call_later(0.1, stop)  # once its last answer is on its way

    def ready() -> None:
        tell(f"Connected; {agent} waits for a host" + ", with its own utility." * bool(utility) + "." * (not utility))

    loop = asyncio.SelectorEventLoop()  # Windows's default loop can't serve MQTT
    serving = loop.create_task(
        quidpro.serve(agent, join, utility=utility, profiles=split(profiles), on_ready=ready, on_end=ended)
    )

    def stop() -> None:
        if not serving.cancelling():  # a second cancellation would cut its farewell short
            serving.cancel()

    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: loop.call_soon_threadsafe(stop))
    with agents_print_aside():
        loop.run_until_complete(asyncio.wait([serving]))
    if not serving.cancelled():
        serving.result()
    if json:
        return show_json(totals | {"first": endings})
    show([f"{counted(totals['negotiations'], 'negotiation')} finished, with {counted(totals['agreements'], 'deal')}."])


def _end_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
