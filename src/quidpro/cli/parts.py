"""Commands about the parts that agents are composed of."""

from pathlib import Path
from typing import Annotated

from typer import Option

import quidpro
from quidpro.cli import options
from quidpro.cli.options import given, split
from quidpro.cli.screen import agents_print_aside, show, show_json


def parts(seed: options.IdleSeed = None, json: options.Json = False) -> None:
    """List the bidding rules, acceptance rules and opponent models."""
    from quidpro.reports.agent_tables import catalogue, catalogue_lines

    if json:
        return show_json({"parts": catalogue()})
    show([*catalogue_lines(), "\nCompose an agent as --agents 'time-based(exponent=8)+next|last-chance+bayesian'."])


def models(
    scenarios: Annotated[list[Path], Option(metavar="PATH", help="A scenario, or a folder of them. May be repeated.")],
    models: Annotated[list[str] | None, Option(metavar="A,B", help="See `quidpro parts`; all by default.")] = None,
    opponents: Annotated[
        list[str] | None, Option(metavar="A,B", help="The agents to model; boulware, linear and conceder by default.")
    ] = None,
    rounds: Annotated[int | None, Option(help="The deadline; 100 by default.")] = None,
    out: options.ReportFolder = None,
    seed: options.Seed = None,
    json: options.Json = False,
) -> None:
    """Measure how well opponent models know the truth, over time."""
    from quidpro.reports.agent_tables import accuracy_parts
    from quidpro.reports.progress import status_line

    settings = given(models=split(models), opponents=split(opponents), rounds=rounds, seed=seed)
    with status_line("Measuring") as progress, agents_print_aside():
        result = quidpro.model_accuracy(scenarios, progress=progress, **settings)
    report = out and quidpro.write_report(result, out)
    if json:
        return show_json(result.to_dict())
    show(accuracy_parts(result), report)
