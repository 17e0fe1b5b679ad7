import numpy as np
import pytest

import quidpro
from quidpro import generate_scenario

from support import all_utilities


@pytest.mark.parametrize("kind", ["additive", "rectangles"])
def test_a_seed_decides_the_scenario(kind):
    one, same, other = (generate_scenario(issues=3, values=4, kind=kind, seed=seed) for seed in (1, 1, 2))
    assert one.digest == same.digest != other.digest
    assert all_utilities(one).shape == (64, 2)
    assert 0 <= all_utilities(one).min() <= all_utilities(one).max() <= 1 + 1e-12


@pytest.mark.parametrize("kind", ["additive", "rectangles"])
def test_opposition_runs_from_common_interest_to_zero_sum(kind):
    alike, opposed = (all_utilities(generate_scenario(issues=3, opposition=level, kind=kind)) for level in (0, 1))
    assert alike[:, 0] == pytest.approx(alike[:, 1])
    assert opposed.sum(axis=1) == pytest.approx(1)


def test_measured_opposition_rises_with_the_setting():
    measured = [
        np.mean([quidpro.analyse(generate_scenario(opposition=level, seed=seed)).opposition for seed in range(20)])
        for level in (0, 0.25, 0.5, 0.75, 1)
    ]
    assert (np.diff(measured) > 0).all()
    assert (measured[0], measured[-1]) == pytest.approx((0, 0.71), abs=0.01)


def test_bad_settings_are_refused():
    with pytest.raises(quidpro.InputError, match="opposition: must be less than or equal to 1"):
        generate_scenario(opposition=2)
