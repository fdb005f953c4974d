"""Statistics with a jackknife over items, so that several labels of one item never count as independent.

A statistic is written as a formula of totals. Applied to `totals_leaving_out`, the formula gives the statistic and
each of its jackknife values at once, and `jackknifed` makes an `Estimate` of those.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalgate.stats.groups import Array, group_by, ratio, sums
from evalgate.stats.intervals import Z95, t95, wilson

Interval = tuple[float, float]

# The informative share of a statistic on ordered scores, where chance agreement does not give one.
ORDERED_SHARE = 0.5


class Estimate(NamedTuple):
    """A value, NaN if undefined, and how it shifts when each item is left out."""

    value: float
    shifts: Array
    items: Array
    # The share of items that could have shown a disagreement. It sets the interval of a value that no item shifts.
    informative_share: float = 1.0

    def interval(self, low: float = -1) -> Interval | None:
        """The 95% interval of a value between `low` and 1; with an infinite `low`, of an unbounded one."""
        has_rows = sums(self.items) > 0
        shifts = sums(self.items, np.nan_to_num(self.shifts))[has_rows]
        if len(shifts) < 2:
            return None
        error = math.sqrt((len(shifts) - 1) * shifts.var())
        return interval(self.value, error, len(shifts), low, self.informative_share)


def interval(value: float, error: float, items: int, low: float, informative_share: float) -> Interval | None:
    """Wilson's interval at the sample size that the error implies: skewed near a bound, and never of zero width."""
    if items < 2 or math.isnan(value + error):
        return None
    margin = t95(items - 1) * error
    if low == -math.inf:
        return value - margin, value + margin
    low = min(low, value)
    width = 1 - low
    share = min(1.0, (value - low) / width)
    if error < 1e-9 or not 1e-9 < share < 1 - 1e-9:
        trials = items * informative_share * width
    else:
        trials = share * (1 - share) * (width * Z95 / margin) ** 2
    start, end = wilson(share * trials, trials)
    return low + start * width, low + end * width


def totals_leaving_out(items: Array, values: Array) -> Array:
    """The total of the values, followed by that total without each item in turn."""
    return np.asarray(values.sum() - np.append(0, sums(items, values)))


def jackknifed(values: Array, informative_share: float = 1.0) -> Estimate:
    """The estimate from a formula applied to `totals_leaving_out`."""
    whole, leaving_out = values[0], values[1:]
    return Estimate(float(whole), leaving_out - whole, np.arange(len(leaving_out)), informative_share)


def mean_of(values: Array, items: Array, weights: Array | None = None) -> Estimate:
    """The total of the values over that of the weights, which are 1 unless given."""
    items = group_by(items)
    if weights is None:
        weights = np.ones(len(values))
    return jackknifed(ratio(totals_leaving_out(items, values), totals_leaving_out(items, weights)))


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of the estimates that are defined, weighted by their numbers of items, which they may share."""
    defined = [estimate for estimate in estimates if not math.isnan(estimate.value)]
    if not defined:
        return estimates[0]
    sizes = np.array([len(estimate.items) for estimate in defined])
    weights = sizes / sizes.sum()
    return Estimate(
        value=(weights * [estimate.value for estimate in defined]).sum(),
        shifts=np.concatenate([estimate.shifts for estimate in defined]) * np.repeat(weights, sizes),
        items=np.concatenate([estimate.items for estimate in defined]),
        informative_share=(weights * [estimate.informative_share for estimate in defined]).sum(),
    )
