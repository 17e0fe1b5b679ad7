"""What an optimum needs when times are not power laws: convex totals, and a way past their corners."""

import numpy as np

from quidpro.errors import InputError
from quidpro.frozen import Floats
from quidpro.mechanisms.roads.delays import Delays, evaluate, marginal, sealed
from quidpro.mechanisms.roads.network import Network

_SOFTNESS = 0.1
_SHARES = np.geomspace(1e-6, 1, 3000)


def check_convex(network: Network) -> None:
    """Otherwise equal marginal times would mark a local optimum only. Power laws are always convex."""
    for link in np.flatnonzero(network.delays.power == 0).tolist():
        flows, times = _pieces(network.delays, link)[:, :2].T
        totals, widths = flows * times, np.diff(flows)
        slopes, noise = np.diff(totals) / widths, 1e-12 * totals[1:] / widths
        if (falls := slopes + noise < np.maximum.accumulate(slopes - noise)).any():
            raise InputError(
                f"link {network.link_name(link)}: flow × time is not convex near a flow of "
                f"{flows[falls.argmax()]:,.6g}, as when a time levels off, so the optimum can't be found for certain"
            )


class Ramps:
    """Marginal times whose jumps are tilted into ramps: the method of multipliers (Rockafellar 1976).

    Where a time has a corner, its marginal time m jumps, and moves between two routes at a time jam there. The point
    (x, m) is therefore moved to (x + softness · (m − price), m), with the link's last cost as its price. Once the
    prices stand still, so do the points that the flows lie on, and the optimum is that of the true times.
    """

    def __init__(self, network: Network, flows: Floats, costs: Floats) -> None:
        self._times, self._tabulated = network.delays, network.delays.power == 0
        self._softness = self._tabulated * _SOFTNESS * (flows + flows.mean()) / (costs + costs.mean())
        pieces = [
            _tilted(_pieces(network.delays, link), softness) if softness else np.empty((0, 5))
            for link, softness in enumerate(self._softness)
        ]
        starts = np.cumsum([0, *map(len, pieces)])
        self._marginals = marginal(network.delays)._replace(piece_starts=starts, pieces=np.concatenate(pieces))

    def about(self, prices: Floats) -> Delays:
        self._prices, pieces = prices, self._marginals.pieces.copy()
        pieces[:, 0] -= np.repeat(self._softness * prices, np.diff(self._marginals.piece_starts))
        return sealed(self._marginals._replace(pieces=pieces))

    def slack(self, flows: Floats, costs: Floats) -> float:
        """The part of the duality gap that is due to `costs` being the marginal times of slightly different flows."""
        others = flows - self._softness * (costs - self._prices)
        rise = flows * evaluate(self._times, flows)[0] - others * evaluate(self._times, others)[0]
        return float(np.abs(rise - costs * (flows - others)).sum())


def _pieces(delays: Delays, link: int) -> Floats:
    return delays.pieces[delays.piece_starts[link] : delays.piece_starts[link + 1]]


def _tilted(pieces: Floats, softness: float) -> Floats:
    """Straight pieces through the secant slopes of flow × time, on a fine grid that keeps the knots round a corner."""
    knots = pieces[:, 0]
    extra = knots[-1] * _SHARES
    flows = np.union1d(knots, extra[np.diff(knots)[np.searchsorted(knots, extra) - 1] > 0.01 * extra])
    start, a, b, c, d = pieces[np.searchsorted(knots, flows, "right") - 1].T
    x = flows - start
    totals = flows * (a + x * (b + x * (c + x * d)))
    slopes = np.maximum.accumulate(np.append(a[0], np.diff(totals) / np.diff(flows)))
    middles = np.append(0, (flows[1:] + flows[:-1]) / 2)
    rises = np.diff(slopes) / (np.diff(middles) + softness * np.diff(slopes))
    return np.column_stack([middles + softness * slopes, slopes, np.append(rises, rises[-1]), 0 * slopes, 0 * slopes])
