"""The rules about cases that this change edits."""

from collections.abc import Iterator

from evalgate.gate.compare import Comparison
from evalgate.gate.rules.reason import reason
from evalgate.gate.verdict import Reason
from evalgate.model.variants import with_scorers_as_criteria
from evalgate.text import count

_CONFIRM = "Confirm that this is intended"


def edit_reasons(comparison: Comparison) -> Iterator[Reason]:
    matching, name = comparison.matching, comparison.name
    remedy = f"{_CONFIRM}. Once it is merged and recorded, it is no longer listed"
    if comparison.suite.baseline and not comparison.evidence.is_from_history:
        remedy = f"{_CONFIRM}, and record it with `evalgate baseline --update`"

    if matching.mostly_edited:
        message = f"Changes the input of {count(len(matching.edited), 'case')}; so many are still compared by their ids"
        volatile = f"{remedy}. If inputs differ on every run, `map` `input` to a field that does not"
        yield reason("warn", "gate", "cases-edited", message, volatile, name, matching.edited)
    elif matching.edited:
        message = f"Changes the input of {count(len(matching.edited), 'case')}, which the baseline says nothing about"
        failing = sum(bool(comparison.head.cases[id].tally.failures) for id in matching.edited)
        message += f" ({failing:,} failing)" if failing else ""
        yield reason("warn", "gate", "cases-edited", message, remedy, name, matching.edited)
    if matching.new_expectations:
        message = f"Changes what is expected of {count(len(matching.new_expectations), 'case')}"
        yield reason("warn", "gate", "expectation-changed", message, remedy, name, matching.new_expectations)


def unmet_expectations(comparison: Comparison) -> Iterator[Reason]:
    """What the base commit's gate says of a changed expectation: like a removed case, it may hide a break."""
    baseline, matching = comparison.evidence.baseline, comparison.matching
    baseline = baseline and with_scorers_as_criteria(baseline, matching.by_scorer)
    met_before = []
    for id in matching.new_expectations:
        case = baseline and baseline.cases[matching.earlier_ids.get(id, id)]
        if case and case.tally.pass_rate and id not in comparison.waived:
            met_before.append(id)
    if met_before:
        message = f"Nothing shows that the earlier expectation is still met in {count(len(met_before), 'case')}"
        yield reason("block", "evidence", "missing", message, "Restore it", comparison.name, met_before)
