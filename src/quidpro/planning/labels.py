"""The names of agents, actions and states."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from quidpro.errors import InputError, suggest


def label_text(label: Any) -> str:
    return f"({', '.join(map(label_text, label))})" if isinstance(label, tuple | list) else str(label)


def label_data(label: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(label, tuple):
        return [label_data(part) for part in label]
    return label if isinstance(label, str | int | float | None) else str(label)


def as_label(given: Any) -> Any:
    """With lists as tuples and NumPy's numbers as Python's, so that it can be looked up."""
    if isinstance(given, np.generic | np.ndarray):
        given = given.tolist()
    return tuple(map(as_label, given)) if isinstance(given, list | tuple) else given


class Labels:
    """Names in order, or from a count the numbers from 0. Letter case counts only if two differ by nothing else."""

    def __init__(self, given: int | Iterable[Hashable], noun: str) -> None:
        self.noun = noun
        if isinstance(given, bool | str) or not isinstance(given, int | np.integer | Iterable):
            raise InputError(f"give a count of {noun}s or a list of their names, not {given!r}")
        self.names: Sequence[Any] = range(given) if isinstance(given, int | np.integer) else tuple(map(as_label, given))
        if not self.names:
            raise InputError(f"there must be at least one {noun}")
        if isinstance(self.names, tuple) and len(self._numbers) < len(self.names):
            raise InputError(f"two {noun}s are named {Counter(self.names).most_common(1)[0][0]!r}")

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        try:
            return {name: number for number, name in enumerate(self.names)}
        except TypeError:
            raise InputError(f"the name of each {self.noun} must be text, a number or a list of those") from None

    @cached_property
    def _spellings(self) -> dict[str, int]:
        spelt = [spelling(name) for name in self.names]
        counts = Counter(spelt)
        return {text: number for number, text in enumerate(spelt) if counts[text] == 1}

    @cached_property
    def _numeric(self) -> bool:
        return int in map(type, self.names)

    def number(self, name: Any, or_position: bool = False) -> int:
        """With `or_position`, and if no name is a number, a whole number counts from 0."""
        name = as_label(name)
        if type(name) is int and isinstance(self.names, range) and name in self.names:
            return name
        with suppress(KeyError, TypeError):
            return self._numbers[name]
        if (number := self._spellings.get(spelling(name))) is not None:
            return number
        if or_position and type(name) is int and 0 <= name < len(self) and not self._numeric:
            return name
        choices = suggest(label_text(name), map(label_text, self.names[:5000]))
        raise InputError(f"there is no {self.noun} {name!r}; {choices}")

    def __getitem__(self, number: int) -> Any:
        return self.names[number]

    def __len__(self) -> int:
        return len(self.names)


def spelling(name: Any) -> str:
    return " ".join(label_text(name).casefold().split())
