"""The outcomes that parties can agree on."""

import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from quidpro.errors import InputError, listing, located, suggest
from quidpro.frozen import Floats, Frozen, Ints, read_only
from quidpro.preferences.chance import mix
from quidpro.preferences.issues import Discrete, Integer, Issue, Real, Value

Outcome = tuple[Value, ...]

LISTING_LIMIT = 2**20
"""A space with at most this many outcomes is listed in full."""
_MOST_ISSUES = 1000
_CHUNK = 2**15
_NUMERIC_LEVELS = 32
_DISCRETE_LEVELS = 256


class OutcomeSpace(Frozen):
    """Named issues. An outcome is a tuple with one value for each, in order.

    >>> space = OutcomeSpace({"brand": ["Dell", "HP"], "years": range(1, 4)})
    >>> space.size, space[1]
    (6, ('Dell', 2))

    Every combination of values is an outcome, unless `outcomes` lists those that are. Outcomes are
    numbered in that list's order, or else with the last issue changing fastest.
    """

    def __init__(
        self, issues: Mapping[str, Issue | Iterable[Value]], outcomes: Iterable[Sequence[Value]] | None = None
    ) -> None:
        if not 1 <= len(issues) <= _MOST_ISSUES:
            raise InputError(f"there must be 1 to {_MOST_ISSUES:,} issues, not {len(issues):,}")
        self.names = tuple(issues)
        self.issues = tuple(_as_issue(name, issue) for name, issue in issues.items())
        self.low = read_only([issue.low for issue in self.issues])
        self.high = read_only([issue.high for issue in self.issues])
        sizes = [issue.size for issue in self.issues]
        self.size: float = math.inf if math.inf in sizes else math.prod(sizes)
        self.allowed: Floats | None = None
        if outcomes is not None:
            self.allowed = self._encode_all(outcomes)
            self.size = len(self.allowed)
        self.listed = self.size <= LISTING_LIMIT

    def _encode_all(self, outcomes: Iterable[Sequence[Value]]) -> Floats:
        rows: dict[tuple[float, ...], int] = {}
        for number, outcome in enumerate(outcomes, 1):
            if (first := rows.setdefault(self.encode(outcome), number)) != number:
                raise InputError(f"outcomes {first} and {number} are both {tuple(outcome)}")
        if not 1 <= len(rows) <= LISTING_LIMIT:
            raise InputError(f"a list of outcomes must have 1 to {LISTING_LIMIT:,} rows, not {len(rows):,}")
        return read_only(list(rows))

    def position(self, name: str) -> int:
        """Where the issue of this name stands in an outcome."""
        if name not in self.names:
            raise InputError(f"there is no issue {name!r}; {suggest(name, self.names)}")
        return self.names.index(name)

    def in_order(self, given: Mapping[str, Any] | Iterable[Any], what: str) -> list[Any]:
        """One entry per issue, from a list in their order or a mapping by their names."""
        if isinstance(given, Mapping):
            for name in given:
                self.position(name)
            if missing := [name for name in self.names if name not in given]:
                raise InputError(f"{what} are missing for {listing(missing)}")
            return [given[name] for name in self.names]
        if len(entries := list(given)) != len(self.names):
            raise InputError(f"{len(entries)} {what} for {len(self.names)} issues ({listing(self.names)})")
        return entries

    def encode(self, outcome: object) -> tuple[float, ...]:
        """The row of codes for an outcome. Anything outside the space raises `InputError`."""
        if type(outcome) is not tuple or len(outcome) != len(self.issues):
            if not isinstance(outcome, tuple | list | Mapping | np.ndarray):
                raise InputError(f"an outcome is a tuple with a value per issue, not {reprlib.repr(outcome)}")
            outcome = self.in_order(outcome, "values")
        codes: list[float] = []
        try:
            for issue, value in zip(self.issues, outcome, strict=True):
                codes.append(issue.encode(value))
        except InputError as error:
            raise InputError(f"issue {self.names[len(codes)]!r}: {error}") from None
        row = tuple(codes)
        if self.allowed is not None and row not in self._allowed_numbers:
            raise InputError(f"{self.decode(row)} is not among the listed outcomes")
        return row

    def decode(self, row: Iterable[float]) -> Outcome:
        return tuple([issue.decode(code) for issue, code in zip(self.issues, row, strict=True)])

    @cached_property
    def _allowed_numbers(self) -> Mapping[tuple[float, ...], int]:
        assert self.allowed is not None
        return MappingProxyType({tuple(row): number for number, row in enumerate(self.allowed.tolist())})

    @cached_property
    def _sizes(self) -> Ints:
        if not self.listed:
            raise InputError(f"a space of more than {LISTING_LIMIT:,} outcomes can't be listed")
        return read_only(self.high - self.low + 1, np.int64)

    def rows(self, numbers: Ints) -> Floats:
        """The outcomes of a listed space that have these numbers."""
        if self.allowed is not None:
            return self.allowed[numbers]
        return _unravel(np.array(numbers, np.int64), self._sizes, self.low)

    def numbers(self, rows: Floats) -> Ints:
        """The inverse of `rows`."""
        if self.allowed is not None:
            return np.array([self._allowed_numbers[tuple(row)] for row in rows.tolist()], np.int64)
        return _ravel(np.array(rows, order="C"), self._sizes, self.low)

    def keys(self, rows: Floats) -> Ints:
        """A number below 2^53 for each row: its outcome number in a listed space, and else a hash."""
        return self.numbers(rows) if self.listed else _hash(np.array(rows + 0.0, order="C").view(np.int64))

    def chunks(self) -> Iterator[Floats]:
        """Every row of a listed space, in order and a few thousand at a time."""
        for start in range(0, len(self), _CHUNK):
            yield self.rows(np.arange(start, min(start + _CHUNK, len(self))))

    def sample(self, count: int, generator: np.random.Generator) -> Floats:
        """Rows drawn uniformly, with replacement."""
        if self.allowed is not None:
            return self.allowed[generator.integers(len(self), size=count)]
        whole = np.array([not isinstance(issue, Real) for issue in self.issues])
        steps = generator.random((count, len(self.issues))) * (self.high - self.low + whole)
        return np.minimum(self.low + np.where(whole, np.floor(steps), steps), self.high)

    @cached_property
    def level_counts(self) -> Ints:
        """Into how many levels `levels` sorts each issue."""
        most = [_DISCRETE_LEVELS if isinstance(i, Discrete) else _NUMERIC_LEVELS for i in self.issues]
        return read_only([min(i.size, n) for i, n in zip(self.issues, most, strict=True)], np.int64)

    def levels(self, rows: Floats) -> NDArray[np.uint8]:
        """Each value as a small number that opponent models can count. Neighbours on a long issue share one."""
        return _levels(np.array(rows, order="C"), self.low, self.high, self.level_counts)

    @cached_property
    def content(self) -> bytes:
        """Equal for equal spaces, and for no others."""
        allowed = b"" if self.allowed is None else self.allowed.astype("<f8").tobytes()
        return ascii((self.names, self.issues)).encode() + allowed

    def __contains__(self, outcome: object) -> bool:
        try:
            self.encode(outcome)
        except InputError:
            return False
        return True

    def __len__(self) -> int:
        return int(self.size) if self.listed else len(self._sizes)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, number: int) -> Outcome:
        return self.decode(self.rows(np.array([range(len(self))[number]]))[0].tolist())

    def __iter__(self) -> Iterator[Outcome]:
        return (self.decode(row) for chunk in self.chunks() for row in chunk.tolist())

    def __repr__(self) -> str:
        return f"<OutcomeSpace of {describe_size(self.size)} outcomes: {listing(self.names)}>"


