"""The size of a change in paired scores, and how reliably cases pass."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from evalgate.stats.intervals import t95


def change_interval(totals: Sequence[float], sizes: Sequence[int]) -> tuple[float, float]:
    """A 95% interval for the mean of differences between -1 and 1, from each cluster's sum and number of them.

    One imagined gain and one imagined loss join the data (Bonett and Price, 2012). Without them a few cases that
    happen to agree would give an interval of no width.
    """
    if len(totals) < 2:
        return -1.0, 1.0
    totals, sizes = [*totals, 1, -1], [*sizes, 1, 1]
    clusters, cases = len(sizes), sum(sizes)
    centre = sum(totals) / cases
    deviation = math.dist(totals, [centre * size for size in sizes])
    half = t95(max(1, clusters - 3)) * deviation * math.sqrt(clusters / (clusters - 1)) / cases
    return max(-1.0, centre - half), min(1.0, centre + half)


def pass_hat_k(cases: Counter[tuple[int, int]]) -> list[float]:
    """For each k that every case has trials for, the chance that k trials of a case all pass (Yao et al., 2024).

    `cases` counts those with each number of passes and of trials.
    """
    fewest_trials = min((trials for _, trials in cases), default=0)
    chances = []
    for k in range(1, fewest_trials + 1):
        total = sum(copies * math.comb(passes, k) / math.comb(trials, k) for (passes, trials), copies in cases.items())
        chances.append(total / cases.total())
    return chances


def percentile(values: Iterable[float], percent: float) -> float:
    """With linear interpolation between the two nearest values."""
    rising = sorted(values)
    position = (len(rising) - 1) * percent / 100
    below, above = rising[math.floor(position)], rising[math.ceil(position)]
    return below + (above - below) * (position % 1)
