"""Weighted scores from a rubric and labels. Fields are in alphabetical order, as EvalKit writes its own."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import fsum
from typing import Any, Literal

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files.source import Input
from evalgate.model.row import PASS_THRESHOLD, Row
from evalgate.rubric.formats import read_rubric
from evalgate.rubric.model import PLACES, Criterion, Rubric, score_of
from evalgate.score.cases import CaseKey
from evalgate.score.label_files import Response
from evalgate.score.marks import Mark, Marked, Sheet
from evalgate.score.matching import read_marks

_NO_RESPONSE = Response()
_KNOWN_SCORES = 2048


class CriterionScore(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    criterion_id: str
    max_score: float | None = None
    min_score: float | None = None
    normalized_score: float | None
    rationale: str | msgspec.UnsetType | None = msgspec.UNSET
    raw_score: float | None = None
    reviewers: int | None = None
    status: Literal["scored", "not_applicable", "missing"]
    weight: float
    weighted_points: float


class OutputScore(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """`score` and `passed` are null when no criterion applies."""

    applicable_weight: float
    criteria: list[CriterionScore]
    error: str | None = None
    item_id: str | None = None
    missing_criteria: list[str]
    output_id: str
    passed: bool | None
    score: float | None
    trial: int | None = None
    weighted_points: float


class Summary(msgspec.Struct, kw_only=True, omit_defaults=True):
    average_score: float | None
    # Given when faults took some output below 0. HealthBench publishes this mean, cut off at 0.
    average_unclipped_score: float | None = None
    criterion_count: int
    missing_label_count: int
    pass_rate: float | None
    passed_outputs: int
    scored_outputs: int
    unscored_outputs: int = 0


class LabelScores(msgspec.Struct, kw_only=True):
    dataset_notice: str = "Scores aggregate the supplied labels, and are only as valid as those labels and the rubric."
    outputs: list[OutputScore]
    pass_threshold: float
    rubric_digest: str = ""
    schema_version: str = "auraone.evalkit.score.v0.1"
    summary: Summary


def score_labels(
    rubric: Rubric | Input, responses: Input | None, labels: Input, *, pass_threshold: float | None = None
) -> LabelScores:
    """Each output's score. A missing label counts against it: a merit as not met, a fault as committed."""
    rubric = rubric if isinstance(rubric, Rubric) else read_rubric(rubric)
    pass_threshold = PASS_THRESHOLD if pass_threshold is None else pass_threshold
    outputs = list(score_outputs(rubric, read_marks(rubric, responses, labels), pass_threshold))
    scores = [output.score for output in outputs if output.score is not None]
    passed = sum(output.passed is True for output in outputs)
    unclipped = [output.weighted_points / output.applicable_weight for output in outputs if output.applicable_weight]
    summary = Summary(
        average_score=_mean(scores),
        average_unclipped_score=_mean(unclipped) if min(unclipped, default=0) < 0 else None,
        criterion_count=len(rubric.leaves),
        missing_label_count=sum(len(output.missing_criteria) for output in outputs),
        pass_rate=round(passed / len(scores), PLACES) if scores else None,
        passed_outputs=passed,
        scored_outputs=len(scores),
        unscored_outputs=len(outputs) - len(scores),
    )
    return LabelScores(
        outputs=outputs, pass_threshold=pass_threshold, rubric_digest=rubric.scoring_digest(), summary=summary
    )


def label_rows(rubric: Rubric, responses: Input | None, labels: Input) -> list[Row]:
    """A run for the gate. An output that lacks a label has no `score`, and no `criteria` to rescore it from."""
    rows = []
    for (id, trial), output in read_marks(rubric, responses, labels):
        marks = output.combined()
        values = {
            key: None if mark.score is None else criterion.normalized(mark.score)
            for key, criterion, mark in zip(output.sheet.keys, output.sheet.criteria, marks, strict=True)
            if mark is not None
        }
        results: dict[str, Any] = {"score": rubric.rescore(values), "criteria": values} if all(marks) else {}
        response = output.response or _NO_RESPONSE
        rows.append(response.row(id, trial=trial, output=response.output, expected=response.expected, **results))
    return rows


def score_outputs(
    rubric: Rubric, marked: Iterable[tuple[CaseKey, Marked]], pass_threshold: float
) -> Iterator[OutputScore]:
    if not 0 <= pass_threshold <= 1:
        raise EvalgateError(f"the pass threshold is {pass_threshold}", "Give one from 0 to 1")

    # Outputs mostly agree on what applies, and labels take few values, so each case is worked out once.
    @lru_cache(maxsize=4096)
    def weigh(sheet: Sheet, excused: tuple[int, ...]) -> tuple[list[tuple[Criterion, float, dict[Any, Any]]], float]:
        left_out = set(excused)
        shares, possible = rubric.weigh(key for slot, key in enumerate(sheet.keys) if slot not in left_out)
        return [(c, shares.get(key, 0.0), {}) for key, c in zip(sheet.keys, sheet.criteria, strict=True)], possible

    for (id, trial), output in marked:
        marks = output.combined()
        columns, possible = weigh(output.sheet, tuple([i for i, m in enumerate(marks) if m and m.score is None]))
        criteria, earned, missing = [], [], []
        for (criterion, share, known), mark in zip(columns, marks, strict=True):
            case = mark.score if mark else "missing"
            if (found := known.get(case)) is None:
                found = _criterion_score(criterion, share, mark)
                if len(known) < _KNOWN_SCORES:
                    known[case] = found
            scored, points = found
            if mark is None:
                missing.append(criterion.id)
            elif mark.reviewers:
                scored = msgspec.structs.replace(scored, rationale=mark.rationale, reviewers=mark.reviewers)
            elif mark.rationale is not None:
                scored = msgspec.structs.replace(scored, rationale=mark.rationale)
            criteria.append(scored)
            earned.append(points)
        total = fsum(earned)
        error = output.response.crash if output.response else None
        score = 0.0 if error else score_of(total, possible)
        yield OutputScore(
            applicable_weight=round(possible, PLACES),
            criteria=criteria,
            error=error,
            item_id=output.sheet.item,
            missing_criteria=missing,
            output_id=id,
            passed=None if score is None else score >= pass_threshold and not error,
            score=score,
            trial=trial,
            weighted_points=round(total, PLACES),
        )


def _criterion_score(criterion: Criterion, share: float, mark: Mark | None) -> tuple[CriterionScore, float]:
    scored = CriterionScore(
        criterion_id=criterion.id, normalized_score=None, status="missing", weight=criterion.weight, weighted_points=0.0
    )
    points = min(share, 0.0)
    if mark is not None:
        scored.rationale, scored.status = None, "not_applicable"
        if mark.score is not None:
            value = criterion.normalized(mark.score)
            scored.status, scored.normalized_score, points = "scored", round(value, PLACES), share * value + 0.0
            scored.raw_score, scored.min_score, scored.max_score = mark.score, criterion.low or None, criterion.high
    scored.weighted_points = round(points, PLACES)
    return scored, points


def _mean(values: list[float]) -> float | None:
    return round(fsum(values) / len(values), PLACES) if values else None
