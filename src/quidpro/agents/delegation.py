"""A negotiation in which one party's agent asked its owner questions."""

from dataclasses import dataclass
from typing import Any

from quidpro.documents import without_nan
from quidpro.errors import counted
from quidpro.negotiation.result import Negotiation
from quidpro.preferences.comparisons import Preference
from quidpro.scenarios.formats.native import preference_data


@dataclass(frozen=True, eq=False, repr=False)
class Delegation:
    negotiation: Negotiation
    seat: int
    comparisons: tuple[Preference, ...]
    """The owner's answers."""
    questions: int
    """Those that were skipped or taken back count too."""
    cost: float
    """Of all the questions."""

    @property
    def party(self) -> str:
        return self.negotiation.scenario.parties[self.seat].name

    @property
    def net_utility(self) -> float:
        """What the party gets, by the scenario's utility, less the cost."""
        return self.negotiation.utilities[self.seat] - self.cost

    @property
    def summary(self) -> str:
        asked = f"{counted(self.questions, 'question')} at a cost of {self.cost:.4g}"
        return f"The agent of {self.party} asked {asked}, which leaves {self.net_utility:.4g}"

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("party", "questions", "cost", "net_utility")}
        return (
            self.negotiation.to_dict()
            | without_nan(own)
            | {"comparisons": list(map(preference_data, self.comparisons))}
        )

    def __repr__(self) -> str:
        return f"<Delegation: {self.negotiation.summary}. {self.summary}>"
