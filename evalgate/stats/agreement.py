"""Coefficients of agreement. None builds a table of values by values, so continuous scores cost no more than labels.

`units` gives the rated thing of each value, numbered without gaps.
"""

import math
from collections.abc import Iterator

import numpy as np

from evalgate.stats.estimate import Estimate, Interval, from_left_out, interval, left_out
from evalgate.stats.groups import Array, extremes, group_by, means, midranks, ratio, sums

_LOG_STEP = 0.35


def distance_sums(values: Array, groups: Array, level: str, among: Array | None = None) -> Array:
    """For each value, its summed distance to the values of its group, each weighted by `among`."""
    among = np.ones(len(values)) if among is None else among
    if level == "ratio":
        return _ratio_sums(values, groups, among)
    total = sums(groups, among)
    if level == "nominal":
        cells = group_by(groups, values)
        return np.asarray(total[groups] - sums(cells, among)[cells])
    centred = values - (sums(groups, among * values) / np.maximum(total, 1e-300))[groups]
    if level == "interval":
        return np.asarray(total[groups] * centred**2 + sums(groups, among * centred**2)[groups])
    # Linear: in sorted order, what lies below a value is a running total. Centred groups sum to zero.
    order = np.lexsort((values, groups))
    below = np.cumsum(among[order]) - (np.cumsum(total) - total)[groups[order]]
    found = np.empty(len(values))
    found[order] = centred[order] * (2 * below - total[groups[order]]) - 2 * np.cumsum((among * centred)[order])
    return found


def _ratio_sums(values: Array, groups: Array, among: Array) -> Array:
    """1/(a+b)² is the integral of t·exp(-ta)·exp(-tb), which makes the ratio distance a sum of interval ones."""
    cells = group_by(groups, values)
    owners, distinct = np.zeros(cells.max() + 1, int), np.zeros(cells.max() + 1)
    owners[cells], distinct[cells] = groups, values / (values.max() or 1)
    counts, found = sums(cells, among), np.zeros(len(distinct))
    smallest = max(distinct.min(initial=1, where=distinct > 0), 1e-30)
    for t in np.exp(np.arange(-15, 4 - math.log(smallest), _LOG_STEP)):
        decay = np.exp(-t * distinct)
        found += _LOG_STEP * t * t * decay * distance_sums(distinct, owners, "interval", counts * decay)
    return np.asarray(found[cells])


def disagreements(values: Array, units: Array, level: str) -> tuple[Array, Array]:
    """Each value's summed distance to those of its unit, and to all."""
    if level == "ordinal":
        values, level = midranks(values), "interval"
    if np.ptp(values) == 0:
        return np.zeros(len(values)), np.zeros(len(values))
    return distance_sums(values, units, level), distance_sums(values, np.zeros_like(units), level)


def krippendorff_alpha(values: Array, units: Array, within: Array, overall: Array) -> Estimate:
    """From the `disagreements` of units that have two values or more."""
    observed = left_out(units, within / (sums(units)[units] - 1))
    expected = _pairs_left_out(units, within, overall)
    size = left_out(units, np.ones(len(units)))
    shares = sums(group_by(values)) / len(values)
    return from_left_out(1 - (size - 1) * ratio(observed, expected), 1 - (shares**2).sum())


def _pairs_left_out(units: Array, within: Array, overall: Array) -> Array:
    """`left_out` for a sum over all pairs of values."""
    total = overall.sum()
    rest = total - np.append(0, sums(units, 2 * overall - within))
    return np.where(rest > 1e-12 * total, rest, 0)


def categorical(values: Array, units: Array) -> tuple[Estimate, Estimate, Estimate]:
    """Percent agreement, Fleiss' kappa and Gwet's AC1, with every unit weighing the same however many rated it.

    As in Gwet's own software, units with a single value count towards AC1's chance term.
    """
    size = sums(units)[units]
    differing = distance_sums(values, units, "nominal")
    shared = (size > 1) / size
    observed = ratio(left_out(units, differing / np.maximum(size * (size - 1), 1)), left_out(units, shared))

    def chance(weights: Array) -> Array:
        overall = weights * distance_sums(values, np.zeros_like(units), "nominal", weights)
        return ratio(_pairs_left_out(units, differing * weights**2, overall), left_out(units, weights) ** 2)

    fleiss, kinds = chance(shared), len(np.unique(values))
    gwet = 1 - ratio(chance(1 / size), kinds - 1)
    paired = np.flatnonzero(sums(units) > 1)
    percent, kappa = from_left_out(1 - observed), from_left_out(1 - ratio(observed, fleiss), fleiss[0])
    return (
        percent._replace(shifts=percent.shifts[paired], items=paired),
        kappa._replace(shifts=kappa.shifts[paired], items=paired),
        from_left_out(1 - ratio(observed, gwet), gwet[0] * len(paired) / (units.max() + 1)),
    )


