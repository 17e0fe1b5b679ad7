"""The command about road tolls."""

from typing import Annotated

from typer import Argument, Option

import quidpro
from quidpro.cli import options
from quidpro.cli.options import given, split, typed
from quidpro.cli.screen import show, show_json


def tolls(
    network: Annotated[
        str, Argument(metavar="NETWORK", help="A TNTP folder or _net file, a .net file, pigou or braess-N.")
    ],
    schemes: Annotated[
        list[str] | None,
        Option(
            "--scheme",
            metavar="A,B",
            help="posted (the default), none, marginal, delta, difference or gtq; with parameters, gtq:refund=0.5.",
        ),
    ] = None,
    eta: Annotated[
        str | None,
        Option(metavar="PRIOR", help='The weight on money: 0.5, or "normal: [0.5, 0.1]". Uniform by default.'),
    ] = None,
    episodes: Annotated[int | None, Option(help="With 0, only the equilibrium and the optimum are computed.")] = None,
    seeds: Annotated[
        int | None, Option(help="Runs of each scheme; 5 by default, and fewer on a large network.")
    ] = None,
    vehicles: Annotated[float | None, Option(help="How many one learner may stand for; at most 1 by default.")] = None,
    routes: Annotated[int | None, Option(help="Shortest routes for each pair, beside those of the references.")] = None,
    alpha_decay: Annotated[float | None, Option(help="The factor on the learning rate after each episode.")] = None,
    epsilon_decay: Annotated[float | None, Option(help="The factor on the rate of exploration.")] = None,
    gap: Annotated[float | None, Option(help="The relative gap to which the references are computed.")] = None,
    links: Annotated[int, Option(metavar="N", min=0, help="List the flows and prices of the N busiest links.")] = 0,
    out: options.ReportFolder = None,
    seed: options.Seed = None,
    json: options.Json = False,
) -> None:
    """Let drivers learn their routes under tolls, and compare them with the optimum."""
    from quidpro.reports import toll_tables
    from quidpro.reports.progress import status_line

    settings = given(
        eta=eta and typed(eta.replace(":", ": "), "--eta"),
        episodes=episodes,
        seeds=seeds,
        vehicles=vehicles,
        routes=routes,
    )
    settings |= given(alpha_decay=alpha_decay, epsilon_decay=epsilon_decay, gap=gap, seed=seed)
    with status_line("Working") as progress:
        result = quidpro.tolls(network, split(schemes) or "posted", progress=progress, **settings)
    report = out and quidpro.write_report(result, out)
    if json:
        return show_json(result.to_dict())
    show([*toll_tables.parts(result), *toll_tables.links_table(result, links)], report)
