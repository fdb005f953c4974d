"""Gathering rows, and whole runs, into one run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from evalgate.model.row import Row
from evalgate.model.run import CRASH, FAIL, NOT_RUN, PASS, UNSCORED, Case, Run, Texts, Trial, outcome_at
from evalgate.redact import Redactor

_GAP = Trial(NOT_RUN)


def trial_of(row: Row, pass_threshold: float) -> Trial:
    """What a row says happened. An error outranks a verdict, and a verdict a score."""
    score = row.score
    if row.error:
        outcome, score = CRASH, 0.0
    elif row.passed is not None:
        outcome = PASS if row.passed else FAIL
        if score is None:
            score = float(row.passed)
    elif score is None:
        outcome = UNSCORED
    else:
        outcome = outcome_at(score, pass_threshold)
    if row.input is None and row.expected is None and row.output is None and row.error is None:
        return Trial(outcome, score, row.criteria)
    return Trial(outcome, score, row.criteria, Texts(row.input, row.expected, row.output, row.error))


class RunBuilder:
    """Rows that share an id are trials of one case, whichever file they are in; files with other ids are shards.

    The order of the rows has no effect on the run. Ids and other names end up in baselines and comments, so with a
    `redactor` a secret in one is replaced here.
    """

    def __init__(self, pass_threshold: float, redactor: Redactor | None = None) -> None:
        self._pass_threshold = pass_threshold
        self._redactor = redactor
        self._has_own_verdicts = False
        self._cases: dict[str, Case] = {}
        self._trials: dict[str, list[Trial]] = defaultdict(list)
        self._trial_numbers: dict[str, list[int | None]] = defaultdict(list)

    def add_rows(self, rows: Sequence[Row]) -> None:
        for row in _with_names_redacted(rows, self._redactor) if self._redactor else rows:
            case = self._add_trial(row.id, row.trial, trial_of(row, self._pass_threshold))
            if row.passed is not None:
                self._has_own_verdicts = True
            if row.group or row.tags:
                _add_names(case, row.group, row.tags)
            if row.latency is not None:
                case.latency = _extended(case.latency, [row.latency])
            if row.cost is not None:
                case.cost = _extended(case.cost, [row.cost])

    def add_run(self, run: Run) -> None:
        if run.pass_threshold is None and run.cases:
            self._has_own_verdicts = True
        for added in run.at_threshold(self._pass_threshold).cases.values():
            for number, trial in enumerate(added.each_trial()):
                if trial.outcome != NOT_RUN:
                    self._add_trial(added.id, number, trial)
            if case := self._cases.get(added.id):
                _add_names(case, added.group, added.tags or ())
                case.latency = _extended(case.latency, added.latency or ())
                case.cost = _extended(case.cost, added.cost or ())

    def _add_trial(self, id: str, number: int | None, trial: Trial) -> Case:
        case = self._cases.get(id)
        if case is None:
            case = self._cases[id] = Case(id, "")
        self._trials[id].append(trial)
        self._trial_numbers[id].append(number)
        return case

    def run(self, ruler: str | None = None) -> Run:
        groups = defaultdict(list)
        for id, case in self._cases.items():
            if case.group is None:
                trials = self._trials[id]
                case.set_trials(sorted(trials, key=_rank, reverse=True) if len(trials) > 1 else trials)
            else:
                groups[case.group].append(id)
            for amounts in (case.latency, case.cost):
                if amounts:
                    amounts.sort()
        for ids in groups.values():
            self._line_up(sorted(ids))
        return Run(self._cases, None if self._has_own_verdicts else self._pass_threshold, ruler)

    def _line_up(self, ids: list[str]) -> None:
        """Give the cases of a group their trials so that a position is the same trial for all of them."""
        # A trial number comes again with each file that has it.
        occasions: dict[tuple[int | None, int], dict[str, Trial]] = defaultdict(dict)
        for id in ids:
            repeats: dict[int | None, int] = defaultdict(int)
            for number, trial in zip(self._trial_numbers[id], self._trials[id], strict=True):
                occasions[number, repeats[number]][id] = trial
                repeats[number] += 1
        columns = [[occasion.get(id, _GAP) for id in ids] for occasion in occasions.values()]
        columns.sort(key=lambda column: [_rank(trial) for trial in column], reverse=True)
        for index, id in enumerate(ids):
            self._cases[id].set_trials([column[index] for column in columns])


def collect(runs: Iterable[Sequence[Row]], pass_threshold: float, redactor: Redactor | None = None) -> Run:
    """One run from the rows of any number of files."""
    builder = RunBuilder(pass_threshold, redactor)
    for rows in runs:
        builder.add_rows(rows)
    return builder.run()


def _rank(trial: Trial) -> tuple[Any, ...]:
    """Orders trials by their content alone, with -1 for a null."""
    score = -1 if trial.score is None else trial.score
    if not trial.criteria:
        return trial.outcome, score
    criteria = sorted((name, -1 if value is None else value) for name, value in trial.criteria.items())
    return trial.outcome, score, criteria


def _add_names(case: Case, group: str | None, tags: Sequence[str]) -> None:
    """A case has every tag of its trials. Should they name different groups, the first in order counts."""
    if group and (case.group is None or group < case.group):
        case.group = group
    if tags and tags != case.tags:
        case.tags = tuple(sorted({*(case.tags or ()), *tags}))


def _extended(amounts: list[float] | None, more: Sequence[float]) -> list[float] | None:
    if amounts is None:
        return list(more) or None
    amounts += more
    return amounts


def _with_names_redacted(rows: Sequence[Row], redactor: Redactor) -> Sequence[Row]:
    distinct = {row.id for row in rows}
    for row in rows:
        if row.group or row.tags or row.criteria:
            distinct.update([row.group or ""], row.tags, row.criteria or ())
    names = list(distinct)
    redacted_names = redactor.texts(names)
    if redacted_names is names:
        return rows

    safe = dict(zip(names, redacted_names, strict=True))
    renamed = []
    for row in rows:
        changes = {
            "id": safe[row.id],
            "group": row.group and safe[row.group],
            "tags": tuple(safe[tag] for tag in row.tags),
            "criteria": row.criteria and {safe[name]: value for name, value in row.criteria.items()},
        }
        renamed.append(row.model_copy(update=changes))
    return renamed
