"""Reviewers and criteria whose labels moved away from gold, or from peers, at some batch."""

import math
from collections.abc import Iterator
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from evalgate.files.rows import Id, read_rows
from evalgate.files.source import Input, Source
from evalgate.qa.batches import order_batches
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
from evalgate.qa.residuals import Observations, Residuals, against_gold, against_peers
from evalgate.stats.groups import Array, extremes, firsts, group_by, means, split, sums
from evalgate.stats.shift import Shift, find_shift
from evalgate.text import count, quote_some

# Together, the chance of any warning when nothing drifts.
REVIEWER_FALSE_ALARMS, CRITERION_FALSE_ALARMS = 0.04, 0.01
MIN_ITEMS = 8

_UNTESTED = f"fewer than {MIN_ITEMS} items, or only one batch, have gold or the label of a steady peer"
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
    group: Id | None = None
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


class _Finding(NamedTuple):
    """A shift in some rows' gaps from `gold` or from `peers`."""

    shift: Shift  # its p-value is NaN if there was too little to test
    reference: str
    rows: Array
    gaps: Array
    criterion: int | None = None


def drift(given: Input, *, reviewer_threshold: float = 0.35, criterion_threshold: float = 0.4) -> Drift:
    """A warning takes a change that is both significant and at least the threshold, in typical errors."""
    source = Source.of(given)
    study = _Study(Labels(source, read_rows(source, _Label)))
    reviewers, criteria = study.labels["reviewer_id"], study.labels["criterion_id"]
    result = Drift(study.batch_names, {}, {}, [], study.notes)
    findings, timelines = study.reviewer_findings(reviewer_threshold), study.timelines()
    for code, name in enumerate(reviewers.names):
        one = result.reviewer_drift[name] = ReviewerDrift(timeline=timelines.get(code, []))
        if (finding := findings.get(code)) is None:
            one.lacks(
                _UNTESTED, "p_value", "drift_score", "bias_delta", "error_delta", "gold_error_delta", "mean_score_delta"
            )
        else:
            bias, error, one.drift_score = study.describe(one, finding, REVIEWER_FALSE_ALARMS, reviewer_threshold)
            one.put("bias_delta", bias, "the labels are text")
            one.put("error_delta", error, "")
            one.put("gold_error_delta", study.change(finding, study.gold_errors[finding.rows]), "there is no gold")
            one.criterion_id = None if finding.criterion is None else criteria.names[finding.criterion]
        one.recommendation = _ADVICE[one.status]
    findings = study.criterion_findings()
    for code, name in enumerate(criteria.names):
        other = result.criterion_instability[name] = CriterionDrift()
        if (finding := findings.get(code)) is None:
            other.lacks(_UNTESTED, "p_value", "instability_score", "spread_delta", "mean_score_delta")
            continue
        _, error, other.instability_score = study.describe(other, finding, CRITERION_FALSE_ALARMS, criterion_threshold)
        other.put("spread_delta", error, "")
        if other.status == "warning" and finding.reference == "peers":
            # Without gold, growing disagreement may just as well come from harder items.
            other.status = "inconclusive"

    changes: list[tuple[str, str, _Change]] = [("reviewer_drift", *entry) for entry in result.reviewer_drift.items()]
    changes += [("criterion_instability", *entry) for entry in result.criterion_instability.items()]
    for kind, name, change in sorted(changes, key=lambda entry: (entry[0] != "reviewer_drift", entry[2].p_value or 0)):
        if change.status == "warning":
            fields = {key: value for key, value in msgspec.to_builtins(change).items() if key != "timeline"}
            result.batch_warnings.append({"type": kind, "id": name, **fields})
    return result


def _sizes(finding: _Finding, batches: Array) -> tuple[float, float, float]:
    """The change in bias, that in error, and the drift score."""
    bias, error = (_change(finding.shift, batches[finding.rows], gaps) for gaps in finding.gaps)
    # A bias that changes while the error against gold falls is a reviewer getting better.
    improved = finding.reference == "gold" and error < 0
    return bias, error, round(max(error, 0) + (0 if math.isnan(bias) or improved else abs(bias)), 9)


def _change(shift: Shift, batches: Array, values: Array) -> float:
    known = ~np.isnan(values) & (batches <= shift.stop)
    before, during = means((batches >= shift.start)[known] * 1, values[known], 2)
    return round(float(during - before), 12)


