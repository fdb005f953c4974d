"""The rule about criteria that the baseline has and the run does not."""

from collections.abc import Iterator

from evalgate.gate.compare import CaseChange, Comparison
from evalgate.gate.rules.reason import accept_command, reason
from evalgate.gate.verdict import Reason
from evalgate.model.result import Level
from evalgate.model.run import CRASH
from evalgate.text import count, quote_some


def missing_criteria(comparison: Comparison) -> Iterator[Reason]:
    names: dict[Level, list[str]] = {"block": [], "warn": []}
    cases: dict[Level, set[str]] = {"block": set(), "warn": set()}
    for name in comparison.shared_criteria:
        level, lost = _loss(name, comparison)
        if lost and _is_still_expected(name, comparison):
            names[level].append(name)
            cases[level].update(change.id for change in lost)

    accept = accept_command(comparison.name)
    remedy = f"Score it again. If it no longer applies, run `evalgate baseline` and say why with {accept}"
    for level, criteria in names.items():
        if criteria:
            what = f"The criterion {quote_some(criteria)} has" if len(criteria) == 1 else f"{quote_some(criteria)} have"
            message = f"{what} no value in {count(len(cases[level]), 'case')} that had one"
            yield reason(level, "evidence", "criterion-missing", message, remedy, comparison.name, sorted(cases[level]))


def _loss(name: str, comparison: Comparison) -> tuple[Level, list[CaseChange]]:
    """Block if the criterion is gone from most of its cases. Warn if it is gone from any that always had it."""
    changes = comparison.shared_criteria[name]
    had = [change for change in changes if not change.waived and change.base.criterion_mean(name) is not None]
    lost = [change for change in had if change.head.criterion_mean(name) is None]
    if 2 * len(lost) > len(had) and not comparison.run.is_outage(comparison.waived):
        return "block", lost
    # A crash has a reason of its own, unless it leaves nothing to judge the criterion by.
    return "warn", [change for change in lost if CRASH not in change.head.trials and _always_had(change, name)]


def _always_had(change: CaseChange, name: str) -> bool:
    values = (change.base.criteria or {})[name]
    return len(values) - values.count(None) >= change.before.scored - change.before.crashes


def _is_still_expected(name: str, comparison: Comparison) -> bool:
    """Taking one out of the rubric, the scorers or the baseline is a change to the gate, and is judged as one."""
    evidence = comparison.evidence
    if comparison.suite.predictions:
        return False
    if evidence.rubric is not None:
        return name in evidence.rubric.leaves
    if evidence.new_baseline is None:
        return True
    return any(case.criterion_mean(name) is not None for case in evidence.new_baseline.cases.values())
