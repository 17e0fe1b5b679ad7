"""An agent plays by the utility that it is given, and its party is scored by the true one."""

from dataclasses import replace

import pytest

import quidpro
from quidpro.negotiation.arena import Arena


def misinformed(issues):
    true, other = (quidpro.generate_scenario(issues=issues, values=4, seed=seed) for seed in (1, 2))
    first, second = true.parties
    told = replace(first, known=other.utilities[0])
    return quidpro.Scenario([told, second]), quidpro.Scenario([told.as_known, second]), true


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("issues", [4, 12])
def test_play_goes_by_the_known_utility_and_scores_by_the_true_one(issues, compiled):
    scenario, believed, true = misinformed(issues)
    played, expected, honest = (
        quidpro.negotiate(each, ["boulware", "linear"], rounds=30, compiled=compiled)
        for each in (scenario, believed, true)
    )
    assert [m.outcome for m in played.trace] == [m.outcome for m in expected.trace] != [m.outcome for m in honest.trace]
    assert played.undiscounted[0] == true.utilities[0](played.agreement) != expected.undiscounted[0]


def test_others_see_only_the_known_utility_and_seeds_stay_paired():
    scenario, believed, true = misinformed(3)
    (seen,) = Arena(scenario).briefing(1, quidpro.Settings(information="full"), 0).others
    assert (seen.utility, seen.known, seen.owner) == (believed.utilities[0], None, None)
    assert scenario.digest != scenario.true_digest == true.digest


@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_a_file_keeps_what_agents_are_told(tmp_path, suffix):
    scenario = misinformed(3)[0]
    said = [(scenario.space[0], scenario.space[1]), (scenario.space[2], scenario.space[3], True)]
    scenario = quidpro.Scenario([replace(scenario.parties[0], comparisons=said), scenario.parties[1]])
    quidpro.save_scenario(scenario, tmp_path / f"s.{suffix}")
    assert quidpro.load_scenario(tmp_path / f"s.{suffix}").digest == scenario.digest


def test_a_known_utility_over_other_outcomes_is_refused():
    with pytest.raises(quidpro.InputError, match="same outcomes"):
        replace(misinformed(3)[2].parties[0], known=misinformed(2)[2].utilities[0])
