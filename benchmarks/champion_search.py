"""The search that gave `champion` its design. It prints parts and parameters, and changes no file.

It plays only on generated scenarios and on ANAC 2010–2012, less the domains that later years used again. Each stage is
an evolution strategy against a population of composed agents, the winners of the stages before it and, last, the field.

    python benchmarks/champion_search.py [GENERATIONS]
"""

import math
import sys
from functools import cache
from itertools import product

import numpy as np
from common import FIELD, GENIUS, print_header, print_row

import quidpro
from quidpro.agents.composed import Composed
from quidpro.agents.parts.descriptions import PARTS, role_of
from quidpro.negotiation.single import arena_of

REUSED = ("Acquisition", "Camera", "Fifty", "Laptop", "NiceOrDie", "Outfit")
DISCOUNT, TIMING = ("impatience", "patience", "momentum", "grace", "hope"), ("nerve", "pride")
"""Only these vary in games with a discount, whose large differences would drown the other parameters' effects."""
FIELD_LIMIT = 1600  # outcomes; past that the field is too slow to search against


@cache
def anac() -> list[quidpro.Scenario]:
    folders = [f for f in sorted(GENIUS.glob("anac201[012]_*")) if not any(name in f.name for name in REUSED)]
    return [scenario for scenario in map(quidpro.load_scenario, folders) if scenario.space.size < 20_000]


def draw_scenario(random: np.random.Generator, most: float, discounted: bool | None = None) -> quidpro.Scenario:
    """A third are ANAC's. Half of the rest have a reservation value."""
    while True:
        if random.random() < 1 / 3:
            scenario = anac()[random.integers(len(anac()))]
        else:
            scenario = quidpro.generate_scenario(
                issues=int(random.integers(1, 7)),
                values=int(random.integers(2, 8)),
                parties=3 if most > FIELD_LIMIT and random.random() < 0.1 else 2,
                opposition=random.uniform(0.35, 0.85),
                reservation=random.choice([0, random.uniform(0, 0.75)]),
                discount=random.choice([1, random.uniform(0.1, 1)]),
                seed=int(random.integers(2**31)),
            )
        if 3 <= scenario.space.size <= most and discounted in (None, scenario.parties[0].discount < 1):
            return scenario


def draw_composed(random: np.random.Generator):
    """Mostly hard bargainers, as in a competition."""
    exponent, final = float(np.exp(random.uniform(0, 4))), float(random.uniform(0, 0.8))
    bidding = [
        *[{"time-based": {"exponent": exponent, "final": final}}] * 5,
        *({"trade-off": exponent}, "nice-tit-for-tat", "micro", {"tit-for-tat": {"goodwill": 1 - final}}),
        "expected-utility",
    ][random.integers(10)]
    acceptance = ["next", "next", ["next", "last-chance"], ["next", {"all-of": [{"time": 0.95}, "window"]}]]
    model = ["none", "frequency", "windowed-frequency", "bayesian"][random.integers(4)]
    return quidpro.entrant(Composed, "other", bidding=bidding, acceptance=acceptance[random.integers(4)], model=model)


def advantage(scenario: quidpro.Scenario, seat: int, result: quidpro.Negotiation) -> float:
    party, best = scenario.parties[seat], arena_of(scenario).ladders[seat].utilities[0]
    return (result.utilities[seat] - party.reservation) / (best - party.reservation)


def scores(
    designs: list[dict], earlier: list[dict], field: bool, discounted: bool | None, seed: int, games: int
) -> np.ndarray:
    """Each design's advantage in the same games, a column each."""
    random = np.random.default_rng(seed)
    entrants = [quidpro.entrant(Composed, "candidate", **design) for design in designs]
    found = np.empty((len(designs), games))
    for game in range(games):
        if game % 4 == 0:
            scenario = draw_scenario(random, FIELD_LIMIT if field else 20_000, discounted)
        lineup = [draw_composed(random) for _ in scenario.parties]
        if earlier and random.random() < 0.15:
            lineup = [quidpro.entrant(Composed, "earlier", **earlier[random.integers(len(earlier))])] * len(lineup)
        rounds = int(random.choice([20, 100, 100, 100, 100, 300, 1000]))
        if field:
            name = FIELD[random.integers(len(FIELD))]
            if name.endswith("NiceTitForTat"):
                scenario = draw_scenario(random, 400, discounted)
            discounting = random.random() < 0.5 and not name.endswith("AgentK")  # which would search for minutes
            lineup = [quidpro.entrant(name, discounting=discounting)] * 2
            rounds = min(rounds, 100 if name.endswith(("TitForTat", "2022", "AgentK")) else 300)
        seat, first = random.integers(len(lineup), size=2).tolist()
        for row, entrant in enumerate(entrants):
            lineup[seat] = entrant
            result = quidpro.negotiate(scenario, lineup, rounds=rounds, first=first, seed=seed + game)
            found[row, game] = advantage(scenario, seat, result)
    return found


