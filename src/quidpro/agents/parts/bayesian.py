"""A Gaussian posterior over an opponent's additive utility.

As in Hindriks and Tykhonov 2008, an offer is evidence that its outcome lies near the opponent's concession curve. Here
the curve is unknown too. Utility and curve are both linear in unknowns with Gaussian priors, so a Kalman filter gives
the posterior exactly. The scale is set by two points: 0 is the mean outcome, and 1 is where the curve starts.
"""

import math
from weakref import WeakKeyDictionary

import numpy as np
from numba.extending import register_jitable
from pydantic import Field

from quidpro.agents.bidding import lean
from quidpro.agents.parts.mind import DISTINCT, FRESH, ORDERED, SIZE, Mind, normalise
from quidpro.agents.parts.part import Model
from quidpro.documents import Number
from quidpro.frozen import Floats
from quidpro.negotiation.agent import Agent
from quidpro.negotiation.compiled_agent import LEVELS, Seat
from quidpro.preferences.issues import Discrete
from quidpro.preferences.ladder import Ladder

_CURVE = 5  # unknowns of the concession curve
_MOST_COVARIANCES = 2**16
"""Past 256 unknowns, covariances are kept only within blocks, so that a move's work stays bounded."""
_MOST_RUNGS = 4096
_UNKNOWNS, _BLOCK, _STATE = 3, 4, 5
_own: WeakKeyDictionary[Ladder, Floats] = WeakKeyDictionary()


class Bayesian(Model):
    """Learns from each new offer what every value is worth to the opponent.

    `noise` is how far offers stray from the opponent's curve, and `doubt` is the spread of the curve's own terms.
    Before any evidence, it expects the opponent's utility to hold −`conflict` times its own, give or take as much.
    """

    noise: Number = Field(0.1, ge=1e-3, le=1000)
    doubt: Number = Field(0.3, ge=0, le=1000)
    conflict: Number = Field(0.2, ge=0, le=1000)

    def memory(self, agent: Agent) -> Floats:
        """Room for one observation's features and gain; then each opponent's means and blocks of covariances."""
        issues, values = len(agent.space.issues), int(agent.space.level_counts.sum())
        unknowns = _CURVE + values
        block = min(unknowns, max(_MOST_COVARIANCES // unknowns, 1))
        own = np.zeros(-(-unknowns // block) * block)
        own[_CURVE:unknowns] = self.conflict * _own_unknowns(agent.ladder)
        covariances = (own.reshape(-1, block, 1) * own.reshape(-1, 1, block)).reshape(-1, block)[:unknowns]
        variances = np.concatenate([np.full(_CURVE, self.doubt**2), np.full(values, 1 / issues**2)])
        covariances[np.arange(unknowns), np.arange(unknowns) % block] += variances
        posterior = np.concatenate([np.full(_CURVE, 0.1), -own[_CURVE:unknowns], covariances.ravel()])
        return np.concatenate([[unknowns, block], np.zeros(2 * unknowns), np.tile(posterior, agent.parties - 1)])

    @staticmethod
    @lean
    def rule(seat: Seat, mind: Mind) -> None:
        memory, unknowns = seat.memory, int(seat.memory[_UNKNOWNS])
        noise, size = memory[0] * memory[0], unknowns * (1 + int(memory[_BLOCK]))
        features, gain = memory[_STATE : _STATE + unknowns], memory[_STATE + unknowns : _STATE + 2 * unknowns]
        for other in range(len(mind.opponents)):
            start = _STATE + 2 * unknowns + other * size
            means, covariances = memory[start : start + unknowns], memory[start + unknowns : start + size]
            if mind.opponents[other, FRESH]:
                _describe(mind, other, seat.stances[other, LEVELS:], features)
                _observe(means, covariances, features, gain, noise)
                _publish(mind, other, means)


def _own_unknowns(ladder: Ladder) -> Floats:
    """A party's own utility in the model's terms, from the mean utility of the rungs that have each level."""
    if ladder not in _own:
        rungs = slice(None, None, -(-len(ladder) // _MOST_RUNGS))
        utilities, unknowns = ladder.utilities[rungs], []
        mean = math.fsum(utilities) / len(utilities)
        shares = (utilities - mean) / (utilities[0] - mean) if utilities[0] > mean else np.zeros(len(utilities))
        for issue, size, levels in zip(
            ladder.space.issues, ladder.space.level_counts, ladder.levels[rungs].T, strict=True
        ):
            counts = np.bincount(levels, minlength=size)
            seen = np.flatnonzero(counts)
            means = np.interp(np.arange(size), seen, np.bincount(levels, shares)[seen] / counts[seen])
            unknowns.append(means if isinstance(issue, Discrete) else np.diff(means, prepend=means[0]) / _step(size))
        _own[ladder] = np.concatenate(unknowns)
    return _own[ladder]


@register_jitable
def _describe(mind: Mind, other: int, levels: Floats, features: Floats) -> None:
    """Their product with the unknowns is the outcome's utility plus the concession that is due by now.

    A discrete issue has an unknown for each value. An ordered one has one for each step, which makes it smooth.
    """
    time, root, shown = mind.time, math.sqrt(mind.time), mind.opponents[other, DISTINCT] - 1
    fourth = (time * time) * (time * time)
    features[0], features[1], features[2], features[3] = root, time, fourth, (fourth * fourth) * (fourth * fourth)
    features[4] = shown / (shown + 4)
    at = _CURVE
    for issue in range(len(levels)):
        size, level = int(mind.issues[issue, SIZE]), levels[issue]
        if mind.issues[issue, ORDERED]:
            for step in range(size):
                features[at + step] = ((level >= step) - 1 + step / size) * _step(size)
        else:
            for value in range(size):
                features[at + value] = (level == value) - 1 / size
        at += size


@register_jitable
def _step(size: int) -> float:
    """Makes an ordered issue's values vary as much as a discrete one's."""
    return math.sqrt(6 / size)


@register_jitable
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for k in range(len(one)):
        total += one[k] * other[k]
    return total


@register_jitable
def _observe(means: Floats, covariances: Floats, features: Floats, gain: Floats, noise: float) -> None:
    """Condition on features · unknowns = 1, give or take the noise."""
    block = len(covariances) // len(means)
    gain[:] = 0
    for k in range(len(means)):
        row, near, feature = covariances[k * block :], gain[k - k % block : k - k % block + block], features[k]
        for j in range(len(near)):
            near[j] += feature * row[j]
    precision, surprise = 1 / (noise + _dot(features, gain)), 1 - _dot(features, means)
    for k in range(len(means)):
        row, near, share = covariances[k * block :], gain[k - k % block : k - k % block + block], gain[k] * precision
        means[k] += share * surprise
        for j in range(len(near)):
            row[j] -= share * near[j]


@register_jitable
def _publish(mind: Mind, other: int, means: Floats) -> None:
    at = _CURVE
    for issue in range(len(mind.issues)):
        size, total = int(mind.issues[issue, SIZE]), 0.0
        for level in range(size):
            total = total + means[at + level] * _step(size) if mind.issues[issue, ORDERED] else means[at + level]
            mind.estimates[other, issue, level] = total
        at += size
    normalise(mind, other)
