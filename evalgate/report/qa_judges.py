"""The view of a judge calibration."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalgate.report.document import Block, Chart, Document, Heading, Point, Table, figure
from evalgate.report.qa_figures import criterion_name, lowest_first, notes, reasons, shown
from evalgate.text import count, quote

if TYPE_CHECKING:
    from evalgate.qa.judges import JudgeCalibration


def judge_document(result: JudgeCalibration) -> Document:
    judges = sorted(result.against_gold, key=lambda one: (lowest_first(one.accuracy), lowest_first(one.spearman)))
    labelled = [one for one in judges if one.gold_count]
    points = [
        Point(one.name, one.accuracy, one.intervals.get("accuracy")) for one in judges if one.accuracy is not None
    ]
    blocks = _section(
        "Against gold",
        ["Judge", "Gold", "Null", "Accuracy", "Kappa", "Sensitivity", "Specificity"],
        [
            [
                one.name,
                f"{one.gold_count:,}",
                f"{one.null_count:,}",
                shown(one, "accuracy"),
                *map(figure, (one.cohen_kappa, one.sensitivity, one.specificity)),
            ]
            for one in labelled
            if one.accuracy is not None
        ],
    )
    blocks += [Chart("intervals", "Accuracy against gold", {"accuracy": points})] if points else []
    blocks += _section(
        "Scores against gold",
        ["Judge", "Gold", "Null", "Spearman", "Pearson", "Bias", "Mean error"],
        [
            [
                one.name,
                f"{one.gold_count:,}",
                f"{one.null_count:,}",
                shown(one, "spearman"),
                figure(one.pearson),
                figure(one.mean_bias, spec="+.3f"),
                figure(one.mae),
            ]
            for one in labelled
            if one.mae is not None
            and (len(one.recall_by_label) not in (1, 2) or one.pass_threshold is not None)
            and one.first_position_rate is None
        ],
    )
    blocks += _section(
        "Pass rate",
        ["Judge", "Corrected", "By the judge", "In the gold sample"],
        [
            [one.name, *(shown(one.pass_rate, name, ".1%") for name in ("corrected", "judge", "human"))]
            for one in judges
            if one.pass_rate
        ],
    )
    blocks += _section(
        "Position bias",
        ["Judge", "Same in both orders", "Chose the first shown"],
        [
            [one.name, shown(one, "position_consistency"), shown(one, "first_position_rate")]
            for one in sorted(judges, key=lambda one: lowest_first(one.position_consistency))
            if one.position_consistency is not None
        ],
    )
    blocks += _section(
        "Stability",
        ["Criterion", "Disagreement", "Prompt sensitivity", "Status"],
        [
            [
                criterion_name(name),
                figure(spread),
                figure(result.prompt_sensitivity[name]),
                "unstable" if name in result.unstable_criteria else "stable",
            ]
            for name, spread in sorted(
                result.per_criterion_disagreement.items(), key=lambda entry: entry[0] not in result.unstable_criteria
            )
            if spread is not None or result.prompt_sensitivity[name] is not None
        ],
    )
    pairs = sorted(result.pairwise_agreement.items(), key=lambda entry: lowest_first(entry[1]))
    blocks += _section("Between judges", ["Pair", "Agreement"], [[quote(pair), figure(share)] for pair, share in pairs])
    cut = sorted({one.pass_threshold for one in labelled if one.pass_threshold is not None})
    closing = [f"Scores of {threshold:g} or more count as a pass." for threshold in cut]
    closing += reasons("accuracy", "accuracy", [(one.judge_id, one) for one in judges if labelled])
    closing += reasons(
        "corrected", "corrected pass rate", [(one.judge_id, one.pass_rate) for one in judges if one.pass_rate]
    )
    title = f"Judges: {count(result.judge_count, 'judge')} on {count(result.item_count, 'item')}"
    return Document(title, blocks + notes(closing + result.limitations))


def _section(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Block]:
    return [Heading(title), Table(columns, rows)] if rows else []
