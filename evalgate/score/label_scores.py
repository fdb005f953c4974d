"""The result of scoring from labels. It is EvalKit's score payload, with the fields in its alphabetical order."""

from dataclasses import dataclass
from functools import partial
from operator import is_, not_
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from evalgate.model.result import Level, OwnText, Result
from evalgate.validation import Model

_Value = TypeVar("_Value")
# The JSON leaves such a field out when it is None.
_Optional = Annotated[_Value | None, Field(exclude_if=partial(is_, None))]


# There is one of these for each label, and a model would take eight times the memory.
@dataclass(frozen=True, slots=True, kw_only=True)
class CriterionScore:
    """A criterion that has a label. `raw_score` is on its scale, and `normalized_score` from 0 to 1."""

    criterion_id: str
    max_score: _Optional[float] = None
    # Only where it is not 0.
    min_score: _Optional[float] = None
    normalized_score: float | None
    rationale: str | None = None
    raw_score: _Optional[float] = None
    # Only where there are several.
    reviewers: _Optional[int] = None
    status: Literal["scored", "not_applicable"]
    weight: float
    weighted_points: float


@dataclass(frozen=True, slots=True, kw_only=True)
class MissingScore:
    """A criterion without a label, which counts as its worst value."""

    criterion_id: str
    normalized_score: None = None
    status: Literal["missing"] = "missing"
    weight: float
    weighted_points: float


class OutputScore(Model):
    """`score` and `passed` are null when no criterion applies."""

    applicable_weight: float
    criteria: list[CriterionScore | MissingScore]
    error: _Optional[str] = None
    item_id: _Optional[str] = None
    missing_criteria: list[str]
    output_id: str
    passed: bool | None
    score: float | None
    trial: _Optional[int] = None
    weighted_points: float


class ScoreSummary(Model):
    average_score: float | None
    # Only where faults took some output below 0. HealthBench publishes this mean, cut off at 0.
    average_unclipped_score: _Optional[float] = None
    criterion_count: int
    missing_label_count: int
    pass_rate: float | None
    passed_outputs: int
    scored_outputs: int
    unscored_outputs: int = Field(default=0, exclude_if=not_)


class LabelScores(Result):
    kind: Literal["label_scores"] = Field(default="label_scores", exclude=True)
    dataset_notice: OwnText = (
        "Scores aggregate the supplied labels, and are only as valid as those labels and the rubric."
    )
    outputs: list[OutputScore]
    pass_threshold: float
    rubric_digest: OwnText = ""
    schema_version: OwnText = "auraone.evalkit.score.v0.1"
    summary: ScoreSummary

    @property
    def level(self) -> Level:
        all_passed = self.summary.passed_outputs == len(self.outputs)
        return "pass" if all_passed and not self.summary.missing_label_count else "warn"
