"""Floors on scores, and budgets for latency and cost."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from evalgate.gate.config import Suite
from evalgate.gate.pairing import Pairing
from evalgate.gate.results import Results
from evalgate.gate.trials import average
from evalgate.gate.verdict import Level, Reason

_ROUNDING = 1e-9
# A baseline keeps six digits of a latency or cost.
_STORED_PRECISION = 1e-5


def limit_reasons(pairing: Pairing) -> Iterator[Reason]:
    if not pairing.run.scored.any():
        return
    for key, level, message in (*_floors(pairing), *_budgets(pairing)):
        remedy = f"Fix the change, or revise `{key}` in the config."
        yield Reason(level, "limits", key, f"{message}.", remedy, pairing.name)


def _floors(pairing: Pairing) -> Iterator[tuple[str, Level, str]]:
    among = pairing.paired & ~pairing.waived
    for measure, name, spec in (("pass_rate", "pass rate", ".1%"), ("mean", "mean score", ".3f")):
        floor = getattr(pairing.suite, f"min_{measure}")
        value = average(getattr(pairing.run, measure), pairing.run.scored)
        if floor is not None and value is not None and value < floor - _ROUNDING:
            yield f"min_{measure}", "block", f"The {name} is {value:{spec}}, below the floor of {floor:{spec}}"
        most = getattr(pairing.suite, f"max_{measure}_drop")
        drop = average(getattr(pairing.base, measure) - getattr(pairing.head, measure), among)
        if most is not None and drop is not None and drop > most + _ROUNDING:
            yield f"max_{measure}_drop", "block", f"The {name} fell by {drop:{spec}}, more than {most:{spec}}"


def _budgets(pairing: Pairing) -> Iterator[tuple[str, Level, str]]:
    suite, run, base = pairing.suite, pairing.run.results, pairing.base.results
    percentile = suite.latency_percentile
    for measure, name, unit in (("latency", f"p{percentile:g} latency", " s"), ("cost", "cost of one trial", "")):
        key = f"max_{measure}"
        budget, growth = getattr(suite, key), getattr(suite, f"{key}_increase")
        if budget is None and growth is None:
            continue
        measured = getattr(run, measure)
        if lacking := [
            case for case in pairing.cases.where(pairing.run.scored & ~pairing.errored) if case not in measured
        ]:
            level: Level = "warn" if len(lacking) < len(measured) or pairing.stands_in else "block"
            message = f"There is a {measure} budget, but no `{measure}` for {len(lacking):,} of the run's cases"
            yield key if budget is not None else f"{key}_increase", level, message
        if not measured:
            continue
        if budget is not None and (value := _spent(run, measure, sorted(measured), suite)) > budget * (1 + _ROUNDING):
            yield key, "block", f"The {name} is {value:.4g}{unit}, over the budget of {budget:g}{unit}"
        if growth is None or not pairing.compared:
            continue
        if (rise := spending_rise(base, run, measure, suite)) is None:
            yield f"{key}_increase", "warn", f"The baseline holds no {measure} to compare with"
        elif exceeds(*rise, growth):
            message = f"The {name} rose from {rise[0]:.4g}{unit} to {rise[1]:.4g}{unit}, by more than {growth:.0%}"
            yield f"{key}_increase", "block", message


def spending_rise(before: Results, after: Results, measure: str, suite: Suite) -> tuple[float, float] | None:
    """Each side's latency or cost, on the cases for which both have it."""
    shared = sorted(getattr(before, measure).keys() & getattr(after, measure).keys())
    return (_spent(before, measure, shared, suite), _spent(after, measure, shared, suite)) if shared else None


def exceeds(was: float, now: float, growth: float) -> bool:
    return now > was * (1 + growth + _STORED_PRECISION)


def _spent(results: Results, measure: str, cases: list[str], suite: Suite) -> float:
    if measure == "cost":
        return sum(fmean(results.cost[case]) for case in cases)
    return float(np.percentile([value for case in cases for value in results.latency[case]], suite.latency_percentile))
