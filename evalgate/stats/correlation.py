"""How closely two sets of scores move together."""

import math

import numpy as np

from evalgate.stats.estimate import Estimate, from_left_out, left_out
from evalgate.stats.groups import Array, group_by, midranks, ratio, sums


def pearson(first: Array, second: Array, items: Array) -> Estimate:
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return Estimate(math.nan, np.zeros(len(items)), items)
    items, first, second = group_by(items), first - first.mean(), second - second.mean()
    size = left_out(items, np.ones(len(items)))

    def moment(a: Array, b: Array) -> Array:
        return np.asarray(left_out(items, a * b) - ratio(left_out(items, a) * left_out(items, b), size))

    spread = moment(first, first) * moment(second, second)
    spread = np.sqrt(np.where(spread > 1e-12 * spread[0], spread, 0))
    return from_left_out(np.clip(ratio(moment(first, second), spread), -1, 1), 0.5)


def spearman(first: Array, second: Array, items: Array) -> Estimate:
    return pearson(midranks(first), midranks(second), items)


def kendall_tau_b(first: Array, second: Array) -> float:
    """Discordant pairs are counted one bit of the ranks at a time, as a radix sort would meet them."""
    ranks = group_by(second)[np.lexsort((second, first))]
    discordant = 0
    for bit in reversed(range(int(ranks.max(initial=0)).bit_length())):
        ones, prefix = ranks >> bit & 1, ranks >> bit + 1
        before = np.cumsum(ones) - ones
        discordant += int((before - before[np.searchsorted(prefix, prefix)])[ones == 0].sum())
        ranks = ranks[np.argsort(ranks >> bit, kind="stable")]

    def untied(*keys: Array) -> int:
        return (len(first) ** 2 - int((sums(group_by(*keys)) ** 2).sum())) // 2

    ordered = untied(first) + untied(second) - untied(first, second)
    return float(ratio(ordered - 2 * discordant, math.sqrt(untied(first) * untied(second))))
