"""Views of agreement and drift."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalgate.report.document import Block, Chart, Document, Heading, Paragraph, Point, Table, figure
from evalgate.report.qa_figures import criterion_name, lowest_first, notes, reasons, shown
from evalgate.text import count, quote

if TYPE_CHECKING:
    from evalgate.qa.agreement import Agreement
    from evalgate.qa.drift import CriterionDrift, Drift, ReviewerDrift

_COEFFICIENTS = {
    "krippendorff_alpha": "Krippendorff's alpha",
    "percent_agreement": "Percent agreement",
    "cohen_kappa": "Cohen's kappa",
    "linear_kappa": "Cohen's kappa, linear",
    "quadratic_kappa": "Cohen's kappa, quadratic",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
}
_STATUSES = ("warning", "inconclusive", "stable")
_LINES = 8


def agreement_document(result: Agreement) -> Document:
    criteria = sorted(result.per_criterion.items(), key=lambda entry: lowest_first(entry[1].krippendorff_alpha))
    reviewers = sorted(result.per_reviewer.items(), key=lambda entry: lowest_first(entry[1].alpha_with_peers))
    overall = [
        [label, shown(result, name)] for name, label in _COEFFICIENTS.items() if getattr(result, name) is not None
    ]
    if result.adjudication_rate is not None:
        overall.append(["Items adjudicated", f"{result.adjudication_rate:.1%}"])
    by_criterion = [
        [
            criterion_name(name),
            one.level,
            f"{one.item_count:,}",
            shown(one, "krippendorff_alpha"),
            *map(figure, (one.percent_agreement, one.gwet_ac1, one.icc.icc_1_1 if one.icc else None)),
        ]
        for name, one in criteria
    ]
    points = [
        Point(criterion_name(name), one.krippendorff_alpha, one.intervals.get("krippendorff_alpha"))
        for name, one in criteria
        if one.krippendorff_alpha is not None
    ]
    by_reviewer = [
        [quote(name), f"{one.total_annotations:,}", shown(one, "alpha_with_peers"), shown(one, "agreement_rate")]
        for name, one in reviewers
    ]
    blocks: list[Block] = [
        Table(["Mean over criteria" if criteria[1:] else "Statistic", "Value (95% interval)"], overall),
        Heading("Criteria"),
        Chart("intervals", "Krippendorff's alpha", {"alpha": points}),
        Table(["Criterion", "Level", "Items", "Alpha", "Agreement", "AC1", "ICC(1,1)"], by_criterion),
        Heading("Reviewers"),
        Table(["Reviewer", "Labels", "Alpha with peers", "Agreement with peers"], by_reviewer),
    ]
    if disputes := result.needs_adjudication[:10]:
        rows = [
            [quote(one.item_id), criterion_name(one.criterion_id), quote(", ".join(map(": ".join, one.labels.items())))]
            for one in disputes
        ]
        blocks.append(Heading(f"To adjudicate first, of {count(result.disputed_count, 'open disagreement')}"))
        blocks.append(Table(["Item", "Criterion", "Labels"], rows))
    scope = f"{count(result.reviewer_count, 'reviewer')} on {count(result.item_count, 'item')}"
    closing = notes(reasons("krippendorff_alpha", "alpha", criteria) + result.limitations)
    return Document(f"Agreement: alpha {figure(result.krippendorff_alpha)} among {scope}", blocks + closing)


def drift_document(result: Drift) -> Document:
    def worst_first(entry: tuple[str, ReviewerDrift | CriterionDrift]) -> tuple[int, float]:
        return _STATUSES.index(entry[1].status), 1 if entry[1].p_value is None else entry[1].p_value

    def row(name: str, change: ReviewerDrift | CriterionDrift, score: float | None) -> list[str]:
        p_value = "<0.001" if change.p_value is not None and change.p_value < 0.001 else figure(change.p_value)
        began = quote(change.began_at) if change.began_at else ""
        return [name, change.status, began, change.reference or "", figure(score, spec=".2f"), p_value]

    reviewers = sorted(result.reviewer_drift.items(), key=worst_first)
    criteria = sorted(result.criterion_instability.items(), key=worst_first)
    columns = ["Status", "Began at", "Against", "Score", "p"]
    stories = [_reviewer_story(name, one) for name, one in reviewers if one.status != "stable" and one.drift_score]
    if not any(one.began_at for _, one in reviewers):
        stories += [_criterion_story(name, one) for name, one in criteria if one.began_at]
    blocks: list[Block] = [
        *(Paragraph(story, "warn") for story in stories[:_LINES]),
        Table(["Reviewer", *columns], [row(quote(name), one, one.drift_score) for name, one in reviewers]),
        Table(["Criterion", *columns], [row(criterion_name(key), one, one.instability_score) for key, one in criteria]),
    ]
    for field in ("bias", "error"):
        lines = {
            quote(name): [
                Point(quote(at.batch_id), getattr(at, field)) for at in one.timeline if getattr(at, field) is not None
            ]
            for name, one in reviewers[:_LINES]
        }
        if any(lines.values()):
            series = {name: points for name, points in lines.items() if points}
            blocks.append(Chart("lines", f"{field.capitalize()} by batch, in typical errors", dict(series)))
    blocks += notes(reasons("p_value", "test", reviewers) + result.limitations)
    scope = f"{len(result.batches):,} batches, {quote(result.batches[0])} to {quote(result.batches[-1])}"
    if result.batch_warnings:
        return Document(f"Drift: {count(len(result.batch_warnings), 'warning')} over {scope}", blocks, "warn")
    if all(one.p_value is None for _, one in reviewers):
        return Document(f"Drift: too little to test over {scope}", blocks, "warn")
    return Document(f"Drift: none found over {scope}", blocks, "pass")


def _reviewer_story(name: str, one: ReviewerDrift) -> str:
    bias, error = one.bias_delta or 0, one.error_delta or 0
    how = "scores higher against" if bias > 0 else "scores lower against"
    where = f" on {quote(one.criterion_id)}" if one.criterion_id else ""
    story = f"{quote(name)} {'strays further from' if error > abs(bias) else how} {one.reference}{where}"
    if one.began_at is None:
        return f"{story} by {quote(one.to_batch)}, but on too few items to tell from chance."
    return f"{story} {_when(one, one.timeline[-1].batch_id)}."


def _criterion_story(name: str, one: CriterionDrift) -> str:
    where = "" if name == "__default__" else f" on {quote(name)}"
    return (
        f"The labels{where} move against {one.reference} {_when(one)}. All may have drifted, or the items got harder."
    )


def _when(change: ReviewerDrift | CriterionDrift, latest: str | None = None) -> str:
    if change.began_at == change.to_batch:
        return f"in {quote(change.began_at)}"
    return f"from {quote(change.began_at)} " + ("on" if change.to_batch == latest else f"to {quote(change.to_batch)}")
