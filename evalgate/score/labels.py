"""Weighted scores from a rubric and labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from math import fsum

from evalgate.errors import EvalgateError
from evalgate.files.source import Input
from evalgate.model.row import PASS_THRESHOLD, Row
from evalgate.rubric.formats import read_rubric
from evalgate.rubric.model import PLACES, Criterion, Rubric, score_of
from evalgate.score.label_scores import CriterionScore, LabelScores, MissingScore, OutputScore, ScoreSummary
from evalgate.score.marks import Mark, MarkedOutput, Sheet
from evalgate.score.matching import read_marks
from evalgate.score.outputs import Response


@dataclass(frozen=True, eq=False)
class _Share:
    """A criterion with the points that it is worth, which depend on the other criteria that apply."""

    criterion: Criterion
    points: float


def score_labels(
    rubric: Rubric | Input, responses: Input | None, labels: Input, *, pass_threshold: float | None = None
) -> LabelScores:
    """Each output's score. A missing label counts against it: a merit as not met, a fault as committed."""
    if not isinstance(rubric, Rubric):
        rubric = read_rubric(rubric)
    if pass_threshold is None:
        pass_threshold = PASS_THRESHOLD
    outputs = list(score_outputs(rubric, read_marks(rubric, responses, labels), pass_threshold))
    return LabelScores(
        outputs=outputs,
        pass_threshold=pass_threshold,
        rubric_digest=rubric.scoring_digest(),
        summary=_summary(rubric, outputs),
    )


def label_rows(rubric: Rubric, responses: Input | None, labels: Input) -> list[Row]:
    """A run for the gate. An output that lacks a label has no `score`, and no `criteria` to rescore it from."""
    rows = []
    for output in read_marks(rubric, responses, labels):
        response = output.response or Response()
        row = response.unscored_row((output.id, output.trial), response.output, response.expected)
        row.criteria = _normalized_marks(output)
        if row.criteria is not None:
            row.score = rubric.rescore(row.criteria)
        if row.score != 1 and not row.error:
            row.reason = _reason(output.sheet, tuple(output.marks))
        rows.append(row)
    return rows


# Most outputs share their marks with others.
@lru_cache(maxsize=4096)
def _reason(sheet: Sheet, marks: tuple[Mark | None, ...]) -> str | None:
    """A line for each criterion that cost points or has no label, with its rationale."""
    return "\n".join(filter(None, map(_shortfall, sheet.criteria, marks))) or None


def _shortfall(criterion: Criterion, mark: Mark | None) -> str | None:
    if mark is None:
        return f"{criterion.id}: no label"
    is_fault = criterion.weight < 0
    if mark.score is None or not criterion.weight or mark.score == (criterion.low if is_fault else criterion.high):
        return None
    if mark.score in (criterion.low, criterion.high):
        verdict = "committed" if is_fault else "not met"
    else:
        verdict = f"{mark.score:.3g} of {criterion.high:g}"
    return f"{criterion.id}: {verdict}. {mark.rationale}" if mark.rationale else f"{criterion.id}: {verdict}"


def _normalized_marks(output: MarkedOutput) -> dict[str, float | None] | None:
    """Each criterion's value from 0 to 1, unless a label is missing."""
    values = {}
    for key, criterion, mark in zip(output.sheet.keys, output.sheet.criteria, output.marks, strict=True):
        if mark is None:
            return None
        values[key] = None if mark.score is None else criterion.normalized(mark.score)
    return values


def score_outputs(rubric: Rubric, outputs: Iterable[MarkedOutput], pass_threshold: float) -> Iterator[OutputScore]:
    if not 0 <= pass_threshold <= 1:
        raise EvalgateError(f"the pass threshold is {pass_threshold}", "Give one from 0 to 1")
    # Most outputs agree on which criteria apply.
    shares_of = lru_cache(maxsize=4096)(partial(_shares, rubric))
    for output in outputs:
        applies = tuple([mark is None or mark.score is not None for mark in output.marks])
        shares, possible = shares_of(output.sheet, applies)
        yield _output_score(output, shares, possible, pass_threshold)


def _shares(rubric: Rubric, sheet: Sheet, applies: tuple[bool, ...]) -> tuple[list[_Share], float]:
    """The share of each slot, and the points possible."""
    applicable = [key for key, does_apply in zip(sheet.keys, applies, strict=True) if does_apply]
    points, possible = rubric.weigh(applicable)
    return [_Share(criterion, points.get(criterion.key, 0.0)) for criterion in sheet.criteria], possible


def _output_score(output: MarkedOutput, shares: list[_Share], possible: float, pass_threshold: float) -> OutputScore:
    criteria, earned, missing = [], [], []
    for criterion, points in map(_entry, shares, output.marks):
        criteria.append(criterion)
        earned.append(points)
        if criterion.status == "missing":
            missing.append(criterion.criterion_id)
    total = fsum(earned)
    error = output.response.crash if output.response else None
    score = 0.0 if error else score_of(total, possible)
    passed = None if score is None else score >= pass_threshold and not error
    return OutputScore(
        applicable_weight=round(possible, PLACES),
        criteria=criteria,
        error=error,
        item_id=output.sheet.item,
        missing_criteria=missing,
        output_id=output.id,
        passed=passed,
        score=score,
        trial=output.trial,
        weighted_points=round(total, PLACES),
    )


# Outputs that share a mark can share its entry.
@lru_cache(maxsize=4096)
def _entry(share: _Share, mark: Mark | None) -> tuple[CriterionScore | MissingScore, float]:
    """A criterion's entry in the result, and its points before rounding."""
    criterion = share.criterion
    if mark is None:
        points = min(share.points, 0.0)
        missing = MissingScore(
            criterion_id=criterion.id, weight=criterion.weight, weighted_points=round(points, PLACES)
        )
        return missing, points
    if mark.score is None:
        excused = CriterionScore(
            criterion_id=criterion.id,
            normalized_score=None,
            rationale=mark.rationale,
            reviewers=mark.reviewer_count,
            status="not_applicable",
            weight=criterion.weight,
            weighted_points=0.0,
        )
        return excused, 0.0
    value = criterion.normalized(mark.score)
    # Adding zero turns the -0.0 of a fault that was not committed into 0.0.
    points = share.points * value + 0.0
    scored = CriterionScore(
        criterion_id=criterion.id,
        max_score=criterion.high,
        min_score=criterion.low or None,
        normalized_score=round(value, PLACES),
        rationale=mark.rationale,
        raw_score=mark.score,
        reviewers=mark.reviewer_count,
        status="scored",
        weight=criterion.weight,
        weighted_points=round(points, PLACES),
    )
    return scored, points


def _summary(rubric: Rubric, outputs: list[OutputScore]) -> ScoreSummary:
    scores = [output.score for output in outputs if output.score is not None]
    passed = sum(output.passed is True for output in outputs)
    unclipped = [output.weighted_points / output.applicable_weight for output in outputs if output.applicable_weight]
    return ScoreSummary(
        average_score=_mean(scores),
        average_unclipped_score=_mean(unclipped) if min(unclipped, default=0) < 0 else None,
        criterion_count=len(rubric.leaves),
        missing_label_count=sum(len(output.missing_criteria) for output in outputs),
        pass_rate=round(passed / len(scores), PLACES) if scores else None,
        passed_outputs=passed,
        scored_outputs=len(scores),
        unscored_outputs=len(outputs) - len(scores),
    )


def _mean(values: list[float]) -> float | None:
    return round(fsum(values) / len(values), PLACES) if values else None
