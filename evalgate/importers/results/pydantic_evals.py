"""pydantic-evals' reports, as `EvaluationReportAdapter.dump_json` writes them."""

import re
from collections import defaultdict
from typing import Any

from evalgate.files.source import Record, Source
from evalgate.importers.results.trials import (
    RecordedTrial,
    Records,
    amount,
    fraction,
    number,
    parse,
    reason_of,
    stated_id,
)
from evalgate.validation import Model

_REPEAT = re.compile(r" \[([0-9]{1,9})/[0-9]+\]$")
_NUMBERED = re.compile(r"Case \d+")


class _Evaluator(Model):
    name: str = ""


class _Evaluation(Model):
    """A score, an assertion or an evaluator's failure."""

    name: str = ""
    value: Any = None
    reason: Any = None
    error_message: Any = None
    source: _Evaluator | None = None

    @property
    def evaluator(self) -> str:
        return self.source.name if self.source else ""


class _ReportCase(Model):
    """A case that ran, or with `error_message` one whose task raised."""

    name: str
    inputs: Any
    source_case_name: str | None = None
    metadata: Any = None
    expected_output: Any = None
    output: Any = None
    metrics: Record = {}
    scores: dict[str, _Evaluation] = {}
    assertions: dict[str, _Evaluation] = {}
    evaluator_failures: list[_Evaluation] = []
    task_duration: Any = None
    error_message: str | None = None

    @property
    def numbers(self) -> dict[str, float | None]:
        return {name: number(score.value) for name, score in self.scores.items()}


class _Report(Model):
    cases: list[Record]
    failures: list[Record] = []


def read_trials(source: Source, records: Records) -> list[RecordedTrial]:
    cases = []
    trials = []
    for line, document in records:
        report = parse(source, line, document, _Report)
        for record in report.cases + report.failures:
            case = parse(source, line, record, _ReportCase)
            cases.append(case)
            trials.append(_trial(record, case))
    if any(case.assertions for case in cases):
        off_scale = _off_scale_scores(cases)
        for trial, case in zip(trials, cases, strict=True):
            _judge(trial, case, off_scale)
    else:
        score_names = _score_names_by_evaluator(cases)
        for trial, case in zip(trials, cases, strict=True):
            scores = {name: number(score.value, source.fields.scale) for name, score in case.scores.items()}
            trial.scorers = _lost_scores(case, score_names) | scores
    return trials


def _trial(record: Record, case: _ReportCase) -> RecordedTrial:
    name = (case.source_case_name or case.name).strip()
    trial = RecordedTrial(
        record=record,
        name=stated_id(case.metadata) if _NUMBERED.fullmatch(name) else name,
        harness_name=None if _NUMBERED.fullmatch(name) else case.source_case_name or case.name,
        identity=(case.inputs, case.expected_output, case.metadata),
        input=case.inputs,
        expected=case.expected_output,
        output=case.output,
        reason=_reason(case),
        latency=amount(case.task_duration),
        cost=amount(case.metrics.get("cost")),
    )
    if case.error_message is not None:
        trial.error = case.error_message or "error"
    repeat = _REPEAT.search(case.name)
    if case.source_case_name and repeat:
        trial.attempt = int(repeat[1])
    return trial


def _reason(case: _ReportCase) -> str | None:
    failures = [(name, each.reason or "failed") for name, each in case.assertions.items() if each.value is not True]
    failures += [(name, each.reason) for name, each in case.scores.items() if each.reason and each.value != 1]
    failures += [(each.name, each.error_message) for each in case.evaluator_failures]
    return reason_of(failures)


def _off_scale_scores(cases: list[_ReportCase]) -> set[str]:
    """The names of the scores that leave 0 to 1 in any case."""
    names = set()
    for case in cases:
        for name, value in case.numbers.items():
            if value is not None and fraction(value) is None:
                names.add(name)
    return names


def _judge(trial: RecordedTrial, case: _ReportCase, off_scale: set[str]) -> None:
    """Set the trial's criteria, verdict and score from its assertions and scores."""
    held = {name: assertion.value is True for name, assertion in case.assertions.items()}
    criteria = {name: fraction(value) for name, value in case.numbers.items() if name not in off_scale}
    criteria |= {name: float(holds) for name, holds in held.items()}
    trial.criteria = dict(sorted(criteria.items())) or None
    trial.oriented = held.keys()
    if not all(held.values()):
        trial.passed = False
    elif held and not case.evaluator_failures:
        trial.passed = True
    if not case.evaluator_failures:
        trial.metrics = criteria


def _score_names_by_evaluator(cases: list[_ReportCase]) -> dict[str, set[str]]:
    names = defaultdict(set)
    for case in cases:
        for name, score in case.scores.items():
            names[score.evaluator].add(name)
    return names


def _lost_scores(case: _ReportCase, score_names: dict[str, set[str]]) -> dict[str, float | None]:
    """The scores that the case's failed evaluators give elsewhere, each as unknown."""
    lost: dict[str, float | None] = {}
    for failure in case.evaluator_failures:
        lost |= dict.fromkeys(score_names.get(failure.evaluator, [failure.name]))
    return lost
