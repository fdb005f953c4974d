"""Reviewers and criteria whose labels moved away from gold, or from peers, at some batch."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalgate.files.source import Input, Source
from evalgate.importers.labels.columns import Reading
from evalgate.importers.labels.read import read_labels
from evalgate.importers.labels.sheet import Layout
from evalgate.model.label import ITEM_NAMES, RATING_NAMES
from evalgate.qa.batches import order_batches
from evalgate.qa.drift_result import (
    BatchFigures,
    Change,
    CriterionDrift,
    CriterionWarning,
    Drift,
    ReviewerDrift,
    ReviewerWarning,
)
from evalgate.qa.drift_search import TOO_THIN, Outcome, criterion_outcomes, reviewer_outcomes
from evalgate.qa.figures import figure_of
from evalgate.qa.gaps import Gaps, Observations, gaps_from_gold, gaps_from_peers, gold_errors
from evalgate.qa.labels import LabelTable, join_batches, tell_outputs_apart
from evalgate.qa.scales import read_scores
from evalgate.stats.groups import Array, extremes, firsts, group_by, means, sums, varies
from evalgate.text import count, quote_some

_READING = Reading(
    fields=(
        *("criterion_id", "item_id", "reviewer_id", "batch_id", "timestamp", "item_group", "score", "gold_score"),
        "output_id",
    ),
    required=("item_id", "reviewer_id"),
    preferred={"item_id": ITEM_NAMES, "score": ("score", "value", *RATING_NAMES)},
)
_NO_REFERENCE = "fewer than two batches have gold or the label of a steady peer"
_TEXT = "the labels are text"
_RECOMMENDATIONS = {
    "warning": "review calibration examples",
    "stable": "continue monitoring",
    "inconclusive": "collect more batches, with gold or shared items",
}


def drift(
    labels: Input,
    *,
    reviewer_threshold: float = 0.35,
    criterion_threshold: float = 0.4,
    reviewers: Sequence[str] = (),
    criteria: Sequence[str] = (),
) -> Drift:
    """Test each reviewer and criterion for a change. The thresholds are the least that warns, in typical errors."""
    source = Source.of(labels)
    notes: list[str] = []
    columns = join_batches(source, read_labels(source, _READING, notes, Layout(reviewers, criteria)))
    notes += tell_outputs_apart(columns, "reviewer_id")
    table = LabelTable(source, columns)
    batch_names, batches = order_batches(table)
    observations = _observations(table, batches)
    if len(batch_names) < 2:
        remedy = "Give each row a `batch_id` or `timestamp`, with at least two values between them"
        raise source.error("has only one batch", remedy)
    gold, peers = gaps_from_gold(observations), gaps_from_peers(observations)

    outcomes = reviewer_outcomes(gold, peers, reviewer_threshold)
    timelines = _timelines(observations, gold, peers, batch_names)
    by_reviewer = {}
    for code, name in enumerate(table["reviewer_id"].names):
        by_reviewer[name] = ReviewerDrift(timeline=timelines.get(code, []))
        _describe_reviewer(by_reviewer[name], outcomes.get(code), batch_names, table["criterion_id"].names)
    if _has_lone_peers(outcomes, peers):
        notes.append("Two reviewers who only have each other as peers both get the warning if one drifts.")

    outcomes = criterion_outcomes(gold, peers, criterion_threshold)
    by_criterion = {}
    for code, name in enumerate(table["criterion_id"].names):
        by_criterion[name] = _criterion_drift(outcomes.get(code), batch_names)

    result = Drift(
        batches=batch_names,
        reviewer_drift=by_reviewer,
        criterion_instability=by_criterion,
        batch_warnings=[
            *(ReviewerWarning(id=name, **dict(by_reviewer[name])) for name in _warned(by_reviewer)),
            *(CriterionWarning(id=name, **dict(by_criterion[name])) for name in _warned(by_criterion)),
        ],
        limitations=notes,
    )
    _add_limitations(result, table, observations)
    return result


def _observations(table: LabelTable, batches: Array) -> Observations:
    """The labels that have a score, with an identical row counted once."""
    (scores, gold), scales = read_scores(table, ["score", "gold_score"])
    criteria, items, reviewers = (table[field].codes for field in ("criterion_id", "item_id", "reviewer_id"))
    units = group_by(criteria, items)
    # An id that comes back to the same reviewer is another item, or the same one on another occasion.
    comes_back = sums(units, varies(group_by(units, reviewers), batches)) > 0
    units = group_by(units, np.where(comes_back[units], batches, 0))
    # An item's gold needs to stand on only one of its rows.
    low, high = extremes(units, gold)
    gold = np.where((low == high)[units], low[units], gold)

    groups = table["item_group"]
    is_ungrouped = np.array([name is None for name in groups.names])[groups.codes]
    clusters = group_by(batches, groups.codes, np.where(is_ungrouped, items, 0))
    is_text = np.array([scale.is_text for scale in scales])[criteria]
    # Criteria that are written for one item say nothing about time by themselves, and so share a scale.
    gap_scales = group_by(is_text, np.where(varies(criteria, batches), criteria, -1))
    rows = firsts(group_by(units, reviewers, scores))
    rows = rows[~np.isnan(scores[rows])]
    return Observations(criteria, gap_scales, units, clusters, reviewers, batches, scores, gold, is_text).take(rows)


def _describe(change: Change, outcome: Outcome | None, batch_names: list[str]) -> None:
    """Fill in what reviewers and criteria have in common."""
    if outcome is None:
        change.reason = _NO_REFERENCE
        change.mark_undefined(_NO_REFERENCE, "p_value", "mean_score_delta")
        return
    finding = outcome.finding
    change.status, change.reason, change.reference = outcome.status, outcome.reason, finding.gaps.reference
    change.record("p_value", np.nan if outcome.p_value is None else outcome.p_value, TOO_THIN)
    change.record("mean_score_delta", finding.change(finding.gaps.labels.numbers), _TEXT)
    change.from_batch = batch_names[finding.gaps.labels.batches.min()]
    change.to_batch = batch_names[finding.shift.last_batch]
    if outcome.status == "warning":
        change.began_at = batch_names[finding.shift.first_batch]


def _describe_reviewer(
    reviewer: ReviewerDrift, outcome: Outcome | None, batch_names: list[str], criterion_names: list[str]
) -> None:
    _describe(reviewer, outcome, batch_names)
    reviewer.recommendation = _RECOMMENDATIONS[reviewer.status]
    if outcome is None:
        reviewer.mark_undefined(_NO_REFERENCE, "drift_score", "bias_delta", "error_delta", "gold_error_delta")
        return
    finding = outcome.finding
    reviewer.drift_score = figure_of(finding.score)
    reviewer.record("bias_delta", finding.change(finding.gaps.bias), _TEXT)
    reviewer.error_delta = figure_of(finding.change(finding.gaps.error))
    reviewer.record("gold_error_delta", finding.change(gold_errors(finding.gaps.labels)), "there is no gold")
    if finding.criterion is not None:
        reviewer.criterion_id = criterion_names[finding.criterion]


def _criterion_drift(outcome: Outcome | None, batch_names: list[str]) -> CriterionDrift:
    criterion = CriterionDrift()
    _describe(criterion, outcome, batch_names)
    if outcome is None:
        criterion.mark_undefined(_NO_REFERENCE, "instability_score", "spread_delta")
    else:
        criterion.instability_score = figure_of(outcome.finding.score)
        criterion.spread_delta = figure_of(outcome.finding.change(outcome.finding.gaps.error))
    return criterion


def _warned(changes: Mapping[str, Change]) -> list[str]:
    """The names that have a warning, the clearest first."""
    names = [name for name, change in changes.items() if change.status == "warning"]
    return sorted(names, key=lambda name: changes[name].p_value or 0)


def _has_lone_peers(outcomes: dict[int, Outcome], peers: Gaps) -> bool:
    """Whether a reviewer who is warned against peers shares items with only one other."""
    for outcome in outcomes.values():
        gaps = outcome.finding.gaps
        if outcome.status == "warning" and gaps.reference == "peers":
            team = peers.labels.reviewers[np.isin(peers.labels.units, gaps.labels.units)]
            if len(np.unique(team)) == 2:
                return True
    return False


def _timelines(
    observations: Observations, gold: Gaps, peers: Gaps, batch_names: list[str]
) -> dict[int, list[BatchFigures]]:
    """Each reviewer's figures for each of their batches."""
    batch_count = len(batch_names)
    cells, gold_cells, peer_cells = (
        labels.reviewers * batch_count + labels.batches for labels in (observations, gold.labels, peers.labels)
    )
    gap_cells, counts = np.append(gold_cells, peer_cells), sums(cells)
    mean_scores = _known_means(cells, observations.numbers, len(counts))
    biases = _known_means(gap_cells, np.append(gold.bias, peers.bias), len(counts))
    errors = _known_means(gap_cells, np.append(gold.error, peers.error), len(counts))

    timelines: dict[int, list[BatchFigures]] = {}
    for cell in np.flatnonzero(counts).tolist():
        reviewer, batch = divmod(cell, batch_count)
        figures = BatchFigures(
            batch_id=batch_names[batch],
            count=int(counts[cell]),
            mean_score=figure_of(mean_scores[cell]),
            bias=figure_of(biases[cell]),
            error=figure_of(errors[cell]),
        )
        timelines.setdefault(reviewer, []).append(figures)
    return timelines


def _known_means(cells: Array, values: Array, size: int) -> Array:
    is_known = ~np.isnan(values)
    return means(cells[is_known], values[is_known], size)


def _add_limitations(result: Drift, table: LabelTable, observations: Observations) -> None:
    left_out = len(table.lines) - len(observations.scores)
    if left_out:
        result.limitations.append(f"Left out {count(left_out, 'empty or repeated label')}.")
    if not table["item_group"].is_empty:
        result.limitations.append("The items of one `item_group` in a batch count as one.")
    unchecked = result.unchecked_lately()
    if unchecked:
        result.limitations.append(f"The latest labels of {quote_some(unchecked)} have no gold or peer to compare with.")
