"""Where the default branch really changed, and so from which record on each case's trials still describe it.

A fall that is missed gets the next change blocked for it, while one that is imagined only costs some trials. So falls
need less evidence than rises. docs/history.md explains the steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from evalgate.gate.history.contrast import FALL, RISE, Array, Contrast, contrasts
from evalgate.gate.history.timeline import Timeline
from evalgate.gate.noise import p_lower
from evalgate.model.run import PASS, tally_of
from evalgate.stats.failures import Counts, fisher_p_value

# How often noise may pass for a change of the suite. That is at the newest record, and less at each before it.
_SUITE_RATES = {FALL: 0.035, RISE: 0.015}
_RATE_DECAY = 1.4
# The same for one case, at each record.
_CASE_RATE = 0.006
_LEAST_CASE_Z = 2.9
# A case is among those affected if it moved by so many standard deviations, or has too few trials to tell.
_AFFECTED_Z = 1.5
_FEW_TRIALS = 5
# A fall is confined to the cases that it hit at first if so much of it stays with them, and the others are no worse.
_LASTING = 0.6
_SPREAD_Z = 1.3
_NEARLY_ALWAYS_FAILED = 0.15
# A case's newest failures may be a break if they are rarer than this. Many such cases at once are noise.
_UNSETTLED_CHANCE = 0.11
_MOST_UNSETTLED = 12
_MOST_SHIFTS = 6


class Shift(NamedTuple):
    record: int  # the first after it
    direction: int
    cases: int
    were_failing: list[int]  # before a rise


@dataclass
class Pooling:
    """`starts` is each case's first record that counts. The cases are rows of the timeline."""

    starts: list[int]
    shifts: list[Shift] = field(default_factory=list)
    unsettled: list[int] = field(default_factory=list)


class _Candidate(NamedTuple):
    z: float
    record: int
    direction: int
    contrast: Contrast
    among: Array
    rate: float


def find_shifts(timeline: Timeline) -> Pooling:
    return _Search(timeline).pooling()


class _Search:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline, self.records = timeline, len(timeline.entries)
        self.starts = np.zeros(len(timeline.cases), dtype=int)
        self.contrasts = contrasts(timeline, self.starts)
        self.shifts: list[Shift] = []

    def pooling(self) -> Pooling:
        accepting = [index for index, entry in enumerate(self.timeline.entries) if index and entry.record.accepted]
        if accepting:
            self._restart_at(accepting[-1], FALL)
        while len(self.shifts) < _MOST_SHIFTS and (shift := self._strongest_shift()):
            self._restart_at(shift.record, shift.direction)
        for contrast in self.contrasts:
            self._restart_single_cases(contrast)
        return Pooling(self.starts.tolist(), self.shifts, self._unsettled())

    def _sides(self, record: int) -> tuple[range, range]:
        return range(record), range(record, self.records)

    def _strongest_shift(self) -> _Candidate | None:
        for candidate in sorted(self._candidates(), key=lambda candidate: -candidate.z)[:_MOST_SHIFTS]:
            sides = self._sides(candidate.record)
            if candidate.contrast.p_value(*sides, candidate.direction, candidate.among) <= candidate.rate:
                return candidate
        return None

    def _candidates(self) -> Iterator[_Candidate]:
        """Good cases that fall and bad ones that rise are also looked at apart, so that neither hides the other."""
        found = {(shift.record, shift.direction) for shift in self.shifts}
        for record in range(1, self.records):
            since = self.records - record
            for contrast in self.contrasts:
                split = contrast.split(*self._sides(record))
                mean_is_high = (split.before - 0.5) * split.trials_before + (split.after - 0.5) * split.trials_after
                for direction, rate in _SUITE_RATES.items():
                    rate /= since**_RATE_DECAY * len(self.contrasts)
                    for among in (split.is_informative, direction * mean_is_high <= 1e-9):
                        z = direction * contrast.score(split, among)
                        if z >= -NormalDist().inv_cdf(rate) and (record, direction) not in found:
                            yield _Candidate(z, record, direction, contrast, among, rate)

    def _restart_at(self, record: int, direction: int) -> None:
        pairs = zip(self.timeline.letters, self.starts.tolist(), strict=True)
        before = [tally_of("".join(letters[start:record])) for letters, start in pairs]
        was_failing = np.array([tally.scored and tally.pass_rate <= _NEARLY_ALWAYS_FAILED for tally in before], bool)
        affected = np.array([0 < tally.scored < _FEW_TRIALS for tally in before])
        for contrast in self.contrasts:
            affected[contrast.rows[np.abs(contrast.split(*self._sides(record)).z) >= _AFFECTED_Z]] = True
        if direction == RISE:
            # All that were failing, since to pick those that did well would make luck look like a gain.
            affected |= was_failing
            affected |= self._others_rose_too(record, affected)
        else:
            affected |= self._may_be_everywhere(record)
            if len(self.timeline.measures) == 1:
                # They had nothing to lose, and their long failure is what will show a later gain.
                affected &= ~was_failing
        affected &= self.starts < record
        self.starts[affected] = record
        failing = np.flatnonzero(was_failing).tolist() if direction == RISE else []
        self.shifts.append(Shift(record, direction, int(affected.sum()), failing))

    def _others_rose_too(self, record: int, affected: Array) -> bool:
        for contrast in self.contrasts:
            split = contrast.split(*self._sides(record))
            # With those that fell, as without them the rest would always look better.
            if contrast.score(split, ~affected[contrast.rows] | (split.z < 0)) > _SPREAD_Z:
                return True
        return False

    def _may_be_everywhere(self, record: int) -> bool:
        """One record cannot tell a few broken cases from a small loss in all. Later ones can."""
        lost_at_first = lost_since = 0.0
        for contrast in self.contrasts:
            first = contrast.split(range(record), range(record, record + 1))
            since = contrast.split(range(record), range(record + 1, self.records))
            hit = first.z <= -_AFFECTED_Z
            if contrast.score(since, ~hit) < -_SPREAD_Z:
                return True
            lost_at_first += (first.before - first.after)[hit].sum()
            lost_since += (since.before - since.after)[hit & since.is_informative].sum()
        return record == self.records - 1 or lost_since < _LASTING * lost_at_first

    def _restart_single_cases(self, contrast: Contrast) -> None:
        z = np.abs([contrast.split(*self._sides(record)).z for record in range(1, self.records)])
        for index in np.flatnonzero(z.max(axis=0) >= _LEAST_CASE_Z).tolist():
            record = 1 + int(z[:, index].argmax())
            samples = [contrast.sample(index, *self._sides(record), direction) for direction in (FALL, RISE)]
            if min(p_lower([sample]) for sample in samples) <= _CASE_RATE / len(self.contrasts):
                self.starts[contrast.rows[index]] = record

    def _unsettled(self) -> list[int]:
        rows = []
        for row, _ in self.timeline.measures[0].series:
            if _has_just_begun_to_fail(self.timeline.letters[row][self.starts[row] :]):
                rows.append(row)
        return rows if len(rows) <= _MOST_UNSETTLED else []


def _has_just_begun_to_fail(letters_by_record: tuple[str, ...]) -> bool:
    last_pass = max((index for index, letters in enumerate(letters_by_record) if PASS in letters), default=-1)
    before = tally_of("".join(letters_by_record[: last_pass + 1]))
    since = tally_of("".join(letters_by_record[last_pass + 1 :]))
    if not before.scored or not since.scored:
        return False
    return fisher_p_value(Counts(before.scored, before.failures, since.scored, since.failures)) <= _UNSETTLED_CHANCE
