"""Commands about scenarios."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import quidpro
from quidpro.cli.options import IdleSeed, Json, Profiles, ReportFolder, ScenarioPath, Seed, given, split
from quidpro.cli.screen import show, show_json
from quidpro.errors import InputError

Target = Annotated[Path, Argument(metavar="TARGET", help="A .yaml or .json file, or a folder for Genius XML.")]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]


def inspect(
    scenario: ScenarioPath,
    profiles: Profiles = None,
    out: ReportFolder = None,
    seed: IdleSeed = None,
    json: Json = False,
) -> None:
    """Show a scenario's Pareto front and its fair outcomes."""
    analysis = quidpro.analyse(quidpro.load_scenario(scenario, split(profiles)))
    report = out and quidpro.write_report(analysis, out)
    if json:
        return show_json(analysis.to_dict())
    from quidpro.reports import tables

    heading = (tables.scenario_line(analysis.scenario), *analysis.scenario.notes)
    setting = (tables.issues_table(analysis.scenario), tables.parties_table(analysis))
    show([*heading, *setting, tables.front_line(analysis), tables.solutions_table(analysis)], report)


def generate(
    target: Target,
    issues: Annotated[int, Option(help="How many issues.")] = 4,
    values: Annotated[int, Option(help="How many values each issue has.")] = 5,
    parties: Annotated[int, Option(help="How many parties.")] = 2,
    opposition: Annotated[float, Option(help="From 0, the same wishes, to 1, opposite ones.")] = 0.5,
    kind: Annotated[str, Option(help="additive or rectangles.")] = "additive",
    reservation: Annotated[float, Option(help="Every party's reservation value.")] = 0,
    discount: Annotated[float, Option(help="Every party's discount.")] = 1,
    force: Force = False,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Write a random scenario."""
    size = {"issues": issues, "values": values, "parties": parties}
    terms = given(opposition=opposition, kind=kind, reservation=reservation, discount=discount, seed=seed)
    _save(quidpro.generate_scenario(**size, **terms), target, force, json)


def convert(
    scenario: ScenarioPath,
    target: Target,
    profiles: Profiles = None,
    force: Force = False,
    seed: IdleSeed = None,
    json: Json = False,
) -> None:
    """Write a scenario as YAML, JSON or Genius XML."""
    _save(quidpro.load_scenario(scenario, split(profiles)), target, force, json)


def _save(scenario: "quidpro.Scenario", target: Path, force: bool, json: bool) -> None:
    if target.is_file() and not force:
        raise InputError(f"{target}: exists already; add --force to replace it")
    quidpro.save_scenario(scenario, target)
    if json:
        return show_json({"path": str(target), "name": scenario.name, "parties": [p.name for p in scenario.parties]})
    from quidpro.reports.tables import scenario_line

    show([scenario_line(scenario), *scenario.notes, f"Wrote {target}"])
