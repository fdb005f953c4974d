"""What a report shows of one suite: its figures and slices."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from evalgate.gate.collapse import one_case_limit
from evalgate.gate.compare import CaseChange, Comparison, ids
from evalgate.gate.evidence import SuiteEvidence
from evalgate.gate.highlights import highlights
from evalgate.gate.rules.regressions import trials_to_settle
from evalgate.gate.suite_rules import JudgedSuite
from evalgate.gate.verdict import Measure, RerunSummary, Slice, SuiteVerdict
from evalgate.harness.wanted import Wanted
from evalgate.model.run import Case, Run
from evalgate.stats.change import change_interval, pass_hat_k

_MOST_SLICES = 100
_DOUBTS = ("undecided", "large-drop", "unsettled")


def summarise(judged: JudgedSuite, false_block_rate: float) -> SuiteVerdict:
    comparison, noise, risk = judged.comparison, judged.noise, judged.risk
    run = comparison.run
    measured = comparison.paired or [change for change in comparison.changes if change.after.scored]
    graded = comparison.head.graded or comparison.base.graded
    pass_rate = _pass_rate(measured)
    return SuiteVerdict(
        name=comparison.name,
        cases=len(run.cases) + sum(id not in run.cases for id in comparison.severities),
        passing=sum(cases for tally, cases in run.tallies.items() if tally.always_passes),
        graded=graded and not comparison.severities,
        deterministic=comparison.suite.deterministic,
        pass_rate=pass_rate,
        mean=_mean_score(measured) if graded else pass_rate,
        p_value=float(f"{noise.p_value:.4g}") if noise else None,
        p_value_reason=None if noise else "no case was scored both in a baseline and in a run",
        false_block_rate=noise.rate if noise else None,
        risk_score=risk.risk_score if risk else None,
        pass_hat_k=_reliability(run),
        base_pass_hat_k=_reliability(comparison.base),
        regressed=ids(comparison.of_kind("regressed")),
        fixed=ids(comparison.of_kind("fixed")),
        flaky=ids(comparison.of_kind("flaky")),
        missing=ids(comparison.of_kind("missing")),
        new=ids(comparison.of_kind("new")),
        edited=sorted({*comparison.matching.edited, *comparison.matching.new_expectations}),
        renamed=dict(sorted(comparison.matching.earlier_ids.items())),
        errored=ids(comparison.of_kind("errored")),
        unscored=ids(comparison.of_kind("unscored")),
        still_failing=ids(comparison.of_kind("still_failing")),
        open=ids(comparison.unwaived("unproven")),
        waived=ids(comparison.used_waivers()),
        evaluated=_was_evaluated(comparison.evidence),
        history=comparison.evidence.history,
        reruns=_rerun_summary(judged),
        to_rerun=_to_rerun(judged, false_block_rate),
        slices=_slices(comparison, measured),
        highlights=highlights(comparison),
    )


def _rerun_summary(judged: JudgedSuite) -> RerunSummary | None:
    reruns, outcome = judged.comparison.evidence.reruns, judged.reruns
    if reruns is None:
        return None
    summary = RerunSummary(**reruns.spent.model_dump())
    if outcome is not None:
        summary.odds = float(f"{math.exp(min(outcome.inquiry.purse.log_wealth, 100)):.4g}")
        summary.cleared, summary.base_fails = outcome.cleared, outcome.base_fails
    return summary


def _to_rerun(judged: JudgedSuite, false_block_rate: float) -> list[Wanted]:
    """The cases of the warnings that more trials would settle."""
    comparison = judged.comparison
    doubtful = {id for reason in judged.reasons if reason.code in _DOUBTS for id in reason.cases}
    if not doubtful:
        return []
    limit, names = one_case_limit(comparison, false_block_rate), comparison.run.harness_names
    wanted = []
    for change in comparison.changes:
        if change.id in doubtful:
            lacking = max(1, trials_to_settle(change.before.scored, limit) - change.after.scored)
            wanted.append(Wanted(id=change.id, trials=lacking, name=names.get(change.id)))
    return wanted


def _was_evaluated(suite: SuiteEvidence) -> bool:
    return not (suite.absent or suite.skipped or (suite.stale and suite.stale.is_whole_run))


def _pass_rate(changes: Sequence[CaseChange]) -> Measure:
    before = [change.before.pass_rate for change in changes]
    after = [change.after.pass_rate for change in changes]
    return _measure(changes, before, after)


def _mean_score(changes: Sequence[CaseChange]) -> Measure:
    return _measure(changes, [change.base_mean for change in changes], [change.head_mean for change in changes])


def _mean_of_criterion(changes: Sequence[CaseChange], name: str) -> Measure:
    before = [change.base.criterion_mean(name) or 0 for change in changes]
    return _measure(changes, before, [change.head.criterion_mean(name) or 0 for change in changes])


def _measure(changes: Sequence[CaseChange], before: list[float], after: list[float]) -> Measure:
    """The mean of a value over cases that are either all paired, or all scored on the head alone."""
    if not changes:
        return Measure(cases=0)
    if changes[0].drop is None:
        return Measure(cases=len(changes), head=_rounded(fmean(after)))

    # A group counts once, with the sum of its cases' differences.
    alone = []
    groups = defaultdict(list)
    for change, old, new in zip(changes, before, after, strict=True):
        if change.base.group is None:
            alone.append(new - old)
        else:
            groups[change.base.group].append(new - old)
    totals = alone + [sum(differences) for differences in groups.values()]
    low, high = change_interval(totals, [1] * len(alone) + [len(differences) for differences in groups.values()])
    return Measure(
        cases=len(changes),
        base=_rounded(fmean(before)),
        head=_rounded(fmean(after)),
        change=_rounded(sum(totals) / len(changes)),
        interval=(_rounded(low), _rounded(high)),
    )


def _reliability(run: Run) -> list[float]:
    counts: Counter[tuple[int, int]] = Counter()
    for tally, cases in run.tallies.items():
        if tally.scored:
            counts[tally.scored - tally.failures, tally.scored] += cases
    return [_rounded(chance) for chance in pass_hat_k(counts)]


def _rounded(value: float) -> float:
    """To six places, and never -0.0."""
    return round(value, 6) + 0.0


def _slices(comparison: Comparison, measured: Sequence[CaseChange]) -> list[Slice]:
    members: dict[Literal["tag", "criterion"], dict[str, list[CaseChange]]]
    members = {"tag": defaultdict(list), "criterion": defaultdict(list)}
    for change in measured:
        for tag in change.head.tags or change.base.tags or ():
            members["tag"][tag].append(change)
        # A pack case's criteria are its own checks, which no other case shares.
        if change.head.criteria and change.id not in comparison.severities:
            for name in change.head.criteria:
                if _applies(change.head, name) and (change.drop is None or _applies(change.base, name)):
                    members["criterion"][name].append(change)

    slices = []
    for by, parts in members.items():
        for name in sorted(parts, key=lambda name: (-len(parts[name]), name))[:_MOST_SLICES]:
            mean = _mean_score(parts[name]) if by == "tag" else _mean_of_criterion(parts[name], name)
            lower_is_better = by == "criterion" and name in comparison.lower_is_better
            slices.append(Slice(by=by, name=name, mean=mean, lower_is_better=lower_is_better))
    return sorted(slices, key=_worst_first)


def _worst_first(part: Slice) -> tuple[float, float, str, str]:
    sign = -1 if part.lower_is_better else 1
    return sign * (part.mean.change or 0), sign * (part.mean.head or 0), part.by, part.name


def _applies(case: Case, criterion: str) -> bool:
    return case.criterion_mean(criterion) is not None
