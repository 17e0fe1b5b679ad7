"""Elicitations as lines and tables of text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from quidpro.errors import counted
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.comparisons import Preference
from quidpro.reports.tables import Table, number, outcome_text

if TYPE_CHECKING:
    from quidpro.elicitation.result import Elicitation

_ENDINGS = {
    "regret": "The bound fell under the target",
    "questions": "The questions ran out",
    "stopped": "Stopped",
    "exhausted": "No pair was left to ask about",
}


def elicitation_parts(result: Elicitation) -> list[str | Table]:
    subject, settings = result.subject, result.settings
    best = "; ".join(f"{n}: {outcome_text((v,))}" for n, v in zip(subject.model.space.names, result.best, strict=True))
    against = f" The fit goes against {result.contradicted} of them." * bool(result.contradicted)
    return [
        f"{subject.name}: {subject.size}. Party: {result.party}. Model: {subject.model.name}.",
        f"{_ENDINGS[result.ending]} after {counted(len(result.comparisons), 'answer')}.{against}",
        f"Best option: {best}",
        f"With probability {settings.confidence:.0%}, it is within {result.regret_bound:.1%} of the utility's range "
        f"from the true best, if the model fits and answers have a noise of {100 * settings.noise:.3g}%.",
        *([] if result.regret is None else [f"The simulated user's true regret is {result.regret:.1%}."]),
        _importance_table(result),
    ]


def _importance_table(result: Elicitation) -> Table:
    """What going from the worst value to the best gains, with the rest as in the best option."""
    utility, model = result.utility, result.subject.model
    rows = []
    for position, (name, issue) in enumerate(zip(model.space.names, model.space.issues, strict=True)):
        codes = utility.landmarks(position) if model.options is None else np.unique(model.options[:, position])
        if isinstance(utility, AdditiveUtility):
            worth = utility.terms(position, codes)
        else:
            varied = np.repeat(result.belief.best_row, len(codes), axis=0)
            varied[:, position] = codes
            worth = utility.evaluate(varied)
        ends = (outcome_text((issue.decode(codes[at]),)) for at in (worth.argmin(), worth.argmax()))
        rows.append([name, number(float(np.ptp(worth))), *(ends if np.ptp(worth) > 1e-9 else "––")])
    return Table(
        ["Issue" if model.name == "additive" else "Objective", "Best less worst", "Worst", "Best"], rows, "lrll"
    )


def answers_table(answers: Sequence[Preference]) -> Table:
    rows = [
        [str(count), outcome_text(said.better), "equals" if said.equal else "beats", outcome_text(said.worse)]
        for count, said in enumerate(answers, 1)
    ]
    return Table(["Answer", "This", "", "That"], rows, "rlll")
