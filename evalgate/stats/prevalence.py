"""The true pass rate behind an imperfect judge's verdicts. Each array has one value, from 0 to 1, for each item."""

import math

import numpy as np

from evalgate.stats.estimate import Interval
from evalgate.stats.groups import Array
from evalgate.stats.intervals import Z95

# Weight of a made-up item of each kind, so that a sample in which the judge happens never to err is not taken as proof.
_PSEUDO_ITEM = 0.6
# A random sample differs from the rest by this many standard errors once in a thousand times.
_NOT_RANDOM = 3.3


def looks_random(judged: Array, everything: Array) -> bool:
    """Whether the judge passes about as many of a sample as of all the items, the sample included."""
    variance = everything.var() * max(0, 1 / len(judged) - 1 / len(everything))
    return bool(abs(judged.mean() - everything.mean()) <= _NOT_RANDOM * math.sqrt(variance) + 1e-9)


def prediction_powered(judged: Array, gold: Array, unlabelled: Array) -> tuple[float, Interval]:
    """The gold mean of a random sample, moved by what the judge saw in the rest.

    The judge's weight is the regression slope, which is the power tuning of PPI++: a useless judge gets none.
    """
    return prediction_powered_within(judged, gold, np.append(judged, unlabelled))


def prediction_powered_within(judged: Array, gold: Array, everything: Array) -> tuple[float, Interval]:
    """The same, given the judge's verdicts on all the items, those of the sample included."""
    value, _ = _regression_estimate(judged, gold, np.ones(len(gold)), everything)
    # The interval comes from the sample with a made-up item of each kind added.
    padded_judged, padded_gold = np.append(judged, [0, 0, 1, 1]), np.append(gold, [0, 1, 0, 1])
    weights = np.append(np.ones(len(gold)), [_PSEUDO_ITEM] * 4)
    centre, error = _regression_estimate(padded_judged, padded_gold, weights, everything)
    return _bounded(value, centre, error)


def _regression_estimate(judged: Array, gold: Array, weights: Array, everything: Array) -> tuple[float, float]:
    """The gold that a line through the sample predicts at the judge's overall mean, and its standard error."""
    judged_mean, gold_mean = np.average(judged, weights=weights), np.average(gold, weights=weights)
    deviations = judged - judged_mean
    spread = (weights * deviations**2).sum()
    slope_weights = deviations / spread if spread > 1e-9 else np.zeros(len(judged))
    slope = (weights * slope_weights * gold).sum()
    influence = 1 / weights.sum() + (everything.mean() - judged_mean) * slope_weights
    residuals = gold - gold_mean - slope * deviations
    variance = (weights * (influence * residuals) ** 2).sum() + slope**2 * everything.var() / len(everything)
    return float((weights * influence * gold).sum()), math.sqrt(variance)


def rogan_gladen(judged: Array, gold: Array, unlabelled: Array) -> tuple[float, Interval] | None:
    """The unlabelled items' pass rate, from a sample drawn by true class, with Lang and Reiczigel's interval.

    None if the sample lacks a class, or shows the judge to be no better than chance.
    """
    hits, rejections = judged[gold == 1], 1 - judged[gold == 0]
    if not len(hits) or not len(rejections) or hits.mean() + rejections.mean() <= 1:
        return None
    value = (unlabelled.mean() + rejections.mean() - 1) / (hits.mean() + rejections.mean() - 1)

    passing, passing_variance = _smoothed(unlabelled, Z95**2)
    sensitivity, sensitivity_variance = _smoothed(hits, 2)
    specificity, specificity_variance = _smoothed(rejections, 2)
    above_chance = sensitivity + specificity - 1
    if above_chance <= 0:
        return None
    rate = (passing + specificity - 1) / above_chance
    variance = passing_variance + rate**2 * sensitivity_variance + (1 - rate) ** 2 * specificity_variance
    skew = 2 * Z95**2 * (rate * sensitivity_variance - (1 - rate) * specificity_variance)
    return _bounded(value, rate + skew, math.sqrt(variance) / above_chance)


def _smoothed(outcomes: Array, extra: float) -> tuple[float, float]:
    """A share and its variance, with `extra` made-up outcomes of which half are successes."""
    size = len(outcomes) + extra
    share = (outcomes.sum() + extra / 2) / size
    return share, share * (1 - share) / size


def _bounded(value: float, centre: float, error: float) -> tuple[float, Interval]:
    value, low, high = np.clip([value, centre - Z95 * error, centre + Z95 * error], 0, 1).tolist()
    return value, (min(low, value), max(high, value))
