"""Gathering rows, and whole runs, into one run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from evalgate.model.digests import agreed, case_digests
from evalgate.model.row import Row
from evalgate.model.row_names import RowNames
from evalgate.model.run import CRASH, FAIL, NO_TEXTS, NOT_RUN, PASS, UNSCORED, Case, Run, Texts, Trial, outcome_at
from evalgate.redact import Redactor

_GAP = Trial(NOT_RUN)


def trial_of(row: Row, pass_threshold: float) -> Trial:
    trial = _result(row.score, row.passed, bool(row.error), row.trial, pass_threshold)
    texts = (row.input, row.expected, row.output, row.error, row.reason, row.steps)
    if texts == NO_TEXTS and not row.criteria:
        return trial
    return Trial(trial.outcome, trial.score, row.criteria, Texts(*texts), row.trial)


@lru_cache(maxsize=4096)
def _result(
    score: float | None, passed: bool | None, crashed: bool, number: int | None, pass_threshold: float
) -> Trial:
    """What a row says happened. An error outranks a verdict, and a verdict a score."""
    if crashed:
        return Trial(CRASH, 0.0, number=number)
    if passed is not None:
        return Trial(PASS if passed else FAIL, float(passed) if score is None else score, number=number)
    return Trial(UNSCORED if score is None else outcome_at(score, pass_threshold), score, number=number)


class RunBuilder:
    """Rows that share an id are trials of one case, whichever file they are in; files with other ids are shards.

    The order of the rows has no effect on the run. Ids and other names end up in baselines and comments, so with a
    `redactor` a secret in one is replaced here.
    """

    def __init__(self, pass_threshold: float, redactor: Redactor | None = None) -> None:
        self._pass_threshold = pass_threshold
        self._redactor = redactor
        self._names = RowNames(redactor) if redactor else None
        self._has_own_verdicts = False
        self._trials: dict[str, list[Trial]] = defaultdict(list)
        self._groups: dict[str, str] = {}
        self._tags: dict[str, set[str]] = defaultdict(set)
        self._latency: dict[str, list[float]] = defaultdict(list)
        self._cost: dict[str, list[float]] = defaultdict(list)
        self._digests: dict[str, list[str | None]] = defaultdict(list)
        self._has_content = False
        self._harness_names: dict[str, str] = {}
        self._flaky: set[str] = set()
        self._cached: dict[str, list[Trial]] = defaultdict(list)

    def add_rows(self, rows: Sequence[Row]) -> None:
        for row in self._names.redacted(rows) if self._names else rows:
            trials = self._cached if row.cached and row.is_cached else self._trials
            trials[row.id].append(trial_of(row, self._pass_threshold))
            if row.harness_name:
                self._harness_names[row.id] = row.harness_name
            if row.flaky is True:
                self._flaky.add(row.id)
            if row.passed is not None:
                self._has_own_verdicts = True
            if row.input is not None or row.expected is not None:
                self._has_content = True
            if row.group or row.tags:
                self._add_names(row.id, row.group, row.tags)
            if row.latency is not None:
                self._latency[row.id].append(row.latency)
            if row.cost is not None:
                self._cost[row.id].append(row.cost)

    def add_run(self, run: Run) -> None:
        if run.pass_threshold is None and run.cases:
            self._has_own_verdicts = True
        for id, case in run.at_threshold(self._pass_threshold).cases.items():
            if trials := [trial for trial in case.each_trial() if trial.outcome != NOT_RUN]:
                self._trials[id] += trials
                self._add_names(id, case.group, case.tags or ())
                self._latency[id] += case.latency or ()
                self._cost[id] += case.cost or ()
                if case.flaky:
                    self._flaky.add(id)
                if case.digest:
                    self._digests[id].append(case.digest)

    def _add_names(self, id: str, group: str | None, tags: Sequence[str]) -> None:
        """A case has every tag of its trials. Should they name different groups, the first in order counts."""
        if group:
            self._groups[id] = min(group, self._groups.get(id, group))
        if tags:
            self._tags[id].update(tags)

    def run(self, ruler: str | None = None) -> Run:
        self._add_cached()
        self._put_in_order()
        cases = {}
        for id, trials in self._trials.items():
            cases[id] = Case(id, "")
            cases[id].set_trials(trials)
        for id, group in self._groups.items():
            cases[id].group = group
        for id in self._flaky:
            cases[id].flaky = True
        for id, tags in self._tags.items():
            cases[id].tags = tuple(sorted(tags))
        for id, seconds in self._latency.items():
            cases[id].latency = sorted(seconds) or None
        for id, costs in self._cost.items():
            cases[id].cost = sorted(costs) or None
        self._add_digests(cases)
        threshold = None if self._has_own_verdicts else self._pass_threshold
        return Run(cases, threshold, ruler, harness_names=self._harness_names, cached=sorted(self._cached))

    def _add_cached(self) -> None:
        """A cached reply is no further trial of a case that has that reply already."""
        for id, cached in self._cached.items():
            trials = self._trials[id]
            for trial in sorted(cached, key=_rank):
                if all(trial.texts.output != other.texts.output for other in trials):
                    trials.append(trial)

    def _add_digests(self, cases: dict[str, Case]) -> None:
        if self._has_content:
            for id, digest in case_digests(self._trials, self._redactor or Redactor()).items():
                cases[id].digest = digest
        for id, digests in self._digests.items():
            cases[id].digest = agreed([cases[id].digest, *digests])

    def _put_in_order(self) -> None:
        members = defaultdict(list)
        for id, trials in self._trials.items():
            if id in self._groups:
                members[self._groups[id]].append(id)
            elif len(trials) > 1:
                trials.sort(key=_rank, reverse=True)
        for ids in members.values():
            self._line_up(sorted(ids))

    def _line_up(self, ids: list[str]) -> None:
        """Order the trials of a group's cases so that a position is the same trial for all of them."""
        # A trial number comes again with each file that has it.
        occasions: dict[tuple[int | None, int], dict[str, Trial]] = defaultdict(dict)
        for id in ids:
            repeats: dict[int | None, int] = defaultdict(int)
            for trial in self._trials[id]:
                occasions[trial.number, repeats[trial.number]][id] = trial
                repeats[trial.number] += 1
        columns = [[occasion.get(id, _GAP) for id in ids] for occasion in occasions.values()]
        columns.sort(key=lambda column: [_rank(trial) for trial in column], reverse=True)
        for index, id in enumerate(ids):
            self._trials[id] = [column[index] for column in columns]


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
