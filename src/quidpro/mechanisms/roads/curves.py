"""From a formula in the flow to a link's curve: a power law where one fits, and cubic pieces where none does."""

from collections.abc import Callable, Sequence

import numpy as np

from quidpro.errors import InputError
from quidpro.frozen import Floats
from quidpro.mechanisms.roads.delays import Curve
from quidpro.preferences.formula import Formula

_SHARES = np.unique(np.concatenate([np.linspace(0, 1, 129), 2.0 ** -np.arange(1, 30, 0.5)]))
_INSIDE = np.array([0.21, 0.5, 0.79])
_ROUNDING, _TOLERANCE, _JUMP = 1e-12, 1e-9, 1e-5
_MOST_PIECES, _MOST_HALVINGS = 20_000, 60

Times = Callable[[Floats], Floats]


def fit(formula: Formula, constants: Sequence[float], drivers: float) -> Curve:
    """The formula's first variable is the flow, which can't exceed `drivers`. The others take the constants."""

    def times(flows: Floats) -> Floats:
        rows = np.empty((flows.size, 1 + len(constants)))
        rows[:, 0], rows[:, 1:] = flows.ravel(), constants
        found = formula(rows)
        for wrong, cause in ((~np.isfinite(found), "is not a finite number"), (found < 0, "is negative")):
            if wrong.any():
                raise InputError(f"the time {formula.text!r} {cause} at a flow of {rows[wrong, 0].min():.6g}")
        return found.reshape(flows.shape)

    flows = drivers * _SHARES
    _check_rising(flows, times(flows), formula.text)
    return _power_law(times, flows) or _pieces(times, flows, formula.text)


def _check_rising(flows: Floats, times: Floats, text: str) -> None:
    if (falls := np.diff(times) < -_ROUNDING * times[1:]).any():
        raise InputError(f"the time {text!r} falls as the flow grows beyond {flows[falls.argmax()]:.6g}")


def _power_law(times: Times, flows: Floats) -> Curve | None:
    free, half, full = times(flows[-1] * np.array([0, 0.5, 1]))
    expected = times(flows)
    with np.errstate(all="ignore"):
        measured = np.log2((full - free) / (half - free))
        for power in (1.0, 4.0, round(measured, 6), measured):
            scale = max(full - free, 0) / flows[-1] ** power
            if 0 < power < np.inf and (np.abs(free + scale * flows**power - expected) <= _ROUNDING * expected).all():
                return Curve(free, scale, power)
    return None


def _pieces(times: Times, knots: Floats, text: str) -> Curve:
    """Halves each piece until it agrees with the formula inside. Beyond the last knot the curve runs straight on."""
    drivers = knots[-1]
    least = 1e-3 * min(times(knots)[-1], 1.0)
    for _ in range(_MOST_HALVINGS):
        _check_rising(knots, times(knots), text)
        pieces, widths = _hermite(times, knots), np.diff(knots)
        start, a, b, c, d = pieces[:-1].T
        x = _INSIDE[:, None] * widths
        expected = times(start + x)
        errors = np.abs(a + x * (b + x * (c + x * d)) - expected).max(axis=0)
        coarse = (errors > _TOLERANCE * (expected[-1] + least)) & (widths > 1e-7 * start)
        if not coarse.any():
            break
        if len(knots) > _MOST_PIECES:
            raise InputError(f"the time {text!r} is too uneven to be tabulated")
        knots = np.union1d(knots, (start + widths / 2)[coarse])
    if (jumps := errors > _JUMP * times(np.minimum(2 * start + 1e-3 * drivers, drivers))).any():
        raise InputError(f"the time {text!r} jumps at a flow of {start[jumps.argmax()]:.6g}; it must be continuous")
    return Curve(pieces[0, 1], 0.0, 0.0, pieces)


def _hermite(times: Times, knots: Floats) -> Floats:
    """Cubics with the formula's values and slopes. Slopes are capped at three secants, which keeps each one rising."""
    values, widths = times(knots), np.diff(knots)
    secants = np.maximum(np.diff(values), 0) / widths
    reach = 0.01 * np.minimum(np.append(widths, np.inf), np.append(np.inf, widths))
    below, above = np.maximum(knots - reach, 0), np.minimum(knots + reach, knots[-1])
    cap = 3 * np.minimum(np.append(secants, np.inf), np.append(np.inf, secants))
    slopes = np.clip((times(above) - times(below)) / (above - below), 0, cap)
    squares = (3 * secants - 2 * slopes[:-1] - slopes[1:]) / widths
    cubes = (slopes[:-1] + slopes[1:] - 2 * secants) / widths**2
    return np.column_stack([knots, values, slopes, np.append(squares, 0), np.append(cubes, 0)])
