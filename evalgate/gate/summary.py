"""What a report shows of one suite: its figures and slices."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import Literal

from evalgate.gate.compare import CaseChange, Comparison, ids
from evalgate.gate.highlights import highlights
from evalgate.gate.noise import Harm
from evalgate.gate.verdict import Measure, Slice, SuiteVerdict
from evalgate.model.run import Case, Run
from evalgate.pack.risk import Assessment
from evalgate.stats.change import change_interval, pass_hat_k

_MOST_SLICES = 100


def summarise(comparison: Comparison, harm: Harm | None, risk: Assessment | None) -> SuiteVerdict:
    run = comparison.run
    measured = comparison.paired or [change for change in comparison.changes if change.head.tally.scored]
    return SuiteVerdict(
        name=comparison.name,
        cases=len(run.cases) + len(comparison.severities.keys() - run.cases.keys()),
        passing=sum(case.tally.always_passes for case in run.cases.values()),
        graded=(comparison.head.graded or comparison.base.graded) and not comparison.severities,
        deterministic=comparison.suite.deterministic,
        pass_rate=_measure(measured, lambda case: case.tally.pass_rate),
        mean=_measure(measured, _mean),
        p_value=float(f"{harm.p_value:.4g}") if harm else None,
        p_value_reason=None if harm else "no case was scored both in a baseline and in a run",
        false_block_rate=harm.rate if harm else None,
        risk_score=risk.risk_score if risk else None,
        pass_hat_k=_reliability(run),
        base_pass_hat_k=_reliability(comparison.base),
        regressed=ids(comparison.of_kind("regressed")),
        fixed=ids(comparison.of_kind("fixed")),
        flaky=ids(comparison.of_kind("flaky")),
        missing=ids(comparison.of_kind("missing")),
        new=ids(comparison.of_kind("new")),
        errored=ids(comparison.of_kind("errored")),
        unscored=ids(comparison.of_kind("unscored")),
        still_failing=ids(comparison.of_kind("still_failing")),
        open=ids(comparison.unwaived("unproven")),
        waived=[change.id for change in comparison.needing_a_waiver() if change.waived],
        slices=_slices(comparison, measured),
        highlights=highlights(comparison),
    )


def _mean(case: Case) -> float:
    return case.mean


def _measure(changes: Sequence[CaseChange], value_of: Callable[[Case], float]) -> Measure:
    """The mean of a value over cases that are either all paired, or all scored on the head alone."""
    if not changes:
        return Measure(cases=0)
    after = [value_of(change.head) for change in changes]
    if changes[0].drop is None:
        return Measure(cases=len(changes), head=_rounded(fmean(after)))
    before = [value_of(change.base) for change in changes]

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
    tallies = (case.tally for case in run.cases.values())
    chances = pass_hat_k((tally.scored - tally.failures, tally.scored) for tally in tallies if tally.scored)
    return [_rounded(chance) for chance in chances]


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
            value_of = _mean if by == "tag" else partial(_criterion_mean, name)
            slices.append(Slice(by=by, name=name, mean=_measure(parts[name], value_of)))
    return sorted(slices, key=lambda part: (part.mean.change or 0, part.mean.head, part.by, part.name))


def _applies(case: Case, criterion: str) -> bool:
    return case.criterion_mean(criterion) is not None


def _criterion_mean(criterion: str, case: Case) -> float:
    return case.criterion_mean(criterion) or 0.0
