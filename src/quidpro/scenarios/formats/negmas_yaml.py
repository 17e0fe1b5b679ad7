"""Reads NegMAS's own YAML through NegMAS, which takes seconds to import and so is imported late."""

import math
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from quidpro.documents import read_data
from quidpro.errors import InputError, located
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.issues import Discrete, Integer, Issue, Real
from quidpro.preferences.space import LISTING_LIMIT, OutcomeSpace
from quidpro.preferences.utility import CallableUtility, TableUtility, Utility
from quidpro.scenarios.formats.folder import ProfileFolder, files, holds, only_domain
from quidpro.scenarios.scenario import Party

_DOMAIN = rb"^type: .*OutcomeSpace"
_DATA_CLASS = re.compile(r"(negmas(\.[a-z_]+)*\.)?(?!Lambda)[A-Z]\w*(Issue|OutcomeSpace|Fun|UtilityFunction)")
_STRAIGHT = ("AffineFun", "LinearFun", "IdentityFun", "ConstFun")


class NegmasFolder(ProfileFolder):
    @staticmethod
    def recognises(path: Path) -> bool:
        return path.suffix.lower() in (".yml", ".yaml") and holds(path, _DOMAIN + rb"|^type: .*Fun")

    def __init__(self, folder: Path, named: Path | None) -> None:
        super().__init__(folder, named)
        found = [path for path in files(folder, ".yml", ".yaml") if not path.name.startswith("_")]
        domains = [path for path in found if holds(path, _DOMAIN)]
        self.profiles = [path for path in found if path not in domains]
        self.domain = only_domain(folder, domains, named)
        with located(self.domain):
            _check_is_data(read_data(self.domain))
        self._space: OutcomeSpace | None = None

    def party(self, profile: Path) -> Party:
        _check_is_data(read_data(profile))
        with warnings.catch_warnings(action="ignore"):
            from negmas.inout import Scenario

            try:
                return self._party(profile, Scenario.from_yaml_files(self.domain, [profile]))
            except InputError:
                raise
            except Exception as error:
                raise InputError(f"NegMAS can't read it: {type(error).__name__}: {error}") from error

    def _party(self, profile: Path, loaded: Any) -> Party:
        self._space = self._space or OutcomeSpace({i.name: _issue(i) for i in loaded.outcome_space.issues})
        function, discount = loaded.ufuns[0], 1.0
        reservation = function.reserved_value
        if type(function).__name__ == "ExpDiscountedUFun":
            function, discount = function.ufun, function.discount or 1.0
        if not function.is_stationary():
            raise InputError(f"a {type(function).__name__} changes with time in a way that quidpro has no form for")
        utility = _utility(self._space, function)
        if reservation is None or reservation == -math.inf:
            reservation = _worst(utility)
            self.notes.append(f"{profile.name} has no reservation value, so it takes its worst utility.")
        return Party(profile.stem, utility, reservation, discount)


def _check_is_data(data: object) -> None:
    """NegMAS calls whatever a `type` names, unpickles binary values and evaluates lambdas. Allow none of it."""
    if isinstance(data, bytes):
        raise InputError("holds a pickled object, which could run any code")
    if isinstance(data, dict):
        if "type" in data and not _DATA_CLASS.fullmatch(str(data["type"])):
            raise InputError(f"the type {data['type']!r} could run code; only NegMAS's own data types are read")
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            _check_is_data(item)


def _issue(issue: Any) -> Issue:
    if issue.is_continuous():
        return Real(issue.min_value, issue.max_value)
    if type(issue).__name__ == "ContiguousIssue":
        return Integer(issue.min_value, issue.max_value)
    return Discrete(issue.all)


def _utility(space: OutcomeSpace, function: Any) -> Utility:
    if type(function).__name__ == "LinearAdditiveUtilityFunction":
        values = []
        for issue, score in zip(space.issues, function.values, strict=True):
            if not isinstance(issue, Discrete) and type(score).__name__ in _STRAIGHT:
                codes = [issue.low, issue.high]
            elif issue.size <= LISTING_LIMIT:
                codes = [issue.low + step for step in range(int(issue.size))]
            else:
                break
            values.append({value: float(score(value)) for value in map(issue.decode, codes)})
        else:
            additive = AdditiveUtility(space, function.weights, values)
            probes = space.sample(8, np.random.default_rng(0))
            theirs = [float(function(space.decode(row))) for row in probes.tolist()]
            # They differ if the function has a constant term, which an additive utility has no place for.
            if np.allclose(additive.evaluate(probes), theirs, rtol=1e-12, atol=1e-12):
                return additive
    general = CallableUtility(space, lambda outcome: float(function(outcome)))
    return TableUtility(space, general.tabulate().tolist()) if space.listed else general


def _worst(utility: Utility) -> float:
    space = utility.space
    if isinstance(utility, AdditiveUtility):
        grids = [utility.landmarks(position) for position in range(len(space.issues))]
        row = [grid[utility.terms(position, grid).argmin()] for position, grid in enumerate(grids)]
        return float(utility.evaluate(np.array([row]))[0])
    if space.listed:
        return float(utility.tabulate().min())
    raise InputError("has no reservation value, and its worst outcome can't be found; give it a reserved_value")
