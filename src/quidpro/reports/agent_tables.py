"""Parts and their accuracy, as text."""

from quidpro.agents.accuracy import MEASURES, Accuracy
from quidpro.agents.notation import called
from quidpro.agents.parts.descriptions import PARTS, role_of
from quidpro.errors import counted, listing
from quidpro.reports.tables import Table, number

_TIMES = (0, 0.1, 0.25, 0.5, 0.75, 1)
_TITLES = ("Rank correlation", "Error in weights", "Error in reservation", "Error in exponent")


def catalogue() -> list[dict[str, object]]:
    return [
        {
            "name": name,
            "role": role_of(kind),
            "parameters": {key: field.default for key, field in kind.model_fields.items() if not field.is_required()},
            "description": " ".join((kind.__doc__ or "").split("\n\n")[0].split()),
        }
        for name, kind in PARTS.items()
    ]


def catalogue_lines() -> list[str]:
    lines, role = [], None
    for part in catalogue():
        if role != (role := part["role"]):
            lines.append(f"\n{str(role).capitalize()}")
        lines.append(f"  {called(str(part['name']), part['parameters'])}\n      {part['description']}")  # type: ignore[arg-type]
    return lines


def accuracy_parts(accuracy: Accuracy) -> list[str | Table]:
    entries: list[str | Table] = [
        f"Means over {counted(accuracy.negotiations, 'negotiation')} against {listing(accuracy.opponents)}. "
        "At time 0 a model has seen nothing, so that column is the guess to beat."
    ]
    for measure, title in zip(MEASURES, _TITLES, strict=True):
        rows = [
            [model, *(number(getattr(accuracy.at(model, t), measure)) for t in _TIMES)] for model in accuracy.models
        ]
        if rows[0][1] != number(None):
            entries.append(Table([title, *(f"t = {time:g}" for time in _TIMES)], rows, "l" + "r" * len(_TIMES)))
    return entries + [f"Refused {name}: {cause}" for name, cause in accuracy.refused.items()]
