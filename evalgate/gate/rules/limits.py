"""Floors on scores, budgets for latency and cost, lint and the QA checks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from math import fsum
from statistics import fmean
from typing import NamedTuple

from evalgate.config.settings import Suite
from evalgate.gate.compare import Comparison, ids
from evalgate.gate.evidence import Evidence
from evalgate.gate.rules.reason import accept_command, reason
from evalgate.gate.verdict import Reason
from evalgate.model.columns import column
from evalgate.model.result import Level
from evalgate.model.run import Case, Run
from evalgate.stats.change import percentile
from evalgate.text import count, quote, quote_some

_ROUNDING = 1e-9
# A baseline keeps six digits of a latency or cost.
_STORED_PRECISION = 1e-5


class _Breach(NamedTuple):
    key: str
    message: str
    level: Level = "block"
    cases: Sequence[str] = ()
    remedy: str = ""


class _Measure(NamedTuple):
    key: str
    name: str
    spec: str
    value_of: Callable[[Case], float]


_MEASURES = (
    _Measure("pass_rate", "pass rate", ".1%", lambda case: case.tally.pass_rate),
    _Measure("mean", "mean score", ".3f", lambda case: case.mean),
)


def limit_reasons(comparison: Comparison) -> Iterator[Reason]:
    if not comparison.run.is_scored:
        return
    breaches = [
        *(breach for measure in _MEASURES for breach in (*_floor(comparison, measure), *_drop(comparison, measure))),
        *_budgets(comparison, "latency", f"p{comparison.suite.latency_percentile:g} latency", " s"),
        *_budgets(comparison, "cost", "cost of one trial", ""),
    ]
    if below := ids(comparison.unwaived("below_floor")):
        floor = comparison.suite.min_case_pass_rate
        message = f"{count(len(below), 'case passes', 'cases pass')} in fewer than {floor:.0%} of trials"
        breaches.append(_Breach("min_case_pass_rate", message, cases=below))
    for key, message, level, cases, remedy in breaches:
        remedy = remedy or f"Fix the change, or revise `{key}` and say why with {accept_command(comparison.name)}"
        yield reason(level, "limits", key, message, remedy, comparison.name, cases)


def _floor(comparison: Comparison, measure: _Measure) -> Iterator[_Breach]:
    key = f"min_{measure.key}"
    floor = getattr(comparison.suite, key)
    if floor is None:
        return
    if comparison.suite.gold and comparison.evidence.gold is not None:
        yield from _corrected_floor(comparison, measure, floor)
        return
    # An unscored trial could have been a failure, so it cannot help to meet a floor.
    value = fmean(measure.value_of(case) * case.tally.share_scored for case in comparison.run.cases.values())
    if value < floor - _ROUNDING:
        stated = f"The {measure.name} is {value:{measure.spec}}{_counting(comparison)}"
        yield _Breach(key, f"{stated}, below the floor of {floor:{measure.spec}}")


def _counting(comparison: Comparison) -> str:
    return ", with unscored trials as 0" if comparison.of_kind("unscored") else ""


def _corrected_floor(comparison: Comparison, measure: _Measure, floor: float) -> Iterator[_Breach]:
    key, shown = f"min_{measure.key}", f"the floor of {floor:{measure.spec}}"
    stated, value, low = _corrected(comparison, measure)
    if value is None:
        yield _Breach(
            key, stated, remedy="Add gold labels or revise the judge; `evalgate qa judge-calibrate` shows its errors"
        )
    elif value < floor - _ROUNDING:
        yield _Breach(key, f"{stated}, below {shown}")
    elif low < floor - _ROUNDING:
        yield _Breach(
            key,
            f"{stated}, which may be below {shown}",
            "warn",
            remedy="Add gold labels or cases, to narrow the interval",
        )


def _corrected(comparison: Comparison, measure: _Measure) -> tuple[str, float | None, float]:
    """A sentence on the measure without the judge's errors, its value if any, and the low end of its interval."""
    # Imported late, since it needs NumPy.
    from evalgate.qa import correction

    cases, gold, spec = comparison.run.cases.values(), comparison.evidence.gold or [], measure.spec
    # The judge had no part in a crash, nor in an unscored trial. Both count as 0.
    judged = [case for case in cases if case.tally.scored > case.tally.crashes]
    values = [measure.value_of(case) * case.tally.scored / (case.tally.scored - case.tally.crashes) for case in judged]
    share = fmean(case.tally.share_scored * (1 - case.tally.crashes / max(1, case.tally.scored)) for case in cases)
    suite = comparison.suite
    of_this_run = suite.gold in suite.result_paths
    try:
        if measure.key == "mean":
            estimate = correction.corrected_mean(values or [0], gold, of_this_run)
        else:
            estimate = correction.corrected_pass_rate(values or [0], gold, suite.pass_threshold, of_this_run)
    except correction.Uncorrectable as why:
        return f"The {measure.name} cannot be corrected for the judge's errors: {why}", None, 0
    value, low, high = (share * figure for figure in (estimate.value, *estimate.interval))
    by_judge = share * fmean(values or [0])
    stated = f"The judge's {measure.name} of {by_judge:{spec}}, corrected by gold labels, is {value:{spec}}"
    return f"{stated} (95% interval {low:{spec}} to {high:{spec}}){_counting(comparison)}", value, low


