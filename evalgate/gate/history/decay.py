"""Whether the default branch has fallen beyond noise below a level that it held since the last acceptance.

Each change is judged only against the branch as it is, so many small losses can each get through. This sees their sum.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evalgate.gate.history.contrast import FALL, Array, Contrast, Split, contrasts
from evalgate.gate.history.facts import Decay
from evalgate.gate.history.record import Entry, Name
from evalgate.gate.history.timeline import Timeline

# How often noise alone may fail a recording job.
_FALSE_ALARM_RATE = 0.005
_LEVEL_RECORDS = 20
_RECENT_RECORDS = (1, 3, 10)
_LEAST_Z = 2.3
_MOST_TESTS = 4
_FALLEN_Z = 2
_MOST_SEARCHED = 500
_TOLERANCE = 1.5e-6

Reader = Callable[[int], Entry]


class _Question(NamedTuple):
    """Are the `recent` records below those of `level`, by more than is `allowed`? Both are positions in the history."""

    level: range
    recent: range
    allowed: float


class _Finding(NamedTuple):
    z: float
    question: _Question
    contrast: Contrast
    sides: tuple[range, range]
    among: Array


def find_decay(
    names: Sequence[Name], read: Reader, newest: Entry, waived: Collection[str], deterministic: bool
) -> Decay | None:
    """`names` are the earlier records, the oldest first, and `read` gives the one at a position."""

    def entry(position: int) -> Entry:
        return newest if position == len(names) else read(position)

    questions = list(_questions(names, entry, deterministic))
    if not questions:
        return None
    positions = sorted({position for question in questions for position in (*question.level, *question.recent)})
    timeline = Timeline([entry(position) for position in positions])
    findings = list(_findings(timeline, positions, questions, waived, deterministic))
    rate = _FALSE_ALARM_RATE / len(questions) / len(timeline.measures)
    for finding in sorted(findings, key=lambda finding: finding.z)[:_MOST_TESTS]:
        p_value = None if deterministic else finding.contrast.p_value(*finding.sides, FALL, finding.among)
        if p_value is None or p_value <= rate:
            return _described(finding, p_value, entry, names[finding.question.level[-1]].text)
    return None


def _questions(names: Sequence[Name], entry: Reader, deterministic: bool) -> Iterator[_Question]:
    now = len(names)
    allowances, first = _allowances(names, entry)
    for end in _level_ends(names, entry, first):
        if not first < end <= now or entry(end - 1).record.scale != entry(now).record.scale:
            continue
        start = max([first, end - (1 if deterministic else _LEVEL_RECORDS), *(at for at in allowances if at < end)])
        while entry(start).record.scale != entry(now).record.scale:
            start += 1
        allowed = sum(most for at, most in allowances.items() if at >= end)
        for recent in _RECENT_RECORDS[: 1 if deterministic else None]:
            if recent <= now + 1 - end:
                yield _Question(range(start, end), range(now + 1 - recent, now + 1), allowed)


def _level_ends(names: Sequence[Name], entry: Reader, first: int) -> list[int]:
    """Of levels at doubling distances, and of the one that the branch was last found to be below."""
    now = len(names)
    ends = {first + 1, min(first + _LEVEL_RECORDS, (first + now + 1) // 2)}
    for power in range(now.bit_length()):
        ends.add(now - 2**power + 1)
    if now and (last_found := entry(now - 1).record.decay):
        ends |= {index + 1 for index, name in enumerate(names) if name.text == last_found.level}
    return sorted(ends)


def _allowances(names: Sequence[Name], entry: Reader) -> tuple[dict[int, float], int]:
    """The drops that were accepted up to a limit, by position, since the last one that was accepted whole."""
    allowances = {}
    for position in reversed(range(len(names) + 1)):
        accepted = entry(position).record.accepted if position == len(names) or names[position].accepts else []
        if accepted:
            allowances[position] = max(math.inf if each.max_drop is None else each.max_drop for each in accepted)
            if allowances[position] == math.inf:
                return allowances, position
    return allowances, 0


def _findings(
    timeline: Timeline, positions: list[int], questions: list[_Question], waived: Collection[str], deterministic: bool
) -> Iterator[_Finding]:
    def in_timeline(records: range) -> range:
        return range(positions.index(records[0]), positions.index(records[-1]) + 1)

    for contrast in contrasts(timeline, np.zeros(len(timeline.cases), dtype=int)):
        among = np.array([timeline.cases[row].id not in waived for row in contrast.rows])
        for question in questions:
            sides = in_timeline(question.level), in_timeline(question.recent)
            split = contrast.split(*sides)
            z = contrast.score(split, among)
            least = question.allowed * len(timeline.cases)
            if question.allowed and not deterministic:
                least += _LEAST_Z * _noise_of_loss(split, among)
            if (deterministic or z <= -_LEAST_Z) and _loss(split, among) > least + _TOLERANCE:
                yield _Finding(z, question, contrast, sides, among)


def _loss(split: Split, among: Array) -> float:
    """In cases' worth."""
    return float((split.before - split.after)[among & split.is_informative].sum())


