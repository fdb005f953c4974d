"""pydantic-evals' reports, as `EvaluationReportAdapter.dump_json` writes them."""

import re
from collections import defaultdict
from typing import Any

import msgspec

from evalgate.files.source import Record, Source
from evalgate.importers.results.cases import Case, Records, amount, fraction, mean, number, own_id, parse
from evalgate.model.row import Row

_REPEAT = re.compile(r" \[([0-9]{1,9})/[0-9]+\]$")
_NUMBERED = re.compile(r"Case \d+")


class _Evaluator(msgspec.Struct):
    name: str = ""


class _Result(msgspec.Struct):
    name: str = ""
    value: Any = None
    source: _Evaluator = msgspec.field(default_factory=_Evaluator)


class _Case(msgspec.Struct):
    """A case that ran, or with `error_message` one whose task raised."""

    name: str
    inputs: Any
    source_case_name: str | None = None
    metadata: Any = None
    expected_output: Any = None
    output: Any = None
    metrics: Record = {}
    scores: dict[str, _Result] = {}
    assertions: dict[str, _Result] = {}
    evaluator_failures: list[_Result] = []
    task_duration: Any = None
    error_message: str | None = None


class _Report(msgspec.Struct):
    cases: list[Record]
    failures: list[Record] = []


def matches(record: Record) -> bool:
    if not isinstance(found := record.get("cases"), list) or "name" not in record:
        return False
    if not found:
        return "failures" in record
    return isinstance(found[0], dict) and {"inputs", "assertions", "scores"} <= found[0].keys()


def cases(source: Source, records: Records) -> list[Case]:
    read = []
    for line, document in records:
        report = parse(source, line, document, _Report)
        read += [(record, parse(source, line, record, _Case)) for record in report.cases + report.failures]
    has_verdicts = any(case.assertions for _, case in read)
    scores = [(name, result) for _, case in read for name, result in case.scores.items()]
    off_scale = {name for name, result in scores if (v := number(result.value)) is not None and fraction(v) is None}
    given_by = defaultdict(set)
    for name, result in scores:
        given_by[result.source.name].add(name)

    found = []
    for record, read_case in read:
        case = _case(record, read_case)
        values = {name: number(result.value) for name, result in read_case.scores.items()}
        if has_verdicts:
            _judge(case.result, read_case, {name: fraction(values[name]) for name in values.keys() - off_scale})
        else:
            lost = (given_by[failure.source.name] or {failure.name} for failure in read_case.evaluator_failures)
            case.scorers = dict.fromkeys(set().union(*lost)) | values
        found.append(case)
    return found


def _case(record: Record, case: _Case) -> Case:
    repeat = _REPEAT.search(case.name) if case.source_case_name else None
    name = (case.source_case_name or case.name).strip()
    row = Row(
        id="-",
        error=None if case.error_message is None else case.error_message or "error",
        input=case.inputs,
        expected=case.expected_output,
        output=case.output,
        latency=amount(case.task_duration),
        cost=amount(case.metrics.get("cost")),
    )
    return Case(
        record=record,
        line=None,
        result=row,
        name=own_id(case.metadata) if _NUMBERED.fullmatch(name) else name,
        keys=(case.inputs, case.expected_output, case.metadata),
        attempt=int(repeat[1]) if repeat else 0,
    )


def _judge(row: Row, case: _Case, scores: dict[str, float | None]) -> None:
    held = {name: result.value is True for name, result in case.assertions.items()}
    row.criteria = dict(sorted((scores | {name: float(value) for name, value in held.items()}).items())) or None
    if case.evaluator_failures:
        row.passed = None if all(held.values()) else False
    else:
        row.passed = all(held.values()) if held else None
        row.score = mean((row.criteria or {}).values())
