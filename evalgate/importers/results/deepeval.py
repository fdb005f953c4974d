"""DeepEval's test runs. A test case passes when all of its metrics do."""

import re
from typing import Any

import msgspec

from evalgate.files.source import Record, Source
from evalgate.files.values import to_error
from evalgate.importers.results.cases import Case, Records, amount, fraction, mean, number, own_id, parse
from evalgate.importers.results.pytest_names import TestName, read_names
from evalgate.model.row import Row

_NUMBERED = re.compile(r"(conversational_)?test_case_\d+")


class _Part(msgspec.Struct, rename="camel"):
    pass


class _Metric(_Part):
    """Classifications and expectations are judged in the same shape."""

    name: str = "Expectations"
    success: bool | None = None
    score: Any = None
    threshold: float | None = None
    strict_mode: bool | None = None
    flaky: bool | None = None
    error: Any = None


class _Span(_Part):
    error: Any = None
    metrics_data: list[_Metric] | None = None


class _Trace(_Span):
    status: str | None = None
    base_spans: list[_Span] | None = None
    agent_spans: list[_Span] | None = None
    llm_spans: list[_Span] | None = None
    retriever_spans: list[_Span] | None = None
    tool_spans: list[_Span] | None = None

    @property
    def spans(self) -> list[_Span]:
        kinds = (self.base_spans, self.agent_spans, self.llm_spans, self.retriever_spans, self.tool_spans)
        return [span for kind in kinds for span in kind or ()]


class _TestCase(_Part):
    name: str
    success: bool | None = None
    input: Any = None
    actual_output: Any = None
    expected_output: Any = None
    scenario: Any = None
    expected_outcome: Any = None
    turns: list[Record] | None = None
    metrics_data: list[_Metric] | None = None
    classifications: list[_Metric] | None = None
    expectations_data: _Metric | None = None
    trace: _Trace | None = None
    completion_time: Any = None
    token_cost: Any = None
    tags: tuple[str, ...] | None = None
    metadata: Any = None
    additional_metadata: Any = None

    @property
    def metrics(self) -> list[_Metric]:
        traced = [self.trace, *self.trace.spans] if self.trace else []
        found = [metric for span in traced for metric in span.metrics_data or ()]
        found += [metric for metric in self.metrics_data or () if metric not in found]
        return found + ([self.expectations_data] if self.expectations_data else [])


class _TestRun(_Part):
    test_cases: list[Record] = []
    conversational_test_cases: list[Record] = []


def matches(record: Record) -> bool:
    run = record.get("testRunData", record)
    return (
        isinstance(run, dict) and "testCases" in run and bool({"conversationalTestCases", "metricsScores"} & set(run))
    )


def cases(source: Source, records: Records) -> list[Case]:
    read = []
    for line, document in records:
        run = parse(source, line, document.get("testRunData", document), _TestRun)
        for record in run.test_cases + run.conversational_test_cases:
            read.append((record, parse(source, line, record, _TestCase)))
    inverted = {metric.name for _, test in read for metric in test.metrics if _lower_is_better(metric)}
    names = read_names([test.name for _, test in read])
    return [_case(record, test, name, inverted) for (record, test), name in zip(read, names, strict=True)]


def _lower_is_better(metric: _Metric) -> bool:
    """True of Toxicity, Bias and Hallucination in older versions. The file shows it only by the side that passes."""
    score = number(metric.score)
    if score is None or metric.threshold is None or metric.success is None or metric.error:
        return False
    if metric.strict_mode and metric.threshold == 0:
        return True
    return score < metric.threshold if metric.success else score > metric.threshold


def _case(record: Record, test: _TestCase, name: TestName, inverted: set[str]) -> Case:
    turns = test.turns or []
    opening = next((turn.get("content") for turn in turns if turn.get("role") == "user"), None)
    row = Row(
        id="-",
        input=test.input if test.input is not None else test.scenario or opening,
        expected=test.expected_output or test.expected_outcome,
        output=turns[-1].get("content") if turns else test.actual_output,
        latency=amount(test.completion_time),
        cost=amount(test.token_cost),
        tags=test.tags or (),
    )
    if test.trace and test.trace.status == "ERRORED":
        row.error = next(filter(None, (to_error(span.error) for span in test.trace.spans)), "error")
    else:
        _judge(row, test, inverted)
    numbered = _NUMBERED.fullmatch(test.name)
    return Case(
        record=record,
        line=None,
        result=row,
        name=own_id(test.metadata or test.additional_metadata)
        or (None if numbered or name.positional else name.stable),
        keys=(row.input, None if numbered else name.stable, row.expected, sorted({m.name for m in test.metrics})),
        attempt=name.repeat,
    )


def _judge(row: Row, test: _TestCase, inverted: set[str]) -> None:
    def score(metric: _Metric) -> float | None:
        value = None if metric.error else fraction(number(metric.score))
        return 1 - value if value is not None and metric.name in inverted else value

    metrics = test.metrics
    row.criteria = {m.name: mean(score(same) for same in metrics if same.name == m.name) for m in metrics} or None
    # DeepEval lets no metric that is marked flaky decide a case, and counts one that raised as failed.
    deciding = [metric for metric in metrics + (test.classifications or []) if not metric.flaky]
    verdicts = [metric.success for metric in deciding if not metric.error and metric.success is not None]
    if any(metric.error for metric in deciding):
        row.passed = None if all(verdicts) else False
        return
    if verdicts or test.success is False:
        row.passed = all(verdicts) and test.success is not False
    row.score = mean(score(metric) for metric in metrics if not metric.flaky)
