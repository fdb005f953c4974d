"""The series of gaps that are tested for a shift, and what each test's outcome means for the study as a whole."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from evalgate.qa.drift_result import STATUSES, Status
from evalgate.qa.gaps import Gaps, gaps_from_peers
from evalgate.stats.groups import Array, deviations, firsts, group_by, means, split, varies
from evalgate.stats.shift import Shift, find_shifts

# The chance of any warning when nothing drifts, and the shares of it that the reviewers and the criteria get.
FALSE_ALARMS = 0.05
_REVIEWER_SHARE, _CRITERION_SHARE = 0.8, 0.2
# In typical errors. Data in which a change of this size would not be significant is too thin to test.
_LARGE_CHANGE = 2.0

TOO_THIN = "there are too few batches or labels to tell even a large change from chance"
_WITHIN_VARIATION = "the change may be no more than the variation from batch to batch"
_SHARED = "the other reviewers moved the same way"
_ONLY_PEERS = "without gold, growing disagreement may come from harder items"

Measure = Literal["bias", "error"]


class Finding(NamedTuple):
    """The clearest shift in one measure of some labels' gaps."""

    # The code of the reviewer or criterion.
    subject: int
    gaps: Gaps
    measure: Measure
    shift: Shift
    # Set if these are a reviewer's labels on one of several criteria.
    criterion: int | None = None
    # Whether the other reviewers moved the same way, by more than half as much.
    is_shared: bool = False

    def change(self, values: Array) -> float:
        """The mean of a value for each label during the shift, less that before it."""
        return _change(values, self.gaps.labels.batches, self.shift)

    @property
    def score(self) -> float:
        """The size of the change, in typical errors."""
        bias, error = self.change(self.gaps.bias), self.change(self.gaps.error)
        # A bias that changes while the error against gold falls is a reviewer getting better.
        if math.isnan(bias) or (self.gaps.reference == "gold" and error < 0):
            bias = 0
        return abs(bias) + max(error, 0)


class Outcome(NamedTuple):
    """A finding judged among all those of its study. `p_value` is None if there was too little to test."""

    finding: Finding
    status: Status
    p_value: float | None
    reason: str | None = None


def reviewer_outcomes(gold: Gaps, peers: Gaps, threshold: float) -> dict[int, Outcome]:
    """One who drifts moves the peers' gaps and the pooled variance, so is set aside before the rest are judged."""
    warned: dict[int, Outcome] = {}
    while True:
        outcomes = _judge([*_reviewer_findings(gold), *_reviewer_findings(peers)], _REVIEWER_SHARE, threshold)
        strengths = {code: outcome.finding.shift.t for code, outcome in outcomes.items() if outcome.status == "warning"}
        if not strengths:
            return outcomes | warned
        # The echo of a drift in a peer is half as strong at most, unless the two have only each other.
        warned |= {code: outcomes[code] for code in strengths if strengths[code] >= 0.75 * max(strengths.values())}
        gold = gold.take(~np.isin(gold.labels.reviewers, list(warned)))
        steady_peers = peers.labels.take(~np.isin(peers.labels.reviewers, list(warned)))
        peers = gaps_from_peers(steady_peers, peers.typical_errors)


def criterion_outcomes(gold: Gaps, peers: Gaps, threshold: float) -> dict[int, Outcome]:
    """Each criterion is tested by itself, since all may move together, and against peers only if it has no gold."""
    findings: list[Finding] = []
    for gaps in _by_criterion(gold).values():
        findings += _findings(gaps, gaps.labels.criteria, "bias")
        findings += _findings(gaps, gaps.labels.criteria, "error")
    with_gold = {finding.subject for finding in findings}
    # Gaps from peers cancel out, so only their size can change.
    sizes_only = peers._replace(bias=np.full(len(peers.bias), np.nan))
    for code, gaps in _by_criterion(sizes_only).items():
        if code not in with_gold:
            findings += _findings(gaps, gaps.labels.criteria, "error")

    outcomes = _judge(findings, _CRITERION_SHARE, threshold)
    for code, outcome in outcomes.items():
        if outcome.status == "warning" and code not in with_gold:
            outcomes[code] = outcome._replace(status="inconclusive", reason=_ONLY_PEERS)
    return outcomes


def _by_criterion(gaps: Gaps) -> dict[int, Gaps]:
    """The gaps of each criterion that has some in two batches or more."""
    gaps = gaps.take(varies(gaps.labels.criteria, gaps.labels.batches))
    return {code: gaps.take(rows) for code, rows in split(gaps.labels.criteria)}


