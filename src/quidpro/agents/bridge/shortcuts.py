"""Quicker ways to the same answers, for the plumbing that NegMAS's own negotiators and the ports spend most time in.

None touches a strategy, and each changes only the objects of one negotiation. Tests hold them to the offers
that the same negotiators make in `SAOMechanism`.
"""

import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np
from negmas.types import Rational

from quidpro.agents.bridge import PORTS


def is_shipped(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("negmas", *PORTS)


def before_start(negotiator: Any, function: Any) -> None:
    if is_shipped(type(negotiator)):
        negotiator.__class__ = _with_plain_access(type(negotiator))  # type: ignore[arg-type]
        if function.table and function.outcome_space.is_product and hasattr(negotiator, "negolog_agent_class"):
            negotiator.negolog_agent_class = partial(_negolog_agent, negotiator.negolog_agent_class, function)


def after_start(negotiator: Any) -> None:
    if is_shipped(type(negotiator)) and (module := sys.modules.get("negmas_genius_agents.utils.outcome_space")):
        for held in vars(negotiator).values():
            if type(held) is module.SortedOutcomeSpace and type(view := held._outcomes) is module._BidDetailsView:
                held._outcomes = _Bids(view, module.BidDetails)


def after_end(negotiator: Any) -> None:
    """Its cycles would keep lists as long as the space until the next full garbage collection."""
    if is_shipped(type(negotiator)):
        vars(negotiator).clear()


@cache
def _with_plain_access(kind: Any) -> type:
    """NegMAS runs an import statement at every `self.ufun`, which costs ten times as much as a utility."""
    if kind.ufun is not Rational.ufun:
        return kind
    ufun = property(attrgetter("_preferences"), kind.ufun.fset)
    return type(kind)(kind.__name__, (kind,), {"ufun": ufun, "__module__": kind.__module__})


class _Bids(Sequence[Any]):
    """A Genius port's bids, best first. Its own view of them walks the whole space to take a slice."""

    def __init__(self, view: Any, kind: type) -> None:
        self._outcomes, self._utilities, self._kind, self._made = view._bids, view._utils, kind, view._items
        self._complete = 0

    def __len__(self) -> int:
        return len(self._made)

    def __getitem__(self, index: Any) -> Any:
        made = self._made
        if not isinstance(index, slice):
            made[index] = made[index] or self._kind(self._outcomes[index], float(self._utilities[index]))
            return made[index]
        chosen = range(len(made))[index]
        if chosen and (end := max(chosen[0], chosen[-1]) + 1) > self._complete:
            new = slice(self._complete, end)
            parts = zip(made[new], self._outcomes[new], self._utilities[new].tolist(), strict=True)
            made[new], self._complete = [bid or self._kind(outcome, worth) for bid, outcome, worth in parts], end
        return made[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])


def _negolog_agent(kind: Any, function: Any, preference: Any, **settings: Any) -> Any:
    """Its preferences ask these two for a sorted list of bids before they make one."""
    if all(len(set(issue.values)) == len(issue) for issue in preference._issues):
        preference._cached_presorted = lambda: function
        preference._bids_from_presorted = partial(_negolog_bids, preference._issues)
    return kind(preference=preference, **settings)


def _negolog_bids(issues: list[Any], function: Any) -> list[Any]:
    """Best first. NegoLog breaks ties with the first issue changing fastest, where our numbers have the last."""
    bid = sys.modules["nenv"].Bid
    contents: list[dict[Any, str]] = [{}]
    for issue in issues:
        contents = [content | one for one in [{issue: value} for value in issue.values] for content in contents]
    utilities = function.shrinkage() * function.table.utilities.reshape([len(issue) for issue in issues]).ravel("F")
    order = np.argsort(-utilities, kind="stable")
    return list(map(bid, map(contents.__getitem__, order.tolist()), utilities[order].tolist()))
