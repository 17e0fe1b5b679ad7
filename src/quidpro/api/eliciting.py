"""`elicit`, which asks someone what they prefer."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from quidpro.api.planning import plan
from quidpro.documents import plain_key, read_data, validate
from quidpro.elicitation.interview import InterviewSettings, Step, interview
from quidpro.elicitation.journal import Journal
from quidpro.elicitation.replies import User
from quidpro.elicitation.result import Elicitation
from quidpro.elicitation.simulated import SimulatedUser, ends_of, random_utility
from quidpro.elicitation.subjects import Members, Outcomes, Subject
from quidpro.elicitation.terminal import Person, say
from quidpro.errors import InputError, counted, listing, located, suggest
from quidpro.planning.coverage import CoverageSet
from quidpro.planning.files import built_in_name
from quidpro.preferences.space import OutcomeSpace
from quidpro.preferences.utility import PrivateUtility, Utility
from quidpro.scenarios.files import PathLike, load_scenario
from quidpro.scenarios.formats.native import SpaceDocument, describes_problem
from quidpro.scenarios.formats.shared import read_shared
from quidpro.scenarios.scenario import Party, Scenario

_OWNER = "owner"


def elicit(
    source: Scenario | OutcomeSpace | CoverageSet | PathLike,
    user: str | Utility | User | None = None,
    *,
    model: str | None = None,
    party: str | None = None,
    answers: PathLike | None = None,
    set: str | None = None,
    profiles: Sequence[str] | None = None,
    **settings: Any,
) -> Elicitation:
    """Fit a utility to comparisons between a scenario's outcomes, or the members of a problem's coverage `set`.

    `user` is by default the person at the terminal. A party's name, `random` or a `Utility` simulates one. A function
    gets two options and says `a`, `b`, `equal`, `skip`, `undo` or `stop`. `model` is `linear` (or `additive`) or `gp`.
    `party` is whose utility this is. The file `answers` is read if it exists, and written after every answer.
    `settings` are `questions`, `regret`, `confidence`, `noise`, `ask` and `seed`.
    """
    chosen, subject = validate(settings, InterviewSettings), _subject(source, model, set, profiles)
    space, options = subject.model.space, subject.model.options
    if (space.size if options is None else len(options)) < 2:
        what = "there is only one outcome" if isinstance(subject, Outcomes) else "the coverage set has only one member"
        raise InputError(f"{subject.name}: {what}, so there is nothing to compare")
    truth = user if isinstance(user, Utility) else None
    if isinstance(user, str):
        if user.strip().lower() == "random" and user not in subject.utilities:
            truth = random_utility(subject.model, chosen.seed)
        elif (name := party_named(user, [*subject.utilities], "random")) in subject.private:
            raise InputError(f"the utility of {name!r} is private, so its answers can't be simulated")
        else:
            truth, party = subject.utilities[name], party or name
    if truth and truth.space.content != space.content:
        raise InputError(f"the user's utility must be over {listing(space.names)}, as the options are")
    party = party_named(party, [*subject.utilities]) if party and subject.utilities else party
    party = party or next(iter([*subject.private, *subject.utilities, _OWNER]))
    journal = Journal(answers, space, party)

    def tell(step: Step) -> None:
        if user is None and step.answers:
            say(f"\nAfter {counted(step.answers, 'answer')}, the regret is probably under {step.regret_bound:.1%}.")

    asked: Any = SimulatedUser(truth, ends_of(truth, options), chosen.noise, chosen.seed) if truth else user
    if not (asked is None or callable(asked)):
        raise InputError(f"the user must be a party's name, `random`, a Utility or a function, not {user!r}")
    asked = asked or Person(subject.headings)
    belief, steps, ending = interview(subject.model, asked, chosen, journal.open(), journal.keep, tell)
    return Elicitation(subject, party, chosen, tuple(steps), ending, belief, truth)


def party_named(given: str, names: Sequence[str], *others: str) -> str:
    if found := [name for name in names if name == given] or [n for n in names if plain_key(n) == plain_key(given)]:
        return found[0]
    raise InputError(f"there is no party {given!r}; {suggest(given, [*names, *others])}")


def _subject(source: Any, model: str | None, set: str | None, profiles: Sequence[str] | None) -> Subject:
    name = "scenario"
    if isinstance(source, str | os.PathLike):
        if known := built_in_name(os.fspath(source)):
            return Members(plan(known, set), model, {}, {"problem": known, "plan": {"set": set or "pareto"}})
        path = Path(source).expanduser()
        with located(path):
            data = read_data(path) if path.is_file() and path.suffix.lower() in (".yaml", ".yml", ".json") else None
        if describes_problem(data):
            return _members(path, data, model, set)
        if isinstance(data, dict) and {"issues"} <= {*map(plain_key, data)} <= {"issues", "outcomes"}:
            with located(path):
                source, name = validate(data, SpaceDocument, path).space(), path.stem
        else:
            source = load_scenario(path, profiles)
    if set is not None:
        raise InputError("`set` goes with a problem's name or file")
    if isinstance(source, CoverageSet):
        return Members(source, model, {})
    if isinstance(source, OutcomeSpace):
        source = Scenario([Party(_OWNER, PrivateUtility(source))], name)
    if not isinstance(source, Scenario):
        raise InputError(f"give a file, a Scenario, an OutcomeSpace or a CoverageSet, not {type(source).__name__}")
    with located(source.name):
        return Outcomes(source, model)


def _members(path: Path, data: Any, model: str | None, set: str | None) -> Members:
    """The utility is not known yet, so the file's own say nothing about which set it needs."""
    file, problem = read_shared(path, data=data)
    with located(path):
        utilities = {name: party.utility(problem.objectives, None) for name, party in (file.parties or {}).items()}
        settings: dict[str, Any] = file.plan.model_dump(exclude_unset=True)
        settings["set"] = set or settings.get("set") or ("convex" if file.mixtures else "pareto")
        return Members(plan(problem, **settings), model, utilities, data, path.parent)
