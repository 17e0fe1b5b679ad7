"""How many questions reach 1% regret, chosen and at random, and how often the regret bound holds.

Both ways of asking meet the same simulated users, with the same model and noise, and neither repeats a question.
"""

import time

import numpy as np
from common import print_header, print_row
from threadpoolctl import threadpool_limits

import quidpro
from quidpro.elicitation.interview import InterviewSettings, belief_in, interview
from quidpro.elicitation.monotone import LinearModel, MonotoneProcess
from quidpro.elicitation.questions import random_pair
from quidpro.elicitation.replies import reply_of
from quidpro.elicitation.simulated import SimulatedUser, ends_of, random_utility
from quidpro.preferences.additive_model import AdditiveModel

USERS, NOISE, TARGET = 100, 0.05, 0.01


def front(options: int, objectives: int, seed: int) -> np.ndarray:
    """Points on a sphere, each of which is the best for some weights."""
    points = np.abs(np.random.default_rng(seed).standard_normal((options, objectives)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def value_model(kind, options: int, objectives: int):
    return lambda seed: kind(quidpro.Objectives(objectives), front(options, objectives, seed))


def additive_model(issues: int, values: int):
    return lambda seed: AdditiveModel(quidpro.OutcomeSpace({f"i{k}": list(range(values)) for k in range(issues)}))


def user_of(model, seed: int) -> SimulatedUser:
    utility = random_utility(model, seed)
    return SimulatedUser(utility, ends_of(utility, model.options), NOISE, seed)


def chosen(model, seed: int, questions: int) -> np.ndarray:
    """The regret and its bound after each number of answers."""
    settings = InterviewSettings(questions=questions, regret=0, noise=NOISE, seed=seed)
    return np.array([(step.regret, step.regret_bound) for step in interview(model, user_of(model, seed), settings)[1]])


def at_random(model, seed: int, questions: int) -> list[float]:
    """As `ask: random`, without the draws that only the bound needs."""
    user, prior, asked, regrets = user_of(model, seed), belief_in(model, [], NOISE, seed), set(), []
    answers = []
    for _ in range(questions):
        asked.add(frozenset(pair := random_pair(prior, asked)))
        answers.append(reply_of(user(*pair)).about(*pair))
    directions = model.direction(answers)
    for count in range(questions + 1):
        best = model.extremes(model.estimate(model.fit(directions[:count], NOISE))[:, None]).rows[0]
        regrets.append(user.regret(model.space.decode(best.tolist())))
    return regrets


def needed(regrets: np.ndarray) -> tuple[str, str]:
    """Until the users' mean regret is 1%; and the mean of when each first gets there, where never counts as the end."""
    most, means, there = regrets.shape[1] - 1, regrets.mean(axis=0), regrets <= TARGET
    each = np.where(there.any(axis=1), there.argmax(axis=1), most)
    late = int((~there.any(axis=1)).sum())
    together = str((means <= TARGET).argmax()) if means.min() <= TARGET else f"> {most} (at {means[-1]:.1%})"
    return together, f"{each.mean():.1f}" + f" ({late} never)" * bool(late)


def compare(title: str, make, most_chosen: int, most_random: int) -> None:
    models = [make(seed) for seed in range(USERS)]
    ours = np.array([chosen(model, seed, most_chosen) for seed, model in enumerate(models)])
    theirs = np.array([at_random(model, seed, most_random) for seed, model in enumerate(models)])
    (mean, each), (random_mean, random_each) = needed(ours[..., 0]), needed(theirs)
    print_row(title, mean, random_mean, each, random_each, f"{(ours[..., 0] <= ours[..., 1]).mean():.1%}")


def slowest_question(model) -> float:
    user, times = user_of(model, 0), [time.perf_counter()]

    def timed(*pair):
        times.append(time.perf_counter())
        return user(*pair)

    interview(model, timed, InterviewSettings(questions=20, regret=0))
    return np.diff(times).max()


if __name__ == "__main__":
    threadpool_limits(1)
    print_header("Model and options", "Mean 1%: chosen", "Random", "Each 1%: chosen", "Random", "95% bound held")
    compare("linear, 200 in 3 objectives", value_model(LinearModel, 200, 3), 15, 60)
    compare("linear, 500 in 5 objectives", value_model(LinearModel, 500, 5), 25, 150)
    compare("gp, 200 in 3 objectives", value_model(MonotoneProcess, 200, 3), 35, 150)
    compare("additive, 256 in 4 issues", additive_model(4, 4), 45, 120)
    print_header("Model and options", "Slowest of 20 questions, s")
    for title, make in {
        "linear, 10,000 in 5 objectives": value_model(LinearModel, 10_000, 5),
        "gp, 10,000 in 5 objectives": value_model(MonotoneProcess, 10_000, 5),
        "additive, 10^50 in 50 issues": additive_model(50, 10),
    }.items():
        print_row(title, f"{slowest_question(make(0)):.3f}")
