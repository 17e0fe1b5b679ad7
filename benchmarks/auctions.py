"""A million simulated auctions against bare NumPy, and large tenders from a sheet to their payments.

Each bare version is written for its one rule and prior, with closed-form bids and the layout that NumPy is fastest on.
It gives the mean revenue and welfare. quidpro's time includes making the market, and it also measures efficiency,
utilities and intervals.
"""

import resource
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import print_header, print_row, timed
from scipy import sparse
from scipy.optimize import linprog

import quidpro

COUNT = 1_000_000


def top_two(rows):
    best, second = rows[0], np.zeros(COUNT)
    for row in rows[1:]:
        second = np.maximum(second, np.minimum(best, row))
        best = np.maximum(best, row)
    return best, second


def second_price(bidders):
    best, second = top_two(np.random.default_rng(1).random((bidders, COUNT)))
    return second.mean(), best.mean()


def first_price(bidders):
    values = np.random.default_rng(1).random((bidders, COUNT))
    return (values * ((bidders - 1) / bidders)).max(axis=0).mean(), values.max(axis=0).mean()


def myerson(bidders):
    best, second = top_two(np.random.default_rng(1).random((bidders, COUNT)))
    sold = best >= 0.5
    return (sold * np.maximum(second, 0.5)).mean(), (sold * best).mean()


def score_auction(first, bidders):
    """Value 2√q and cost θq. The first-score bid is the closed form for two suppliers."""
    theta = np.random.default_rng(1).uniform(1, 2, (bidders, COUNT))
    quality = 1 / theta**2
    worth, cost = 2 * np.sqrt(quality), theta * quality
    prices = cost + (2 / theta - 1 - np.log(2 / theta)) / (2 - theta) if first else cost
    scores = worth - prices
    best, second = top_two(scores)
    won = scores == best
    paid = (won * prices).sum(axis=0) if first else (won * worth).sum(axis=0) - second
    return -paid.mean(), (won * (worth - cost)).sum(axis=0).mean()


def simulated(rule, bidders):
    if rule.endswith("score"):
        model = {
            "suppliers": bidders,
            "private": {"theta": {"uniform": [1, 2]}},
            "cost": "theta * q",
            "choose": {"q": [0, 4]},
        }
        market = quidpro.Tender(attributes={"q": "max"}, score="2 * sqrt(q) - price", reserve={"score": 0}, **model)
    else:
        market = quidpro.Sale(bidders, value={"uniform": [0, 1]})
    result = quidpro.auction(market, rule, auctions=COUNT)
    return result.revenue, result.welfare


def simulations():
    print_header("Rule", "Bidders", "NumPy, ms", "quidpro, ms", "Ratio", "Greatest difference")
    rules = {"second-price": second_price, "first-price": first_price, "myerson": myerson}
    rules |= {"second-score": partial(score_auction, False), "first-score": partial(score_auction, True)}
    for rule, bare in rules.items():
        for bidders in [2] if rule == "first-score" else [2, 5, 20]:
            theirs, expected = timed(partial(bare, bidders), 7)
            ours, found = timed(partial(simulated, rule, bidders), 7)
            difference = np.abs(np.subtract(found, expected)).max()
            assert difference < 0.002, (rule, found, expected)
            print_row(
                rule, bidders, f"{1e3 * theirs:.0f}", f"{1e3 * ours:.0f}", f"{ours / theirs:.1f}", f"{difference:.4f}"
            )


def tender(path, count, shared):
    """Each supplier bids on five lots, and each lot has 100 bids. If lots are shared, capacities bind."""
    generator, lots, suppliers = np.random.default_rng(count), count // 100, count // 5
    owners, places = np.arange(count) // 5, np.concatenate([generator.choice(lots, 5, False) for _ in range(suppliers)])
    prices, quality = generator.uniform(80, 160, count).round(2), generator.integers(1, 11, count)
    most = generator.integers(10, 61, count) if shared else np.full(count, 100)
    lines = (f"S{o},L{at},{p},{q},{m}" for o, at, p, q, m in zip(owners, places, prices, quality, most, strict=True))
    path.write_text("\n".join(["Supplier,Lot,Price,Quality,Capacity", *lines]))
    terms = {"attributes": {"quality": "max"}, "score": {"weights": {"quality": 5}}, "demand": 100}
    terms |= {"reserve": {"price": 170, "quality": 1}, "capacities": {f"S{at}": 80 for at in range(suppliers * shared)}}
    rows = sparse.vstack([sparse.csr_array((np.ones(count), (index, np.arange(count)))) for index in (places, owners)])
    limits = np.append(np.full(lots, 100), np.full(suppliers, 80 if shared else 500))

    def best(without):
        bounds = np.column_stack([0 * most, most * (owners != without)])
        return -linprog(prices - 5 * quality - 165, rows, limits, bounds=bounds).fun

    return terms, best


def tenders(folder):
    print_header("Bids", "Lots are", "Winners", "Seconds", "One HiGHS solve, s", "Peak memory so far, MB")
    for count in (10_000, 100_000):
        for shared in (False, True):
            terms, best = tender(path := folder / "bids.csv", count, shared)
            seconds, result = timed(lambda: quidpro.auction(quidpro.Tender(path, **terms), seconds=600))  # noqa: B023
            one, welfare = timed(partial(best, -1), 1)
            assert abs(result.welfare - welfare) < 1e-9 * welfare
            for name in result.winners[:3]:
                assert abs(result.utilities[name] - (welfare - best(int(name[1:])))) < 1e-9 * welfare
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print_row(
                f"{count:,}", "shared" if shared else "whole", len(result.winners), f"{seconds:.2f}", f"{one:.2f}", peak
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        tenders(Path(name))
    simulations()
