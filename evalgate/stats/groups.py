"""Array operations on rows that fall into groups. A group is an integer code, from 0 up."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def group_by(*keys: Array) -> Array:
    """A code for each combination of the keys, numbered in their sorted order and without gaps."""
    codes: Array = np.unique(keys[0], return_inverse=True)[1]
    for key in keys[1:]:
        values, inner = np.unique(key, return_inverse=True)
        codes = np.unique(codes * len(values) + inner, return_inverse=True)[1]
    return codes


def sums(groups: Array, values: Array | None = None, size: int = 0) -> Array:
    """Each group's total, or its number of rows."""
    return np.bincount(groups, values, size)


def ratio(above: Any, below: Any) -> Array:
    """A quotient that is NaN where the divisor is zero."""
    return np.asarray(above / np.where(below == 0, np.nan, below))


def means(groups: Array, values: Array, size: int = 0) -> Array:
    return ratio(sums(groups, values, size), sums(groups, None, size))


def deviations(groups: Array, values: Array) -> Array:
    """Each value less the mean of its group."""
    return np.asarray(values - means(groups, values)[groups])


def varies(groups: Array, values: Array) -> Array:
    """For each row, whether its group has more than one value."""
    low, high = extremes(groups, values)
    return np.asarray((low < high)[groups])


def extremes(groups: Array, values: Array, size: int = 0) -> tuple[Array, Array]:
    """Each group's least and greatest value, without NaNs; NaN where it has no other."""
    low, high = np.full((2, max(size, groups.max(initial=-1) + 1)), np.nan)
    np.fmin.at(low, groups, values.astype(float))
    np.fmax.at(high, groups, values.astype(float))
    return low, high


def firsts(groups: Array) -> Array:
    """The first row of each group."""
    return np.unique(groups, return_index=True)[1]


def split(groups: Array) -> Iterator[tuple[int, Array]]:
    """Each group that has rows, with their positions in order."""
    if not len(groups):
        return
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order])) + 1
    for rows in np.split(order, starts):
        yield int(groups[rows[0]]), rows


def spans(starts: Array, lengths: Array) -> Array:
    """The ranges of the given starts and lengths, one after another."""
    return np.asarray(np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum()))


def midranks(values: Array) -> Array:
    """Ranks from 0 to the number of values, with equal values in the middle of the ranks that they share."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes])
