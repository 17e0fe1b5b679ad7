"""`negotiate`, `tournament` and `check_agent`, which take agents and scenarios by name."""

import os
import tempfile
from collections.abc import Generator, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from quidpro.agents.conformance import AgentCheck, Game, check
from quidpro.agents.names import AgentLike, resolve
from quidpro.documents import read_document, validate
from quidpro.errors import located
from quidpro.negotiation.result import Negotiation
from quidpro.negotiation.single import play_here
from quidpro.scenarios.files import PathLike, load_scenario
from quidpro.scenarios.scenario import Scenario
from quidpro.tournaments.isolated import play_isolated
from quidpro.tournaments.programme import Programme, ScenarioLike, gather_entrants
from quidpro.tournaments.results import Tournament, load_tournament
from quidpro.tournaments.run import run
from quidpro.tournaments.settings import NegotiationSettings, ScenarioEntry, Settings, TournamentFile


def negotiate(
    scenario: Scenario | PathLike,
    agents: Sequence[AgentLike] | str,
    *,
    first: int = 0,
    isolated: bool = False,
    **settings: Any,
) -> Negotiation:
    """Play one negotiation, with an agent for each party in order. Seat `first` opens.

    `settings` are `rounds`, `seconds`, `seed`, `move_limit`, `time_limit` and `compiled`. Agents run in this
    process, unless `isolated` puts them in a worker, which outlasts one that crashes the interpreter.
    """
    rules = validate(settings, NegotiationSettings)
    scenario = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    entrants = [resolve(agent) for agent in each_agent(agents)]
    if isolated and not all(entrant.built_in for entrant in entrants):
        (result,) = play_isolated(scenario, [(entrants, first)], validate(settings, Settings))
        return result
    return play_here(scenario, entrants, rules, rules.seed, first, rules.compiled)


def tournament(
    scenarios: Iterable[ScenarioLike] | ScenarioLike | None = None,
    agents: Iterable[AgentLike] | str | None = None,
    *,
    file: PathLike | None = None,
    out: PathLike | None = None,
    progress: bool = True,
    **settings: Any,
) -> Tournament:
    """Play a round robin into the folder `out`, or finish or extend the one that is there, and write its report.

    `settings` are the fields of `Settings`. Whatever is given here overrides the same entry of `file`.
    Without `out`, the folder is temporary and lasts as long as the result.
    """
    from quidpro.reports.pages import write_report
    from quidpro.reports.progress import ProgressBar

    given = TournamentFile() if file is None else read_document(Path(file), TournamentFile)
    home = Path(file or "").parent
    chosen = validate(given.given_settings() | settings, Settings)
    with located(file) if file and agents is None else nullcontext():
        entrants = (
            gather_entrants(given.agents, home) if agents is None else gather_entrants(each_agent(agents), Path())
        )
    programme = Programme(entrants, chosen)
    if scenarios is None:
        with located(file) if file else nullcontext():
            programme.gather(given.scenarios, home)
    else:
        programme.gather(
            [scenarios] if isinstance(scenarios, str | os.PathLike | Scenario | ScenarioEntry) else scenarios, Path()
        )
    scratch = None if out or given.out else tempfile.TemporaryDirectory(prefix="quidpro-")
    folder = Path(scratch.name) if scratch else Path(out).expanduser() if out else home / str(given.out)
    with ProgressBar() if progress else nullcontext() as observer:
        played = run(programme, folder, observer)
    results = replace(load_tournament(folder), played=played, _keep_alive=scratch)
    write_report(results, folder)
    return results


def check_agent(agent: AgentLike, *, raises: bool = True, **settings: Any) -> AgentCheck:
    """Try an agent on awkward scenarios: huge, real-valued, discounted, with three parties, with one round.

    It must make no fault, never offer or accept less than its reservation value, and repeat itself under
    one seed. If it doesn't, this raises `AssertionError`, unless `raises` is false.
    """

    def referee(scenario: Scenario, games: list[Game], rounds: int) -> Generator[Negotiation, None, None]:
        return play_isolated(scenario, games, validate(settings | {"rounds": rounds}, Settings))

    result = check(resolve(agent), referee)
    if raises and not result:
        raise AssertionError(result)
    return result


def each_agent(agents: Iterable[AgentLike] | str) -> Iterable[AgentLike]:
    return [name for name in agents.split(",") if name.strip()] if isinstance(agents, str) else agents
