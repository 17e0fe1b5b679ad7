"""`plan` and `load_problem`, which take problems by name or by file."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from quidpro.documents import validate
from quidpro.errors import InputError, located
from quidpro.planning.coverage import CoverageSet
from quidpro.planning.files import built_in, built_in_name, existing
from quidpro.planning.options import Options
from quidpro.planning.planner import PlanSettings, Progress, solve
from quidpro.planning.problem import Problem
from quidpro.scenarios.formats.shared import read_shared


def load_problem(source: str | os.PathLike[str], **parameters: Any) -> Problem:
    """A built-in problem by its name, or the problem of a YAML or JSON file. `parameters` replace its own."""
    if name := built_in_name(source):
        return built_in(name, parameters)
    return read_shared(existing(source), parameters)[1]


def plan(
    problem: Any,
    set: str | None = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    seed: int | None = None,
    progress: Progress = None,
    **settings: Any,
) -> CoverageSet:
    """The coverage set of a problem, of its name or file, or of an array of value vectors.

    `set` is `pareto`, `convex`, `lorenz` or `esr`. By default it is the one that a file's parties need, or else
    `pareto`. `settings` are `epsilon`, `method`, `effort`, `solves` and `seconds`, and override a file's.
    `parameters` are those of `load_problem`, and `seed` is one of them if the problem has one. `progress` is called
    with a line of text now and then.
    """
    settings, parameters, path = settings | ({} if set is None else {"set": set}), dict(parameters or {}), None
    chosen = validate(settings, PlanSettings)
    if name := built_in_name(problem):
        problem = built_in(name, parameters, seed)
    elif isinstance(problem, str | os.PathLike):
        file, problem = read_shared(path := existing(problem), parameters, seed=seed)
        with located(path):
            needed = {"set": file.shared(problem, **settings).kind} if file.parties else {}
            chosen = validate(file.plan.model_dump(exclude_unset=True) | settings | needed, PlanSettings)
    elif parameters:
        raise InputError("`parameters` go with a problem's name or file")
    with located(path) if path else nullcontext():
        return solve(problem if isinstance(problem, Problem) else Options(problem), chosen, progress)
