"""Which reviewers and criteria changed, and when."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeVar

from evalgate.model.label import DEFAULT_CRITERION
from evalgate.qa.drift_result import STATUSES, Change, CriterionDrift, Drift, ReviewerDrift
from evalgate.report.document import Block, Chart, Document, Paragraph, Point, Table, figure
from evalgate.report.qa_figures import criterion_name, notes, why_undefined
from evalgate.text import count, quote

_AnyChange = TypeVar("_AnyChange", bound=Change)

_COLUMNS = ("Status", "Began at", "Against", "Score", "p")
_MOST_LINES = 8


def document(result: Drift) -> Document:
    reviewers, criteria = _worst_first(result.reviewer_drift), _worst_first(result.criterion_instability)
    reviewer_rows = [_row(quote(name), change, change.drift_score) for name, change in reviewers]
    criterion_rows = [_row(criterion_name(name), change, change.instability_score) for name, change in criteria]
    blocks: list[Block] = [
        *(Paragraph(story, "warn") for story in _stories(reviewers, criteria)[:_MOST_LINES]),
        Table(["Reviewer", *_COLUMNS], reviewer_rows),
        Table(["Criterion", *_COLUMNS], criterion_rows),
        *_chart("bias", reviewers[:_MOST_LINES]),
        *_chart("error", reviewers[:_MOST_LINES]),
        *notes(why_undefined("p_value", "test", reviewers) + _untested_criteria(result) + result.limitations),
    ]
    scope = f"{len(result.batches):,} batches, {quote(result.batches[0])} to {quote(result.batches[-1])}"
    return Document(f"Drift: {_headline(result)} over {scope}", blocks, result.level)


def _headline(result: Drift) -> str:
    if result.batch_warnings:
        return count(len(result.batch_warnings), "warning")
    if not result.tested_reviewers():
        return "too little to test"
    if result.doubtful_reviewers():
        return f"inconclusive for {count(len(result.doubtful_reviewers()), 'reviewer')}"
    return "none found"


def _worst_first(changes: Mapping[str, _AnyChange]) -> list[tuple[str, _AnyChange]]:
    def seriousness(entry: tuple[str, Change]) -> tuple[int, float]:
        change = entry[1]
        return STATUSES.index(change.status), 1 if change.p_value is None else change.p_value

    return sorted(changes.items(), key=seriousness)


def _row(name: str, change: Change, score: float | None) -> list[str]:
    is_tiny = change.p_value is not None and change.p_value < 0.001
    began_at = quote(change.began_at) if change.began_at else ""
    p_value = "<0.001" if is_tiny else figure(change.p_value)
    return [name, change.status, began_at, change.reference or "", figure(score, spec=".2f"), p_value]


def _stories(reviewers: list[tuple[str, ReviewerDrift]], criteria: list[tuple[str, CriterionDrift]]) -> list[str]:
    """A sentence for each change. A criterion's is left out where a reviewer's may explain it."""
    stories = []
    if not any(change.status == "warning" for _, change in reviewers):
        for name, criterion in criteria:
            if _is_notable(criterion, criterion.instability_score):
                stories.append(_criterion_story(name, criterion))
    for name, reviewer in reviewers:
        if _is_notable(reviewer, reviewer.drift_score):
            stories.append(_reviewer_story(name, reviewer))
    return stories


def _is_notable(change: Change, score: float | None) -> bool:
    """Without a test, only a change of a whole typical error is worth a sentence."""
    return change.status != "stable" and (change.p_value is not None or (score or 0) >= 1)


def _reviewer_story(name: str, change: ReviewerDrift) -> str:
    bias, error = change.bias_delta or 0, change.error_delta or 0
    if error > abs(bias):
        movement = "strays further from"
    else:
        movement = "scores higher against" if bias > 0 else "scores lower against"
    story = f"{quote(name)} {movement} {change.reference}"
    if change.criterion_id:
        story += f" on {quote(change.criterion_id)}"
    return f"{story} {_when(change, change.timeline[-1].batch_id)}."


def _criterion_story(name: str, change: CriterionDrift) -> str:
    labels = "The labels" if name == DEFAULT_CRITERION else f"The labels on {quote(name)}"
    story = f"{labels} move against {change.reference} {_when(change)}."
    return f"{story} All may have drifted, or the items got harder." if change.began_at else story


def _when(change: Change, latest_batch: str | None = None) -> str:
    if change.began_at is None:
        return f"by {quote(change.to_batch)}, but {change.reason}"
    if change.began_at == change.to_batch:
        return f"in {quote(change.began_at)}"
    if change.to_batch == latest_batch:
        return f"from {quote(change.began_at)} on"
    return f"from {quote(change.began_at)} to {quote(change.to_batch)}"


def _untested_criteria(result: Drift) -> list[str]:
    """Why criteria have no test, unless no reviewer has one either."""
    if not result.tested_reviewers():
        return []
    reasons = {change.undefined.get("p_value") for change in result.criterion_instability.values()}
    return [f"No test of all reviewers together: {reason}." for reason in sorted(filter(None, reasons))]


def _chart(measure: Literal["bias", "error"], reviewers: list[tuple[str, ReviewerDrift]]) -> list[Chart]:
    lines: dict[str, Sequence[Point]] = {}
    for name, reviewer in reviewers:
        values = [(batch.batch_id, getattr(batch, measure)) for batch in reviewer.timeline]
        points = [Point(quote(batch_id), value) for batch_id, value in values if value is not None]
        if points:
            lines[quote(name)] = points
    return [Chart("lines", f"{measure.capitalize()} by batch, in typical errors", lines)] if lines else []
