"""Value iteration in which a state's value is a coverage set: Pareto, convex-hull or distributional.

Every member of every set, at every sweep, is what some policy really gets. The sets start from the values of a few
stationary policies and only grow better, so there is no estimate to turn into a policy afterwards.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from quidpro.frozen import Ints
from quidpro.planning.effort import EndlessError
from quidpro.planning.mdps.controller import Controller, links
from quidpro.planning.mdps.model import Model, pairs_of, runs
from quidpro.planning.mdps.reach import components
from quidpro.planning.mdps.scalar import Tabular
from quidpro.planning.problem import Lazy
from quidpro.planning.pruning import DistributionPruner, Items
from quidpro.planning.sets import NOTHING, Ledger, Sets, choice_code, starts_of
from quidpro.preferences.dominance import TIE


def iterate_sets(tabular: Tabular, ledger: Ledger) -> tuple[Items, Sequence[Controller], float]:
    """As `Problem.solve_sets`."""
    model, pruner = tabular.model, ledger.pruner
    width, degree = model.rewards.shape[1], np.diff(model.edge_starts).max(initial=1)
    tails = [tabular.cautious] if model.horizon else _tails(tabular)
    ledger.record(np.full(len(tails), NOTHING), choice_code(len(model.states) + np.arange(len(tails))))
    if model.horizon:
        sets, steps = _to_horizon(tabular, ledger), float(model.horizon)
    else:
        sets, steps = _to_fixed_point(tabular, ledger, tails)
    count = len(model.origins)
    cyclic = steps == math.inf
    steps = min(steps, 1 / (1 - model.discount)) if model.discount < 1 else steps
    starts = _weighted(sets.take(model.origins), model.origin_chances, np.zeros((count, width)), 1, ledger)
    whole = starts.take(slice(1))
    for origin in range(1, count):
        whole = ledger.sums(whole, starts.take(slice(origin, origin + 1)))
    rows, nodes, tables = whole.rows(), ledger.nodes(), np.array(tails)
    if cyclic and not isinstance(pruner, DistributionPruner):
        # Sweeps stop once a step gains less than a tie, which leaves near copies of one limit that many ties apart.
        blur = pruner.noise + 4 * TIE * min(steps, 1000) * np.median(np.abs(whole.items[rows]), axis=0)
        rows = rows[type(pruner)(blur, pruner.effort).exact(whole.items[rows], 0 * rows)]

    def controller(root: int) -> Controller:
        return Controller(nodes, tables, links(nodes, root, count))

    losses = degree * steps + count - 1 if pruner.lossy else 0
    return whole.items[rows], Lazy(controller, whole.nodes[rows].tolist()), losses


def _tails(tabular: Tabular) -> list[Ints]:
    units = np.eye(tabular.model.rewards.shape[1])
    return [tabular.cautious, *(tabular.solve(weights, None).policy for weights in units)]


def _weighted(sets: Sets, chances: Items, rewards: Items, discount: float, ledger: Ledger) -> Sets:
    ledger.pruner.expect(sets.counts.sum() / 4)
    ledger.pruner.hold(sets.counts.sum())
    rows, owners = sets.rows(), np.repeat(np.arange(len(chances)), sets.counts)
    items = ledger.pruner.after(sets.items[rows], chances[owners], rewards[owners], discount)
    return Sets.packed(items, sets.nodes[rows], sets.counts)


def _backup(model: Model, states: Ints, later: Sets, ledger: Ledger, keep: bool) -> Sets:
    """The sets of `states`, from those of all states one step `later`, whose own members stay in if `keep`."""
    pairs, owners = pairs_of(model, states)
    degrees = model.edge_starts[pairs + 1] - model.edge_starts[pairs]
    order = np.argsort(degrees, kind="stable")
    pairs, owners, degrees = pairs[order], owners[order], degrees[order]
    parts, total, done = [later.take(states if keep else states[:0])], None, 0
    for position in range(degrees[-1]):
        edges = model.edge_starts[pairs[done:]] + position
        part = _weighted(
            later.take(model.targets[edges]), model.chances[edges], model.rewards[edges], model.discount, ledger
        )
        total = part if total is None else ledger.sums(total, part)
        finished = int(np.searchsorted(degrees, position + 1, "right")) - done
        parts.append(total.take(slice(finished)))
        total, done = total.take(slice(finished, None)), done + finished
    kept = np.arange(len(parts[0].counts))
    choices = np.concatenate([np.full(len(kept), -1), pairs])
    return ledger.unions(Sets.joined(parts), np.concatenate([kept, owners]), choices, len(states))


def _to_horizon(tabular: Tabular, ledger: Ledger) -> Sets:
    model, count = tabular.model, len(tabular.ends)
    layers, states = list[Ints](), model.origins
    while len(layers) < model.horizon and len(states := states[~tabular.ends[states]]):
        layers.append(states)
        edges = runs(model.edge_starts, pairs_of(model, states)[0])
        ledger.pruner.expect(len(edges) / 4)
        states = np.unique(model.targets[edges])
    nothing = ledger.pruner.certain(np.zeros((1, model.rewards.shape[1])))
    sets = Sets(nothing, np.zeros(1, np.int64), np.zeros(count, np.int64), np.ones(count, np.int64))
    for states in reversed(layers):
        found = _backup(model, states, sets, ledger, keep=False)
        firsts, counts = np.zeros(count, np.int64), np.ones(count, np.int64)
        firsts[states], counts[states] = found.firsts + 1, found.counts
        sets = Sets(np.concatenate([nothing, found.items]), np.append(0, found.nodes), firsts, counts)
    return sets


class _Store:
    """Every state's set, replaceable at a cost in proportion to the new set alone."""

    def __init__(self, sets: Sets) -> None:
        self.sets, self._used = sets, len(sets.items)

    def put(self, states: Ints, new: Sets) -> None:
        rows = new.rows()
        if self._used + len(rows) > len(self.sets.items):
            packed = Sets.joined([self.sets])
            self._used, spare = len(packed.items), 2 * len(rows) + len(packed.items) + len(packed.counts)
            grown = (np.concatenate([a, np.empty((spare, *a.shape[1:]), a.dtype)]) for a in packed[:2])
            self.sets = Sets(next(grown), next(grown), packed.firsts, packed.counts)
        place = slice(self._used, self._used + len(rows))
        self.sets.items[place], self.sets.nodes[place] = new.items[rows], new.nodes[rows]
        self.sets.firsts[states], self.sets.counts[states] = self._used + starts_of(new.counts)[:-1], new.counts
        self._used = place.stop


