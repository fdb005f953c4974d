"""One measure's earlier records against its later ones. A quick score says where to look; an exact test decides."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalgate.gate.history.timeline import Measure, Timeline
from evalgate.gate.noise import p_lower
from evalgate.gate.parts import Sample
from evalgate.model.run import Scores, mean_of

Array = NDArray[Any]
FALL, RISE = -1, 1
# A case that barely varies would otherwise outweigh all the others.
_LEAST_SPREAD = 0.02


class Split(NamedTuple):
    """For each series of a measure. `z` is how much higher its later trials are, in standard deviations of chance."""

    z: Array
    spread: Array
    before: Array  # the means
    after: Array
    trials_before: Array
    trials_after: Array

    @property
    def is_informative(self) -> Array:
        informative: Array = (self.trials_before > 0) & (self.trials_after > 0) & (self.spread > 1e-6)
        return informative


class Contrast:
    """`starts` gives the first record that counts for each case of the timeline, and may change between calls."""

    def __init__(self, timeline: Timeline, measure: Measure, starts: Array) -> None:
        self.timeline, self.measure, self.starts = timeline, measure, starts
        self.rows = np.array([series.row for series in measure.series])
        self._groups = [timeline.cases[series.row].group for series in measure.series]
        moments = np.array([[_moments(values) for values in series.by_record] for series in measure.series])
        # Of the count, the sum and the sum of squares, for each series up to each record.
        self._running = np.pad(moments.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))

    def split(self, earlier: range, later: range) -> Split:
        (trials_before, sum_before, squares_before), (trials_after, sum_after, squares_after) = (
            self._moments_in(records) for records in (earlier, later)
        )
        trials = np.maximum(trials_before + trials_after, 2)
        mean = (sum_before + sum_after) / trials
        spread = np.sqrt(np.maximum((squares_before + squares_after) / trials - mean**2, 0))
        by_chance = np.maximum(spread, _LEAST_SPREAD) * np.sqrt(trials_before * trials_after / (trials - 1))
        z = np.divide(sum_after - trials_after * mean, by_chance, out=np.zeros(len(mean)), where=by_chance > 0)
        before, after = sum_before / np.maximum(trials_before, 1), sum_after / np.maximum(trials_after, 1)
        return Split(z, spread, before, after, trials_before, trials_after)

    def _moments_in(self, records: range) -> Array:
        first = np.clip(self.starts[self.rows], records.start, records.stop)
        moments: Array = self._running[:, records.stop] - self._running[np.arange(len(self.rows)), first]
        return moments.T

    def score(self, split: Split, among: Array) -> float:
        """All the chosen series' z as one. The cases of a group are taken to move together."""
        chosen = among & split.is_informative
        sizes = Counter(self._groups[index] for index in np.flatnonzero(chosen)) if any(self._groups) else None
        variance = sum(size if group is None else size**2 for group, size in sizes.items()) if sizes else chosen.sum()
        return float(split.z[chosen].sum() / np.sqrt(max(variance, 1)))

    def p_value(self, earlier: range, later: range, direction: int, among: Array) -> float:
        """The chance of the chosen series moving so far in that direction, were the order of their trials random."""
        split = self.split(earlier, later)
        chosen = np.flatnonzero(among & split.is_informative)
        spreads = np.maximum(split.spread[chosen], _LEAST_SPREAD)
        weights = spreads.min(initial=1) / spreads
        pairs = zip(chosen.tolist(), weights.tolist(), strict=True)
        return p_lower([self.sample(index, earlier, later, direction, weight) for index, weight in pairs])

    def sample(self, index: int, earlier: range, later: range, direction: int, weight: float = 1) -> Sample:
        """One series, turned so that a move in that direction is a fall."""
        row, by_record = self.measure.series[index]
        sides: list[Scores] = []
        for records in (earlier, later):
            values: list[float | None] = []
            for record in records:
                values += by_record[record] if record >= self.starts[row] else [None] * len(by_record[record])
            sides.append([None if value is None else weight * _turned(value, direction) for value in values])
        case = self.timeline.cases[row]
        return Sample(case.id, case.group, sides[0], sides[1], mean_of(sides[0]) or 0, mean_of(sides[1]) or 0)


def contrasts(timeline: Timeline, starts: Array) -> list[Contrast]:
    return [Contrast(timeline, measure, starts) for measure in timeline.measures if measure.series]


def _turned(value: float, direction: int) -> float:
    return value if direction == FALL else 1 - value


def _moments(values: Sequence[float | None]) -> tuple[int, float, float]:
    count, total, squares = 0, 0.0, 0.0
    for value in values:
        if value is not None:
            count, total, squares = count + 1, total + value, squares + value * value
    return count, total, squares
