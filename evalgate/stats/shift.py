"""Whether the mean of a series shifted during some run of its batches. The batch is the unit of the test.

Anyone's mean varies from batch to batch, so many values in a few batches are little evidence of a lasting change.
The test is Student's t on the batch means, by weighted least squares, with the variance pooled over all the series.
"""

import math
from typing import NamedTuple

import numpy as np

from evalgate.stats.groups import Array, deviations, split, sums

# The most batches in a run that ends before the series does.
_LONGEST_SPELL = 8
# Runs that last to the end get this share of the chance of a false alarm, as they are fewer and matter more.
_LASTING_SHARE = 0.7
_TINY = 1e-12


class Shift(NamedTuple):
    """The clearest run of a series. Its p-values allow for every run that was tried, and so can be above 1."""

    first_batch: int
    last_batch: int
    t: float
    p_value: float
    # The p-value if the values of a batch were independent.
    naive_p_value: float
    # The p-value that a change of `large_change` half-way through the series would get.
    large_change_p_value: float


class _Run(NamedTuple):
    first_batch: int
    last_batch: int
    t: float
    tries: float


def find_shifts(
    values: Array, series: Array, batches: Array, *, large_change: float, rises_only: bool, relative: bool
) -> dict[int, Shift]:
    """The clearest shift of each series that has two batches or more. Values are scaled to a spread of about 1.

    With `relative`, what all the series do in a batch is no shift.
    """
    table = BatchMeans(values, series, batches, relative)
    tails = 1 if rises_only else 2
    shifts = {}
    for code, rows in split(series):
        batch_count = len(np.unique(batches[rows]))
        if batch_count < 2:
            continue
        run = _clearest_run(values[rows], batches[rows])
        batch_t, half_way_error = table.test(code, run.first_batch, run.last_batch)
        direction = 1 if rises_only else math.copysign(1, run.t)
        p_value = tails * run.tries * t_tail(direction * batch_t, table.freedom)
        naive_p_value = tails * run.tries * t_tail(direction * run.t, len(rows) - 2)
        large_t = large_change / max(half_way_error, 2 / math.sqrt(len(rows)))
        shifts[code] = Shift(
            first_batch=run.first_batch,
            last_batch=run.last_batch,
            t=min(direction * batch_t, direction * run.t),
            # A few values can make an extreme mean, so the run has to stand out among the values too.
            p_value=max(p_value, naive_p_value),
            naive_p_value=naive_p_value,
            large_change_p_value=tails * (batch_count - 1) / _LASTING_SHARE * t_tail(large_t, table.freedom),
        )
    return shifts


def _clearest_run(values: Array, batches: Array) -> _Run:
    """The run of batches whose values differ most from the rest, by Welch's t."""
    present, places = np.unique(batches, return_inverse=True)
    starts, stops, tries = _runs(len(present))
    values = values - values.mean()
    moments = np.array([sums(places), sums(places, values), sums(places, values**2)])
    running = np.cumsum(np.pad(moments, ((0, 0), (1, 0))), axis=1)
    inside = running[:, stops] - running[:, starts]
    outside = running[:, -1:] - inside
    # One more deviation on each side, so that a few equal values, such as two rare errors, do not seem exact.
    extra_square = (values**4).sum() / max((values**2).sum(), _TINY)
    variance = _TINY
    for size, total, squares in (inside, outside):
        variance += (np.maximum(squares - total**2 / size, 0) + extra_square) / size**2
    t = (inside[1] / inside[0] - outside[1] / outside[0]) / np.sqrt(variance)
    best = np.round(t**2 - 2 * np.log(tries), 6).argmax()
    return _Run(int(present[starts[best]]), int(present[stops[best] - 1]), float(t[best]), float(tries[best]))


def _runs(batch_count: int) -> tuple[Array, Array, Array]:
    """The start and stop of each run to try, and the factor on its p-value by Bonferroni's rule."""
    lasting = [(start, batch_count) for start in range(1, batch_count)]
    spells = []
    for start in range(1, batch_count):
        spells += [(start, stop) for stop in range(start + 1, min(start + _LONGEST_SPELL + 1, batch_count))]
    tries = [len(lasting) / _LASTING_SHARE] * len(lasting) + [len(spells) / (1 - _LASTING_SHARE)] * len(spells)
    starts, stops = np.array(lasting + spells).T
    return starts, stops, np.array(tries)