def _to_fixed_point(tabular: Tabular, ledger: Ledger, tails: list[Ints]) -> tuple[Sets, float]:
    """With the most steps that an episode can take."""
    model, pruner, count = tabular.model, ledger.pruner, len(tabular.ends)
    risky = isinstance(pruner, DistributionPruner)
    parts = []
    for node, (table,) in enumerate(tails):
        values = tabular.values(table)
        known = tabular.certain(table, values, pruner.noise) if risky else np.ones(count, bool)
        parts.append(Sets.packed(pruner.certain(values[known]), np.full(known.sum(), node), known.astype(np.int64)))
    owners = np.tile(np.arange(count), len(tails))
    store = _Store(ledger.unions(Sets.joined(parts), owners, np.full(len(owners), -1), count))
    # After this many sweeps, whatever still changes is discounted to less than a rounding error.
    sweeps = math.log(1e-14) / math.log(model.discount) if 0 < model.discount < 1 and not risky else math.inf
    steps, cell = 0.0, pruner.cell
    for states, cyclic in _layers(model, components(model, np.ones(len(model.states), bool))):
        steps, sweep = steps + (math.inf if cyclic else 1), 0
        inside, waiting = frozenset(states.tolist()), states[~tabular.ends[states]]
        pruner.cell = None if risky and cyclic else cell  # thinned distributions might displace each other for ever
        while len(waiting) and (sweep := sweep + 1) <= sweeps + 1:
            newest, before = ledger.size, store.sets.counts[waiting]
            found = _backup(model, waiting, store.sets, ledger, keep=True)
            store.put(waiting, found)
            changed = waiting[np.repeat(np.arange(len(before)), found.counts)[found.nodes >= newest]]
            sources = np.unique(model.states[model.arrivals[runs(model.arrival_starts, np.unique(changed))]])
            waiting = np.array([state for state in sources.tolist() if state in inside], np.int64)
    pruner.cell = cell
    if not store.sets.counts.all():
        raise EndlessError("episodes can go on without limit, so a return has endless values; give a horizon")
    return store.sets, steps


def _layers(model: Model, parts: Ints) -> Iterator[tuple[Ints, bool]]:
    """States whose successors are all in the same component or in an earlier layer, and whether they have a cycle."""
    sources, targets = parts[model.states[model.pairs]], parts[model.targets]
    cyclic = np.bincount(sources[sources == targets], minlength=parts.max() + 1) > 0
    awaited = np.bincount(sources[sources != targets], minlength=len(cyclic))
    members, member_starts = np.argsort(parts, kind="stable"), starts_of(np.bincount(parts))
    ready = np.flatnonzero(awaited == 0)
    while len(ready):
        states = members[runs(member_starts, ready)]
        yield states, bool(cyclic[ready].any())
        before, counts = np.unique(
            parts[model.states[model.arrivals[runs(model.arrival_starts, states)]]], return_counts=True
        )
        awaited[before] -= counts
        ready = before[awaited[before] == 0]
