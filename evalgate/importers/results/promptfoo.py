"""promptfoo's JSON, JSONL and YAML output. A result is one test, with one provider and prompt, in one repeat."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from evalgate.files.source import Record, Source, dig
from evalgate.files.values import to_error
from evalgate.importers.results.promptfoo_columns import Column, column_variants, description, prompt_name
from evalgate.importers.results.recognise import promptfoo_summary
from evalgate.importers.results.trials import (
    CamelModel,
    RecordedTrial,
    Records,
    amount,
    fraction,
    number,
    objects,
    only_member,
    parse,
    reason_of,
    stated_id,
    tool_call,
)

_ASSERTION_FAILED, _ERRORED = 1, 2
_NOT_STARTED = "Evaluation exceeded max duration"
# Only some graders flag their own failure; the others pass on the provider's message.
_API_ERROR = re.compile(r"API (call )?error\b|Could not perform remote grading")


class _Grading(CamelModel):
    passed: bool | None = Field(None, alias="pass")
    reason: Any = None
    metadata: Record | None = None
    component_results: list["_Grading | None"] | None = None

    @property
    def is_outage(self) -> bool:
        return (self.metadata or {}).get("graderError") is True or _API_ERROR.match(str(self.reason)) is not None

    def failed_assertions(self) -> Iterator["_Grading"]:
        if not self.component_results and self.passed is False:
            yield self
        for component in self.component_results or ():
            if component:
                yield from component.failed_assertions()


class _Test(CamelModel):
    description: Any = None
    vars: Record | None = None
    metadata: Any = None
    assertions: list[Record] | None = Field(default=None, alias="assert")
    provider: Any = None


class _Named(CamelModel):
    id: str | None = None
    label: str | None = None
    raw: Any = None


class _Result(CamelModel):
    success: bool
    provider: _Named
    prompt: _Named
    prompt_idx: int = 0
    test_idx: int = 0
    test_case: _Test | None = None
    vars: Record | None = None
    response: Record | None = None
    grading_result: _Grading | None = None
    failure_reason: int | None = None
    error: Any = None
    score: Any = None
    named_scores: Record | None = None
    latency_ms: Any = None
    cost: Any = None

    @property
    def column(self) -> Column:
        provider = self.provider.label or self.provider.id or ""
        if self.test_case and self.test_case.provider:
            provider = ""
        return Column(self.prompt_idx, provider, self.prompt.label or "")

    @property
    def ended_in_error(self) -> bool:
        if self.failure_reason in (_ERRORED, _ASSERTION_FAILED):
            return self.failure_reason == _ERRORED
        # Older versions give no reason.
        return not self.success and not self.grading_result and to_error(self.error) is not None


def read_trials(source: Source, records: Records) -> list[RecordedTrial]:
    trials = []
    columns = []
    prompt_names: dict[Column, str | None] = {}
    for line, document in records:
        summary = promptfoo_summary(document)
        default_vars = dig(document, "config.defaultTest.vars")
        for record in summary["results"] if summary else [document]:
            result = parse(source, line, record, _Result)
            # A record holds whole prompts and replies, so it is kept only for `--map`.
            trial = RecordedTrial(record=record if source.fields.paths else {}, line=line, attempt=result.test_idx)
            _read_test(trial, result.test_case or _Test(vars=result.vars), default_vars)
            _read_response(trial, result)
            _judge(trial, result)
            trials.append(trial)
            column = result.column
            columns.append(column)
            prompt_names[column] = prompt_names.get(column) or prompt_name(column.prompt_label, result.prompt.raw)
    variants = column_variants(source, prompt_names)
    for trial, column in zip(trials, columns, strict=True):
        trial.variant = variants[column]
        trial.model = column.provider or None
    return trials


def _read_test(trial: RecordedTrial, test: _Test, default_vars: Any) -> None:
    """Set what the test asks, and what identifies it."""
    variables = _without_defaults(test.vars or {}, default_vars)
    expected = [assertion["value"] for assertion in test.assertions or () if assertion.get("value") is not None]
    trial.input = next(iter(variables.values()), None) if len(variables) < 2 else variables
    trial.expected = only_member(expected) if expected else None
    trial.name = stated_id(test.metadata) or stated_id(variables, ["case_id"]) or description(test.description)
    # `--filter-pattern` reads the description as it is written.
    trial.harness_name = test.description if isinstance(test.description, str) else None
    trial.how_to_name = "Give each test a `description`"
    if content := variables or test.assertions:
        trial.identity = (content, test.assertions, test.provider)


def _without_defaults(variables: Record, defaults: Any) -> Record:
    """A test's own variables. What all tests share, such as a system prompt, is part of the system under test."""
    if not isinstance(defaults, dict):
        return variables
    return {name: value for name, value in variables.items() if name not in defaults or defaults[name] != value}


def _read_response(trial: RecordedTrial, result: _Result) -> None:
    response = result.response or {}
    trial.output = response.get("output")
    trial.steps = _tool_calls(response) or None
    trial.cost = amount(result.cost)
    milliseconds = amount(result.latency_ms)
    trial.cached = bool(response.get("cached"))
    if trial.cached:
        # The result's own figures are those of reading the cache.
        milliseconds = amount(response.get("latencyMs"))
        if not result.cost:
            trial.cost = None
    if milliseconds is not None:
        trial.latency = milliseconds / 1000


def _tool_calls(response: Record) -> list[Record]:
    """The calls that an agent's provider notes, or else those that a model gave as its output."""
    if noted := objects(dig(response, "metadata.toolCalls")):
        return [tool_call(call.get("name"), call.get("input"), call.get("output")) for call in noted]
    calls = objects(dig(response, "output.tool_calls")) or objects(response.get("output"))
    functions = objects([call.get("function") for call in calls])
    return [tool_call(function.get("name"), function.get("arguments")) for function in functions]


def _judge(trial: RecordedTrial, result: _Result) -> None:
    """Set the trial's crash, or its verdict and scores; or neither, if a grader failed."""
    failures = list(result.grading_result.failed_assertions()) if result.grading_result else []
    outages = [assertion for assertion in failures if assertion.is_outage]
    trial.grader_failed = bool(outages)
    if not result.success:
        trial.reason = reason_of(("", assertion.reason) for assertion in failures)
    if result.ended_in_error:
        _read_error(trial, result)
    elif not outages:
        trial.passed = result.success
        trial.score = fraction(number(result.score))
        trial.criteria = {name: fraction(number(value)) for name, value in (result.named_scores or {}).items()} or None
        # An assertion scores 1 when it holds, whatever its metric is called.
        trial.oriented = {
            str(check.get("metric")) for check in (result.test_case and result.test_case.assertions) or ()
        }
    elif result.success or len(outages) < len(failures):
        # The verdict would be the same whatever the broken grader had said.
        trial.passed = result.success


def _read_error(trial: RecordedTrial, result: _Result) -> None:
    error = to_error(result.error) or "error"
    # An error after a good response was raised by an assertion.
    responded = trial.output is not None and not (result.response or {}).get("error")
    if responded or error.startswith(_NOT_STARTED):
        trial.grader_failed = True
    else:
        trial.error = error
        trial.cost = trial.cost or None
