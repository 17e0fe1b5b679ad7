"""The built-in disclosure strategies."""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from pydantic import Field

from quidpro.disclosure.strategy import DisclosureStrategy, Insider
from quidpro.documents import Number
from quidpro.frozen import Floats
from quidpro.preferences.declaration import MOST_COMPARISONS, Declaration
from quidpro.preferences.projection import terms_of
from quidpro.preferences.utility import TableUtility, Utility


class Truthful(DisclosureStrategy):
    """Declares its utility and its reservation value."""

    lies: ClassVar[bool] = False

    def declare(self, me: Insider) -> Declaration:
        return Declaration(me.utility, reservation=me.reservation)


class Silent(DisclosureStrategy):
    """Declares nothing."""

    lies: ClassVar[bool] = False

    def declare(self, me: Insider) -> None:
        return None


class Partial(DisclosureStrategy):
    """Truthfully gives the order of the issues and some random `comparisons`, and if asked to, more."""

    lies: ClassVar[bool] = False
    random: ClassVar[bool] = True
    comparisons: int = Field(10, ge=0, le=MOST_COMPARISONS)
    order: bool = True
    weights: bool = False
    reservation: bool = False

    def declare(self, me: Insider) -> Declaration:
        pairs = me.space.sample(2 * self.comparisons, me.random).reshape(-1, 2, len(me.space.issues))
        return Declaration(
            order=sorted(me.weights, key=me.weights.__getitem__, reverse=True) if self.order else (),
            weights=me.weights if self.weights else None,
            reservation=me.reservation if self.reservation else None,
            comparisons=[sorted(map(me.space.decode, pair), key=me.utility, reverse=True) for pair in pairs.tolist()],  # type: ignore[misc]
        )


class Noisy(DisclosureStrategy):
    """Adds Laplace noise of scale 1 / `epsilon` to each value's worth, as a share of its range, and says so.

    Two utilities whose values differ by d in all are then told apart with odds of at most exp(`epsilon` × d).
    """

    lies: ClassVar[bool] = False
    random: ClassVar[bool] = True
    epsilon: Number = Field(20.0, gt=0)

    def declare(self, me: Insider) -> Declaration:
        total = sum(np.ptp(added) for _, added in me.terms) or 1
        terms = [(c, (t - t.min()) / total + me.random.laplace(0, 1 / self.epsilon, len(t))) for c, t in me.terms]
        noise = math.sqrt(2) / self.epsilon / (sum(np.ptp(added) for _, added in terms) or 1)
        return Declaration(me.pretence(terms), noise=noise)


class Lie(DisclosureStrategy):
    """With `acts`, its agent bargains by the lie, though never for less than its true reservation value."""

    acts: bool = False

    def act_on(self, me: Insider, declared: Declaration | None) -> Utility:
        if not (self.acts and declared and declared.utility):
            return me.utility
        claimed, floor = declared.utility.evaluate, me.reservation
        return _remade(me.utility, lambda rows, true: np.where(true < floor, true, np.maximum(claimed(rows), floor)))


class Exaggerated(Lie):
    """Raises its weights to a `power`, so that what matters most seems to matter more still."""

    power: Number = Field(3.0, gt=0, le=100)

    def declare(self, me: Insider) -> Declaration:
        return Declaration(me.reweighted([w**self.power for w in me.weights.values()]), reservation=me.reservation)


class InflatedReservation(DisclosureStrategy):
    """Claims a reservation value that is a `share` of the way from the true one to its best."""

    share: Number = Field(0.5, ge=0, le=1)

    def declare(self, me: Insider) -> Declaration:
        floor = max(me.reservation, me.span[0])
        return Declaration(me.utility, reservation=floor + self.share * max(me.span[1] - floor, 0))


class FeignedInterest(Lie):
    """Claims that its least important issue matters as much as its most important, to give it up dearly."""

    def declare(self, me: Insider) -> Declaration:
        weights = dict(me.weights)
        if cared := [name for name, weight in weights.items() if weight > 0]:
            weights[min(cared, key=weights.__getitem__)] = max(weights.values())
        return Declaration(me.reweighted(weights), reservation=me.reservation)


class FixedPie(Lie):
    """Claims to want just what the others want for themselves, so that each of their gains looks like its own loss.

    It needs them to have declared first. If none has, it stays silent.
    """

    def declare(self, me: Insider) -> Declaration | None:
        theirs = [said.heard(me.space).utility for said in me.heard if said.heard(me.space).sureness]
        if not theirs:
            return None
        terms = []
        for parts in zip(*map(terms_of, theirs), strict=True):
            codes = np.unique(np.concatenate([own for own, _ in parts]))
            terms.append((codes, -sum(np.interp(codes, *part) for part in parts)))
        return Declaration(me.pretence(terms), reservation=me.reservation)  # type: ignore[arg-type]


class Concealing(DisclosureStrategy):
    """Declares nothing, and has its offers follow a random decoy among the outcomes within `depth` of its best."""

    lies: ClassVar[bool] = False
    random: ClassVar[bool] = True
    depth: Number = Field(0.3, ge=0, le=1)

    def declare(self, me: Insider) -> None:
        return None

    def act_on(self, me: Insider, declared: Declaration | None) -> Utility:
        worst, best = me.span
        level = best - self.depth * max(best - max(me.reservation, worst), 0)
        decoy = me.pretence([(codes, me.random.random(len(codes))) for codes, _ in me.terms]).evaluate

        def veiled(rows: Floats, true: Floats) -> Floats:
            return np.where(true < level, true, level + (decoy(rows) - worst) / (best - worst or 1) * (best - level))

        return _remade(me.utility, veiled)


class _Remade(Utility):
    def __init__(self, utility: Utility, change: Callable[[Floats, Floats], Floats]) -> None:
        self.space, self._utility, self._change = utility.space, utility, change

    def evaluate(self, rows: Floats) -> Floats:
        return self._change(rows, self._utility.evaluate(rows))

    def content(self) -> bytes:
        return self.evaluate(self.space.sample(4096, np.random.default_rng(0))).tobytes()


def _remade(utility: Utility, change: Callable[[Floats, Floats], Floats]) -> Utility:
    """`change` goes from rows and their true utilities to the new ones."""
    remade = _Remade(utility, change)
    return TableUtility(utility.space, remade.tabulate().tolist()) if utility.space.listed else remade