def _reviewer_findings(gaps: Gaps) -> Iterator[Finding]:
    """For all criteria together, and for each alone if there are several."""
    scopes: dict[int | None, Gaps] = {None: gaps}
    if len(np.unique(gaps.labels.criteria)) > 1:
        scopes.update(_by_criterion(gaps).items())
    for criterion, scope in scopes.items():
        for measure in ("bias", "error"):
            for finding in _findings(scope, scope.labels.reviewers, measure, relative=gaps.reference == "peers"):
                yield finding._replace(criterion=criterion)


def _findings(gaps: Gaps, subjects: Array, measure: Measure, relative: bool = False) -> Iterator[Finding]:
    """A finding for each subject that has gaps in two batches or more."""
    measured = gaps.bias if measure == "bias" else gaps.error
    is_known = ~np.isnan(measured)
    if not is_known.any():
        return
    values = deviations(gaps.strata[is_known], measured[is_known])
    series, batches = subjects[is_known], gaps.labels.batches[is_known]
    clusters = group_by(series, gaps.labels.clusters[is_known])
    first_rows = firsts(clusters)
    shifts = find_shifts(
        means(clusters, values),
        series[first_rows],
        batches[first_rows],
        large_change=_LARGE_CHANGE,
        rises_only=measure == "error",
        relative=relative,
    )
    for subject, rows in split(subjects):
        if subject not in shifts:
            continue
        shift = shifts[subject]
        # Only a change that could be reported is worth a pass over everyone's labels.
        is_shared = shift.naive_p_value <= FALSE_ALARMS and _is_shared(values, series == subject, batches, shift)
        yield Finding(subject, gaps.take(rows), measure, shift, is_shared=is_shared)


def _is_shared(values: Array, is_subject: Array, batches: Array, shift: Shift) -> bool:
    change = _change(values[is_subject], batches[is_subject], shift)
    others_change = _change(values[~is_subject], batches[~is_subject], shift)
    return others_change * math.copysign(1, change) > abs(change) / 2


def _change(values: Array, batches: Array, shift: Shift) -> float:
    counts = ~np.isnan(values) & (batches <= shift.last_batch)
    is_during = batches[counts] >= shift.first_batch
    before, during = means(is_during.astype(int), values[counts], 2)
    return round(float(during - before), 9)


def _judge(findings: list[Finding], share: float, threshold: float) -> dict[int, Outcome]:
    """Each subject's most serious outcome, with Bonferroni's allowance for all the findings."""
    # The criteria alone together get as much of the chance of a false alarm as all of them together do.
    criterion_count = len({finding.criterion for finding in findings} - {None})
    weights = [1 if finding.criterion is None else 1 / criterion_count for finding in findings]
    tests = sum(weights) / share
    by_subject: dict[int, list[Outcome]] = {}
    for finding, weight in zip(findings, weights, strict=True):
        by_subject.setdefault(finding.subject, []).append(_outcome(finding, tests / weight, threshold))
    return {subject: min(outcomes, key=_most_serious_first) for subject, outcomes in by_subject.items()}


def _outcome(finding: Finding, tests: float, threshold: float) -> Outcome:
    shift = finding.shift
    p_value = min(1.0, tests * shift.p_value)
    stands_out = tests * shift.naive_p_value <= FALSE_ALARMS and finding.score >= threshold
    # What all reviewers do against gold is the criterion's change. The test against peers has left that out already.
    belongs_to_all = finding.is_shared and finding.gaps.reference == "gold"
    if stands_out and p_value <= FALSE_ALARMS and not belongs_to_all:
        return Outcome(finding, "warning", p_value)
    if tests * shift.large_change_p_value > FALSE_ALARMS:
        return Outcome(finding, "inconclusive", None, TOO_THIN)
    if stands_out and belongs_to_all:
        return Outcome(finding, "inconclusive", p_value, _SHARED)
    if stands_out and p_value < 1 and not finding.is_shared:
        return Outcome(finding, "inconclusive", p_value, _WITHIN_VARIATION)
    return Outcome(finding, "stable", p_value)


def _most_serious_first(outcome: Outcome) -> tuple[bool, int, float, float]:
    seriousness = STATUSES.index(outcome.status)
    return outcome.p_value is None, seriousness, round(outcome.p_value or 0, 9), -round(outcome.finding.shift.t, 6)