def cohen_kappas(first: Array, second: Array, groups: Array, level: str = "nominal") -> tuple[Array, Array, Array]:
    """Each group's kappa, the shift from leaving out each row, and each group's `Estimate.telling`.

    The levels `linear` and `interval` give the linearly and quadratically weighted kappas.
    """
    values, both = np.append(first, second), np.append(groups, groups)
    is_first = np.repeat([1.0, 0.0], len(first))
    to_seconds = distance_sums(values, both, level, 1 - is_first)[: len(first)]
    to_firsts = distance_sums(values, both, level, is_first)[len(first) :]
    apart = (first != second) * 1.0 if level == "nominal" else abs(first - second) ** (1 if level == "linear" else 2)
    size, observed, expected = sums(groups), sums(groups, apart), sums(groups, to_seconds)
    low, high = extremes(both, values)
    kappas = 1 - size * ratio(observed, expected * (high > low))
    rest = expected[groups] - to_seconds - to_firsts + apart
    without = 1 - (size[groups] - 1) * ratio(observed[groups] - apart, rest * (rest > 1e-9 * expected[groups]))
    return kappas, without - kappas[groups], ratio(expected, size**2)


def cohen_kappa(first: Array, second: Array, items: Array, level: str = "nominal") -> Estimate:
    groups = np.zeros(len(first), int)
    if not len(first):
        return Estimate(math.nan, first, groups)
    kappas, shifts, telling = cohen_kappas(first, second, groups, level)
    return Estimate(float(kappas[0]), shifts, items, float(telling[0]) if level == "nominal" else 0.5)


def pair_kappas(first: Array, second: Array, pairs: Array, level: str) -> Iterator[tuple[float, Interval | None]]:
    """`cohen_kappa` with its interval, for many pairs of raters at once."""
    kappas, shifts, telling = cohen_kappas(first, second, pairs, level)
    shifts, size = np.nan_to_num(shifts), sums(pairs)
    errors = np.sqrt((size - 1) * means(pairs, (shifts - means(pairs, shifts)[pairs]) ** 2))
    for kappa, error, items, share in zip(*(part.tolist() for part in (kappas, errors, size, telling)), strict=True):
        yield kappa, interval(kappa, error, items, telling=share if level == "nominal" else 0.5)


def intraclass(values: Array, units: Array, raters: Array) -> dict[str, Estimate]:
    """ICC(1,1) for any design; ICC(A,1) and ICC(C,1) too when every rater rated every unit (McGraw and Wong, 1996)."""
    values = values - values.mean() if np.ptp(values) else np.zeros(len(values))
    size = sums(units)[units]
    count, n = left_out(units, np.ones(len(units))), np.round(left_out(units, 1 / size))
    correction = ratio(left_out(units, values) ** 2, count)
    by_unit = left_out(units, means(units, values)[units] ** 2)
    inside = left_out(units, values**2) - by_unit
    between, within = ratio(by_unit - correction, n - 1), ratio(inside, count - n)
    k = ratio(count - ratio(left_out(units, size * 1.0), count), n - 1)
    found = {"1": ratio(between - within, between + (k - 1) * within)}
    if len(np.unique(raters)) * n[0] == len(values):
        totals = sums(raters, values)
        squares = (totals**2).sum() - np.append(0, sums(units, values * (2 * totals[raters] - values)))
        by_rater = ratio(squares, n) - correction
        residual = ratio(inside - by_rater, (n - 1) * (k - 1))
        spread = between + (k - 1) * residual
        found["A"] = ratio(between - residual, spread + k * ratio(ratio(by_rater, k - 1) - residual, n))
        found["C"] = ratio(between - residual, spread * (spread > 1e-12 * within))
    return {form: from_left_out(np.minimum(figures, 1), 0.5) for form, figures in found.items()}
