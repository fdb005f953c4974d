"""What EvalKit's rows and rubric-spec v1 require, beyond what scoring needs."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from evalgate.errors import suggest
from evalgate.files.source import Record
from evalgate.rubric.entries import Entry, Problem
from evalgate.rubric.formats import Draft
from evalgate.text import quote


class Need(NamedTuple):
    holds: Callable[[Any], Any]
    expected: str
    required: bool = True


def _text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _list_of(holds: Callable[[Any], Any], least: int = 1) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and len(value) >= least and all(map(holds, value))


def _object(**fields: Callable[[Any], Any]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(holds(value.get(key)) for key, holds in fields.items())


def _one_of(*names: str, required: bool = True) -> Need:
    return Need(names.__contains__, "one of " + ", ".join(names), required)


def _matching(pattern: str) -> Callable[[Any], Any]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value)


def _anchor(value: Any) -> bool:
    return isinstance(value, dict) and {"value", "label"} <= value.keys() <= {"value", "label", "description"}


_TEXT = Need(_text, "some text")
_ANYTHING = Need(lambda _: True, "", required=False)
_RISK = _one_of("low", "medium", "high").holds
_PAIRS = _list_of(_object(positive=_text, negative=_text), 0)
_PASS_AND_FAIL = _object(**{"pass": _list_of(_text), "fail": _list_of(_text)})
_TIE_BREAK = _one_of("prefer_lower_risk", "prefer_higher_score", "manual_review", "none", required=False)

# EvalKit's validator and its JSON Schema disagree on `examples` and `disagreement_risk`, so both forms pass.
EVALKIT_ROW = {
    "criterion_id": Need(_matching(r"[a-z][a-z0-9_.-]*"), "a lower-case id such as answer.cites_source"),
    "domain": _TEXT,
    "task_type": _TEXT,
    "criterion": Need(lambda value: _text(value) and len(value.strip()) >= 20, "a sentence of 20 characters or more"),
    "weight": Need(
        lambda value: type(value) in (int, float) and 0 < value <= 1, "a number above 0 and at most 1", False
    ),
    "severity": _one_of("info", "warning", "error", "low", "medium", "high", "critical"),
    "scoring_type": _one_of("binary", "graded", "ordinal", "scale_0_1", "scale_0_2", "scale_0_3", "scale_0_5"),
    "examples": Need(
        lambda value: _PAIRS(value) or _PASS_AND_FAIL(value), '[{"positive": "...", "negative": "..."}]', False
    ),
    "edge_cases": Need(_list_of(_text), "a list of one or more cases"),
    "disagreement_risk": Need(
        lambda value: _RISK(value) or _object(level=_RISK, notes=_text)(value),
        '{"level": "low", "notes": "..."}, with low, medium or high',
    ),
    "tags": Need(_list_of(_text, 0), "a list of words", False),
    "score_levels": Need(_object(), "an object of scores and what earns them", False),
    **dict.fromkeys(("version", "rubric_version", "parent_criterion_id", "policy_source"), _ANYTHING),
    **dict.fromkeys(("data_source", "notes", "disable", "parent_id"), _ANYTHING),
}
_SPEC_TOP = {
    "version": _one_of("auraone-rubric-v1"),
    "rubric_id": _TEXT,
    "judge_prompt_contract": Need(
        _object(instruction=_text, output_format=("json", "score", "label").__contains__),
        "an object with `instruction`, and `output_format` as json, score or label",
    ),
    "provenance": Need(
        _object(source=_text, created_by=_text, created_at=_text, synthetic=lambda value: isinstance(value, bool)),
        "an object with `source`, `created_by`, `created_at`, and `synthetic` as true or false",
    ),
    "tie_break_rule": _TIE_BREAK,
    **dict.fromkeys(("criteria", "label", "description"), _ANYTHING),
}
_SPEC_CRITERION = {
    "criterion_id": Need(_matching(r"[A-Za-z0-9_.-]+"), "an id of letters, digits and `_.-`"),
    "label": _TEXT,
    "scale_type": _one_of("binary", "ordinal", "likert", "continuous"),
    "weight": Need(lambda value: type(value) in (int, float) and value > 0, "a number above 0", False),
    "anchors": Need(_list_of(_anchor, 2), "two or more objects of `value`, `label` and perhaps `description`"),
    "tie_break_rule": _TIE_BREAK,
    "examples": Need(_list_of(_object(), 0), "a list of objects", False),
}


def schema_problems(draft: Draft) -> Iterator[Problem]:
    """Absent weights and examples are left to the rules of their own, and no value is reported twice."""
    yield from draft.defects["field"]
    if draft.format == "rubric-spec":
        yield from _unmet("rubric-spec", None, draft.top, _SPEC_TOP, closed=True)
    if draft.has_schema:
        reported = {(problem.entry, problem.words) for problems in draft.defects.values() for problem in problems}
        name, needs = ("EvalKit", EVALKIT_ROW) if draft.format == "evalkit" else ("rubric-spec", _SPEC_CRITERION)
        for entry in draft.entries:
            unmet = _unmet(name, entry, entry.record, needs, closed=needs is EVALKIT_ROW)
            yield from (problem for problem in unmet if (entry, problem.words) not in reported)


def _unmet(format: str, entry: Entry | None, record: Record, needs: dict[str, Need], closed: bool) -> Iterator[Problem]:
    for field, need in needs.items():
        if (value := record.get(field)) is None:
            if need.required:
                yield Problem(entry, f"{format} requires `{field}`", field, f"Add it, as {need.expected}")
        elif not need.holds(value):
            message = f"`{field}` is {quote(value)}, which {format} does not allow"
            yield Problem(entry, message, str(value), f"Write {need.expected}")
    for field in sorted(record.keys() - needs.keys()) if closed else ():
        yield Problem(entry, f"{format} has no field {quote(field)}", field, suggest(field, needs))
