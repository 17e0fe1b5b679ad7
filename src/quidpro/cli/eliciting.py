"""Commands that ask someone what they prefer."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import quidpro
from quidpro.cli import options
from quidpro.cli.options import given, split
from quidpro.cli.screen import agents_print_aside, show, show_json

_Party = Annotated[
    str | None, Option(metavar="NAME", help="Whose utility it is; by default a private party's, or the first's.")
]
_Noise = Annotated[
    float | None, Option(help="The standard deviation of a felt difference, as a share of the range; 0.05 by default.")
]
_Answers = Annotated[
    Path | None, Option(metavar="FILE", help="Answers to start from and add to; for a person, DIR/answers.yaml.")
]


def elicit(
    file: Annotated[str, Argument(metavar="FILE", help="A scenario, a problem's file, or a built-in problem.")],
    party: _Party = None,
    simulate: Annotated[
        str | None, Option(metavar="PARTY|random", help="Simulate this user, in place of asking at the terminal.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="linear|gp", help="Linear (additive) by default, or a monotone Gaussian process.")
    ] = None,
    questions: Annotated[int | None, Option(help="The most to ask; 30 by default.")] = None,
    regret: Annotated[float | None, Option(help="Stop once the regret bound is under this; 0.01 by default.")] = None,
    confidence: Annotated[float | None, Option(help="The bound's probability; 0.95 by default.")] = None,
    noise: _Noise = None,
    ask: Annotated[
        str | None, Option(metavar="best|all|random", help="Ask to find the best option (default), or to rank all.")
    ] = None,
    set: Annotated[str | None, Option(metavar="pareto|convex", help="A problem's coverage set.")] = None,
    profiles: options.Profiles = None,
    answers: _Answers = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="For profile.yaml and report.html; by default under results/elicitations."),
    ] = None,
    seed: options.Seed = None,
    json: options.Json = False,
) -> None:
    """Learn a utility from comparisons, and save it as a profile for agents."""
    from quidpro.reports.elicitation_tables import elicitation_parts

    out = out or _folder(Path(file), party, simulate and f"simulated-{simulate}")
    answers = answers or (None if simulate else out / "answers.yaml")
    settings = given(questions=questions, regret=regret, confidence=confidence, noise=noise, ask=ask, seed=seed)
    result = quidpro.elicit(
        file, simulate, model=model, party=party, answers=answers, set=set, profiles=split(profiles), **settings
    )
    result.save(profile := out / "profile.yaml")
    report = quidpro.write_report(result, out)
    if json:
        return show_json(result.to_dict() | {"profile": str(profile.resolve())})
    kept = f"Answers: {answers.resolve()} (the same command goes on from them)" if answers else None
    show([*elicitation_parts(result), kept, f"Profile: {profile.resolve()}"], report)


def delegate(
    scenario: options.ScenarioPath,
    against: Annotated[
        list[str] | None, Option(metavar="A,B", help="The other parties' agents; boulware by default.")
    ] = None,
    party: _Party = None,
    simulate: Annotated[bool, Option("--simulate", help="Answer from the party's utility, not the terminal.")] = False,
    cost: Annotated[float | None, Option(help="Of a question, in the party's utility; 0.005 by default.")] = None,
    questions: Annotated[int | None, Option(help="The most to ask; 50 by default.")] = None,
    noise: _Noise = None,
    rounds: options.Rounds = None,
    protocol: options.Protocol = None,
    profiles: options.Profiles = None,
    answers: _Answers = None,
    out: options.ReportFolder = None,
    seed: options.Seed = None,
    json: options.Json = False,
) -> None:
    """Let an agent bargain for you, and ask you when an answer is worth its cost."""
    from quidpro.reports import tables
    from quidpro.reports.elicitation_tables import answers_table

    loaded = quidpro.load_scenario(scenario, split(profiles))
    answers = answers or (None if simulate else (out or _folder(scenario, party)) / "answers.yaml")
    settings = given(cost=cost, questions=questions, noise=noise, rounds=rounds, protocol=protocol, seed=seed)
    with agents_print_aside():
        owner = "simulated" if simulate else None
        result = quidpro.delegate(
            loaded, split(against) or "boulware", party=party, owner=owner, answers=answers, **settings
        )
    played = result.negotiation
    report = out and quidpro.write_report(played, out)
    if json:
        return show_json(result.to_dict())
    deal = f" on {tables.named_outcome(loaded, played.agreement)}" if played.agreement else ""
    said = answers_table(result.comparisons) if result.comparisons else None
    ending = played.summary + deal, played.fault and played.fault.traceback, tables.payoffs_table(played)
    kept = f"Answers: {answers.resolve()}" if answers else None
    show(
        [tables.scenario_line(loaded), *loaded.notes, said, *ending, f"{result.summary}.", kept],
        report,
    )


def _folder(file: Path, *words: str | None) -> Path:
    name = "-".join(filter(None, [file.resolve().stem, *words]))
    return Path("results/elicitations") / re.sub(r"[^\w-]+", "_", name)[:120]
