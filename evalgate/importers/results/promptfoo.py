"""promptfoo's JSON, JSONL and YAML output. A result is one test, with one provider and prompt, in one repeat."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import msgspec

from evalgate.files.source import Record, Source, dig
from evalgate.files.values import to_error
from evalgate.files.write import digest
from evalgate.importers.results.cases import Case, Records, amount, fraction, number, own_id, parse
from evalgate.model.row import Row
from evalgate.text import quote

Column = TypeVar("Column")
# A column of promptfoo's table: its index, its provider and its prompt's label.
_Place = tuple[int, str, str]

_ASSERTION_FAILED, _ERRORED = 1, 2
_NOT_STARTED = "Evaluation exceeded max duration"
# Only some graders flag their own failure; the others pass on the provider's message.
_API_ERROR = re.compile(r"API (call )?error\b|Could not perform remote grading")
_PROMPT_FILE = re.compile(r"(\S+\.\w+(?::\w+)?)(?:: |$)")


class _Part(msgspec.Struct, rename="camel"):
    pass


class _Grading(_Part):
    passed: bool | None = msgspec.field(name="pass", default=None)
    reason: Any = None
    metadata: Record | None = None
    component_results: list["_Grading | None"] | None = None


class _Test(_Part):
    description: Any = None
    vars: Record | None = None
    metadata: Any = None
    assertions: list[Record] | None = msgspec.field(name="assert", default=None)
    provider: Any = None


class _Named(_Part):
    id: str | None = None
    label: str | None = None
    raw: Any = None


class _Result(_Part):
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


def matches(record: Record) -> bool:
    is_result = isinstance(record.get("provider"), dict) and {"prompt", "success", "namedScores"} <= record.keys()
    return is_result or _summary(record) is not None


def _summary(record: Record) -> Record | None:
    """The command line wraps the summary that the Node API returns bare."""
    for found in (record.get("results"), record):
        if isinstance(found, dict) and isinstance(found.get("results"), list) and {"version", "stats"} <= found.keys():
            return found
    return None


def cases(source: Source, records: Records) -> list[Case]:
    found = []
    columns: dict[_Place, str | None] = {}
    for line, document in records:
        summary = _summary(document)
        defaults = dig(document, "config.defaultTest.vars")
        for record in summary["results"] if summary else [document]:
            result = parse(source, line, record, _Result)
            case = _case(
                record if source.fields.paths else {}, line, result, defaults if isinstance(defaults, dict) else {}
            )
            provider = result.provider.label or result.provider.id or ""
            column = (result.prompt_idx, provider, result.prompt.label or "")
            if result.test_case and result.test_case.provider:
                column = (result.prompt_idx, "", column[2])
            columns[column] = columns.get(column) or _prompt_name(result.prompt)
            found.append((column, case))
    variants = _variants(source, columns)
    return [msgspec.structs.replace(case, variant=variants[column]) for column, case in found]


def description(text: Any) -> str | None:
    """promptfoo describes the tests of a CSV or JSONL file by their row."""
    text = "" if text is None else " ".join(str(text).split())
    return None if re.fullmatch(r"(Row #\d+)?", text) else text


def _case(record: Record, line: int, result: _Result, defaults: Record) -> Case:
    test = result.test_case or _Test(vars=result.vars)
    response = result.response or {}
    # What all tests share, such as a system prompt, is part of the system and not of the case.
    own = {name: value for name, value in (test.vars or {}).items() if name not in defaults or defaults[name] != value}
    expected = [check["value"] for check in test.assertions or () if check.get("value") is not None]
    milliseconds = amount(response.get("latencyMs") if response.get("cached") else result.latency_ms)
    row = Row(
        id="-",
        input=_only(list(own.values())) if len(own) < 2 else own,
        expected=_only(expected),
        output=response.get("output"),
        latency=None if milliseconds is None else milliseconds / 1000,
        cost=None if response.get("cached") and not result.cost else amount(result.cost),
    )
    failed = [check for check in _checks(result.grading_result) if check.passed is False]
    outages = sum(map(_is_outage, failed))
    error = to_error(result.error)
    ungraded = not result.success and result.failure_reason != _ASSERTION_FAILED and not result.grading_result
    if result.failure_reason == _ERRORED or (ungraded and error):
        # An error after a good response was raised by an assertion.
        if (row.output is None or response.get("error")) and not (error or "").startswith(_NOT_STARTED):
            row.error, row.cost = error or "error", row.cost or None
        else:
            outages += 1
    elif outages:
        row.passed = result.success if result.success or outages < len(failed) else None
    else:
        row.passed, row.score = result.success, fraction(number(result.score))
        named = {name: fraction(number(value)) for name, value in (result.named_scores or {}).items()}
        row.criteria = named or None
    return Case(
        record=record,
        line=line,
        result=row,
        name=own_id(test.metadata) or own_id(own, ["case_id"]) or description(test.description),
        keys=(own or test.assertions, test.assertions, test.provider) if own or test.assertions else (),
        nameless="Give each test a `description`",
        attempt=result.test_idx,
        grader_failed=outages > 0,
    )


def _only(found: list[Any]) -> Any:
    return found[0] if len(found) == 1 else found or None


def _checks(grading: _Grading | None) -> Iterator[_Grading]:
    if grading and (_is_outage(grading) or not grading.component_results):
        yield grading
    elif grading:
        for part in grading.component_results or ():
            yield from _checks(part)


def _is_outage(check: _Grading) -> bool:
    flagged = (check.metadata or {}).get("graderError") is True
    return not check.component_results and (flagged or _API_ERROR.match(str(check.reason)) is not None)


def _prompt_name(prompt: _Named) -> str | None:
    """Its label or its file. Where a user gives no label, promptfoo makes one of the text, which is no name."""
    label = prompt.label or ""
    if file := _PROMPT_FILE.match(label):
        return file[1]
    return None if label == prompt.raw or re.search(r"\{[{%]|\n|: ", label) else label


def _variants(source: Source, columns: dict[_Place, str | None]) -> dict[_Place, str]:
    prompts = {label: name for (_, _, label), name in sorted(columns.items())}
    uses = Counter(prompts.values())
    # A position would pair one prompt with another after a reordering.
    names = {
        label: name if name and uses[name] == 1 else f"prompt-{digest(label, 8)}" for label, name in prompts.items()
    }
    # A test with a provider of its own still stands in the column of one of the eval's providers.
    owners = {index: provider for index, provider, _ in sorted(columns)}
    parts = {column: (column[1] or owners[column[0]], names[column[2]]) for column in columns}
    taken: dict[tuple[str, str], int] = {}
    for column, part in parts.items():
        if taken.setdefault(part, column[0]) != column[0]:
            cause = f"has two providers or prompts that both go by {quote(', '.join(filter(None, part)))}"
            raise source.error(cause, "Give each a `label` of its own")
    return variant_names(parts)


def variant_names(columns: Mapping[Column, tuple[str, str]]) -> dict[Column, str]:
    """A provider or prompt is named only where there are several, so that swapping the only one keeps every id."""
    varies = [len(set(part)) > 1 for part in zip(*columns.values(), strict=True)]
    return {
        column: ", ".join(name for name, shown in zip(parts, varies, strict=True) if shown)
        for column, parts in columns.items()
    }
