"""Sums of the distances between labels. None builds a table of values by values, so continuous scores are cheap.

| Level | The distance between a and b |
| --- | --- |
| `nominal` | 1 if they differ |
| `linear` | abs(a - b) |
| `interval` | (a - b)² |
| `ratio` | ((a - b) / (a + b))² |
"""

import numpy as np

from evalgate.stats.groups import Array, firsts, group_by, split, sums


def distances(first: Array, second: Array, level: str) -> Array:
    """The distance between each value and the one beside it."""
    if level == "nominal":
        return np.asarray(first != second, float)
    difference = np.abs(first - second)
    if level == "ratio":
        difference /= np.maximum(first + second, 1e-300)
    return np.asarray(difference if level == "linear" else difference**2)


def distance_sums(values: Array, groups: Array, level: str, weights: Array | None = None) -> Array:
    """For each value, the weighted sum of its distances to the values of its group."""
    if weights is None:
        weights = np.ones(len(values))
    return np.asarray(_SUMS[level](values, groups, weights))


def _nominal_sums(values: Array, groups: Array, weights: Array) -> Array:
    equal = group_by(groups, values)
    return np.asarray(sums(groups, weights)[groups] - sums(equal, weights)[equal])


def _interval_sums(values: Array, groups: Array, weights: Array) -> Array:
    squares = _centred(values, groups, weights) ** 2
    return np.asarray(sums(groups, weights)[groups] * squares + sums(groups, weights * squares)[groups])


def _linear_sums(values: Array, groups: Array, weights: Array) -> Array:
    """In sorted order, the weight and the sum of what lies below a value are running totals."""
    order = np.lexsort((values, groups))
    centred = _centred(values, groups, weights)[order]
    groups, weights = groups[order], weights[order]
    totals = sums(groups, weights)
    weight_below = np.cumsum(weights) - (np.cumsum(totals) - totals)[groups]
    # A centred group sums to zero, so this total starts afresh in each.
    sum_below = np.cumsum(weights * centred)
    result = np.empty(len(values))
    result[order] = centred * (2 * weight_below - totals[groups]) - 2 * sum_below
    return result


def _ratio_sums(values: Array, groups: Array, weights: Array) -> Array:
    """This distance has no shortcut, so each distinct value of a group meets each other."""
    cells = group_by(groups, values)
    first_rows = firsts(cells)
    cell_values, cell_weights = values[first_rows], sums(cells, weights)
    totals = np.empty(len(first_rows))
    for _, members in split(groups[first_rows]):
        others, other_weights = cell_values[members], cell_weights[members]
        for cell in members:
            totals[cell] = distances(cell_values[cell], others, "ratio") @ other_weights
    return np.asarray(totals[cells])


def _centred(values: Array, groups: Array, weights: Array) -> Array:
    group_means = sums(groups, weights * values) / np.maximum(sums(groups, weights), 1e-300)
    return np.asarray(values - group_means[groups])


_SUMS = {"nominal": _nominal_sums, "linear": _linear_sums, "interval": _interval_sums, "ratio": _ratio_sums}
