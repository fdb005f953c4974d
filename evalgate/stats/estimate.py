"""Statistics with a jackknife over items, so that several labels of one item never count as independent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalgate.stats.groups import Array, group_by, ratio, sums
from evalgate.stats.intervals import Z95, t95, wilson

Interval = tuple[float, float]


class Estimate(NamedTuple):
    """A value, NaN if undefined, and how it shifts when each item is left out."""

    value: float
    shifts: Array
    items: Array
    # For a value that no item shifts, such as perfect agreement: the share of items that could have shown a fault.
    telling: float = 1.0

    def error(self) -> tuple[float, int]:
        """The standard error and the number of items."""
        shifts = sums(self.items, np.nan_to_num(self.shifts))[sums(self.items) > 0]
        return math.sqrt((len(shifts) - 1) * shifts.var()) if len(shifts) else math.nan, len(shifts)

    def interval(self, low: float = -1) -> Interval | None:
        """The 95% interval of a value between `low` and 1; with an infinite `low`, of an unbounded one."""
        return interval(self.value, *self.error(), low, self.telling)


def interval(value: float, error: float, items: int, low: float = -1, telling: float = 1.0) -> Interval | None:
    """Wilson's interval at the sample size that the error implies: skewed near a bound, and never of zero width."""
    if items < 2 or math.isnan(value + error):
        return None
    stretch = t95(items - 1)
    if low == -math.inf:
        return value - stretch * error, value + stretch * error
    low = min(low, value)
    share = min(1.0, (value - low) / (1 - low))
    if error < 1e-9 or not 1e-9 < share < 1 - 1e-9:
        trials = items * telling * (1 - low)
    else:
        trials = share * (1 - share) * ((1 - low) * Z95 / (error * stretch)) ** 2
    start, end = wilson(share * trials, trials)
    return low + start * (1 - low), low + end * (1 - low)


def left_out(items: Array, values: Array) -> Array:
    """The total of the values, followed by that total without each item in turn."""
    return np.asarray(values.sum() - np.append(0, sums(items, values)))


def from_left_out(values: Array, telling: float = 1.0) -> Estimate:
    """The estimate from a formula applied to `left_out` totals."""
    return Estimate(float(values[0]), values[1:] - values[0], np.arange(len(values) - 1), telling)


def mean_of(values: Array, items: Array, weights: Array | None = None) -> Estimate:
    """The total of the values over that of the weights, which are 1 unless given."""
    items = group_by(items)
    below = left_out(items, np.ones(len(values)) if weights is None else weights)
    return from_left_out(ratio(left_out(items, values), below))


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of the estimates that are defined, weighted by their numbers of items, which they may share."""
    if not (parts := [part for part in estimates if not math.isnan(part.value)]):
        return estimates[0]
    weights = np.array([len(part.items) for part in parts]) / sum(len(part.items) for part in parts)
    value, telling = (weights[:, None] * [(part.value, part.telling) for part in parts]).sum(axis=0)
    shifts = np.concatenate([part.shifts * weight for part, weight in zip(parts, weights, strict=True)])
    return Estimate(value, shifts, np.concatenate([part.items for part in parts]), telling)
