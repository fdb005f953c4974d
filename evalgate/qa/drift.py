"""Reviewers and criteria whose labels moved away from gold, or from peers, at some batch."""

from collections.abc import Mapping
from typing import Any, ClassVar

import msgspec
import numpy as np

from evalgate.files.source import Input, Source
from evalgate.files.struct_rows import Id, read_rows
from evalgate.qa.drift_search import CRITERION_FALSE_ALARMS, MIN_ITEMS, REVIEWER_FALSE_ALARMS, Finding, Study
from evalgate.qa.figures import Figures, number
from evalgate.qa.labels import (
    CRITERION_NAMES,
    DEFAULT_CRITERION,
    GOLD_NAMES,
    ITEM_NAMES,
    REVIEWER_NAMES,
    SCORE_NAMES,
    Labels,
    aliases,
)
from evalgate.qa.ratings import BATCH_ALIASES
from evalgate.stats.groups import firsts, group_by, means, sums
from evalgate.text import quote_some

_UNTESTED = f"fewer than {MIN_ITEMS} items, or only one batch, have gold or the label of a steady peer"
_TESTED = ("p_value", "mean_score_delta")
_ADVICE = {
    "warning": "review calibration examples",
    "stable": "continue monitoring",
    "inconclusive": "collect more labels on gold or shared items",
}


class _Label(msgspec.Struct, gc=False, kw_only=True):
    ALIASES: ClassVar[dict[str, str]] = BATCH_ALIASES | aliases(
        item_id=ITEM_NAMES,
        criterion_id=CRITERION_NAMES,
        reviewer_id=REVIEWER_NAMES,
        score=SCORE_NAMES,
        gold_score=GOLD_NAMES,
    )

    criterion_id: Id = DEFAULT_CRITERION
    item_id: Id
    reviewer_id: Id
    batch_id: Id | None = None
    timestamp: Id | None = None
    item_group: Id | None = None
    score: Any = None
    gold_score: Any = None


class BatchFigures(msgspec.Struct):
    batch_id: str
    count: int
    mean_score: float | None
    bias: float | None
    error: float | None


class _Change(Figures, kw_only=True):
    """The batches from `began_at` to `to_batch`, compared with those before. Without a warning, the likeliest such."""

    status: str = "inconclusive"
    p_value: float | None = None
    reference: str | None = None
    from_batch: str | None = None
    began_at: str | None = None
    to_batch: str | None = None
    mean_score_delta: float | None = None


class ReviewerDrift(_Change):
    drift_score: float | None = None
    bias_delta: float | None = None
    error_delta: float | None = None
    gold_error_delta: float | None = None
    criterion_id: str | None = None  # set if the change is clearest on one criterion alone
    recommendation: str = ""
    timeline: list[BatchFigures] = msgspec.field(default_factory=list)


class CriterionDrift(_Change):
    instability_score: float | None = None
    spread_delta: float | None = None


class Drift(msgspec.Struct):
    batches: list[str]
    reviewer_drift: dict[str, ReviewerDrift]
    criterion_instability: dict[str, CriterionDrift]
    batch_warnings: list[dict[str, Any]]
    limitations: list[str]

    def unchecked_lately(self) -> list[str]:
        """The reviewers who were tested, but not on their latest batch."""
        tested = ((name, one) for name, one in self.reviewer_drift.items() if one.p_value is not None)
        return [name for name, one in tested if one.timeline[-1].error is None]


def drift(given: Input, *, reviewer_threshold: float = 0.35, criterion_threshold: float = 0.4) -> Drift:
    """A warning takes a change that is both significant and at least the threshold, in typical errors."""
    source = Source.of(given)
    study = Study(Labels(source, read_rows(source, _Label)))
    findings, timelines = study.reviewer_findings(reviewer_threshold), _timelines(study)
    reviewers = {
        name: _reviewer(study, findings.get(code), reviewer_threshold, timelines.get(code, []))
        for code, name in enumerate(study.labels["reviewer_id"].names)
    }
    findings = study.criterion_findings()
    criteria = {
        name: _criterion(study, findings.get(code), criterion_threshold)
        for code, name in enumerate(study.labels["criterion_id"].names)
    }
    warnings = _warnings("reviewer_drift", reviewers) + _warnings("criterion_instability", criteria)
    result = Drift(study.batch_names, reviewers, criteria, warnings, study.notes)
    if names := result.unchecked_lately():
        result.limitations.append(f"The latest labels of {quote_some(names)} have no gold or peer to compare with.")
    return result


