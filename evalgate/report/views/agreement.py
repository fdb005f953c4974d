"""How far reviewers agree."""

from evalgate.files.write import to_csv
from evalgate.model.label import DEFAULT_CRITERION
from evalgate.qa.agreement_result import Agreement, CriterionAgreement, Dispute
from evalgate.report.document import Block, Chart, Document, Heading, Point, Table, figure
from evalgate.report.qa_figures import criterion_name, lowest_first, notes, section, why_undefined, with_interval
from evalgate.text import count, quote

_COEFFICIENTS = {
    "krippendorff_alpha": "Krippendorff's alpha",
    "percent_agreement": "Percent agreement",
    "cohen_kappa": "Cohen's kappa",
    "linear_kappa": "Cohen's kappa, linear",
    "quadratic_kappa": "Cohen's kappa, quadratic",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
}
_DISPUTES_SHOWN = 10


def document(result: Agreement) -> Document:
    criteria = sorted(result.per_criterion.items(), key=lambda entry: lowest_first(entry[1].krippendorff_alpha))
    blocks: list[Block] = [
        _overall_table(result),
        Heading("Criteria"),
        *_criteria_blocks(criteria),
        Heading("Reviewers"),
        _reviewers_table(result),
        *_disputes_section(result),
        *notes(why_undefined("krippendorff_alpha", "alpha", criteria) + result.limitations),
    ]
    scope = f"{count(result.reviewer_count, 'reviewer')} on {count(result.item_count, 'item')}"
    return Document(f"Agreement: alpha {figure(result.krippendorff_alpha)} among {scope}", blocks)


def _overall_table(result: Agreement) -> Table:
    rows = []
    for statistic, label in _COEFFICIENTS.items():
        if getattr(result, statistic) is not None:
            rows.append([label, with_interval(result, statistic)])
    if result.adjudication_rate is not None:
        rows.append(["Items adjudicated", f"{result.adjudication_rate:.1%}"])
    heading = "Mean over criteria" if len(result.per_criterion) > 1 else "Statistic"
    return Table([heading, "Value (95% interval)"], rows)


def _criteria_blocks(criteria: list[tuple[str, CriterionAgreement]]) -> list[Block]:
    points, rows = [], []
    for name, criterion in criteria:
        if criterion.krippendorff_alpha is not None:
            interval = criterion.intervals.get("krippendorff_alpha")
            points.append(Point(criterion_name(name), criterion.krippendorff_alpha, interval))
        rows.append(
            [
                criterion_name(name),
                criterion.level,
                f"{criterion.item_count:,}",
                with_interval(criterion, "krippendorff_alpha"),
                figure(criterion.percent_agreement),
                figure(criterion.gwet_ac1),
                figure(criterion.icc.icc_1_1 if criterion.icc else None),
            ]
        )
    return [
        Chart("intervals", "Krippendorff's alpha", {"alpha": points}),
        Table(["Criterion", "Level", "Items", "Alpha", "Agreement", "AC1", "ICC(1,1)"], rows),
    ]


def _reviewers_table(result: Agreement) -> Table:
    rows = []
    for name, reviewer in sorted(
        result.per_reviewer.items(), key=lambda entry: lowest_first(entry[1].alpha_with_peers)
    ):
        alpha, agreement_rate = with_interval(reviewer, "alpha_with_peers"), with_interval(reviewer, "agreement_rate")
        rows.append([quote(name), f"{reviewer.total_annotations:,}", alpha, agreement_rate])
    return Table(["Reviewer", "Labels", "Alpha with peers", "Agreement with peers"], rows)


def _disputes_section(result: Agreement) -> list[Block]:
    rows = []
    for dispute in result.needs_adjudication[:_DISPUTES_SHOWN]:
        rows.append([quote(dispute.item_id), criterion_name(dispute.criterion_id), quote(_labels(dispute))])
    title = f"To adjudicate first, of {count(result.disputed_count, 'open disagreement')}"
    return section(title, ["Item", "Criterion", "Labels"], rows)


def _disputes_csv(result: Agreement) -> bytes:
    rows = []
    for dispute in result.needs_adjudication:
        criterion = None if dispute.criterion_id == DEFAULT_CRITERION else dispute.criterion_id
        rows.append(dict(dispute) | {"criterion_id": criterion, "labels": _labels(dispute)})
    return to_csv(list(Dispute.model_fields), rows)


def _labels(dispute: Dispute) -> str:
    return ", ".join(f"{reviewer}: {label}" for reviewer, label in dispute.labels.items())


FORMATS = {"csv": _disputes_csv}
