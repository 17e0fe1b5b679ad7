"""Searches for the best lie of each kind. The mechanism is a black box, to which only bids go in."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from quidpro.frozen import Floats, Ints
from quidpro.mechanisms.audits.liar import Liar, Situations, Tally
from quidpro.mechanisms.audits.lie import Lie
from quidpro.mechanisms.mechanism import Strategy
from quidpro.mechanisms.play import Game
from quidpro.mechanisms.priors import Types
from quidpro.mechanisms.search import maximise
from quidpro.mechanisms.simulation import Interval

_MOST_CASES, _MOST_EVALUATIONS, _MOST_NUMBERS = 16_384, 50_000, 2**22
_MOST_LIARS, _LEAST_CONFIRMING = 1000, 4096
_SURE = 4
"""How many standard errors a sampled gain must be above 0."""


class Finding(NamedTuple):
    lie: Lie | None
    """The best one found."""
    mean_gain: Interval | None
    """Of the best lie in each case, over the cases and the liars. None if the time ran out."""
    tries: int
    """How many auctions were run."""
    liars: int
    """How many bidders, pairs or disguises were tried."""
    stopped: bool
    among_types: float | None = None
    """With finite types, exactly the most that any type gains by posing as another."""

    @property
    def max_gain(self) -> float:
        return self.lie.gain if self.lie else 0.0

    @property
    def proved(self) -> bool:
        """Whether every type was tried with every other type's report, and nothing gained."""
        return self.among_types == 0 and self.lie is None

    @property
    def verdict(self) -> str:
        if self.lie:
            return f"a lie gains {self.max_gain:.6g}"
        return "none: proved for all types" if self.proved else f"none found in {self.tries:,} tries"