def _reviewer(study: Study, finding: Finding | None, threshold: float, timeline: list[BatchFigures]) -> ReviewerDrift:
    one, seen = ReviewerDrift(timeline=timeline), study.seen
    if finding is None:
        one.lacks(_UNTESTED, *_TESTED, "drift_score", "bias_delta", "error_delta", "gold_error_delta")
    else:
        _describe(one, study, finding, REVIEWER_FALSE_ALARMS, threshold)
        bias, error = map(finding.change, finding.gaps)
        one.drift_score, one.error_delta = finding.score(), number(error)
        one.put("bias_delta", bias, "the labels are text")
        misses = abs(seen.scores[finding.rows] - seen.gold[finding.rows])
        misses = np.where(seen.is_text[finding.rows], np.sign(misses), misses)
        one.put("gold_error_delta", finding.change(misses), "there is no gold")
        one.criterion_id = None if finding.criterion is None else study.labels["criterion_id"].names[finding.criterion]
    one.recommendation = _ADVICE[one.status]
    return one


def _criterion(study: Study, finding: Finding | None, threshold: float) -> CriterionDrift:
    one = CriterionDrift()
    if finding is None:
        one.lacks(_UNTESTED, *_TESTED, "instability_score", "spread_delta")
        return one
    _describe(one, study, finding, CRITERION_FALSE_ALARMS, threshold)
    one.instability_score, one.spread_delta = finding.score(), number(finding.change(finding.gaps[1]))
    if one.status == "warning" and finding.reference == "peers":
        # Without gold, growing disagreement may just as well come from harder items.
        one.status = "inconclusive"
    return one


def _describe(change: _Change, study: Study, finding: Finding, false_alarms: float, threshold: float) -> None:
    shift, names = finding.shift, study.batch_names
    change.put("p_value", shift.p_value, _UNTESTED)
    change.put("mean_score_delta", finding.change(study.seen.numbers(finding.rows)), "the labels are text")
    change.reference, change.from_batch = finding.reference, names[finding.batches.min()]
    change.to_batch = names[shift.stop]
    if finding.score() < threshold or shift.p_value > false_alarms:
        change.status = "stable"
    elif change.p_value is not None:
        change.status, change.began_at = "warning", names[shift.start]


def _warnings(kind: str, changes: Mapping[str, _Change]) -> list[dict[str, Any]]:
    warned = [(name, one) for name, one in changes.items() if one.status == "warning"]
    return [
        {"type": kind, "id": name}
        | {key: value for key, value in msgspec.to_builtins(one).items() if key != "timeline"}
        for name, one in sorted(warned, key=lambda entry: entry[1].p_value or 0)
    ]


def _timelines(study: Study) -> dict[int, list[BatchFigures]]:
    seen = study.seen
    gaps = np.full((2, len(seen.batches)), np.nan)
    gaps[:, study.gold.rows] = study.gold.gaps
    gaps[:, study.peers.rows] = study.peers.gaps[0], study.peers.disagreement
    cells = group_by(seen.reviewers, seen.batches)
    sizes = sums(cells).tolist()
    columns = [
        means(cells[~np.isnan(own)], own[~np.isnan(own)], len(sizes)).tolist() for own in (seen.numbers(), *gaps)
    ]
    found: dict[int, list[BatchFigures]] = {}
    for row, size, *figures in zip(firsts(cells), sizes, *columns, strict=True):
        point = BatchFigures(study.batch_names[seen.batches[row]], size, *map(number, figures))
        found.setdefault(int(seen.reviewers[row]), []).append(point)
    return found
