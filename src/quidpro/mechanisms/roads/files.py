"""Finds the network that a path or a name stands for."""

import os
import re
from pathlib import Path

from quidpro.documents import read_text
from quidpro.errors import InputError, listing, located
from quidpro.mechanisms.roads.classics import braess, pigou
from quidpro.mechanisms.roads.net_file import read_net
from quidpro.mechanisms.roads.network import Network
from quidpro.mechanisms.roads.tntp import read_tntp

_BUILT_IN = re.compile(r"pigou|braess(?:[-_ ]?(\d{1,9}))?", re.IGNORECASE)
_TNTP = re.compile(r"(?:(.*)[-_. ])?(net|trips|node|flow)s?(?:\.tntp|\.txt|\.tntp\.txt)", re.IGNORECASE)
_SOURCES = "a TNTP folder, its _net.tntp file, a .net file, `pigou`, `braess` or `braess-N`"


def is_network(source: object) -> bool:
    """Judged by names alone, so the network may still fail to load."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Network)
    if _BUILT_IN.fullmatch(str(source)):
        return True
    path = Path(source).expanduser()
    return any(map(_is_network_file, _files(path))) if os.path.isdir(path) else _is_network_file(path)  # noqa: PTH112


def load_network(source: str | os.PathLike[str] | Network) -> Network:
    """Read a TNTP folder or any file of it, or a `.net` file, or build `pigou`, `braess` or `braess-N`.

    >>> load_network("braess-2")
    Network('braess-2': 6 nodes, 9 links, 1 pair, 4,200 drivers)
    """
    if isinstance(source, Network):
        return source
    path = Path(source).expanduser()
    if (built_in := _BUILT_IN.fullmatch(str(source))) and not any(map(_is_network_file, _files(path))):
        return pigou() if built_in[0].lower() == "pigou" else braess(int(built_in[1] or 1))
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{source}: there is no such file or folder; a network is {_SOURCES}")
    if path.is_dir():
        path = _only_network(path)
    if parts := _TNTP.fullmatch(path.name):
        return _tntp(path, parts[1] or "")
    with located(path):
        if path.suffix.lower() == ".tntp":
            raise InputError("TNTP files are named NAME_net.tntp and NAME_trips.tntp")
        if path.suffix.lower() != ".net":
            raise InputError(f"a network is {_SOURCES}")
        if re.match(r"\s*<", text := read_text(path)):
            raise InputError("this is not the .net format; name TNTP files NAME_net.tntp and NAME_trips.tntp")
        return read_net(text, path.stem)


def _is_network_file(path: Path) -> bool:
    return path.suffix.lower() in (".net", ".tntp") or _kind(path) in ("net", "trips")


def _kind(path: Path) -> str | None:
    return parts[2].lower() if (parts := _TNTP.fullmatch(path.name)) else None


def _files(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        return []


def _only_network(folder: Path) -> Path:
    files = _files(folder)
    found = [path for path in files if _kind(path) == "net"] or [p for p in files if p.suffix.lower() == ".net"]
    if not found:
        raise InputError(f"{folder}: holds no NAME_net.tntp file and no .net file")
    if len(found) > 1:
        raise InputError(f"{folder}: holds several networks; choose from {listing(path.name for path in found)}")
    return found[0]


def _tntp(path: Path, stem: str) -> Network:
    """The files that go with `path` share its stem."""
    beside = {
        _kind(file): file
        for file in [*_files(path.parent), path]
        if (parts := _TNTP.fullmatch(file.name)) and (parts[1] or "").casefold() == stem.casefold()
    }
    for kind, what in (("net", "links"), ("trips", "trips")):
        if kind not in beside:
            raise InputError(f"{path}: the {what} are missing; put {f'{stem}_{kind}'.lstrip('_')}.tntp beside it")
    return read_tntp(beside["net"], beside["trips"], beside.get("node"), stem or path.resolve().parent.name)
