"""What someone has said about two outcomes."""

from typing import NamedTuple

from quidpro.preferences.space import Outcome, OutcomeSpace


class Preference(NamedTuple):
    """`better` is preferred to `worse`, unless they are `equal`."""

    better: Outcome
    worse: Outcome
    equal: bool = False

    def within(self, space: OutcomeSpace) -> "Preference":
        """With both outcomes spelt as the space does. It raises if either is not in it."""
        better, worse = (space.decode(space.encode(outcome)) for outcome in (self.better, self.worse))
        return Preference(better, worse, bool(self.equal))
