"""Several records side by side: each case with its trials in every one of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from evalgate.gate.history.record import CaseList, Entry
from evalgate.model.matching import match_cases
from evalgate.model.run import NOT_RUN, Case, Run, Scores, implied_scores, tally_of
from evalgate.text import quote

# For each row of a timeline, where a record has that case.
Positions = list[int | None]


class Series(NamedTuple):
    """One case under one measure: its values in each record. Higher is better."""

    row: int
    by_record: list[Scores]


class Measure(NamedTuple):
    """Only the cases whose values vary have a series. `constants` has the one value of each of the others."""

    name: str
    series: list[Series]
    constants: list[float]
    lower_is_better: bool = False


class Timeline:
    """The records are the oldest first. A case is followed through renames, and begins anew where it was edited.

    The cases are those of the newest record; with `keep_absent`, also those that only earlier ones have.
    """

    def __init__(self, entries: Sequence[Entry], keep_absent: bool = False) -> None:
        self.entries = entries
        self.cases: list[Case] = []  # without their results
        self._rows: dict[str, int] = {}  # by the id that a case has at the point that the walk has reached
        self._digests: dict[str, str | None] = {}
        self.positions: list[Positions] = []
        later: CaseList | None = None
        for entry in reversed(entries):
            if entry.cases is not later and entry.cases != later:
                positions = self._step_back(entry.cases, add_cases=later is None or keep_absent)
            self.positions.append(positions)
            later = entry.cases
        self.positions.reverse()
        for positions in self.positions:
            positions += [None] * (len(self.cases) - len(positions))

    def _step_back(self, earlier: CaseList, add_cases: bool) -> Positions:
        digests = earlier.digests_by_id()
        matching = match_cases(digests, self._digests)
        renamed, others = set(matching.earlier_ids.values()), matching.other_cases()
        rows = {}
        for id, row in self._rows.items():
            if id not in others and (id in matching.earlier_ids or id not in renamed):
                rows[matching.earlier_ids.get(id, id)] = row
        if add_cases:
            taken = {case.id for case in self.cases}
            for position, id in enumerate(earlier.ids):
                if id not in rows and id not in taken:
                    rows[id] = len(self.cases)
                    self.cases.append(earlier.blank_case(position))
        self._rows = rows
        self._digests = {id: digests[id] if id in digests else self._digests[id] for id in rows}

        positions: Positions = [None] * len(self.cases)
        for position, id in enumerate(earlier.ids):
            if id in rows:
                positions[rows[id]] = position
        return positions

    def column(self, values_of: Callable[[Entry], Sequence[Any]], absent: Any = None) -> list[tuple[Any, ...]]:
        """For each case, its value in each record."""
        aligned = []
        for entry, positions in zip(self.entries, self.positions, strict=True):
            values = values_of(entry)
            if values:
                aligned.append([absent if position is None else values[position] for position in positions])
            else:
                aligned.append([absent] * len(positions))
        return list(zip(*aligned, strict=True))

    @cached_property
    def letters(self) -> list[tuple[str, ...]]:
        """In a group, every case has as many letters in a record as any other, so that their trials line up."""
        letters = self.column(lambda entry: entry.letters, "")
        lengths: dict[str, list[int]] = {}
        for case, by_record in zip(self.cases, letters, strict=True):
            if case.group:
                longest = lengths.get(case.group) or [0] * len(by_record)
                lengths[case.group] = list(map(max, map(len, by_record), longest))
        for row, case in enumerate(self.cases):
            if case.group:
                pairs = zip(letters[row], lengths[case.group], strict=True)
                letters[row] = tuple(trials.ljust(length, NOT_RUN) for trials, length in pairs)
        return letters

    @cached_property
    def scores(self) -> list[list[Scores]] | None:
        """None if no score says more than pass or fail."""
        if not any(entry.record.scores for entry in self.entries):
            return None
        stated = zip(self.column(lambda entry: entry.record.scores), self.letters, strict=True)
        return [list(map(_scores_for, values, letters)) for values, letters in stated]

    @cached_property
    def criteria(self) -> dict[str, dict[int, list[Scores]]]:
        """Each criterion of the newest record, with its values for the rows that have it there."""
        criteria = {}
        for name, newest in self.entries[-1].record.criteria.items():
            rows = [row for row, position in enumerate(self.positions[-1]) if position is None or newest[position]]
            columns = [entry.record.criteria.get(name) for entry in self.entries]
            criteria[name] = {row: self._values(columns, row) for row in rows}
        return criteria

    def _values(self, columns: Sequence[Sequence[Scores | None] | None], row: int) -> list[Scores]:
        by_record = []
        for column, positions, letters in zip(columns, self.positions, self.letters[row], strict=True):
            position = positions[row]
            by_record.append(_padded(column[position] if column and position is not None else None, letters))
        return by_record

    @cached_property
    def measures(self) -> list[Measure]:
        """The pass rate, then the mean score if it says more, then each criterion."""
        measures = [self._pass_rate()]
        if self.scores:
            measures.append(_measure("the mean score", dict(enumerate(self.scores))))
        for name, values in self.criteria.items():
            is_low = name in self.entries[-1].cases.lower_is_better
            # A criterion of a single case is one of its checks, which its score stands for.
            if len(values) >= min(2, len(self.cases)):
                measures.append(_measure(f"the criterion {quote(name)}", _turned(values) if is_low else values, is_low))
        return measures

    def _pass_rate(self) -> Measure:
        measure = Measure("the pass rate", [], [])
        for row, letters in enumerate(self.letters):
            tally = tally_of("".join(letters))
            if tally.flickers:
                measure.series.append(Series(row, list(map(implied_scores, letters))))
            elif tally.scored:
                measure.constants.append(tally.pass_rate)
        return measure

    def pooled(self, starts: Sequence[int]) -> Run:
        """One run, in which each case has its trials from the record that `starts` gives on."""
        cases = [self._pooled_case(row, start) for row, start in enumerate(starts)]
        self._pool_criteria(cases, starts)
        self._pool_amounts("latency", cases, starts)
        self._pool_amounts("cost", cases, starts)
        for case in cases:
            if not (case.group or case.scores or case.criteria):
                case.trials = "".join(sorted(case.trials, reverse=True))
        newest = self.entries[-1].record
        by_id = {case.id: case for case in cases if case.trials.strip(NOT_RUN)}
        return Run(by_id, newest.pass_threshold, newest.ruler, newest.inverted, newest.provenance)

    def _pool_criteria(self, cases: Sequence[Case], starts: Sequence[int]) -> None:
        for name, rows in self.criteria.items():
            for row, by_record in rows.items():
                values = _from(by_record, starts[row], cases[row], None)
                if values.count(None) < len(values):
                    cases[row].criteria = (cases[row].criteria or {}) | {name: values}

    def _pool_amounts(self, name: str, cases: Sequence[Case], starts: Sequence[int]) -> None:
        if not any(getattr(entry.record, name) for entry in self.entries):
            return
        column = self.column(lambda entry: getattr(entry.record, name))
        for case, start, by_record in zip(cases, starts, column, strict=False):
            amounts = [amount for recorded in by_record[start:] for amount in recorded or ()]
            setattr(case, name, sorted(amounts) or None)

    def _pooled_case(self, row: int, start: int) -> Case:
        case = replace(self.cases[row])
        case.trials = "".join(_from(self.letters[row], start, case, NOT_RUN))
        if self.scores:
            scores = _from(self.scores[row], start, case, None)
            case.scores = None if tuple(scores) == implied_scores(case.trials) else scores
        return case


def _from(by_record: Sequence[Sequence[Any]], start: int, case: Case, gap: Any) -> list[Any]:
    """The values from one record on. A case of a group keeps the places of the earlier ones."""
    skipped = sum(map(len, by_record[:start])) if case.group else 0
    return [gap] * skipped + [value for values in by_record[start:] for value in values]


def _scores_for(stated: Scores | None, letters: str) -> Scores:
    return _padded(stated, letters) if stated else implied_scores(letters)


def _padded(values: Scores | None, letters: str) -> Scores:
    if values and len(values) == len(letters):
        return values
    return [*(values or ()), *[None] * (len(letters) - len(values or ()))]


def _measure(name: str, values_by_row: dict[int, list[Scores]], lower_is_better: bool = False) -> Measure:
    measure = Measure(name, [], [], lower_is_better)
    for row, by_record in values_by_row.items():
        distinct = [value for value in set().union(*by_record) if value is not None]
        if len(distinct) > 1:
            measure.series.append(Series(row, by_record))
        else:
            measure.constants.extend(distinct)
    return measure


def _turned(values_by_row: dict[int, list[Scores]]) -> dict[int, list[Scores]]:
    turned: dict[int, list[Scores]] = {}
    for row, by_record in values_by_row.items():
        turned[row] = [[None if value is None else 1 - value for value in values] for values in by_record]
    return turned
