"""promptfoo's JSON, JSONL and YAML output. A result is one test, with one provider and prompt, in one repeat."""

import re
from typing import Any

from pydantic import Field

from evalgate.files.source import Record, Source, dig
from evalgate.files.values import to_error
from evalgate.importers.results.promptfoo_columns import Column, column_variants, description, prompt_name
from evalgate.importers.results.promptfoo_grading import Grading
from evalgate.importers.results.recognise import promptfoo_summary
from evalgate.importers.results.trials import (
    UUID,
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
# Variables that promptfoo or a hook sets anew in each run.
_OF_THE_RUN = re.compile(r"sessionIds?|_conversation|__\w+")
_RANDOM_ID = re.compile(r"(?i)(session|conversation|thread|chat|request|trace|run)_?id")


class _Test(CamelModel):
    description: Any = None
    vars: Record | None = None
    metadata: Any = None
    assertions: list[Record] | None = Field(default=None, alias="assert")
    provider: Any = None
    options: Any = None


class _Named(CamelModel):
    id: str | None = None
    label: str | None = None
    display: str | None = None  # the label, in version 2
    raw: Any = None


class _Result(CamelModel):
    success: bool
    provider: _Named = Field(default_factory=_Named)
    prompt: _Named
    prompt_idx: int = 0
    test_idx: int = 0
    test_case: _Test | None = None
    vars: Record | None = None
    response: Record | None = None
    grading_result: Grading | None = None
    failure_reason: int | None = None
    error: Any = None
    score: Any = None
    named_scores: Record | None = None
    latency_ms: Any = None
    cost: Any = None

    @property
    def column(self) -> Column:
        provider = self.provider.label or (self.provider.id or "").replace("\\", "/")
        if self.test_case and self.test_case.provider:
            provider = ""
        return Column(self.prompt_idx, provider, self.prompt.label or self.prompt.display or "")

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
        trial.model, trial.task = column.provider or None, prompt_names[column]
    return trials


def _read_test(trial: RecordedTrial, test: _Test, default_vars: Any) -> None:
    """Set what the test asks, and what identifies it."""
    variables = _own_variables(test, default_vars)
    expected = [assertion["value"] for assertion in test.assertions or () if assertion.get("value") is not None]
    trial.input = next(iter(variables.values()), None) if len(variables) < 2 else variables
    trial.expected = only_member(expected) if expected else None
    trial.name = stated_id(test.metadata) or stated_id(variables, ["case_id"]) or description(test.description)
    # `--filter-pattern` reads the description as it is written.
    trial.harness_name = test.description if isinstance(test.description, str) else None
    trial.how_to_name = "Give each test a `description`"
    if content := variables or test.assertions:
        trial.identity = (content, test.assertions, test.provider)


def _own_variables(test: _Test, defaults: Any) -> Record:
    """What all tests share, such as a system prompt, belongs to the system, and a session's id to the run."""
    shared = defaults if isinstance(defaults, dict) else {}
    transform = str(test.options.get("transformVars")) if isinstance(test.options, dict) else ""
    variables = {}
    for name, value in (test.vars or {}).items():
        is_set_by_run = _RANDOM_ID.fullmatch(name) or f"{name}:" in transform
        is_random = is_set_by_run and UUID.search(str(value))
        if not (is_random or _OF_THE_RUN.fullmatch(name) or (name in shared and shared[name] == value)):
            variables[name] = value
    return variables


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
    if not result.success and result.grading_result:
        trial.reason = reason_of(("", assertion.reason) for assertion in failures or [result.grading_result])
    if result.ended_in_error:
        _read_error(trial, result)
    elif not outages:
        _read_scores(trial, result)
    elif result.success or len(outages) < len(failures):
        # The verdict would be the same whatever the broken grader had said.
        trial.passed = result.success


def _read_scores(trial: RecordedTrial, result: _Result) -> None:
    trial.passed = result.success
    trial.score = fraction(number(result.score))
    if result.named_scores:
        trial.criteria = {name: fraction(number(value)) for name, value in result.named_scores.items()}
    assertions = result.test_case.assertions if result.test_case else None
    # An assertion scores 1 when it holds, whatever its metric is called.
    trial.oriented = {str(assertion.get("metric")) for assertion in assertions or ()}


def _read_error(trial: RecordedTrial, result: _Result) -> None:
    error = to_error(result.error) or "error"
    # An error after a good response was raised by an assertion.
    responded = trial.output is not None and not (result.response or {}).get("error")
    if responded or error.startswith(_NOT_STARTED):
        trial.grader_failed = True
    else:
        trial.error = error
        trial.cost = trial.cost or None
