"""Coefficients of agreement. `units` gives the rated thing of each value, numbered without gaps."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evalgate.stats.distances import distance_sums, distances
from evalgate.stats.estimate import ORDERED_SHARE, Estimate, Interval, interval, jackknifed, totals_leaving_out
from evalgate.stats.groups import Array, extremes, group_by, means, midranks, ratio, sums


class Disagreements(NamedTuple):
    """Each value's summed distance to the values of its unit, and to all values."""

    within: Array
    overall: Array


class Categorical(NamedTuple):
    percent_agreement: Estimate
    fleiss_kappa: Estimate
    gwet_ac1: Estimate


class Kappas(NamedTuple):
    """A kappa and an informative share for each pair of raters, and for each row the shift from leaving it out."""

    values: Array
    shifts: Array
    informative_shares: Array


def disagreements(values: Array, units: Array, level: str) -> Disagreements:
    if level == "ordinal":
        values, level = midranks(values), "interval"
    if np.ptp(values) == 0:
        return Disagreements(np.zeros(len(values)), np.zeros(len(values)))
    return Disagreements(distance_sums(values, units, level), distance_sums(values, np.zeros_like(units), level))


def krippendorff_alpha(values: Array, units: Array, within: Array, overall: Array) -> Estimate:
    """From the `disagreements` of units that have two values or more."""
    peers = sums(units)[units] - 1
    observed = totals_leaving_out(units, within / peers)
    expected = _pair_totals_leaving_out(units, within, overall)
    size = totals_leaving_out(units, np.ones(len(units)))
    label_shares = sums(group_by(values)) / len(values)
    return jackknifed(1 - (size - 1) * ratio(observed, expected), 1 - (label_shares**2).sum())


def _pair_totals_leaving_out(units: Array, within: Array, overall: Array) -> Array:
    """`totals_leaving_out` for a sum over all pairs of values."""
    total = overall.sum()
    totals = total - np.append(0, sums(units, 2 * overall - within))
    return np.where(totals > 1e-12 * total, totals, 0)


def categorical(values: Array, units: Array) -> Categorical:
    """Percent agreement, Fleiss' kappa and Gwet's AC1, with every unit weighing the same however many rated it.

    As in Gwet's own software, units with a single value count towards AC1's chance term.
    """
    size = sums(units)[units]
    differing = distance_sums(values, units, "nominal")
    shared_weights = (size > 1) / size
    share_of_pairs = differing / np.maximum(size * (size - 1), 1)
    observed = ratio(totals_leaving_out(units, share_of_pairs), totals_leaving_out(units, shared_weights))

    fleiss_expected = _chance_of_differing(values, units, differing, shared_weights)
    label_count = len(np.unique(values))
    gwet_expected = 1 - ratio(_chance_of_differing(values, units, differing, 1 / size), label_count - 1)

    shared_units = np.flatnonzero(sums(units) > 1)
    percent = jackknifed(1 - observed)
    kappa = jackknifed(1 - ratio(observed, fleiss_expected), fleiss_expected[0])
    ac1 = jackknifed(1 - ratio(observed, gwet_expected), gwet_expected[0] * len(shared_units) / (units.max() + 1))
    return Categorical(_on_units(percent, shared_units), _on_units(kappa, shared_units), ac1)


def _chance_of_differing(values: Array, units: Array, differing: Array, weights: Array) -> Array:
    """The chance that two values drawn by these weights differ, followed by that chance without each unit."""
    overall = weights * distance_sums(values, np.zeros_like(units), "nominal", weights)
    differing_pairs = _pair_totals_leaving_out(units, differing * weights**2, overall)
    return ratio(differing_pairs, totals_leaving_out(units, weights) ** 2)


def _on_units(estimate: Estimate, units: Array) -> Estimate:
    return estimate._replace(shifts=estimate.shifts[units], items=units)


