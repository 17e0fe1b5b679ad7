import numpy as np
import pytest
from hypothesis import given

import quidpro
from quidpro.preferences.ladder import Ladder

from support import ROOT, small_scenarios, tenths


@given(small_scenarios(), tenths)
def test_worst_above_equals_brute_force(scenario, threshold):
    utility = scenario.utilities[0]
    values = [utility(outcome) for outcome in scenario.space]
    expected = min((value for value in values if value >= threshold), default=max(values))
    assert utility(Ladder(utility).worst_above(threshold)) == expected


def test_nan_is_no_threshold():
    with pytest.raises(quidpro.InputError, match="NaN"):
        Ladder(quidpro.generate_scenario().utilities[0]).worst_above(np.nan)


def test_the_top_of_a_large_additive_ladder_is_exact():
    utility = quidpro.generate_scenario(issues=7, values=8).utilities[0]
    everything = np.zeros(1)
    for position in range(7):
        everything = np.add.outer(everything, utility.terms(position, np.arange(8.0))).ravel()
    ladder = Ladder(utility)
    assert not utility.space.listed
    assert (ladder.utilities[:4096] == np.sort(everything)[::-1][:4096]).all()
    assert ladder.utilities[-1] == everything.min()


@pytest.mark.parametrize(
    "scenario",
    [
        quidpro.generate_scenario(issues=50, values=10),
        quidpro.generate_scenario(issues=50, values=10, kind="rectangles"),
        quidpro.load_scenario(ROOT / "scenarios/job_offer.yaml"),
    ],
)
def test_a_large_ladder_spans_the_range_with_distinct_legal_outcomes(scenario):
    utility = scenario.utilities[0]
    ladder = Ladder(utility)
    assert len(set(ladder[:])) == len(ladder) > 10_000
    assert [utility(outcome) for outcome in ladder[::500]] == ladder.utilities[::500].tolist()
    assert -np.diff(ladder.utilities).min() < 0.04
    assert ladder.utilities[0] == pytest.approx(quidpro.analyse(scenario).pareto_front[:, 0].max(), abs=0.005)
