"""A hash of an agent's code, so that records made by different versions of it are never mixed.

It covers the class, its parameters, and every function, class, constant and local module that they name.
Comments, layout and the other agents in the same file don't count. Data files that it opens aren't seen.
"""

import dis
import hashlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from quidpro.negotiation.entrant import Entrant

ENGINE = 1
"""Goes up whenever the same seed could give another negotiation: a change to the referee, a ladder or a built-in."""

_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})
_UNSAID = {"__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "__annotations__", "__slotnames__"}
_UNSAID |= {"_abc_impl", "__qualname__", "__annotate_func__", "__annotations_cache__"}


def fingerprint(entrant: Entrant) -> str:
    hashed = hashlib.sha256()
    for part in _Walk(entrant.kind.__module__).parts((entrant.agent, dict(entrant.parameters))):
        hashed.update(part.encode(errors="replace") + b"\0")
    return hashed.hexdigest()


class _Walk:
    """Libraries go by name, except the package that the agent itself comes from."""

    def __init__(self, home: str) -> None:
        self.home = home.partition(".")[0]
        self.seen: dict[int, Any] = {}

    def is_own(self, module: str | None, file: str | None = None) -> bool:
        package = (module or "").partition(".")[0]
        if package == "quidpro" or (package in sys.stdlib_module_names and package != self.home):
            return False
        file = file or getattr(sys.modules.get(module or ""), "__file__", None)
        return package == self.home or not (file or "").startswith(_INSTALLED)

    def parts(self, value: Any) -> Iterator[str]:
        if value is None or isinstance(value, str | bytes | int | float | complex | range | np.generic):
            yield repr(value)
        elif isinstance(value, set | frozenset):
            yield from sorted(" ".join(_Walk(self.home).parts(item)) for item in value)
        elif isinstance(value, tuple):
            yield f"tuple of {len(value)}"
            for item in value:
                yield from self.parts(item)
        elif id(value) not in self.seen:
            self.seen[id(value)] = value
            for piece in self.pieces(value):
                yield from self.parts(piece)

    def pieces(self, value: Any) -> Iterator[Any]:
        if isinstance(value, ModuleType):
            yield from self.module(value.__name__, getattr(value, "__file__", None))
        elif isinstance(value, type | FunctionType) and not self.is_own(value.__module__):
            yield from (value.__qualname__, getattr(value, "__wrapped__", None))
        elif isinstance(value, type):
            yield from (value.__bases__, *(item for item in vars(value).items() if item[0] not in _UNSAID))
        elif isinstance(value, FunctionType):
            yield from self.function(value)
        elif isinstance(value, Mapping):
            yield from value.items()
        elif isinstance(value, list):
            yield tuple(value)
        elif isinstance(value, np.ndarray):
            yield from (
                value.shape,
                value.tolist() if value.dtype == object else hashlib.sha256(value.tobytes()).digest(),
            )
        elif isinstance(value, partial):
            yield from (value.func, value.args, value.keywords)
        elif isinstance(value, property | cached_property | MethodType):
            yield from (getattr(value, name, None) for name in ("fget", "fset", "func", "__func__", "__self__"))
        else:  # static methods, caches and Numba's functions are all wrappers
            yield from (type(value), getattr(value, "__wrapped__", None))
            if self.is_own(type(value).__module__) or type(value).__module__.startswith("quidpro.agents"):
                yield getattr(value, "__dict__", None)

    def function(self, function: FunctionType) -> Iterator[Any]:
        yield from (function.__defaults__, function.__kwdefaults__)
        yield from (cell.cell_contents for cell in function.__closure__ or ())
        codes = [function.__code__]
        for code in codes:
            for instruction in dis.get_instructions(code):
                name, argument = instruction.opname, instruction.argval
                if isinstance(argument, CodeType):
                    codes.append(argument)
                elif name not in ("NOP", "EXTENDED_ARG"):
                    yield from (name, None if instruction.opcode in dis.hasjrel else argument)
                if name == "LOAD_GLOBAL":
                    yield function.__globals__.get(argument)
                elif name == "IMPORT_NAME" and argument:
                    spec = importlib.util.find_spec(argument.partition(".")[0]) if argument != "__main__" else None
                    yield from self.module(argument, spec.origin if spec else None)

    def module(self, name: str, file: str | None) -> Iterator[Any]:
        """A local module counts whole, with those that it uses; a local package, with all its files."""
        if file and file.endswith(".py") and self.is_own(name, file):
            path = Path(file)
            for source in sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]:
                yield source.read_bytes()
            members = list(vars(sys.modules[name]).values()) if name in sys.modules else []
            yield from (member for member in members if isinstance(member, ModuleType | FunctionType | type))
        else:
            yield name
