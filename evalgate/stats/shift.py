"""Whether the mean of a series changed during some run of its batches, compared with the batches before."""

import math
from typing import NamedTuple

import numpy as np

from evalgate.stats.groups import Array, firsts, group_by, means, ratio, sums

_TILTS = np.geomspace(0.003, 30, 60)
_TILTS = np.concatenate([-_TILTS[::-1], [0], _TILTS])
_LEVELS = 256
_MIN_STEPS = 12


class Shift(NamedTuple):
    p_value: float  # allows for every run of batches that was tried
    strength: float  # orders shifts whose p-values are too small to tell apart
    start: int
    stop: int


def find_shift(values: Array, batches: Array, rises_only: bool, inflation: float = 1) -> Shift:
    """The strongest shift among all runs that last to the end, and those of 1, 2, 4, ... batches that do not.

    A run must stand out twice over: by the likelihood ratio of tilting the values' own distribution, which is right
    for rare errors, and by Welch's statistic, which is right when one batch is noisier than the others.
    Welch's variance is multiplied by `inflation`, the `usual_wobble`.
    """
    present, places = np.unique(batches, return_inverse=True)
    count = len(present)
    runs = [(start, count) for start in range(1, count)]
    runs += [(start, start + (1 << k)) for k in range(count.bit_length()) for start in range(1, count - (1 << k))]
    starts, stops = np.array(runs).T
    if values.std() < 1e-9:
        return Shift(1.0, 0.0, int(present[-1]), int(present[-1]))
    values = (values - values.mean()) / values.std()
    totals = np.array([np.append(0, np.cumsum(sums(places, values**power))) for power in range(3)])
    sides = totals[:, starts], totals[:, stops] - totals[:, starts], totals[:, stops]
    before, during, together = (side[1] / side[0] for side in sides)
    noise = sum(
        np.maximum(squares - total**2 / size, 0) / (size * np.maximum(size - 1, 1))
        for size, total, squares in sides[:2]
    )
    welch = np.nan_to_num(ratio((during - before) ** 2, noise), nan=np.inf)
    costs = _tilt_costs(values, np.array([before, during, together]))
    likelihood = 2 * (sides[0][0] * costs[0] + sides[1][0] * costs[1] - sides[2][0] * costs[2])
    squared = np.maximum(np.minimum(welch / inflation, likelihood), 0) * ((during > before) | (not rises_only))
    # Lasting changes get two thirds of the chance of a false alarm, as they are fewer and matter more.
    passing = len(runs) - (count - 1)
    tries = np.where(stops == count, (count - 1) * (1.5 if passing else 1), 3 * passing)
    strengths = np.round(squared - 2 * np.log(tries), 6)
    best = strengths.argmax()
    tail = math.erfc(math.sqrt(squared[best] / 2)) / (2 if rises_only and squared[best] else 1)
    return Shift(
        min(1.0, tail * tries[best]), strengths[best], int(present[starts[best]]), int(present[stops[best] - 1])
    )


def usual_wobble(values: Array, series: Array, batches: Array) -> float:
    """How many times more than chance the means of neighbouring batches usually differ, in variance.

    It is above 1 when the items of a batch resemble each other. A real shift must not raise it, and one in a single
    series pulls at all the others, so this is a median, and leaves out a batch whose steps outweigh all the rest.
    """
    known = ~np.isnan(values)
    values, series, cells = values[known], series[known], group_by(series[known], batches[known])
    centres, first = means(cells, values), firsts(cells)
    squares = (values - centres[cells]) ** 2
    # A batch that happens to have no rare error seems noiseless, so its variance is averaged with its series'.
    noise = ratio(means(cells, squares) + means(series, squares)[series[first]], 2 * (sums(cells) - 1))
    steps = ratio(np.diff(centres) ** 2, np.round(noise[1:] + noise[:-1], 12))
    usable = (np.diff(series[first]) == 0) & ~np.isnan(steps)
    steps, into = steps[usable], batches[known][first][1:][usable]
    steps = steps[2 * sums(into, steps)[into] <= steps.sum()]
    if len(steps) < _MIN_STEPS:
        return 1.0
    # 0.455 is the median of chi-square, and the bound is two standard errors of the ratio.
    wobble = float(np.median(steps)) / 0.455
    return wobble if wobble > 1 + 4.7 / math.sqrt(len(steps)) else 1.0


def _tilt_costs(values: Array, targets: Array) -> Array:
    """The least divergence from the values' distribution at which its mean is each target (Cramér's rate)."""
    bins = ((values - values.min()) / np.ptp(values) * _LEVELS + 0.4999).astype(int)
    counts = sums(bins)
    levels, shares = sums(bins, values)[counts > 0] / counts[counts > 0], counts[counts > 0] / len(values)
    exponents = _TILTS[:, None] * levels
    peaks = exponents.max(axis=1)
    weights = np.exp(exponents - peaks[:, None]) * shares
    cumulants, centres = peaks + np.log(weights.sum(axis=1)), (weights * levels).sum(axis=1) / weights.sum(axis=1)
    above = np.searchsorted(np.maximum.accumulate(centres), targets).clip(1, len(_TILTS) - 1)
    return np.asarray(np.maximum(*(_TILTS[near] * targets - cumulants[near] for near in (above - 1, above))))