def describe_size(size: float) -> str:
    if size == math.inf:
        return "infinitely many"
    return f"{size:,}" if size < 10**15 else f"about 10^{math.log10(size):.0f}"


def _as_issue(name: str, given: Issue | Iterable[Value]) -> Issue:
    with located(f"issue {name!r}"):
        if isinstance(given, Issue):
            return given
        if isinstance(given, range) and given.step == 1 and given:
            return Integer(given[0], given[-1])
        if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
            raise InputError(f"give a list of values, a range, Integer or Real, not {given!r}")
        return Discrete(given)


@njit(cache=True)
def _unravel(numbers: Ints, sizes: Ints, low: Floats) -> Floats:
    rows = np.empty((len(numbers), len(sizes)))
    for k, rest in enumerate(numbers):
        for i in range(len(sizes) - 1, -1, -1):
            rest, digit = divmod(rest, sizes[i])
            rows[k, i] = low[i] + digit
    return rows


@njit(cache=True)
def _ravel(rows: Floats, sizes: Ints, low: Floats) -> Ints:
    numbers = np.zeros(len(rows), np.int64)
    for k in range(len(rows)):
        for i in range(len(sizes)):
            numbers[k] = numbers[k] * sizes[i] + int(rows[k, i] - low[i])
    return numbers


@njit(cache=True)
def _hash(bits: Ints) -> Ints:
    keys = np.zeros(len(bits), np.int64)
    for k in range(len(bits)):
        for word in bits[k]:
            keys[k] = mix(mix(keys[k], word), word >> 32)
        keys[k] >>= 10
    return keys


@njit(cache=True)
def _levels(rows: Floats, low: Floats, high: Floats, counts: Ints) -> NDArray[np.uint8]:
    levels = np.zeros(rows.shape, np.uint8)
    for k in range(len(rows)):
        for i in range(len(counts)):
            if counts[i] > 1:
                level = int((rows[k, i] - low[i]) / (high[i] - low[i]) * counts[i])
                levels[k, i] = min(level, counts[i] - 1)
    return levels