class BatchMeans:
    """A table of series by batches, fitted with a level for each series and, if `relative`, one for each batch."""

    def __init__(self, values: Array, series: Array, batches: Array, relative: bool) -> None:
        self.series, rows = np.unique(series, return_inverse=True)
        self.batches, columns = np.unique(batches, return_inverse=True)
        shape = len(self.series), len(self.batches)
        cells = np.ravel_multi_index((rows, columns), shape)
        counts = sums(cells, size=math.prod(shape)).reshape(shape)
        means = sums(cells, values, math.prod(shape)).reshape(shape) / np.maximum(counts, 1)
        self.weights = _weights(means, counts, (deviations(cells, values) ** 2).sum())
        self.residuals = _centred(means, self.weights)
        # One degree of freedom goes to the shift.
        self.freedom = int(np.count_nonzero(counts)) - len(self.series) - 1
        self.batch_covariance = np.zeros((shape[1], shape[1]))
        if relative:
            shares = self.weights / self.weights.sum(axis=1, keepdims=True)
            information = np.diag(self.weights.sum(axis=0)) - shares.T @ self.weights
            self.batch_covariance = np.linalg.pinv(information, rtol=1e-9, hermitian=True)
            batch_levels = self.batch_covariance @ (self.weights * self.residuals).sum(axis=0)
            self.residuals = _centred(means - batch_levels, self.weights)
            self.freedom -= round(np.sum(self.batch_covariance * information))
        self.squares = (self.weights * self.residuals**2).sum(axis=1)

    def test(self, series: int, first_batch: int, last_batch: int) -> tuple[float, float]:
        """Student's t for one series' shift in a run, and the standard error of a shift half-way through it."""
        row = np.searchsorted(self.series, series)
        present = np.flatnonzero(self.weights[row])
        weights, batches = self.weights[row, present], self.batches[present]
        run = _centred((first_batch <= batches) & (batches <= last_batch), weights)
        contrast = weights * run
        own_information = contrast @ run
        information = own_information - contrast @ self.batch_covariance[np.ix_(present, present)] @ contrast
        if self.freedom < 1 or information < 1e-9 * own_information:
            return 0.0, math.inf
        total = contrast @ self.residuals[row, present]
        variance = max((self.squares.sum() - total**2 / information) / self.freedom, _TINY)
        t = total / math.sqrt(information * variance)
        # A series that varies more than the others is held against its own variance.
        if len(present) > 2:
            own_variance = max((self.squares[row] - total**2 / own_information) / (len(present) - 2), _TINY)
            own_t = total / math.sqrt(own_information * own_variance)
            t = min(t, own_t, key=abs)
        return float(t), 2 * math.sqrt(variance / weights.sum())


def _weights(means: Array, counts: Array, squares_within: float) -> Array:
    """One over each mean's variance: that of sampling its values, plus that between batches."""
    filled = counts > 0
    within = squares_within / max(counts.sum() - filled.sum(), 1)
    sampling = within / np.maximum(counts, 1)
    squares_between = (filled * _centred(means, filled) ** 2).sum()
    between = squares_between / max(filled.sum() - len(means), 1) - sampling[filled].mean()
    weights = filled / (sampling + max(between, 0) + _TINY)
    return np.asarray(weights / weights.max())


def _centred(table: Array, weights: Array) -> Array:
    """Each row less its weighted mean."""
    return np.asarray(table - np.average(table, axis=-1, weights=weights, keepdims=True))


def t_tail(t: float, freedom: int) -> float:
    """The chance that Student's t is above a value (Abramowitz and Stegun 26.7.3 and 26.7.4). 1 without any freedom."""
    if freedom < 1:
        return 1.0
    angle = math.atan(t / math.sqrt(freedom))
    sine, cosine = math.sin(angle), math.cos(angle)
    powers = np.arange(2 + freedom % 2, freedom - 1, 2)
    series = 1 + np.cumprod((powers - 1) / powers * cosine**2).sum()
    if freedom % 2 == 0:
        inside = sine * series
    elif freedom == 1:
        inside = 2 / math.pi * angle
    else:
        inside = 2 / math.pi * (angle + sine * cosine * series)
    return max(0.0, float(1 - inside) / 2)
