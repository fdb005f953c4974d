"""What EvalKit's rows and rubric-spec v1 require, beyond what scoring needs.

A field's description is what a finding tells the author to write. Weights and examples are optional here, because
their absence has lint rules of its own.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field, StringConstraints, ValidationError

from evalgate.errors import suggest
from evalgate.files.source import Record
from evalgate.rubric.draft import Draft
from evalgate.rubric.entries import Entry, Problem
from evalgate.text import quote
from evalgate.validation import Model

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=20)]
_SomeTexts = Annotated[list[_Text], Field(min_length=1)]
_RiskLevel = Literal["low", "medium", "high"]
_TieBreak = Literal["prefer_lower_risk", "prefer_higher_score", "manual_review", "none"]


class _Open(Model):
    model_config = ConfigDict(strict=True, validate_by_name=False)


class _Closed(_Open):
    """Unlike `validation.Closed`, it reports every unknown key, and the other mistakes along with them."""

    model_config = ConfigDict(extra="forbid")


class _ExamplePair(_Open):
    positive: _Text
    negative: _Text


class _PassAndFail(_Open):
    passing: _SomeTexts = Field(alias="pass")
    failing: _SomeTexts = Field(alias="fail")


class _Risk(_Open):
    level: _RiskLevel
    notes: _Text


class EvalKitRow(_Closed):
    """EvalKit's validator and its JSON Schema disagree on `examples` and `disagreement_risk`, so both forms pass."""

    criterion_id: str = Field(pattern=r"^[a-z][a-z0-9_.-]*$", description="a lower-case id such as answer.cites_source")
    domain: _Text = Field(description="some text")
    task_type: _Text = Field(description="some text")
    criterion: _Sentence = Field(description="a sentence of 20 characters or more")
    weight: float = Field(1, gt=0, le=1, description="a number above 0 and at most 1")
    severity: Literal["info", "warning", "error", "low", "medium", "high", "critical"]
    scoring_type: Literal["binary", "graded", "ordinal", "scale_0_1", "scale_0_2", "scale_0_3", "scale_0_5"]
    examples: list[_ExamplePair] | _PassAndFail = Field([], description='[{"positive": "...", "negative": "..."}]')
    edge_cases: _SomeTexts = Field(description="a list of one or more cases")
    disagreement_risk: _RiskLevel | _Risk = Field(
        description='{"level": "low", "notes": "..."}, with low, medium or high'
    )
    tags: list[_Text] = Field([], description="a list of words")
    score_levels: dict[Any, Any] = Field({}, description="an object of scores and what earns them")
    version: Any = None
    rubric_version: Any = None
    parent_criterion_id: Any = None
    policy_source: Any = None
    data_source: Any = None
    notes: Any = None
    disable: Any = None
    parent_id: Any = None


class _JudgeContract(_Open):
    instruction: _Text
    output_format: Literal["json", "score", "label"]


class _Provenance(_Open):
    source: _Text
    created_by: _Text
    created_at: _Text
    synthetic: bool


class _SpecRubric(_Closed):
    version: Literal["auraone-rubric-v1"]
    rubric_id: _Text = Field(description="some text")
    judge_prompt_contract: _JudgeContract = Field(
        description="an object with `instruction`, and `output_format` as json, score or label"
    )
    provenance: _Provenance = Field(
        description="an object with `source`, `created_by`, `created_at`, and `synthetic` as true or false"
    )
    tie_break_rule: _TieBreak = "none"
    criteria: Any = None
    label: Any = None
    description: Any = None


class _Anchor(_Closed):
    value: Any
    label: Any
    description: Any = None


class _SpecCriterion(_Open):
    criterion_id: str = Field(pattern=r"^[A-Za-z0-9_.-]+$", description="an id of letters, digits and `_.-`")
    label: _Text = Field(description="some text")
    scale_type: Literal["binary", "ordinal", "likert", "continuous"]
    weight: float = Field(1, gt=0, description="a number above 0")
    anchors: list[_Anchor] = Field(
        min_length=2, description="two or more objects of `value`, `label` and perhaps `description`"
    )
    tie_break_rule: _TieBreak = "none"
    examples: list[dict[Any, Any]] = Field([], description="a list of objects")


def schema_problems(draft: Draft) -> Iterator[Problem]:
    """The defects in fields, and what else the file's format does not allow. No value is reported twice."""
    yield from draft.defects["field"]
    schema: type[Model]
    if draft.format == "evalkit":
        format, schema = "EvalKit", EvalKitRow
    elif draft.format == "rubric-spec":
        format, schema = "rubric-spec", _SpecCriterion
        yield from _violations(format, _SpecRubric, draft.top, None)
    else:
        return
    reported = {(defect.entry, defect.words) for defect in draft.all_defects()}
    for entry in draft.entries:
        for problem in _violations(format, schema, entry.record, entry):
            if (entry, problem.words) not in reported:
                yield problem


def _violations(format: str, schema: type[Model], record: Record, entry: Entry | None) -> Iterator[Problem]:
    """One problem for each key of the record that is absent, invalid or unknown."""
    for key in _keys_at_fault(schema, record):
        field = schema.model_fields.get(key)
        if field is None:
            yield Problem(entry, f"{format} has no field {quote(key)}", key, suggest(key, schema.model_fields), key=key)
            continue
        expected = field.description or "one of " + ", ".join(get_args(field.annotation))
        value = record.get(key)
        if value is None:
            yield Problem(entry, f"{format} requires `{key}`", key, f"Add it, as {expected}", key=key)
        else:
            message = f"`{key}` is {quote(value)}, which {format} does not allow"
            yield Problem(entry, message, str(value), f"Write {expected}", key=key)


def _keys_at_fault(schema: type[Model], record: Record) -> list[str]:
    """The schema's own fields come first, in its order. One that is null counts as absent."""
    fields = schema.model_fields
    try:
        schema.model_validate({key: value for key, value in record.items() if value is not None or key not in fields})
    except ValidationError as error:
        keys = {str(details["loc"][0]) for details in error.errors()}
        return [name for name in fields if name in keys] + sorted(keys - fields.keys())
    return []
