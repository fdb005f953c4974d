"""The rule about criteria that the baseline has and the run does not."""

from collections.abc import Iterator

from evalgate.gate.compare import CaseChange, Comparison
from evalgate.gate.rules.reason import accept_command, reason
from evalgate.gate.verdict import Reason
from evalgate.model.result import Level
from evalgate.model.run import CRASH
from evalgate.text import count, quote_some


def missing_criteria(comparison: Comparison) -> Iterator[Reason]:
    """Block if a criterion is gone from most of its cases. Warn if it is gone from any that always had it."""
    names: dict[Level, list[str]] = {"block": [], "warn": []}
    cases: dict[Level, set[str]] = {"block": set(), "warn": set()}
    for name, changes in comparison.shared_criteria.items():
        had = [change for change in changes if not change.waived and change.base.criterion_mean(name) is not None]
        lost = [change for change in had if change.head.criterion_mean(name) is None]
        # A crash has a reason of its own, unless it leaves nothing to judge the criterion by.
        unexplained = [change for change in lost if CRASH not in change.head.trials and _always_had(change, name)]
        if not lost or not _is_still_expected(name, comparison):
            continue
        if 2 * len(lost) > len(had) and not comparison.run.is_outage(comparison.waived):
            names["block"].append(name)
            cases["block"].update(change.id for change in lost)
        elif unexplained:
            names["warn"].append(name)
            cases["warn"].update(change.id for change in unexplained)

    remedy = "Score it again. If it no longer applies, run `evalgate baseline` and say why with " + accept_command(
        comparison.name
    )
    for level, criteria in names.items():
        if criteria:
            what = f"The criterion {quote_some(criteria)} has" if len(criteria) == 1 else f"{quote_some(criteria)} have"
            message = f"{what} no value in {count(len(cases[level]), 'case')} that had one"
            yield reason(level, "evidence", "criterion-missing", message, remedy, comparison.name, sorted(cases[level]))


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
