"""The NegMAS negotiators that are installed, under the names that take a seat."""

import inspect
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from quidpro.agents.bridge import PORTS, unwritten

_FRAMES = ("Wrapper", "MetaNegotiator", "ControlledSAONegotiator", "ControlledNegotiator")


def missing_ports() -> list[str]:
    return [distribution for module, distribution in PORTS.items() if find_spec(module) is None]


def negotiators() -> dict[str, dict[str, type[Any]]]:
    """By module and name, those that can be made without arguments. It imports the packages, which takes seconds."""
    with warnings.catch_warnings(action="ignore"):
        from negmas.gb import GBNegotiator

        modules = [import_module(name) for name in ("negmas.sao", *filter(find_spec, PORTS))]
        return {
            module.__name__: {
                name: kind
                for name, kind in inspect.getmembers(module, inspect.isclass)
                if issubclass(kind, GBNegotiator) and not name.startswith("_") and _stands_alone(kind)
            }
            for module in modules
        }


def _stands_alone(kind: Any) -> bool:
    """Not a mere frame, which needs a strategy or other negotiators put in it."""
    if unwritten(kind) or kind.__name__.endswith(_FRAMES):
        return False
    try:
        inspect.signature(kind).bind()
    except TypeError:
        return False
    return True


def summary(kind: type) -> str:
    return " ".join(inspect.cleandoc(vars(kind).get("__doc__") or "").partition("\n\n")[0].split())