def _noise_of_loss(split: Split, among: Array) -> float:
    chosen = among & split.is_informative
    variances = split.spread[chosen] ** 2 * (1 / split.trials_before[chosen] + 1 / split.trials_after[chosen])
    return float(np.sqrt(variances.sum()))


def _described(finding: _Finding, p_value: float | None, entry: Reader, level: str) -> Decay:
    contrast, (earlier, later) = finding.contrast, finding.sides
    timeline, measure = contrast.timeline, contrast.measure
    split = contrast.split(earlier, later)
    fell = finding.among & split.is_informative & (split.z <= max(-_FALLEN_Z, split.z[finding.among].min() * 0.9))
    cases = sorted(timeline.cases[row].id for row in contrast.rows[fell])
    before, after = _means(finding, split)

    positions = range(finding.question.level.start, finding.question.recent.stop)
    since = [entry(position) for position in positions[-_MOST_SEARCHED:]]
    falls = _falls_by_record(since, measure.name, set(cases))
    at_same_commit = sum(cases for at, cases in falls.items() if since[at].record.commit == since[at - 1].record.commit)
    commits = [since[at].record.commit for at, _ in falls.most_common()] or [since[-1].record.commit]
    return Decay(
        measure=measure.name,
        before=before,
        after=after,
        p_value=p_value,
        level=level,
        commits=list(dict.fromkeys(commits)),
        cases=cases,
        is_drift=2 * at_same_commit > falls.total(),
    )


def _means(finding: _Finding, split: Split) -> tuple[float, float]:
    """Of the whole suite. A case that only one side has counts the same on both."""
    measure = finding.contrast.measure
    before = np.where(split.trials_before > 0, split.before, split.after)
    after = np.where(split.trials_after > 0, split.after, split.before)
    means = [(sum(measure.constants) + side.sum()) / (len(measure.constants) + len(side)) for side in (before, after)]
    first, second = (round(float(1 - mean if measure.lower_is_better else mean), 6) for mean in means)
    return first, second


def _falls_by_record(entries: Sequence[Entry], measure: str, cases: Collection[str]) -> Counter[int]:
    """For each of these cases, the record at which it most plainly fell."""
    timeline = Timeline(entries)
    starts = np.zeros(len(timeline.cases), dtype=int)
    falls: Counter[int] = Counter()
    for contrast in contrasts(timeline, starts):
        if contrast.measure.name == measure:
            z = np.array([contrast.split(range(at), range(at, len(entries))).z for at in range(1, len(entries))])
            for index, row in enumerate(contrast.rows):
                if timeline.cases[row].id in cases:
                    falls[1 + int(z[:, index].argmin())] += 1
    return falls
