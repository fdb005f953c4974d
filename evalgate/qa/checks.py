"""A QA result as a yes or no for the gate. The statistics are imported late, since they need NumPy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import Input
from evalgate.model.label import DEFAULT_CRITERION, FEWEST_ITEMS
from evalgate.text import count, quote, quote_some
from evalgate.validation import Model

if TYPE_CHECKING:
    from evalgate.qa.agreement_result import MeasurementLevel
    from evalgate.qa.drift_result import Drift
    from evalgate.qa.figures import Figures


class CheckResult(Model):
    passed: bool
    summary: str
    remedy: str
    observed: float | None = None
    threshold: float | None = None


class _Floor(NamedTuple):
    value: float | None
    fewest_items: int


class _Measured(NamedTuple):
    name: str
    figures: "Figures"
    item_count: int


def run_check(
    check: str,
    file: Input,
    *,
    references: Sequence[Input] = (),
    level: "MeasurementLevel | None" = None,
    min_alpha: float | None = None,
    min_accuracy: float | None = None,
    near_duplicate_threshold: float | None = None,
    reviewers: Sequence[str] = (),
    criteria: Sequence[str] = (),
    gold: Input | None = None,
    min_items: int = FEWEST_ITEMS,
    pass_threshold: float | None = None,
) -> CheckResult:
    """Run one `[qa.NAME]` check. A floor holds for every criterion or judge, and what is undefined never passes."""
    match check:
        case "agreement":
            return _agreement(file, level, reviewers, criteria, _Floor(min_alpha, min_items))
        case "judge-calibrate":
            return _judges(file, gold, pass_threshold, _Floor(min_accuracy, min_items))
        case "drift":
            return _drift(file, reviewers, criteria)
        case "leakage-check":
            return _leakage(file, references, near_duplicate_threshold)
    known = ("agreement", "judge-calibrate", "drift", "leakage-check")
    raise EvalgateError(f"there is no QA check {quote(check)}", suggest(check, known))


def _agreement(
    labels: Input, level: "MeasurementLevel | None", reviewers: Sequence[str], criteria: Sequence[str], floor: _Floor
) -> CheckResult:
    from evalgate.qa.agreement import agreement

    result = agreement(labels, level=level, reviewers=reviewers, criteria=criteria)
    # Naming the reviewers shows it when a sheet's columns were misjudged.
    among = f" among {quote_some(list(result.per_reviewer))}"
    measured = [
        _Measured(_criterion(name) + among, figures, figures.shared_item_count)
        for name, figures in result.per_criterion.items()
    ]
    remedy = "Clarify the criterion or add shared items; `evalgate qa agreement` lists the disputed ones"
    return _hold_floor("krippendorff_alpha", measured, floor, remedy)


def _criterion(name: str) -> str:
    return "the labels" if name == DEFAULT_CRITERION else quote(name)


def _judges(verdicts: Input, gold: Input | None, pass_threshold: float | None, floor: _Floor) -> CheckResult:
    from evalgate.qa.judges import judge_calibrate

    judges = judge_calibrate(verdicts, gold=gold, pass_threshold=pass_threshold).against_gold
    remedy = "Revise the judge or add gold labels; `evalgate qa judge-calibrate` shows its errors"
    measured = [_Measured(judge.name, judge, judge.gold_item_count) for judge in judges]
    return _hold_floor("accuracy", measured, floor, remedy)


def _hold_floor(field: str, measured: Sequence[_Measured], limits: _Floor, remedy: str) -> CheckResult:
    """Whether a statistic reaches the floor in each set of figures, and on enough items."""
    floor, fewest_items = limits
    statistic = field.removeprefix("krippendorff_")
    if floor is None:
        raise EvalgateError(f"the check has no floor on {statistic}", f"Add `min_{statistic}`")
    for name, figures, _ in measured:
        if field in figures.undefined:
            summary = f"The {statistic} of {name} is undefined: {figures.undefined[field]}"
            return CheckResult(passed=False, summary=summary, remedy=remedy, threshold=floor)

    name, lowest, _ = min(measured, key=lambda entry: getattr(entry.figures, field))
    value = getattr(lowest, field)
    passed = value >= floor
    thinnest = min(measured, key=lambda entry: entry.item_count)
    if passed and thinnest.item_count < fewest_items:
        items = count(thinnest.item_count, "item")
        summary = f"The {statistic} of {thinnest.name} rests on {items}, and a floor needs {fewest_items:,}"
        remedy = "Label more items, or lower `min_items`"
        return CheckResult(passed=False, summary=summary, remedy=remedy, threshold=floor)
    # Rounding must not put the figure on the other side of the floor.
    shown = f"{value:.3f}" if (round(value, 3) >= floor) == passed else f"{value:.9f}"
    if field in lowest.intervals:
        low, high = lowest.intervals[field]
        shown += f" (95% interval {low:.2f} to {high:.2f})"
    side = "at or above" if passed else "below"
    summary = f"The lowest {statistic} is {shown}, for {name}, {side} the floor of {floor:g}"
    return CheckResult(passed=passed, summary=summary, remedy=remedy, observed=value, threshold=floor)


def _drift(labels: Input, reviewers: Sequence[str], criteria: Sequence[str]) -> CheckResult:
    from evalgate.qa.drift import drift

    result = drift(labels, reviewers=reviewers, criteria=criteria)
    if result.batch_warnings:
        remedy = "Review the labels from that batch on; `evalgate qa drift` shows what changed"
        observed = len(result.batch_warnings)
        return CheckResult(passed=False, summary=_who_drifted(result), remedy=remedy, observed=observed, threshold=0)
    remedy = "Give each reviewer gold items, or items shared with others, in every batch, and add batches"
    if not result.tested_reviewers():
        names = list(result.reviewer_drift)
        summary = f"Drift is undefined for {quote_some(names, 3)}: {result.reviewer_drift[names[0]].reason}"
        return CheckResult(passed=False, summary=summary, remedy=remedy, threshold=0)
    return CheckResult(passed=True, summary=_what_was_tested(result), remedy=remedy, observed=0, threshold=0)


def _who_drifted(result: "Drift") -> str:
    first, *rest = result.batch_warnings
    who = quote(first.id) if first.type == "reviewer_drift" else _criterion(first.id)
    summary = f"{who[0].upper()}{who[1:]} drifted from batch {quote(first.began_at)} on"
    others = [warning.id for warning in rest if warning.type == first.type]
    return f"{summary}, as did {quote_some(others, 3)}" if others else summary


def _what_was_tested(result: "Drift") -> str:
    doubtful, unchecked = result.doubtful_reviewers(), result.unchecked_lately()
    untested = [name for name, reviewer in result.reviewer_drift.items() if reviewer.p_value is None]
    scope = f"{count(len(result.tested_reviewers()), 'reviewer')} over {len(result.batches):,} batches"
    clauses = [f"No clear drift in {scope}" if doubtful else f"No drift in {scope}"]
    if doubtful:
        clauses.append(f"a change in {quote_some(doubtful, 3)} is inconclusive")
    if untested:
        clauses.append(f"{quote_some(untested, 3)} could not be tested")
    if unchecked:
        clauses.append(f"the latest batch of {quote_some(unchecked, 3)} has no gold or peer")
    return "; ".join(clauses)


def _leakage(file: Input, references: Sequence[Input], threshold: float | None) -> CheckResult:
    from evalgate.qa.leakage import NEAR_DUPLICATE_THRESHOLD, leakage_check

    threshold = NEAR_DUPLICATE_THRESHOLD if threshold is None else threshold
    result = leakage_check(file, references, near_duplicate_threshold=threshold)
    remedy = "Remove or rewrite the items; `evalgate qa leakage-check` lists every pair"
    if not result.findings:
        return CheckResult(
            passed=True,
            summary=f"No overlap in {count(result.item_count, 'item')}",
            remedy=remedy,
            observed=0,
            threshold=0,
        )
    worst = result.findings[0]
    pair = f"{quote(worst.left_id)} and {quote(worst.right_id)} ({worst.risk.replace('_', ' ')})"
    summary = f"Found {count(result.finding_count, 'overlapping pair')}, the closest being {pair}"
    return CheckResult(passed=False, summary=summary, remedy=remedy, observed=result.finding_count, threshold=0)
