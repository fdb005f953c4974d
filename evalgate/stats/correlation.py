"""How closely two sets of scores move together."""

import math
from bisect import bisect_right

import numpy as np

from evalgate.stats.estimate import ORDERED_SHARE, Estimate, jackknifed, totals_leaving_out
from evalgate.stats.groups import Array, group_by, midranks, ratio, sums


def pearson(first: Array, second: Array, items: Array) -> Estimate:
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return Estimate(math.nan, np.zeros(len(items)), items)
    items = group_by(items)
    first, second = first - first.mean(), second - second.mean()
    variances = _co_moments(first, first, items) * _co_moments(second, second, items)
    # What is left of a variance once its only source is left out is rounding.
    variances[variances <= 1e-12 * variances[0]] = 0
    correlations = ratio(_co_moments(first, second, items), np.sqrt(variances))
    return jackknifed(np.clip(correlations, -1, 1), ORDERED_SHARE)


def _co_moments(first: Array, second: Array, items: Array) -> Array:
    """The sum of products about the means, followed by that sum without each item."""
    size = totals_leaving_out(items, np.ones(len(items)))
    correction = ratio(totals_leaving_out(items, first) * totals_leaving_out(items, second), size)
    return np.asarray(totals_leaving_out(items, first * second) - correction)


def spearman(first: Array, second: Array, items: Array) -> Estimate:
    return pearson(midranks(first), midranks(second), items)


def kendall_tau_b(first: Array, second: Array) -> float:
    # In the order of the first scores, a pair is discordant if the earlier one has the greater second score.
    discordant = 0
    earlier: list[float] = []
    for score in second[np.lexsort((second, first))].tolist():
        place = bisect_right(earlier, score)
        discordant += len(earlier) - place
        earlier.insert(place, score)
    untied_first, untied_second = _untied_pairs(first), _untied_pairs(second)
    untied_in_both = untied_first + untied_second - _untied_pairs(first, second)
    return float(ratio(untied_in_both - 2 * discordant, math.sqrt(untied_first * untied_second)))


def _untied_pairs(*keys: Array) -> int:
    """How many pairs of rows differ in any of the keys."""
    sizes = sums(group_by(*keys))
    return int(sizes.sum() ** 2 - (sizes**2).sum()) // 2