class _Study:
    """The labels with their gaps, and the tests on them."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.notes = labels, list[str]()
        (scores, gold), scales = labels.scores("score", "gold_score")
        (self.batch_names, batches), certain = order_batches(labels)
        if len(self.batch_names) < 2:
            remedy = "Give each row a `batch_id` or `timestamp`, with at least two values between them"
            raise labels.source.error("has only one batch", remedy)
        if not certain:
            order = quote_some(self.batch_names, 12)
            self.notes.append(
                f"The batch names give no clear order, and were taken as {order}. A `timestamp` settles it."
            )
        criteria, items, reviewers = (labels[name].codes for name in ("criterion_id", "item_id", "reviewer_id"))
        units = group_by(criteria, items)
        # An id that comes back to the same reviewer is another item, or the same one on another occasion.
        visits = group_by(units, reviewers)
        returns = sums(units, np.less(*extremes(visits, batches))[visits]) > 0
        units = group_by(units, batches * returns[units])
        low, high = extremes(units, gold)
        gold = np.where((low == high)[units], low[units], gold)
        rows = firsts(group_by(units, reviewers, scores))
        rows = rows[~np.isnan(scores[rows])]
        if left_out := len(scores) - len(rows):
            self.notes.append(f"Left out {count(left_out, 'empty or repeated label')}.")
        is_text = np.array([bool(scale.labels) for scale in scales])[criteria]
        self.seen = seen = Observations(
            *(column[rows] for column in (criteria, units, reviewers, batches, scores, gold, is_text))
        )
        groups = labels["group"]
        ungrouped = (groups.codes == 0) & (groups.names[0] is None)
        self.batches, self.occasions = batches[rows], group_by(batches, groups.codes, items * ungrouped)[rows]
        self.numbers = np.where(seen.is_text, np.nan, seen.scores)
        self.gold_errors = np.where(seen.is_text, np.sign(abs(seen.scores - seen.gold)), abs(seen.scores - seen.gold))
        self.gold, self.peers = against_gold(seen), against_peers(seen, np.isnan(seen.gold))
        if not ungrouped.all():
            self.notes.append("The items of one `group` in a batch count as one.")
        elif (wobble := max(self.peers.wobble)) > 1:
            self.notes.append(
                f"Reviewers' gaps vary between batches {wobble:.1f} times as much as chance would give, so only larger "
                "changes are found. If items come in related sets, name each set in a `group` field."
            )

    def reviewer_findings(self, threshold: float) -> dict[int, _Finding]:
        """One who drifts pulls at the peers' gaps too, so the clearest is set aside and the rest tested anew."""
        seen, peers = self.seen, self.peers
        by_gold = {
            code: list(self._series("gold", self.gold, part)) for code, part in split(seen.reviewers[self.gold.rows])
        }
        settled: dict[int, _Finding] = {}
        while True:
            series = {code: own for code, own in by_gold.items() if code not in settled}
            for code, part in split(seen.reviewers[peers.rows]):
                series[code] = [*series.get(code, ()), *self._series("peers", peers, part)]
            found = self._strongest(series, len(self.labels["reviewer_id"].names))
            strengths = np.full(len(self.labels["reviewer_id"].names), np.nan)
            for code, finding in found.items():
                if finding.shift.p_value <= REVIEWER_FALSE_ALARMS and _sizes(finding, self.batches)[2] >= threshold:
                    strengths[code] = finding.shift.strength
            units, reviewers = seen.units[peers.rows], seen.reviewers[peers.rows]
            rivals = extremes(reviewers, extremes(units, strengths[reviewers])[1][units], len(strengths))[1]
            clearest = [code for code in np.unique(reviewers).tolist() if strengths[code] >= rivals[code] - 1e-4]
            if not clearest:
                return found | settled
            if len({round(strengths[code], 3) for code in clearest}) < len(clearest):
                self.notes.append("Two reviewers who only have each other as peers both get the warning if one drifts.")
            settled |= {code: found[code] for code in clearest}
            peers = against_peers(seen, np.isnan(seen.gold) & ~np.isin(seen.reviewers, list(settled)))

    def criterion_findings(self) -> dict[int, _Finding]:
        series = {}
        disagreement = np.array([self.peers.disagreement * np.nan, self.peers.disagreement])
        for reference, residuals in (
            ("peers", self.peers._replace(gaps=disagreement, tested=list(disagreement[:, None]))),
            ("gold", self.gold),
        ):
            for code, part in split(self.seen.criteria[residuals.rows]):
                if own := list(self._series(reference, residuals, part)):
                    series[code] = own
        return self._strongest(series, len(series))

    def _series(self, reference: str, residuals: Residuals, part: Array) -> Iterator[tuple[float, _Finding]]:
        """Findings for all criteria together and for each alone, with their shares of the chance of a false alarm."""
        alone = [(code, part[own]) for code, own in split(self.seen.criteria[residuals.rows[part]])]
        alone = [(code, own) for code, own in alone if MIN_ITEMS <= len(own) < len(part)]
        for criterion, own in [(None, part), *alone]:
            rows = residuals.rows[own]
            for is_error, versions in enumerate(residuals.tested):
                known = own[~np.isnan(versions[0, own])]
                # The labels of one item or group rise and fall together, so they count as one.
                _, first, items = np.unique(
                    self.occasions[residuals.rows[known]], return_index=True, return_inverse=True
                )
                batches, wobble = self.batches[residuals.rows[known[first]]], residuals.wobble[is_error]
                if len(batches) and batches[0] != batches[-1]:
                    shifts = (
                        find_shift(means(items, gaps[known]), batches, bool(is_error), wobble) for gaps in versions
                    )
                    shift = min(shifts, key=attrgetter("strength"))
                    shift = shift if len(batches) >= MIN_ITEMS else shift._replace(p_value=math.nan)
                    share = 1 if criterion is None else 1 / len(alone)
                    yield share, _Finding(shift, reference, rows, residuals.gaps[:, own], criterion)

    def _strongest(self, series: dict[int, list[tuple[float, _Finding]]], tested: int) -> dict[int, _Finding]:
        """Each one's strongest finding, with Bonferroni's allowance for all the others."""
        found = {}
        for code, own in series.items():
            if own := [entry for entry in own if not math.isnan(entry[1].shift.p_value)] or own:
                share, finding = max(own, key=lambda entry: entry[1].shift.strength + 2 * math.log(entry[0]))
                p_value = finding.shift.p_value * tested * sum(share for share, _ in own) / share
                found[code] = finding._replace(shift=finding.shift._replace(p_value=min(p_value, 1.0)))
        return found

    def change(self, finding: _Finding, values: Array) -> float:
        return _change(finding.shift, self.batches[finding.rows], values)

    def describe(self, change: _Change, finding: _Finding, rate: float, threshold: float) -> tuple[float, float, float]:
        shift, sizes = finding.shift, _sizes(finding, self.batches)
        change.put("p_value", shift.p_value, _UNTESTED)
        change.put("mean_score_delta", self.change(finding, self.numbers[finding.rows]), "the labels are text")
        change.reference = finding.reference
        change.from_batch, change.to_batch = (
            self.batch_names[self.batches[finding.rows].min()],
            self.batch_names[shift.stop],
        )
        if sizes[2] < threshold or shift.p_value > rate:
            change.status = "stable"
        elif change.p_value is not None:
            change.status, change.began_at = "warning", self.batch_names[shift.start]
        return sizes

    def timelines(self) -> dict[int, list[BatchFigures]]:
        gaps = np.full((2, len(self.batches)), np.nan)
        gaps[:, self.gold.rows], gaps[:, self.peers.rows] = (
            self.gold.gaps,
            [self.peers.gaps[0], self.peers.disagreement],
        )
        cells = group_by(self.seen.reviewers, self.batches)
        sizes = sums(cells).tolist()
        columns = [
            means(cells[~np.isnan(own)], own[~np.isnan(own)], len(sizes)).tolist() for own in (self.numbers, *gaps)
        ]
        found: dict[int, list[BatchFigures]] = {}
        for row, size, *figures in zip(firsts(cells), sizes, *columns, strict=True):
            point = BatchFigures(self.batch_names[self.batches[row]], size, *map(number, figures))
            found.setdefault(int(self.seen.reviewers[row]), []).append(point)
        return found
