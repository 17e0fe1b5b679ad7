"""The posterior, the models and the choice of questions, against brute force."""

import numpy as np
import pytest
from scipy.special import ndtr

import quidpro
from quidpro.elicitation.belief import Belief
from quidpro.elicitation.monotone import LinearModel, MonotoneProcess
from quidpro.elicitation.questions import valuable_pair
from quidpro.preferences.additive_model import AdditiveModel
from quidpro.preferences.probit import posterior

ISSUES = {"brand": ["a", "b", "c"], "years": range(1, 12), "colour": ["red", "blue"]}


@pytest.mark.parametrize(("count", "size"), [(2, 5), (7, 3)])
def test_the_posterior_has_the_moments_of_the_exact_one(count, size):
    generator = np.random.default_rng(1)
    directions, noises = generator.standard_normal((count, size)) + 0.5, np.linspace(0.001, 1, count)
    prior = generator.standard_normal((size, 300_000))
    likelihood = ndtr(directions @ prior / noises[:, None]).prod(axis=0)
    draws = posterior(directions, noises).draw(100_000, generator)
    assert draws.mean(axis=1) == pytest.approx(np.average(prior, axis=1, weights=likelihood), abs=0.03)
    assert np.cov(draws) == pytest.approx(np.cov(prior, aweights=likelihood), abs=0.04)


@pytest.mark.parametrize("step", [None, 5])
def test_an_additive_model_finds_its_extremes_and_saves_what_it_fitted(step):
    space = quidpro.OutcomeSpace(ISSUES, step and list(quidpro.OutcomeSpace(ISSUES))[::step])
    model, rows = AdditiveModel(space), space.rows(np.arange(len(space)))
    weights = np.random.default_rng(0).standard_normal((model.limits.shape[1], 20))
    worth, ends = model.features(rows) @ weights, model.extremes(weights)
    assert (ends.rows == rows[worth.argmax(axis=0)]).all()
    assert ends.bottoms == pytest.approx(worth.min(axis=0)) and ends.tops == pytest.approx(worth.max(axis=0))
    first = worth[:, 0]
    assert model.utility(weights[:, 0]).tabulate() == pytest.approx((first - first.min()) / np.ptp(first), abs=1e-7)


@pytest.mark.parametrize("kind", [LinearModel, MonotoneProcess])
@pytest.mark.parametrize("count", [1, 3, 7])
def test_the_saved_utility_is_the_estimate_and_monotone_even_after_perverse_answers(kind, count):
    generator = np.random.default_rng(count)
    objectives = quidpro.Objectives({f"the aim-{k}": ("min", "max")[k % 2] for k in range(count)})
    options = generator.normal(-3, 2, (2500, count))
    model, worse = kind(objectives, options), options[:12] - objectives.signs * np.eye(count)[0]
    belief = Belief(model, list(map(quidpro.Preference, map(tuple, worse), map(tuple, options))), 0.05, 0)
    utility, anywhere = model.utility(belief.estimate), generator.normal(-3, 6, (500, count))
    for gain in np.eye(count) * objectives.signs:
        assert (utility.evaluate(anywhere + gain) >= utility.evaluate(anywhere) - 1e-9).all()
    if count > 1:
        fitted, saved = model.features(options) @ belief.estimate, utility.evaluate(options)
        assert saved - saved.min() == pytest.approx((fitted - fitted.min()) / np.ptp(fitted), abs=1e-5)
        assert tuple(options[saved.argmax()]) == belief.best


def test_the_value_of_a_question_is_the_expected_gain_from_its_answer():
    options = np.array([[1, 0], [0, 1], [0.6, 0.6], [0.2, 0.1]])
    belief = Belief(LinearModel(quidpro.Objectives(2), options), [], 0.1, 0)
    worth = belief.worth(options)

    def value(a, b):
        chance = ndtr((worth[a] - worth[b]) / 0.1)
        after = sum(p.mean() * np.average(worth, axis=1, weights=p + 1e-300).max() for p in (chance, 1 - chance))
        return after - worth.mean(axis=1).max()

    pair, found = valuable_pair(belief, options, worth, set())
    assert found == pytest.approx(max(value(a, b) for a in range(4) for b in range(a))) and found > 0.05
    assert valuable_pair(belief, options, worth, {frozenset(pair)})[1] < found
    assert valuable_pair(belief, options, worth[:1], set())[1] == pytest.approx(0, abs=1e-12)
