"""A class of NegMAS negotiator for each of our entrants, since NegMAS's tournaments take classes and pickle them."""

import copyreg
import re
from abc import ABCMeta
from functools import cache
from typing import Any

import cloudpickle

from quidpro.agents import BUILT_IN
from quidpro.agents.bridge import NEGOTIATOR
from quidpro.agents.bridge.envoy import Envoy
from quidpro.agents.names import resolve
from quidpro.errors import InputError
from quidpro.negotiation.entrant import Entrant
from quidpro.sources import adopt_folders, known_folders


class _Exported(ABCMeta):
    """Such a class pickles as its entrant."""


class _Held:
    """A class attribute that gives an entrant, and that takes its folder along to a new process."""

    def __init__(self, entrant: Entrant) -> None:
        self.entrant = entrant

    def __get__(self, *_: object) -> Entrant:
        return self.entrant

    def __getstate__(self) -> tuple[Any, bytes]:
        return known_folders(), cloudpickle.dumps(self.entrant)

    def __setstate__(self, state: tuple[Any, bytes]) -> None:
        adopt_folders(state[0])
        self.entrant = cloudpickle.loads(state[1])


def negotiator_class(entrant: Entrant) -> type[Any]:
    if entrant.stands_in:
        raise InputError(f"{entrant.name} plays in another process, so it can't go to NegMAS")
    if list(entrant.parameters) == [NEGOTIATOR]:
        return entrant.parameters[NEGOTIATOR]
    if entrant.name in BUILT_IN and _kind_of(entrant) == _kind_of(resolve(entrant.name)):
        return _built_in(entrant.name)
    return _made(_Held(entrant))


def _kind_of(entrant: Entrant) -> tuple[Any, Any]:
    return entrant.agent, entrant.parameters


def _made(held: _Held) -> type[Any]:
    body = {"entrant": held, "__module__": __name__, "__doc__": held.entrant.kind.__doc__}
    return _Exported(_class_name(held.entrant.name), (Envoy,), body)


def _class_name(name: str) -> str:
    """NegMAS's results show it."""
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", name.rpartition(":")[2])) or "Agent"


@cache
def _built_in(name: str) -> type[Any]:
    return _made(_Held(resolve(name)))


def __getattr__(name: str) -> type[Any]:
    """The built-in agents can be named to NegMAS, as `quidpro.agents.bridge.exported.TitForTat`."""
    for built_in in BUILT_IN:
        if _class_name(built_in) == name:
            return _built_in(built_in)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _reduce(kind: Any) -> Any:
    """A user's subclass goes by its name, as any class does."""
    return (_made, (vars(kind)["entrant"],)) if "entrant" in vars(kind) else kind.__qualname__


copyreg.pickle(_Exported, _reduce)