class Hunt:
    """`tries` is about how many auctions one search may run. `order` has the bidders who matter most first."""

    def __init__(
        self, game: Game, strategy: Strategy, order: Ints, tries: float, generator: np.random.Generator
    ) -> None:
        self.game, self.strategy, self.order, self.tries, self.generator = game, strategy, order, tries, generator
        self.market, self.tally = game.market, Tally()
        self._means: list[tuple[Any, float]] = []
        """For each liar, its mean gain and the squared error of that."""
        self._best: tuple[float, Lie | None] = (0.0, None)

    def alone(self) -> Iterator[Liar]:
        return (Liar(self.game, (bidder,)) for bidder in self.order.tolist())

    def pairs(self) -> Iterator[Liar]:
        order = self.order.tolist()
        return (Liar(self.game, (one, other)) for place, other in enumerate(order) for one in order[:place])

    def disguised(self) -> Iterator[Liar]:
        for bidder in self.order.tolist():
            yield from (Liar(self.game, (bidder,), alias) for alias, _ in enumerate(self.market.disguises(bidder)))

    def after_the_fact(self, liars: Iterable[Liar]) -> Finding:
        """Each liar knows every other bid."""
        chosen, effort = self._afforded(liars, 1)
        types, generator = self.market.types, self.generator
        cases = self._cases(self.tries / max(sum(effort), 1))
        finite = types.count <= 4 * cases and not self.game.mechanism.random
        profiles, chances = types.every() if finite else (types.evenly(cases, generator), None)
        if self.market.submitted is not None and not finite:
            profiles[0] = self.market.submitted
        situations = self._situations(profiles[:, None], np.ones(1))
        spare = max(0.25, self.tries / max(sum(effort), 1) / len(profiles))
        for liar, evaluations in zip(chosen, effort, strict=True):
            reports, gains = self._searched(liar, situations, evaluations * spare)
            self._offer(liar, situations, reports, gains)
            if self.tally.stopped:
                break
            gains = np.where(gains > liar.noise(situations), gains, 0)
            self._means.append((gains @ chances, 0) if chances is not None else (gains.mean(), _squared_error(gains)))
        return self._finding()

    def in_expectation(self) -> Finding:
        """Each liar knows its own type, and the priors. A lie is chosen on one sample, and measured on another."""
        types = self.market.types
        # If they are alike, a few stand for all, and each gets more tries.
        alike = self.market.one_bid_each and self.market.one_role and types.symmetric
        chosen, _ = self._afforded(self.alone(), min(types.count, 2**15 if alike else 256) if types.priors else 256)
        chosen, effort = self._afforded(chosen, 16)
        room = min(0.8 * self.tries / sum(effort), _MOST_NUMBERS / max(types.fixed.size, 1) / 4)
        for liar, evaluations in zip(chosen, effort, strict=True):
            mine, theirs = map(types.take, self._split(liar))
            cases = min(self._cases(np.sqrt(room / 2)), 128)
            kinds, weights = mine.every() if mine.count <= cases else (mine.evenly(cases, self.generator), None)
            situations, exact = self._against(liar, kinds, theirs, min(self._cases(room / len(kinds)), 1024))
            reports, gains = self._searched(liar, situations, evaluations)
            shares, error = np.full(len(kinds), 1 / len(kinds)) if weights is None else weights, 0.0
            if exact:
                self._offer(liar, situations, reports, gains)
            elif not self.tally.stopped:
                situations, exact = self._against(liar, kinds, theirs, max(8 * len(situations.chances), 256))
                extra = self._extra(liar, situations, reports)
                gains, error = extra @ situations.chances, 0.0 if exact else _squared_error(shares @ extra)
                if (gains > liar.noise(situations)).any():
                    case = int(gains.argmax())
                    self._confirm(liar, kinds[[case]], theirs, reports[[case]], 0.2 * self.tries / len(chosen))
            if self.tally.stopped:
                break
            gains = np.where(np.abs(gains) > liar.noise(situations), gains, 0)
            self._means.append((gains @ shares, error + (_squared_error(gains) if weights is None else 0)))
        return self._finding()

    def _confirm(self, liar: Liar, kind: Floats, theirs: Types, report: Floats, tries: float) -> None:
        """A sampled gain counts only on a third, large sample, and beyond what one loss in it could take away."""
        situation, exact = self._against(liar, kind, theirs, self._cases(max(tries / 2, _LEAST_CONFIRMING)))
        extra = self._extra(liar, situation, report)
        doubt = 0 if exact else _SURE * (extra.std() / np.sqrt(extra.size) + np.abs(extra).max() / extra.size)
        if (gain := extra @ situation.chances) > doubt:
            self._offer(liar, situation, report, gain)

    def _against(self, liar: Liar, kinds: Floats, theirs: Types, count: int) -> tuple[Situations, bool]:
        """These types against all of the others' profiles if there are few, and else a sample; and which it was."""
        if theirs.count <= max(count, 64) and not self.game.mechanism.random:
            return self._crossed(liar, kinds, *theirs.every()), True
        return self._crossed(liar, kinds, theirs.evenly(count, self.generator), np.full(count, 1 / count)), False

    def _extra(self, liar: Liar, situations: Situations, reports: Floats) -> Floats:
        both = liar.utilities(situations, np.stack([liar.usual(situations), reports], axis=1), self.tally)
        return np.nan_to_num(both[:, 1] - both[:, 0]) * np.isfinite(both.sum(axis=(1, 2)))[:, None]

    def exhaustively(self) -> tuple[Lie | None, Lie | None] | None:
        """The best poses as another type, after the fact and in expectation, if the types are few enough to try all."""
        types, liars = self.market.types, list(islice(self.alone(), 64))
        if not 1 < types.count * types.fixed.size <= _MOST_NUMBERS or types.count == 1 or self.game.mechanism.random:
            return None
        splits = [(liar, types.take(self._split(liar)[0]), types.take(self._split(liar)[1])) for liar in liars]
        if len(liars) < len(self.order) or types.count * sum(mine.count for _, mine, _ in splits) > self.tries:
            return None
        best: list[tuple[float, Lie | None]] = [(0, None), (0, None)]
        for liar, mine, theirs in splits:
            kinds = mine.every()[0]
            situations = self._crossed(liar, kinds, *theirs.every())
            poses, noises = liar.usual(situations), liar.noise(situations)
            for kind in range(len(kinds)):
                one = situations.take(slice(kind, kind + 1))
                earned = liar.utilities(one, poses[None], self.tally)[0]
                extra = np.fmax(earned - earned[kind], -np.inf)
                pose, rivals = np.unravel_index(extra.argmax(), extra.shape)
                if extra[pose, rivals] > max(best[0][0], noises[kind]):
                    known = Situations(one.types[:, [rivals]], one.table[:, [rivals]], None, np.ones(1))
                    best[0] = extra[pose, rivals], Lie(liar, known, poses[pose])
                if (means := np.fmax((earned - earned[kind]) @ one.chances, 0)).max() > max(best[1][0], noises[kind]):
                    best[1] = means.max(), Lie(liar, one, poses[means.argmax()])
        return None if self.tally.stopped else (best[0][1], best[1][1])

    def _afforded(self, liars: Iterable[Liar], unknowns: float) -> tuple[list[Liar], list[float]]:
        """As many liars as get a useful search, and the evaluations that each has for one case.

        A lone bidder's lie mostly shows in the first few tries, so a short search of many beats a long one of few.
        """
        chosen, needs, least = list[Liar](), list[int](), 0.0
        for liar in liars:
            need = min(40 + 60 * len(liar.rows) * len(self.market.fields), 1500)
            least += need / (8 if len(liar.bidders) == 1 and liar.alias is None else 2)
            if chosen and (least * unknowns > self.tries or len(chosen) == _MOST_LIARS):
                break
            chosen.append(liar)
            needs.append(need)
        return chosen, [max(12, need * min(1, self.tries / unknowns / sum(needs))) for need in needs]

    def _cases(self, affordable: float) -> int:
        """A power of two, which suits a Sobol sequence."""
        return 2 ** int(
            np.log2(np.clip(min(affordable, _MOST_NUMBERS / max(self.market.types.fixed.size, 1)), 1, _MOST_CASES))
        )

    def _split(self, liar: Liar) -> tuple[list[int], list[int]]:
        return liar.rows.tolist(), np.setdiff1d(np.arange(len(self.market.owners)), liar.rows).tolist()

    def _crossed(self, liar: Liar, kinds: Floats, others: Floats, chances: Floats) -> Situations:
        """Each of the liar's own types, against each profile of the others'."""
        (own, rivals), types = self._split(liar), np.empty((len(kinds), len(others), *self.market.types.fixed.shape))
        types[:, :, own], types[:, :, rivals] = kinds[:, None], others
        return self._situations(types, chances)

    def _situations(self, types: Floats, chances: Floats) -> Situations:
        cases, unknowns = types.shape[:2]
        table = self.strategy(self.market.honest(np.asfortranarray(types.reshape(cases * unknowns, *types.shape[2:]))))
        luck = self.game.luck(unknowns if unknowns > 1 else cases, self.generator)
        luck = None if luck is None else np.resize(luck, (cases, unknowns))
        return Situations(types, table.reshape(cases, unknowns, *table.shape[1:]), luck, chances)

    def _searched(self, liar: Liar, situations: Situations, evaluations: float) -> tuple[Floats, Floats]:
        self.game.clock.tell(f"{self.tally.tries:,} tries, now by {self.market.bidders[liar.bidders[0]]}")
        usual = liar.usual(situations)
        plain = Liar(self.game, liar.bidders)
        honest = plain.utilities(situations, plain.usual(situations)[:, None], self.tally)[:, 0] @ situations.chances
        reports, earned = maximise(
            lambda reports: liar.utilities(situations, reports, self.tally) @ situations.chances,
            usual,
            liar.bounds,
            int(min(evaluations, _MOST_EVALUATIONS)),
            self.generator,
            liar.noise(situations),
            widest=max(8, _MOST_NUMBERS // (usual.size * len(situations.chances))),
        )
        return reports, earned - honest

    def _offer(self, liar: Liar, situations: Situations, reports: Floats, gains: Floats) -> None:
        gains = np.where(gains > liar.noise(situations), gains, 0)
        if gains[case := int(gains.argmax())] > self._best[0]:
            self._best = gains[case], Lie(liar, situations.take(slice(case, case + 1)), reports[case])

    def _finding(self) -> Finding:
        mean = None
        if self._means and not self.tally.stopped:
            means, errors = np.array(self._means).T
            reach = 2.2 * np.sqrt(errors.sum()) / len(errors)
            mean = Interval(*(means.mean() + np.array([0, -reach, reach])).clip(min=0).tolist())
        lie = self._best[1] and self._best[1].plainest()
        return Finding(lie, mean, self.tally.tries, len(self._means), self.tally.stopped)


def _squared_error(gains: Floats) -> float:
    """Of their mean. Each eighth of an even sample is even too, so the eighths' means show how good the whole is."""
    means = gains.reshape(8, -1).mean(axis=1) if len(gains) % 8 == 0 else gains
    return means.var(ddof=1) / len(means) if len(means) > 1 else 0.0
