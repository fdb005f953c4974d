"""Views of agreement and drift."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from evalgate.report.document import Block, Chart, Document, Heading, Paragraph, Point, Table, figure
from evalgate.report.qa_datasets import notes
from evalgate.text import count, quote, quote_some

if TYPE_CHECKING:
    from evalgate.qa.agreement import Agreement
    from evalgate.qa.drift import CriterionDrift, Drift, ReviewerDrift
    from evalgate.qa.figures import Figures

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


def shown(figures: Figures | None, name: str, spec: str = ".3f") -> str:
    """A statistic with its interval."""
    return figure(None) if figures is None else figure(getattr(figures, name), figures.intervals.get(name), spec)


def lowest_first(value: float | None) -> tuple[bool, float]:
    return value is not None, value or 0


def criterion_name(name: str) -> str:
    return "all" if name == "__default__" else quote(name)


def reasons(statistic: str, label: str, named: Iterable[tuple[str, Figures]]) -> list[str]:
    """A sentence for each reason that a statistic is undefined."""
    found: dict[str, list[str]] = {}
    for name, figures in named:
        if reason := figures.undefined.get(statistic):
            found.setdefault(reason, []).append(name)
    return [f"No {label} for {quote_some(list(dict.fromkeys(names)))}: {reason}." for reason, names in found.items()]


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
    blocks: list[Block] = [Paragraph(_story(name, one), "warn") for name, one in reviewers[:_LINES] if one.began_at]
    blocks.append(Table(["Reviewer", *columns], [row(quote(name), one, one.drift_score) for name, one in reviewers]))
    blocks.append(
        Table(
            ["Criterion", *columns], [row(criterion_name(name), one, one.instability_score) for name, one in criteria]
        )
    )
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


def _story(name: str, one: ReviewerDrift) -> str:
    bias, error = one.bias_delta or 0, one.error_delta or 0
    how = (
        "strays further from" if error > abs(bias) else "scores higher against" if bias > 0 else "scores lower against"
    )
    where = f" on {quote(one.criterion_id)}" if one.criterion_id else ""
    until = "on" if one.to_batch == one.timeline[-1].batch_id else f"to {quote(one.to_batch)}"
    return f"{quote(name)} {how} {one.reference}{where} from {quote(one.began_at)} {until}."