class Genome:
    """A design's parameters on scales without bounds: logits for shares, and logarithms for positive numbers."""

    def __init__(self, design: dict) -> None:
        self.design, self.genes = design, []
        for role in ("bidding", "model"):
            ((name, given),) = design[role].items()
            for key, field in PARTS[name].model_fields.items():
                bounds = {
                    bound: getattr(m, bound)
                    for m in field.metadata
                    for bound in ("le", "ge", "gt")
                    if hasattr(m, bound)
                }
                kind = "share" if bounds.get("le") == 1 else "positive" if bounds else "free"
                if field.annotation is not int:
                    self.genes.append((role, name, key, kind, given.get(key, field.default)))

    def start(self) -> np.ndarray:
        forward = {
            "share": lambda v: math.log(v / (1 - v)),
            "positive": lambda v: 1.5 * math.log(v),
            "free": lambda v: 10 * v,
        }
        return np.array([forward[kind](value) for *_, kind, value in self.genes])

    def expressed(self, point: np.ndarray) -> dict:
        back = {
            "share": lambda x: 1 / (1 + math.exp(-x)),
            "positive": lambda x: math.exp(x / 1.5),
            "free": lambda x: x / 10,
        }
        design = self.design | {role: {name: {}} for role, name, *_ in self.genes}
        for (role, name, key, kind, _), x in zip(self.genes, point.clip(-5, 7).tolist(), strict=True):
            design[role][name][key] = float(f"{back[kind](x):.3g}")
        return design


def evolve(design: dict, earlier: list[dict], field: bool, generations: int, seed: int) -> dict:
    """Mirrored pairs meet the same games, so their difference is a gradient with little noise. Adam follows it."""
    genome, random = Genome(design), np.random.default_rng(seed)
    point = genome.start()
    momentum, power, path = np.zeros_like(point), np.zeros_like(point), []
    for generation in range(generations):
        gradient, mean = np.zeros_like(point), 0.0
        for against_field, pairs, games in [(False, 24, 16)] + [(True, 24, 4)] * field:
            for number in range(pairs):
                discounted = number % 3 == 0
                felt = [
                    key in TIMING + DISCOUNT if discounted else key not in DISCOUNT for _, _, key, *_ in genome.genes
                ]
                step = 0.6 * random.standard_normal(len(point)) * felt
                pair = [genome.expressed(point + step), genome.expressed(point - step)]
                up, down = scores(pair, earlier, against_field, discounted, int(random.integers(2**31)), games).mean(
                    axis=1
                )
                gradient, mean = gradient + (up - down) * step, mean + (up + down) / (2 * pairs * (1 + field))
        momentum, power = 0.7 * momentum + 0.3 * gradient, 0.95 * power + 0.05 * gradient**2
        point = (
            point
            + 0.2 * (1 - generation / generations) * momentum / np.sqrt(power.mean() / (1 - 0.95 ** (generation + 1)))
        ).clip(-5, 7)
        path.append(point)
        if generation % 10 == 9:
            print(f"generation {generation + 1}: {mean:.3f}", genome.expressed(point), file=sys.stderr, flush=True)
    return genome.expressed(np.mean(path[-max(generations // 3, 1) :], axis=0))


def best_design() -> dict:
    """Of every bidding rule and model, with and without taking the last offer, at their default parameters."""
    bidding, models = ([name for name, kind in PARTS.items() if role_of(kind) == role] for role in ("bidding", "model"))
    combinations = list(product(bidding, ["next", "next|last-chance"], ["none", *set(models) - {"weights"}]))
    designs = [dict(zip(("bidding", "acceptance", "model"), parts, strict=True)) for parts in sorted(combinations)]
    means = scores(designs, [], False, None, 0, 600).mean(axis=1)
    print_header("Design", "Mean advantage")
    for name in bidding:
        best = max((at for at, design in enumerate(designs) if design["bidding"] == name), key=means.__getitem__)
        print_row("+".join(designs[best].values()), f"{means[best]:.3f}")
    design = designs[means.argmax()]
    return design | {role: {design[role]: {}} for role in ("bidding", "model")}


def main(generations: int = 70) -> None:
    versions = [best_design()]
    for seed, field in enumerate((False, False, True), 1):
        versions.append(evolve(versions[-1], versions, field, generations, seed))
    composed, field = scores(versions, versions, False, None, 9, 4000), scores(versions, [], True, None, 9, 800)
    print_header("Stage", "Against composed agents and itself", "Against the field", "Design")
    for stage, version in enumerate(versions):
        print_row(stage, f"{composed[stage].mean():.4f}", f"{field[stage].mean():.4f}", version)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
