"""Formats that keep a scenario as a folder, with a file for each profile."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from quidpro.errors import InputError, listing, located, suggest
from quidpro.scenarios.scenario import Party, Scenario


def files(folder: Path, *suffixes: str) -> list[Path]:
    """The visible files with these endings, by name, with util2 before util10."""
    return [path for path in entries(folder) if path.suffix.lower() in suffixes and not path.is_dir()]


def entries(folder: Path) -> list[Path]:
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith((".", "__", "~$"))]
    except OSError as error:
        raise InputError(f"{folder}: can't be read: {error.strerror}") from None
    return sorted(visible, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name), path.name))


def holds(path: Path, pattern: bytes) -> bool:
    """Whether the first megabyte of a file matches. A file that can't be read is left to its reader to report."""
    try:
        with path.open("rb") as file:
            return re.search(pattern, file.read(2**20), re.MULTILINE) is not None
    except OSError:
        return False


def only_domain(folder: Path, domains: Sequence[Path], named: Path | None) -> Path:
    if named in domains:
        return domains[domains.index(named)]
    if len(domains) > 1:
        raise InputError(f"{folder}: has several domain files; give one of {listing(d.name for d in domains)}")
    if not domains:
        raise InputError(f"{folder}: has profiles but no domain file")
    return domains[0]


class ProfileFolder(ABC):
    """`named` is the file that the user gave in place of the folder, if any."""

    profiles: list[Path]

    def __init__(self, folder: Path, named: Path | None) -> None:
        self.folder, self.named = folder, named
        self.notes: list[str] = []

    @staticmethod
    @abstractmethod
    def recognises(path: Path) -> bool:
        """Whether a file belongs to this format."""

    @abstractmethod
    def party(self, profile: Path) -> Party: ...

    def is_default(self, profile: Path) -> bool:
        """Whether a profile may be taken without being named."""
        return True

    def scenario(self, names: Sequence[str] | None) -> Scenario:
        if names:
            chosen = [self._find(name) for name in names]
        else:
            chosen = [profile for profile in self.profiles if self.is_default(profile)]
            if self.named in self.profiles and self.named not in chosen[:2]:
                chosen.insert(0, self.named)
            if len(chosen := chosen[:2]) < 2:
                found = listing(profile.name for profile in self.profiles) or "none"
                raise InputError(f"{self.folder}: needs two profiles that are not UNCERTAIN; it has {found}")
            if len(self.profiles) > 2:
                self.notes.append(f"Took {chosen[0].name} and {chosen[1].name}, of {len(self.profiles)} profiles.")
        try:
            parties = [self._located_party(profile) for profile in chosen]
        except InputError as error:
            usable = [] if names else [p.name for p in self.profiles if self.is_default(p) and self._is_usable(p)]
            if len(usable) < 2:
                raise
            raise InputError(f"{error}; you can choose other profiles: {listing(usable, 4)}") from None
        with located(self.folder):
            return Scenario(numbered_twins(parties), self.folder.resolve().name, self.notes)

    def _located_party(self, profile: Path) -> Party:
        with located(profile):
            return self.party(profile)

    def _is_usable(self, profile: Path) -> bool:
        try:
            self.party(profile)
        except InputError:
            return False
        return True

    def _find(self, name: str) -> Path:
        for profile in self.profiles:
            if name in (profile.name, profile.stem):
                return profile
        for path in (self.folder / name, Path(name)):
            if path.is_file():
                return path
        raise InputError(f"{self.folder}: has no profile {name!r}; {suggest(name, (p.name for p in self.profiles))}")


def numbered_twins(parties: Sequence[Party]) -> list[Party]:
    """A profile may sit on both sides of the table, under two names."""
    names = [party.name for party in parties]
    return [
        party if party.name not in names[:seat] else replace(party, name=f"{party.name} ({seat + 1})")
        for seat, party in enumerate(parties)
    ]