def gold_notes(comparison: Comparison) -> Iterator[str]:
    """The corrected figures that meet their floors, which no reason shows."""
    if not (comparison.suite.gold and comparison.evidence.gold and comparison.run.is_scored):
        return
    for measure in _MEASURES:
        if getattr(comparison.suite, f"min_{measure.key}") is not None and not any(_floor(comparison, measure)):
            yield f"In {quote(comparison.name)}: {_corrected(comparison, measure)[0]}."


def _drop(comparison: Comparison, measure: _Measure) -> Iterator[_Breach]:
    key, name, spec, value_of = measure
    most = getattr(comparison.suite, f"max_{key}_drop")
    if most is not None and comparison.tested:
        drop = fmean(value_of(change.base) - value_of(change.head) for change in comparison.tested)
        if drop > most + _ROUNDING:
            yield _Breach(f"max_{key}_drop", f"The {name} fell by {drop:{spec}}, more than {most:{spec}}")


def _budgets(comparison: Comparison, measure: str, name: str, unit: str) -> Iterator[_Breach]:
    suite = comparison.suite
    budget_key, growth_key = f"max_{measure}", f"max_{measure}_increase"
    budget, growth = getattr(suite, budget_key), getattr(suite, growth_key)
    if budget is None and growth is None:
        return
    amounts = column(comparison.run, measure)
    yield from _unmeasured(comparison, measure, amounts, growth_key if budget is None else budget_key)
    if not amounts:
        return

    spent = _spent(list(amounts.values()), measure, suite)
    if budget is not None and spent > budget * (1 + _ROUNDING):
        yield _Breach(budget_key, f"The {name} is {spent:.4g}{unit}, over the budget of {budget:g}{unit}")
    if growth is None or not comparison.has_both_sides:
        return
    rise = spending_rise(comparison.base, comparison.run, measure, suite)
    if rise is None:
        yield _Breach(growth_key, f"The baseline holds no {measure} to compare with", "warn")
    elif rise.exceeds(growth):
        message = f"The {name} rose from {rise.before:.4g}{unit} to {rise.after:.4g}{unit}, by more than {growth:.0%}"
        yield _Breach(growth_key, message)


def _unmeasured(comparison: Comparison, measure: str, measured: Collection[str], key: str) -> Iterator[_Breach]:
    """Cases that finished but do not say what they spent. If they are most, the budget means nothing."""
    finished = [id for id, case in comparison.run.cases.items() if case.tally.scored and not case.tally.crashes]
    lacking = sum(id not in measured for id in finished)
    if lacking:
        level: Level = "warn" if lacking < len(measured) or comparison.baseline_stands_in else "block"
        yield _Breach(key, f"There is a {measure} budget, but no `{measure}` for {lacking:,} of the run's cases", level)


class Rise(NamedTuple):
    before: float
    after: float

    def exceeds(self, growth: float) -> bool:
        return self.after > self.before * (1 + growth + _STORED_PRECISION)


def spending_rise(before: Run, after: Run, measure: str, suite: Suite) -> Rise | None:
    """Each side's latency or cost, on the cases for which both have it."""
    old, new = column(before, measure), column(after, measure)
    shared = old.keys() & new.keys()
    if not shared:
        return None
    return Rise(_spent([old[id] for id in shared], measure, suite), _spent([new[id] for id in shared], measure, suite))


def _spent(amounts_by_case: list[list[float]], measure: str, suite: Suite) -> float:
    if measure == "cost":
        return fsum(map(fmean, amounts_by_case))
    return percentile(chain.from_iterable(amounts_by_case), suite.latency_percentile)


def check_reasons(evidence: Evidence) -> Iterator[Reason]:
    """Lint's errors, and the QA checks that failed or did not run."""
    if errors := [finding for finding in evidence.lint if finding.severity == "error"]:
        files = quote_some(sorted({finding.file for finding in errors}))
        message = f"Lint found {count(len(errors), 'error')} in {files}"
        yield reason("block", "limits", "lint", message, "Fix what `evalgate lint` lists")
    for name, check in sorted(evidence.config.qa.items()):
        result = evidence.qa.get(name)
        if result is None:
            message = f"The QA check {quote(name)} was not run, as one of its files is absent"
            yield reason("warn", "evidence", "not-run", message, "Create the file, or leave this check to CI")
        elif not result.passed:
            message = f"The QA check {quote(name)} failed: {result.summary.rstrip('.')}"
            yield reason(check.on_failure, "limits", f"qa-{check.check}", message, result.remedy.rstrip("."))
