"""The textbook networks on which selfish routing is at its worst."""

from quidpro.errors import InputError
from quidpro.mechanisms.roads.delays import Curve
from quidpro.mechanisms.roads.network import Network

_DRIVERS, _FIXED_TIME, _HIGHEST_ORDER = 4200, 10.0, 1000


def pigou() -> Network:
    """A road that always takes 1, beside one that takes its share of the 100 drivers. The price of anarchy is 4/3."""
    links = [("s", "n1", Curve(0)), ("s", "nf", Curve(0)), ("n1", "t", Curve(1)), ("nf", "t", Curve(0, 0.01))]
    places = {"s": (0, 0), "n1": (1, 0.6), "nf": (1, -0.6), "t": (2, 0)}
    return Network(links, {("s", "t"): 100}, "pigou", coordinates=places)


def braess(order: int = 1) -> Network:
    """Roughgarden's Braess graph with `order` free shortcuts. At equilibrium each driver takes 10 (order + 1)."""
    if not 1 <= order <= _HIGHEST_ORDER:
        raise InputError(f"the order of a Braess network runs from 1 to {_HIGHEST_ORDER:,}, not {order}")
    sink, slope, fixed = 2 * order + 2, order * _FIXED_TIME / _DRIVERS, Curve(_FIXED_TIME)
    links = [(1, sink - 1, fixed)]
    places = {1: (0.0, 0.0), sink: (3.0, 0.0)}
    for rung in range(1, order + 1):
        left, right = 1 + rung, 1 + order + rung
        links += [(1, left, Curve(0, (order + 1 - rung) * slope)), (right, sink, Curve(0, rung * slope))]
        links += [(left, right, Curve(0)), (left, right - 1 if rung > 1 else sink, fixed)]
        height = 1 - 2 * (rung - 1) / order
        places |= {left: (1.0, height), right: (2.0, height - 2 / order)}
    return Network(sorted(links), {(1, sink): _DRIVERS}, f"braess-{order}", coordinates=places, nodes=sorted(places))
