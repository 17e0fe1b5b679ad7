"""Reads NegoLog's JSON profiles. There is no domain file: the issues are those that a profile scores."""

from pathlib import Path

from pydantic import BaseModel

from quidpro.documents import Number, read_data, validate
from quidpro.preferences.additive import AdditiveUtility
from quidpro.preferences.space import OutcomeSpace
from quidpro.scenarios.formats.folder import ProfileFolder, files, holds
from quidpro.scenarios.scenario import Party


class _Profile(BaseModel, defer_build=True):
    reservationValue: Number = 0.0
    issueWeights: dict[str, Number]
    issues: dict[str, dict[str, Number]]


class NegoLogFolder(ProfileFolder):
    @staticmethod
    def recognises(path: Path) -> bool:
        return path.suffix.lower() == ".json" and holds(path, rb'"issueWeights"')

    def __init__(self, folder: Path, named: Path | None) -> None:
        super().__init__(folder, named)
        found = files(folder, ".json")
        self.profiles = [p for p in found if self.recognises(p) or p.name.lower().startswith("profile")]
        self._space: OutcomeSpace | None = None

    def party(self, profile: Path) -> Party:
        given = validate(read_data(profile), _Profile)
        self._space = self._space or OutcomeSpace({name: list(scores) for name, scores in given.issues.items()})
        utility = AdditiveUtility(self._space, given.issueWeights, given.issues)
        return Party(profile.stem, utility, given.reservationValue)
