"""Is the harm more than the suite's own noise? docs/method.md explains the test."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalgate.gate.trials import Cases, Side
from evalgate.stats.permutation import Floats, Indices, Mask, upper_tail

# How a suite's false-block rate is split among the three questions. Where the baseline's scores say no more than
# pass or fail, the question about scores adds little. The choice ignores the head, so that a worse head cannot move it.
_PASS_FAIL_SHARES = {"failures": 0.85, "scores": 0.05, "crashes": 0.1}
_GRADED_SHARES = {"failures": 0.45, "scores": 0.45, "crashes": 0.1}

# A failure weighs from 30% of the top weight, in a case that often fails, to all of it, in one that never did.
_TOP_WEIGHT = 16
_LEAST_SHARE = 0.3
_SHARPNESS = 2.5
# With several trials on each side, a case that was fixed weighs as much as one that broke, and must not cancel it.
_GAIN = 0.3


class Harm(NamedTuple):
    """P-values for each question, already divided by its share, so that each is held against the suite's rate."""

    failures: float
    scores: float
    crashes: float

    @property
    def p_value(self) -> float:
        return min(self)


class Comparison:
    """If nothing changed, it is chance which of a case's trials are the head's. A group's trials move together."""

    def __init__(self, cases: Cases, base: Side, head: Side, among: Mask) -> None:
        self.base, self.head = base, head
        self.shares = _GRADED_SHARES if base.results.scores else _PASS_FAIL_SHARES
        self._trials, self._failures = base.trials + head.trials, base.failures + head.failures
        # Most cases come out the same in every trial, and so say nothing either way.
        varies = ((self._failures > 0) & (self._failures < self._trials)) | (base.crashes + head.crashes > 0)
        self._among = among if base.results.scores or head.results.scores else among & varies
        self._shapes = np.stack([base.trials[among], head.trials[among]]).astype(np.intp)

        # Each cluster has a cell for each of its trials, the baseline's first.
        widths = np.zeros((2, len(cases.ids)), dtype=np.intp)
        for side, width in zip((base, head), widths, strict=True):
            np.maximum.at(width, cases.cluster[self._among], side.width[self._among])
        sizes = widths.sum(axis=0)
        self._kept = [np.flatnonzero(self._among[side.case]) for side in (base, head)]
        self._case = self._pooled(base.case, head.case)
        cluster = cases.cluster[self._case]
        in_head = np.arange(len(cluster)) >= len(self._kept[0])
        position = self._pooled(base.position, head.position) + in_head * widths[0][cluster]
        self._cell = (np.cumsum(sizes) - sizes)[cluster] + position
        self._used = np.flatnonzero(np.bincount(self._cell))
        self._block = np.repeat(np.arange(len(sizes)), sizes)[self._used]
        self._chosen = np.bincount(self._cell, in_head)[self._used] > 0

    def harm(self) -> Harm:
        base, head = self.base, self.head
        found = {
            "failures": self._tail(self._pooled(base.failed, head.failed) * self._weights()[self._case], _GAIN),
            "scores": self._tail(-self._pooled(base.score, head.score)),
            "crashes": self._tail(self._pooled(base.crashed, head.crashed)),
        }
        return Harm(**{question: min(1.0, p / self.shares[question]) for question, p in found.items()})

    def p_better(self) -> float:
        return self._tail(self._pooled(self.base.score, self.head.score))

    def trials_to_decide(self, broken: int, rate: float) -> int:
        """The fewest clean baseline trials at which so many failures in one head trial could be beyond noise."""
        return math.ceil(math.pow(rate * self.shares["failures"], -1 / broken)) - 1

    def _pooled(self, base_values: NDArray[Any], head_values: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([base_values[self._kept[0]], head_values[self._kept[1]]])

    def _tail(self, values: NDArray[Any], offset: float = 1.0) -> float:
        if not values.any():
            return 1.0
        # Centred, so that a trial that one case of a group lacks counts for nothing.
        residuals = values - np.bincount(self._case, values)[self._case] / self._trials[self._case]
        return upper_tail(
            np.bincount(self._cell, residuals)[self._used].astype(float), self._block, self._chosen, offset
        )

    def _weights(self) -> Floats:
        """These depend on how often a case failed in all, never on which side it failed, which keeps the test exact."""
        weights = np.zeros(len(self._among))
        if self._among.any():
            top = max(_surprise(base, head, head) for base, head in _distinct(self._shapes)[0])
            counts = np.stack([self.base.trials, self.head.trials, self._failures])[:, self._among]
            kinds, kind = _distinct(counts.astype(np.intp))
            shares = np.array([min(1.0, _surprise(*found) / top) for found in kinds]) ** _SHARPNESS
            weights[self._among] = np.rint(_TOP_WEIGHT * (_LEAST_SHARE + (1 - _LEAST_SHARE) * shares))[kind]
        return weights


def _distinct(counts: Indices) -> tuple[list[tuple[int, ...]], Indices]:
    """The different columns, and which of them each column is."""
    shape = tuple(counts.max(axis=1) + 1)
    codes, kind = np.unique(np.ravel_multi_index(tuple(counts), shape), return_inverse=True)
    return list(zip(*(axis.tolist() for axis in np.unravel_index(codes, shape)), strict=True)), kind


def _surprise(base_trials: int, head_trials: int, failures: int) -> float:
    """How unlikely, for each failure that could move, it is that all of them fall to the head by chance."""
    most, least = min(failures, head_trials), max(0, failures - base_trials)
    trials = base_trials + head_trials
    ways = _log_ways(failures, most) + _log_ways(trials - failures, head_trials - most)
    return max(0.0, _log_ways(trials, head_trials) - ways) / max(1, most - least)


def _log_ways(items: int, chosen: int) -> float:
    return math.lgamma(items + 1) - math.lgamma(chosen + 1) - math.lgamma(items - chosen + 1)
