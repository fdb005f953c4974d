"""Results as arrays over a shared list of cases, so that sides pair by id and 100,000 cases cost little."""

from collections.abc import Collection, Sequence
from itertools import chain, compress, repeat

import numpy as np

from evalgate.gate.results import CRASH, NOT_RUN, PASS, UNSCORED, Results
from evalgate.stats.permutation import Floats, Indices, Mask


class Cases:
    """The sorted ids of a suite. Cases of one group share a cluster number; any other case has its own."""

    def __init__(self, ids: Collection[str], groups: dict[str, str]) -> None:
        self.ids = sorted(ids)
        self.cluster: Indices = np.arange(len(self.ids))
        if groups:
            first: dict[str, int] = {}
            numbers = [first.setdefault(groups[case], n) if case in groups else n for n, case in enumerate(self.ids)]
            self.cluster = np.array(numbers, dtype=np.intp)

    def mask(self, members: Collection[str]) -> Mask:
        if not members:
            return np.zeros(len(self.ids), dtype=bool)
        return np.fromiter(map(members.__contains__, self.ids), dtype=bool, count=len(self.ids))

    def where(self, mask: Mask) -> list[str]:
        return [self.ids[index] for index in np.flatnonzero(mask).tolist()]


class Side:
    """One side's scored trials (`case`, `position`, `score`, `failed`, `crashed`) and its totals for each case."""

    def __init__(self, results: Results, cases: Cases) -> None:
        self.results = results
        outcomes: Sequence[str] = list(map(results.outcomes.get, cases.ids, repeat("")))
        self.width: Indices = np.fromiter(map(len, outcomes), dtype=np.intp, count=len(outcomes))
        letters = np.frombuffer("".join(outcomes).encode(), dtype=np.uint8)
        case = np.repeat(np.arange(len(outcomes)), self.width)
        position = np.arange(len(letters)) - (np.cumsum(self.width) - self.width)[case]
        score = (letters == ord(PASS)).astype(float)
        if results.scores:
            graded = cases.mask(results.scores)
            own = chain.from_iterable(map(results.scores.__getitem__, compress(cases.ids, graded.tolist())))
            score[graded[case]] = np.array(list(own), dtype=float)

        unscored = letters == ord(UNSCORED)
        scored = ~unscored & (letters != ord(NOT_RUN))
        self.case: Indices = case[scored]
        self.position: Indices = position[scored]
        self.score: Floats = score[scored]
        self.failed: Mask = letters[scored] != ord(PASS)
        self.crashed: Mask = letters[scored] == ord(CRASH)

        self.present: Mask = self.width > 0
        self.any_unscored: Mask = np.bincount(case[unscored], minlength=len(outcomes)) > 0
        self.trials = self.total(np.ones(len(self.case)))
        self.failures = self.total(self.failed)
        self.crashes = self.total(self.crashed)
        self.scored: Mask = self.trials > 0
        self.mean: Floats = self.total(self.score) / np.maximum(self.trials, 1)
        self.pass_rate: Floats = (self.trials - self.failures) / np.maximum(self.trials, 1)
        self.always_passes: Mask = self.scored & (self.failures == 0)
        self.always_fails: Mask = self.scored & (self.failures == self.trials)
        self.flickers: Mask = (self.failures > 0) & (self.failures < self.trials)

    def total(self, values: Floats | Mask) -> Floats:
        """The sum of a value of each trial, for each case."""
        return np.bincount(self.case, values, minlength=len(self.width)).astype(float)


def average(values: Floats, among: Mask) -> float | None:
    return float(values[among].mean()) if among.any() else None
