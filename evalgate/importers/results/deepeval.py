"""DeepEval's test runs. A test case passes when all of its metrics do."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any

from evalgate.files.source import Record, Source
from evalgate.files.values import to_error
from evalgate.importers.results.pytest_names import TestName, read_names
from evalgate.importers.results.trials import (
    CamelModel,
    RecordedTrial,
    Records,
    amount,
    fraction,
    mean,
    number,
    objects,
    parse,
    reason_of,
    stated_id,
    tool_call,
)

_NUMBERED = re.compile(r"(conversational_)?test_case_\d+")


class _Metric(CamelModel):
    """Classifications and expectations are judged in the same shape."""

    name: str = "Expectations"
    success: bool | None = None
    score: Any = None
    threshold: float | None = None
    strict_mode: bool | None = None
    flaky: bool | None = None
    reason: Any = None
    error: Any = None

    @property
    def shows_lower_is_better(self) -> bool:
        """True of Toxicity, Bias and Hallucination in older versions. Only the side that passes shows it."""
        score = number(self.score)
        if score is None or self.threshold is None or self.success is None or self.error:
            return False
        if self.strict_mode and self.threshold == 0:
            return True
        return score < self.threshold if self.success else score > self.threshold

    def goodness(self, lower_is_better: set[str]) -> float | None:
        """Its score from 0 to 1, where higher is better."""
        score = fraction(number(self.score))
        if self.error or score is None:
            return None
        return 1 - score if self.name in lower_is_better else score


class _Span(CamelModel):
    name: Any = None
    input: Any = None
    output: Any = None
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
        spans = []
        for of_one_kind in (self.base_spans, self.agent_spans, self.llm_spans, self.retriever_spans, self.tool_spans):
            spans += of_one_kind or []
        return spans

    @property
    def crash(self) -> str | None:
        if self.status != "ERRORED":
            return None
        errors = [to_error(span.error) for span in self.spans]
        return next(filter(None, errors), "error")


class _TestCase(CamelModel):
    name: str
    success: bool | None = None
    flaky: bool | None = None
    input: Any = None
    actual_output: Any = None
    expected_output: Any = None
    scenario: Any = None
    expected_outcome: Any = None
    turns: list[Record] | None = None
    tools_called: Any = None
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
    def question(self) -> Any:
        """Its input; or, for a conversation, its scenario or else the user's first turn."""
        if self.input is not None:
            return self.input
        user_turns = (turn.get("content") for turn in self.turns or () if turn.get("role") == "user")
        return self.scenario or next(user_turns, None)

    @property
    def tool_calls(self) -> list[Record]:
        calls = objects(self.tools_called)
        for turn in self.turns or ():
            calls += objects(turn.get("toolsCalled"))
        if not calls and self.trace:
            return [tool_call(span.name, span.input, span.output) for span in self.trace.tool_spans or ()]
        return [tool_call(call.get("name"), call.get("inputParameters"), call.get("output")) for call in calls]

    @cached_property
    def metrics(self) -> list[_Metric]:
        """Those of its trace and spans, and then its own, which may repeat them."""
        metrics = []
        for span in [self.trace, *self.trace.spans] if self.trace else []:
            metrics += span.metrics_data or []
        metrics += [metric for metric in self.metrics_data or () if metric not in metrics]
        if self.expectations_data:
            metrics.append(self.expectations_data)
        return metrics


class _TestRun(CamelModel):
    test_cases: list[Record] = []
    conversational_test_cases: list[Record] = []


def read_trials(source: Source, records: Records) -> list[RecordedTrial]:
    test_records = []
    tests = []
    for line, document in records:
        run = parse(source, line, document.get("testRunData", document), _TestRun)
        for record in run.test_cases + run.conversational_test_cases:
            test_records.append(record)
            tests.append(parse(source, line, record, _TestCase))
    lower_is_better = {metric.name for test in tests for metric in test.metrics if metric.shows_lower_is_better}
    names = read_names([test.name for test in tests])
    trials = []
    for record, test, name in zip(test_records, tests, names, strict=True):
        trial = _trial(record, test)
        _identify(trial, test, name)
        if trial.error is None:
            _score(trial, test, lower_is_better)
        trials.append(trial)
    return trials


def _trial(record: Record, test: _TestCase) -> RecordedTrial:
    return RecordedTrial(
        record=record,
        error=test.trace.crash if test.trace else None,
        input=test.question,
        expected=test.expected_output or test.expected_outcome,
        output=test.turns[-1].get("content") if test.turns else test.actual_output,
        steps=test.tool_calls or None,
        latency=amount(test.completion_time),
        cost=amount(test.token_cost),
        tags=test.tags or (),
        flaky=bool(test.flaky),
    )


def _identify(trial: RecordedTrial, test: _TestCase, name: TestName) -> None:
    test_name = None if _NUMBERED.fullmatch(test.name) else name.stable
    trial.name = stated_id(test.metadata or test.additional_metadata)
    if trial.name is None and not name.positional:
        trial.name = test_name
    metric_names = sorted({metric.name for metric in test.metrics})
    trial.identity = (trial.input, test_name, trial.expected, metric_names)
    trial.harness_name = name.unrepeated if test_name else None
    trial.attempt = name.repeat


def _score(trial: RecordedTrial, test: _TestCase, lower_is_better: set[str]) -> None:
    """Set the trial's criteria, verdict and score."""
    scores_by_name = defaultdict(list)
    for metric in test.metrics:
        scores_by_name[metric.name].append(metric.goodness(lower_is_better))
    trial.criteria = {name: mean(scores) for name, scores in scores_by_name.items()} or None
    trial.oriented = scores_by_name.keys()

    # DeepEval lets no metric that is marked flaky decide a case.
    deciding = [metric for metric in test.metrics + (test.classifications or []) if not metric.flaky]
    trial.passed = _verdict(test, deciding)
    trial.reason = reason_of((metric.name, metric.error or metric.reason) for metric in deciding if not metric.success)
    if not any(metric.error for metric in deciding):
        trial.score = mean(metric.goodness(lower_is_better) for metric in test.metrics if not metric.flaky)


def _verdict(test: _TestCase, deciding: list[_Metric]) -> bool | None:
    verdicts = [metric.success for metric in deciding if not metric.error]
    if False in verdicts:
        return False
    # DeepEval counts a metric that raised as failed, which says nothing about the system.
    if any(metric.error for metric in deciding):
        return None
    if test.success is False:
        return False
    return True if True in verdicts else None
