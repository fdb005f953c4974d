"""The size of a change in paired scores, and how reliably cases pass."""

import math

import numpy as np

from evalgate.stats.intervals import t95
from evalgate.stats.permutation import Floats, Indices


def change_interval(differences: Floats, cluster: Indices) -> tuple[float, float]:
    """A 95% interval for the mean of differences between -1 and 1, with a cluster-robust variance.

    One imagined gain and one imagined loss join the data (Bonett and Price, 2012). Without them a few cases that
    happen to agree would give an interval of no width.
    """
    sizes = np.bincount(cluster)
    totals = np.bincount(cluster, differences)[sizes > 0]
    if len(totals) < 2:
        return -1.0, 1.0
    sizes, totals = np.append(sizes[sizes > 0], [1, 1]), np.append(totals, [1, -1])
    centre = float(totals.sum() / sizes.sum())
    squares = float(((totals - centre * sizes) ** 2).sum()) * len(sizes) / (len(sizes) - 1)
    half = t95(max(1, len(sizes) - 3)) * math.sqrt(squares) / float(sizes.sum())
    return max(-1.0, centre - half), min(1.0, centre + half)


def pass_hat_k(passes: Floats, trials: Floats) -> list[float]:
    """For each k that every case has trials for, the chance that k trials of a case all pass (Yao et al., 2024)."""
    chances, found = np.ones(len(trials)), []
    for done in range(int(trials.min()) if len(trials) else 0):
        chances = chances * np.maximum(passes - done, 0) / (trials - done)
        found.append(float(chances.mean()))
    return found