def cohen_kappas(first: Array, second: Array, pairs: Array, level: str = "nominal") -> Kappas:
    """Cohen's kappa for many pairs of raters at once. The levels `linear` and `interval` give the weighted kappas."""
    values, value_pairs = np.append(first, second), np.append(pairs, pairs)
    is_first = np.repeat([1.0, 0.0], len(first))
    # Chance compares each label with all those of the other rater.
    to_seconds = distance_sums(values, value_pairs, level, 1 - is_first)[: len(first)]
    to_firsts = distance_sums(values, value_pairs, level, is_first)[len(first) :]
    apart = distances(first, second, level)
    size, observed, expected = sums(pairs), sums(pairs, apart), sums(pairs, to_seconds)
    low, high = extremes(value_pairs, values)
    kappas = 1 - size * ratio(observed, expected * (high > low))

    expected_without = expected[pairs] - to_seconds - to_firsts + apart
    expected_without[expected_without <= 1e-9 * expected[pairs]] = 0
    kappas_without = 1 - (size[pairs] - 1) * ratio(observed[pairs] - apart, expected_without)
    shares = ratio(expected, size**2) if level == "nominal" else np.full(len(size), ORDERED_SHARE)
    return Kappas(kappas, kappas_without - kappas[pairs], shares)


def cohen_kappa(first: Array, second: Array, items: Array, level: str = "nominal") -> Estimate:
    one_pair = np.zeros(len(first), int)
    if not len(first):
        return Estimate(math.nan, first, one_pair)
    kappas = cohen_kappas(first, second, one_pair, level)
    return Estimate(float(kappas.values[0]), kappas.shifts, items, float(kappas.informative_shares[0]))


def pair_kappas(first: Array, second: Array, pairs: Array, level: str) -> Iterator[tuple[float, Interval | None]]:
    """Each pair's kappa with its interval."""
    kappas = cohen_kappas(first, second, pairs, level)
    shifts, sizes = np.nan_to_num(kappas.shifts), sums(pairs)
    variances = means(pairs, (shifts - means(pairs, shifts)[pairs]) ** 2)
    errors = np.sqrt((sizes - 1) * variances)
    for kappa, error, size, share in zip(kappas.values, errors, sizes, kappas.informative_shares, strict=True):
        yield float(kappa), interval(float(kappa), float(error), int(size), -1, float(share))


def intraclass(values: Array, units: Array, raters: Array) -> dict[str, Estimate]:
    """ICC(1,1) for any design; ICC(A,1) and ICC(C,1) too when every rater rated every unit.

    The mean squares and the forms are those of McGraw and Wong (1996), with n units and k raters for each.
    """
    values = values - values.mean() if np.ptp(values) else np.zeros(len(values))
    size = sums(units)[units]
    count = totals_leaving_out(units, np.ones(len(units)))
    n = np.round(totals_leaving_out(units, 1 / size))
    k = ratio(count - ratio(totals_leaving_out(units, size * 1.0), count), n - 1)

    correction = ratio(totals_leaving_out(units, values) ** 2, count)
    unit_squares = totals_leaving_out(units, means(units, values)[units] ** 2)
    within_squares = totals_leaving_out(units, values**2) - unit_squares
    between = ratio(unit_squares - correction, n - 1)
    within = ratio(within_squares, count - n)
    forms = {"1": ratio(between - within, between + (k - 1) * within)}

    is_complete = len(np.unique(raters)) * n[0] == len(values)
    if is_complete:
        rater_squares = ratio(_squared_totals_leaving_out(units, raters, values), n) - correction
        residual = ratio(within_squares - rater_squares, (n - 1) * (k - 1))
        spread = between + (k - 1) * residual
        rater_spread = k * ratio(ratio(rater_squares, k - 1) - residual, n)
        forms["A"] = ratio(between - residual, spread + rater_spread)
        forms["C"] = ratio(between - residual, spread * (spread > 1e-12 * within))
    return {form: jackknifed(np.minimum(figures, 1), ORDERED_SHARE) for form, figures in forms.items()}


def _squared_totals_leaving_out(units: Array, raters: Array, values: Array) -> Array:
    """`totals_leaving_out` for the sum of each rater's squared total."""
    totals = sums(raters, values)
    lost = sums(units, values * (2 * totals[raters] - values))
    return np.asarray((totals**2).sum() - np.append(0, lost))
