"""What the numbers of a value vector stand for."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quidpro.errors import InputError, listing, located, suggest
from quidpro.frozen import Floats, Frozen, read_only
from quidpro.preferences.issues import LARGEST, Real, finite
from quidpro.preferences.space import OutcomeSpace

MOST_OBJECTIVES = 32
_SIGNS = {"max": 1, "maximise": 1, "maximize": 1, "min": -1, "minimise": -1, "minimize": -1}


class Objectives(Frozen):
    """Names, each with a direction. Give a mapping to `max` or `min`, names to maximise, or just a count.

    >>> Objectives({"gold": "max", "cost": "min"}).vector({"cost": 2, "gold": 5}).tolist()
    [5.0, 2.0]

    Users always see values in their own units. Solvers multiply them by `signs`, so that more is better.
    """

    names: tuple[str, ...]
    directions: tuple[str, ...]

    def __init__(self, given: "ObjectivesLike") -> None:
        if isinstance(given, Objectives):
            given = dict(zip(given.names, given.directions, strict=True))
        elif isinstance(given, int | np.integer):
            given = [f"v{number}" for number in range(1, min(int(given), MOST_OBJECTIVES + 1) + 1)]
        elif isinstance(given, str):
            given = [given]
        self.names = tuple(map(str, given))
        if not 1 <= len(self.names) <= MOST_OBJECTIVES:
            raise InputError(f"there must be 1 to {MOST_OBJECTIVES} objectives")
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(f"two objectives are named {repeated[0]!r}")
        if not isinstance(given, Mapping) and (run_on := [n for n in self.names if re.search(r"[ :](min|max)$", n)]):
            raise InputError(f"give a direction after a colon and a space, as in `cost: min`, not {run_on[0]!r}")
        words = list(given.values()) if isinstance(given, Mapping) else ["max"] * len(self.names)
        for name, word in zip(self.names, words, strict=True):
            if str(word).strip().lower() not in _SIGNS:
                raise InputError(f"objective {name!r}: its direction must be max or min, not {word!r}")
        self.signs = read_only([_SIGNS[word.strip().lower()] for word in words])
        self.directions = tuple("max" if sign > 0 else "min" for sign in self.signs)

    @cached_property
    def space(self) -> OutcomeSpace:
        """Value vectors as outcomes, with a real issue for each objective."""
        return OutcomeSpace({name: Real(-LARGEST, LARGEST) for name in self.names})

    def position(self, name: object) -> int:
        """Where an objective stands in a vector. Letter case counts only if two names differ by nothing else."""
        if name in self.names:
            return self.names.index(name)
        if len(found := [i for i, known in enumerate(self.names) if known.casefold() == str(name).casefold()]) != 1:
            raise InputError(f"there is no objective {name!r}; {suggest(name, self.names)}")
        return found[0]

    def vector(self, given: Any, default: float | None = None) -> Floats:
        """From a list in order, or a mapping by name, which may leave objectives out if there is a `default`."""
        if given is None:
            raise InputError(f"expected a number for each of {listing(self.names)}, not None")
        if isinstance(given, Mapping):
            entries = {self.position(name): value for name, value in given.items()}
            if len(entries) < len(given):
                raise InputError(f"an objective is given twice among {listing(given)}")
        else:
            entries = dict(enumerate(given if isinstance(given, list | tuple) or np.ndim(given) else [given]))
            if len(entries) != len(self):
                raise InputError(f"{len(entries)} numbers for {len(self)} objectives ({listing(self.names)})")
        if default is None and (missing := [name for i, name in enumerate(self.names) if i not in entries]):
            raise InputError(f"a number is missing for {listing(missing)}")
        return np.array([finite(entries[i], repr(n)) if i in entries else default for i, n in enumerate(self.names)])

    def named(self, vector: ArrayLike) -> dict[str, float]:
        return dict(zip(self.names, np.asarray(vector).tolist(), strict=True))

    def text(self, vector: ArrayLike) -> str:
        return ", ".join(f"{name} {number:z.6g}" for name, number in self.named(vector).items())

    def agrees_with(self, other: "Objectives") -> bool:
        """Whether they are the same, but for names that were never given."""
        unnamed = Objectives(len(self)).names in (self.names, other.names)
        return self.directions == other.directions and (unnamed or self.names == other.names)

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Objectives) and (self.names, self.directions) == (other.names, other.directions)

    def __hash__(self) -> int:
        return hash(self.names)

    def __str__(self) -> str:
        return ", ".join(f"{name} ({way})" for name, way in zip(self.names, self.directions, strict=True))

    def __repr__(self) -> str:
        return f"<Objectives: {self}>"


ObjectivesLike = Objectives | Mapping[str, str] | Iterable[str] | int


def objectives_for(given: ObjectivesLike | None, count: int, what: str) -> Objectives:
    """The objectives of an array whose last axis has `count` entries."""
    with located("objectives" if given is not None else f"the last axis of {what} holds the objectives"):
        objectives = Objectives(count if given is None else given)
    if len(objectives) != count:
        raise InputError(f"the last axis of {what} has {count} entries for {len(objectives)} objectives ({objectives})")
    return objectives


def finite_array(given: Any, what: str) -> Floats:
    """A copy as floats, or an error that says where it is ragged, no number, NaN or infinite."""
    try:
        array = np.array(given, float, order="C")
    except (TypeError, ValueError, OverflowError):
        found = next((f", not {cell[:40]!r}" for cell in _texts(given)), "")
        raise InputError(f"{what} must be numbers{found or ', in rows of equal length'}") from None
    if not (fine := np.abs(array) <= LARGEST).all():
        place = np.unravel_index(fine.argmin(), array.shape)
        raise InputError(f"{what}{list(map(int, place))} is {array[place]}; it must be a finite number within ±1e50")
    return array


def _texts(given: Any) -> Iterator[str]:
    if isinstance(given, str):
        yield given
    elif isinstance(given, list | tuple):
        for part in given:
            yield from _texts(part)
