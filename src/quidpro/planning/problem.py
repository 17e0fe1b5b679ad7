"""What every planning problem can do, and the policy that is a lottery over other policies."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, overload

import numpy as np
from numpy.typing import ArrayLike

from quidpro.errors import InputError
from quidpro.frozen import Floats
from quidpro.planning.effort import Effort
from quidpro.planning.linear_support import Solver
from quidpro.planning.pruning import Items
from quidpro.planning.sets import Ledger
from quidpro.preferences.distribution import Distribution, shares_of
from quidpro.preferences.dominance import without_noise
from quidpro.preferences.objectives import Objectives

MOST_EPISODES = 10_000_000


class Mixture:
    """Before each episode, one of `policies` is drawn by its share, and followed to the end."""

    def __init__(self, policies: Iterable[Any], shares: ArrayLike) -> None:
        given = list(policies)
        pairs = [pair for pair in zip(given, shares_of(shares, len(given)).tolist(), strict=True) if pair[1] > 0]
        self.policies, self.shares = zip(*pairs, strict=True)

    def __repr__(self) -> str:
        return f"<Mixture of {', '.join(f'{share:.1%}' for share in self.shares)}>"


class Lazy(Sequence[Any]):
    """A list whose entries are made when they are asked for."""

    def __init__(self, make: Callable[[int], Any], keys: Sequence[int]) -> None:
        self._make, self._keys = make, keys

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return list(map(self._make, self._keys[index])) if isinstance(index, slice) else self._make(self._keys[index])

    def __len__(self) -> int:
        return len(self._keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"[{', '.join([*map(repr, self[:10]), *['...'] * (len(self) > 10)])}]"


def mixed(distributions: Sequence[Distribution], shares: Sequence[float]) -> Distribution:
    chances = [share * part.probabilities for part, share in zip(distributions, shares, strict=True)]
    return Distribution(np.concatenate([part.returns for part in distributions]), np.concatenate(chances))


class Problem(ABC):
    """Policies, each with a vector return. Wherever a policy is asked for, a `Mixture` of them will do."""

    name: str
    objectives: Objectives
    noise: Floats
    """How far from 0 a sum of rewards may land when they should cancel."""
    random: bool
    """Whether one policy's return can differ between episodes."""
    subject: ClassVar[str]
    """What a policy gives an action for."""
    methods: ClassVar[Mapping[str, str]]
    """The field's names for `linear-support` here, and for the programme over `pareto`, `convex` or `esr` sets."""

    def evaluate(self, policy: Any) -> Floats:
        """Its expected return, computed exactly."""
        if isinstance(policy, Mixture):
            return np.array(policy.shares) @ np.array([self.evaluate(part) for part in policy.policies])
        return without_noise(self._evaluate(self.policy(policy)), self.noise)

    def distribution(self, policy: Any) -> Distribution:
        """Its possible returns, computed exactly."""
        if isinstance(policy, Mixture):
            return mixed([self.distribution(part) for part in policy.policies], policy.shares)
        found = self._distribution(self.policy(policy))
        cleaned = without_noise(found.returns, self.noise)
        return found if (cleaned == found.returns).all() else Distribution(cleaned, found.probabilities)

    def simulate(self, policy: Any, episodes: int = 10_000, seed: int | np.random.Generator = 0) -> Floats:
        """Execute it, and give a row of returns per episode."""
        if not (isinstance(episodes, int | np.integer) and 1 <= episodes <= MOST_EPISODES):
            raise InputError(f"there must be 1 to {MOST_EPISODES:,} episodes, not {episodes!r}")
        generator = np.random.default_rng(seed % 2**64 if isinstance(seed, int) else seed)
        if not isinstance(policy, Mixture):
            return without_noise(self._simulate(self.policy(policy), int(episodes), generator), self.noise)
        counts = zip(policy.policies, generator.multinomial(episodes, policy.shares), strict=True)
        return generator.permutation(np.vstack([self.simulate(part, n, generator) for part, n in counts if n]))

    def describe(self, policy: Any) -> Any:
        """All of it, as lists and mappings of names."""
        if isinstance(policy, Mixture):
            pairs = zip(policy.shares, policy.policies, strict=True)
            return {"mixture": [{"share": share, "policy": self.describe(part)} for share, part in pairs]}
        return self._describe(self.policy(policy))

    @abstractmethod
    def policy(self, given: Any) -> Any:
        """A policy in this problem's own form, from that or from names."""

    @abstractmethod
    def outline(self, policy: Any, previous: Any = None) -> str:
        """One line about a policy that is no mixture. It may tell only how it differs from a `previous` one."""

    @abstractmethod
    def solver(self, effort: Effort, exact: bool) -> Solver:
        """For weighted sums. It raises `TooLargeError` if it must be `exact` and can't."""

    @abstractmethod
    def solve_sets(self, ledger: Ledger) -> tuple[Items, Sequence[Any], float]:
        """The whole set and its policies, and how many of the pruner's cells it may have lost at most."""

    def _evaluate(self, policy: Any) -> Floats:
        return np.array(self._distribution(policy).mean)

    def _simulate(self, policy: Any, episodes: int, generator: np.random.Generator) -> Floats:
        return self._distribution(policy).sample(episodes, generator)

    @abstractmethod
    def _distribution(self, policy: Any) -> Distribution: ...

    @abstractmethod
    def _describe(self, policy: Any) -> Any: ...

    @property
    @abstractmethod
    def size(self) -> str:
        """Such as `8 agents, 11 factors`."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {self.size}; {self.objectives}>"
