"""A job with the files of its agents, for a machine that shares no disk with this one."""

import ast
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import cloudpickle

from quidpro.agents.names import resolve
from quidpro.agents.sources import adopt_folders, home_of, known_folders
from quidpro.errors import InputError
from quidpro.tournaments.batches import Job
from quidpro.tournaments.fingerprint import ENGINE, local_files

_MOST_BYTES = 500 * 2**20


class Shipment(NamedTuple):
    made_by: tuple[str, int]
    roots: list[str]
    """The folders from which files are imported."""
    files: list[tuple[int, str, bytes]]
    """Each with its root, and its path from there."""
    folders: dict[str, int]
    job: bytes

    @staticmethod
    def of(job: Job) -> "Shipment":
        """It holds the Python files that the agents use, and the files beside those that their text names."""
        # A seat over MQTT is never played there, and its password stays here.
        entrants = [resolve("linear") if entrant.stands_in else entrant for entrant in job.entrants]
        sources = {path for entrant in entrants if not entrant.built_in for path in local_files(entrant)}
        homes = [home for entrant in entrants if (home := home_of(entrant.kind.__module__))]
        places = [*homes, *sorted((Path(entry).resolve() for entry in sys.path), key=lambda p: -len(p.parts))]
        roots: dict[Path, int] = {}
        files: list[tuple[int, str, bytes]] = []
        for source in sorted(sources):
            root = next((place for place in places if source.is_relative_to(place)), source.parent)
            for path in (source, *_named_by(source, root)):
                if path.stat().st_size + sum(len(content) for *_, content in files) > _MOST_BYTES:
                    raise InputError(f"{path}: the agents' files come to more than {_MOST_BYTES >> 20} MB")
                files.append((roots.setdefault(root, len(roots)), path.relative_to(root).as_posix(), path.read_bytes()))
        folders = {name: roots[path] for name, path in known_folders().items() if path in roots}
        pickled = cloudpickle.dumps(job._replace(entrants=entrants))
        return Shipment((version("quidpro"), ENGINE), list(map(str, roots)), files, folders, pickled)

    def unpack(self, scratch: Path) -> tuple[Job, dict[str, str]]:
        """With the original of each folder that it made."""
        if self.made_by != (version("quidpro"), ENGINE):
            raise InputError(f"the cluster has quidpro {version('quidpro')}, and this is {self.made_by[0]}")
        copies = [scratch / f"{number}.root" for number in range(len(self.roots))]
        for root, name, content in self.files:
            (copies[root] / name).parent.mkdir(parents=True, exist_ok=True)
            (copies[root] / name).write_bytes(content)
        adopt_folders({name: copies[root] for name, root in self.folders.items()})
        sys.path[:0] = [str(copy) for number, copy in enumerate(copies) if number not in self.folders.values()]
        try:
            return cloudpickle.loads(self.job), dict(zip(map(str, copies), self.roots, strict=True))
        except Exception as error:
            raise InputError(f"the cluster can't load the agents: {type(error).__name__}: {error}") from None


def _named_by(source: Path, root: Path) -> list[Path]:
    """As in `Path(__file__).parent / "weights.npy"`, or the same with one folder between."""
    constants = (node.value for node in ast.walk(ast.parse(source.read_bytes())) if isinstance(node, ast.Constant))
    texts = {text for text in constants if isinstance(text, str) and 0 < len(text) < 200 and "\0" not in text}
    folders = {source.parent, *(source.parent / text for text in texts if os.path.isdir(source.parent / text))}  # noqa: PTH112
    paths = {(folder / text).resolve() for folder in folders for text in texts if os.path.isfile(folder / text)}  # noqa: PTH113
    return sorted(path for path in paths if path.is_relative_to(root))
