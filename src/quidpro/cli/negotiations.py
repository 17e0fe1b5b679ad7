"""Commands about single negotiations."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import quidpro
from quidpro.cli import options
from quidpro.cli.options import given, split
from quidpro.cli.screen import agents_print_aside, show, show_json
from quidpro.errors import InputError

_MOVES_SHOWN = 12


def negotiate(
    scenario: options.ScenarioPath,
    agents: options.Agents = None,
    rounds: options.Rounds = None,
    seconds: options.Seconds = None,
    protocol: options.Protocol = None,
    information: options.Information = None,
    idle_rounds: options.IdleRounds = None,
    first: Annotated[int, Option(help="The seat that opens, from 0.")] = 0,
    disclose: Annotated[
        list[str] | None, Option(metavar="A,B", help="Each party's disclosure strategy, such as truthful,fixed-pie.")
    ] = None,
    profiles: options.Profiles = None,
    trace: Annotated[bool, Option("--trace", help="Show every move, not just the first and the last.")] = False,
    move_limit: options.MoveLimit = None,
    time_limit: options.TimeLimit = None,
    compiled: options.Compiled = None,
    broker: options.Broker = None,
    out: options.ReportFolder = None,
    seed: options.Seed = None,
    json: options.Json = False,
) -> None:
    """Play one negotiation, with an agent for each party."""
    loaded = quidpro.load_scenario(scenario, split(profiles))
    limits = given(rounds=rounds, seconds=seconds, move_limit=move_limit, time_limit=time_limit)
    limits |= given(protocol=protocol, information=information, idle_rounds=idle_rounds)
    with agents_print_aside():
        result = quidpro.negotiate(
            loaded,
            split(agents) or [],
            first=first,
            isolated=True,
            disclose=split(disclose),
            **limits,
            **given(seed=seed, compiled=compiled, broker=broker),
        )
    _show(result, None if trace else _MOVES_SHOWN, out, json)


def replay(
    folder: options.Folder,
    id: Annotated[int, Argument(metavar="ID", help="The negotiation's id, as in the export or the report.")],
    out: options.ReportFolder = None,
    seed: options.IdleSeed = None,
    json: options.Json = False,
) -> None:
    """Show every move of one of a tournament's negotiations."""
    from quidpro.tournaments.results import replay_negotiation

    if out and out.resolve() == folder.resolve():
        raise InputError(f"{out}: holds the tournament's own report; give --out another folder")
    _show(replay_negotiation(folder, id), None, out, json)


def _show(result: "quidpro.Negotiation", moves: int | None, out: Path | None, json: bool) -> None:
    from quidpro.reports import tables

    report = out and quidpro.write_report(result, out)
    if json:
        return show_json(result.to_dict())
    deal = f" on {tables.named_outcome(result.scenario, result.agreement)}" if result.agreement else ""
    heading = (tables.scenario_line(result.scenario), *result.scenario.notes)
    heading += tuple(
        f"{result.scenario.parties[seat].name} declared {said.summary}{f' in round {round}' * (round >= 0)}."
        for seat, round, said in result.declarations
    )
    traceback = result.fault.traceback.rstrip() or None if result.fault else None
    show(
        [*heading, tables.trace_table(result, moves), result.summary + deal, traceback, tables.payoffs_table(result)],
        report,
    )
