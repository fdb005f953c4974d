"""The true pass rate behind an imperfect judge's verdicts. Each array has one value, from 0 to 1, for each item."""

import math

import numpy as np

from evalgate.stats.estimate import Interval
from evalgate.stats.groups import Array
from evalgate.stats.intervals import Z95

# Weight of a made-up item of each kind, so that a sample in which the judge happens never to err is not taken as proof.
_PSEUDO_ITEM = 0.6


def prediction_powered(judged: Array, gold: Array, unlabelled: Array) -> tuple[float, Interval]:
    """The gold mean of a random sample, moved by what the judge saw in the rest.

    The judge's weight is the regression slope, which is the power tuning of PPI++: a useless judge gets none.
    """
    everything = np.append(judged, unlabelled)

    def fit(x: Array, y: Array, weights: Array) -> tuple[float, float]:
        size = weights.sum()
        x_mean, y_mean = (weights * x).sum() / size, (weights * y).sum() / size
        spread = (weights * (x - x_mean) ** 2).sum()
        lever = (everything.mean() - x_mean) * (x - x_mean) / spread if spread > 1e-9 else 0
        slope = (weights * (x - x_mean) * y).sum() / spread if spread > 1e-9 else 0
        residuals = y - y_mean - slope * (x - x_mean)
        variance = (weights * ((1 / size + lever) * residuals) ** 2).sum()
        variance += slope**2 * everything.var() / len(everything)
        return float((weights * (1 / size + lever) * y).sum()), math.sqrt(variance)

    value, _ = fit(judged, gold, np.ones(len(gold)))
    weights = np.append(np.ones(len(gold)), [_PSEUDO_ITEM] * 4)
    centre, error = fit(np.append(judged, [0, 0, 1, 1]), np.append(gold, [0, 1, 0, 1]), weights)
    return _bounded(value, centre, error)


def rogan_gladen(judged: Array, gold: Array, unlabelled: Array) -> tuple[float, Interval] | None:
    """The unlabelled items' pass rate, from a sample drawn by true class, with Lang and Reiczigel's interval.

    None if the sample lacks a class, or shows the judge to be no better than chance.
    """
    hits, rejections = judged[gold == 1], 1 - judged[gold == 0]
    if not len(hits) or not len(rejections) or hits.mean() + rejections.mean() <= 1:
        return None
    value = (unlabelled.mean() + rejections.mean() - 1) / (hits.mean() + rejections.mean() - 1)

    def smoothed(outcomes: Array, extra: float) -> tuple[float, float]:
        share = (outcomes.sum() + extra / 2) / (len(outcomes) + extra)
        return share, share * (1 - share) / (len(outcomes) + extra)

    (seen, seen_var), (sens, sens_var) = smoothed(unlabelled, Z95**2), smoothed(hits, 2)
    spec, spec_var = smoothed(rejections, 2)
    if sens + spec <= 1:
        return None
    rate = (seen + spec - 1) / (sens + spec - 1)
    error = math.sqrt(seen_var + rate**2 * sens_var + (1 - rate) ** 2 * spec_var) / (sens + spec - 1)
    return _bounded(value, rate + 2 * Z95**2 * (rate * sens_var - (1 - rate) * spec_var), error)


def _bounded(value: float, centre: float, error: float) -> tuple[float, Interval]:
    value, low, high = np.clip([value, centre - Z95 * error, centre + Z95 * error], 0, 1).tolist()
    return value, (min(low, value), max(high, value))
