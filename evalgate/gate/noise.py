"""Is the harm more than the suite's own noise? docs/method.md explains the test."""

import math
from typing import NamedTuple

import numpy as np

from evalgate.gate.trials import Cases, Side
from evalgate.stats.permutation import Floats, Mask, upper_tail

# How a suite's false-block rate is split among the three questions. Where the baseline's scores say no more than
# pass or fail, the question about scores adds little. The choice ignores the head, so that a worse head cannot move it.
_PASS_FAIL_SHARES = {"failures": 0.85, "scores": 0.05, "crashes": 0.1}
_GRADED_SHARES = {"failures": 0.45, "scores": 0.45, "crashes": 0.1}

# A failure weighs from 30% of the top weight, in a case that often fails, to all of it, in one that never did.
_TOP_WEIGHT = 16
_LEAST_SHARE = 0.3
_SHARPNESS = 2.5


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
        self.base, self.head, self.among = base, head, among
        self.shares = _GRADED_SHARES if base.results.scores else _PASS_FAIL_SHARES
        widths = np.zeros((2, len(cases.ids)), dtype=np.intp)
        for side, width in zip((base, head), widths, strict=True):
            np.maximum.at(width, cases.cluster[among], side.width[among])
        sizes = widths.sum(axis=0)
        self._cluster = cases.cluster
        self._first_cell = np.cumsum(sizes) - sizes
        self._base_width = widths[0]
        self._cell_cluster = np.repeat(np.arange(len(sizes)), sizes)

    def harm(self) -> Harm:
        base, head = self.base, self.head
        found = {
            "failures": self._tail(base.failed, head.failed, self._weights()),
            "scores": self._tail(-base.score, -head.score),
            "crashes": self._tail(base.crashed, head.crashed),
        }
        return Harm(**{question: min(1.0, p / self.shares[question]) for question, p in found.items()})

    def p_better(self) -> float:
        return self._tail(self.base.score, self.head.score)

    def trials_to_decide(self, broken: int, rate: float) -> int:
        """The fewest clean baseline trials at which so many failures in one head trial could be beyond noise."""
        return math.ceil(math.pow(rate * self.shares["failures"], -1 / broken)) - 1

    def _tail(self, base_values: Floats | Mask, head_values: Floats | Mask, weights: Floats | None = None) -> float:
        base, head = self.base, self.head
        if not base_values.any() and not head_values.any():
            return 1.0
        pooled = (base.total(base_values) + head.total(head_values)) / np.maximum(base.trials + head.trials, 1)
        sums, used = np.zeros(len(self._cell_cluster)), np.zeros(len(self._cell_cluster), dtype=bool)
        in_head = used.copy()
        for side, values in ((base, base_values), (head, head_values)):
            kept = self.among[side.case]
            case = side.case[kept]
            cluster = self._cluster[case]
            cell = self._first_cell[cluster] + side.position[kept] + (self._base_width[cluster] if side is head else 0)
            # Centred, so that a trial that one case of a group lacks counts for nothing.
            residuals = (values[kept] - pooled[case]) * (1 if weights is None else weights[case])
            sums += np.bincount(cell, residuals, minlength=len(sums))
            used[cell] = True
            in_head[cell] = side is head
        return upper_tail(sums[used], self._cell_cluster[used], in_head[used])

    def _weights(self) -> Floats:
        """These depend on how often a case failed in all, never on which side it failed, which keeps the test exact."""
        weights = np.zeros(len(self.among))
        if not self.among.any():
            return weights
        counts = (self.base.trials, self.head.trials, self.base.failures + self.head.failures)
        columns = [column[self.among].astype(np.intp) for column in counts]
        shape = [int(column.max()) + 1 for column in columns]
        codes, kind = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
        kinds = list(zip(*(axis.tolist() for axis in np.unravel_index(codes, shape)), strict=True))
        top = max(_surprise(base, head, head) for base, head, _ in kinds)
        shares = np.array([min(1.0, _surprise(*kind) / top) for kind in kinds]) ** _SHARPNESS
        weights[self.among] = np.rint(_TOP_WEIGHT * (_LEAST_SHARE + (1 - _LEAST_SHARE) * shares))[kind]
        return weights


def _surprise(base_trials: int, head_trials: int, failures: int) -> float:
    """How unlikely, for each failure that could move, it is that all of them fall to the head by chance."""
    most, least = min(failures, head_trials), max(0, failures - base_trials)
    trials = base_trials + head_trials
    ways = math.comb(failures, most) * math.comb(trials - failures, head_trials - most)
    return (math.log(math.comb(trials, head_trials)) - math.log(ways)) / max(1, most - least)
