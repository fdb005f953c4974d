"""A QA result as a yes or no for the gate. The statistics are imported late, since they need NumPy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import Input
from evalgate.text import count, quote, quote_some
from evalgate.validation import Model

if TYPE_CHECKING:
    from evalgate.qa.figures import Figures


class CheckResult(Model):
    passed: bool
    summary: str
    remedy: str
    observed: float | None = None
    threshold: float | None = None


def run_check(
    check: str,
    given: Input,
    *,
    references: Sequence[Input] = (),
    level: str | None = None,
    min_alpha: float | None = None,
    min_accuracy: float | None = None,
    near_duplicate_threshold: float | None = None,
    reviewers: Sequence[str] = (),
    pass_threshold: float | None = None,
) -> CheckResult:
    """Run one `[qa.NAME]` check. A floor holds for every criterion or judge, and what is undefined never passes."""
    match check:
        case "agreement":
            return _agreement(given, level, reviewers, min_alpha)
        case "judge-calibrate":
            return _judges(given, pass_threshold, min_accuracy)
        case "drift":
            return _drift(given)
        case "leakage-check":
            return _leakage(given, references, near_duplicate_threshold)
    known = ("agreement", "judge-calibrate", "drift", "leakage-check")
    raise EvalgateError(f"there is no QA check {quote(check)}", suggest(check, known))


def _agreement(given: Input, level: str | None, reviewers: Sequence[str], floor: float | None) -> CheckResult:
    from evalgate.qa.agreement import agreement

    result = agreement(given, level=level, reviewers=reviewers)
    # Naming the reviewers shows it when a sheet's columns were misjudged.
    among = f" among {quote_some(list(result.per_reviewer))}"
    figures = [(_criterion(name) + among, one) for name, one in result.per_criterion.items()]
    remedy = "Clarify the criterion or add shared items; `evalgate qa agreement` lists the disputed ones"
    return _hold_floor("krippendorff_alpha", figures, floor, remedy)


def _criterion(name: str) -> str:
    from evalgate.qa.labels import DEFAULT_CRITERION

    return "the labels" if name == DEFAULT_CRITERION else quote(name)


def _judges(given: Input, pass_threshold: float | None, floor: float | None) -> CheckResult:
    from evalgate.qa.judges import judge_calibrate

    judges = judge_calibrate(given, pass_threshold=pass_threshold).against_gold
    remedy = "Revise the judge or add gold labels; `evalgate qa judge-calibrate` shows its errors"
    return _hold_floor("accuracy", [(one.name, one) for one in judges], floor, remedy)


def _hold_floor(field: str, named: Sequence[tuple[str, "Figures"]], floor: float | None, remedy: str) -> CheckResult:
    statistic = field.removeprefix("krippendorff_")
    if floor is None:
        raise EvalgateError(f"the check has no floor on {statistic}", f"Add `min_{statistic}`")
    for name, one in named:
        if reason := one.undefined.get(field):
            return CheckResult(
                passed=False,
                summary=f"The {statistic} of {name} is undefined: {reason}",
                remedy=remedy,
                observed=None,
                threshold=floor,
            )
    name, lowest = min(named, key=lambda entry: getattr(entry[1], field))
    value, interval = getattr(lowest, field), lowest.intervals.get(field)
    digits = 3 if (round(value, 3) < floor) == (value < floor) else 9
    shown = f"{value:.{digits}f}" + (f" (95% interval {interval[0]:.2f} to {interval[1]:.2f})" if interval else "")
    side = "below" if value < floor else "at or above"
    summary = f"The lowest {statistic} is {shown}, for {name}, {side} the floor of {floor:g}"
    return CheckResult(passed=value >= floor, summary=summary, remedy=remedy, observed=value, threshold=floor)


def _drift(given: Input) -> CheckResult:
    from evalgate.qa.drift import drift

    result = drift(given)
    if warnings := result.batch_warnings:
        # Reviewers come before criteria, whose errors they may explain.
        first, *others = (one for one in warnings if one["type"] == warnings[0]["type"])
        who = quote(first["id"]) if first["type"] == "reviewer_drift" else _criterion(first["id"])
        also = f", as did {quote_some([other['id'] for other in others], 3)}" if others else ""
        summary = f"{who} drifted from batch {quote(first['began_at'])} on{also}"
        remedy = "Review the labels from that batch on; `evalgate qa drift` shows what changed"
        return CheckResult(
            passed=False, summary=summary[0].upper() + summary[1:], remedy=remedy, observed=len(warnings), threshold=0
        )
    remedy = "Give each reviewer gold items, or items shared with others, in every batch"
    untested = [name for name, found in result.reviewer_drift.items() if found.p_value is None]
    if not (tested := len(result.reviewer_drift) - len(untested)):
        reason = result.reviewer_drift[untested[0]].undefined["p_value"]
        return CheckResult(
            passed=False,
            summary=f"Drift is undefined for {quote_some(untested, 3)}: {reason}",
            remedy=remedy,
            observed=None,
            threshold=0,
        )
    summary = f"No drift in {count(tested, 'reviewer')} over {len(result.batches):,} batches"
    if untested:
        summary += f"; {quote_some(untested, 3)} could not be tested"
    if unchecked := result.unchecked_lately():
        summary += f"; the latest batch of {quote_some(unchecked, 3)} has no gold or peer"
    return CheckResult(passed=True, summary=summary, remedy=remedy, observed=0, threshold=0)


def _leakage(given: Input, references: Sequence[Input], threshold: float | None) -> CheckResult:
    from evalgate.qa.leakage import NEAR_DUPLICATE_THRESHOLD, leakage_check

    threshold = NEAR_DUPLICATE_THRESHOLD if threshold is None else threshold
    result = leakage_check(given, references, near_duplicate_threshold=threshold)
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
