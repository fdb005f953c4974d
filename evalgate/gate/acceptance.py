"""What an `[[accepted]]` entry lets through."""

from collections import Counter
from collections.abc import Sequence

from evalgate.config.settings import Acceptance, Config
from evalgate.gate.compare import TOLERANCE, Comparison
from evalgate.gate.rules.reason import reason
from evalgate.gate.suite_rules import JudgedSuite
from evalgate.gate.verdict import Reason
from evalgate.text import quote

# Besides every regression. These are about a difference from the baseline, which someone can choose to have.
_ACCEPTABLE_CODES = (
    *("missing", "no-overlap", "criterion-missing", "direction-changed", "stale"),
    *("max_pass_rate_drop", "max_mean_drop", "max_latency_increase", "max_cost_increase"),
    *("pack-regressed", "pack-failing", "open-serious", "risk"),
)


def added_acceptances(config: Config, before: Config | None) -> list[Acceptance]:
    """The entries that `config` has and `before` does not. An entry that is there twice has been added once."""
    earlier = Counter(_terms(entry) for entry in (before.accepted if before else ()))
    added = []
    for entry in config.accepted:
        earlier[_terms(entry)] -= 1
        if earlier[_terms(entry)] < 0:
            added.append(entry)
    return added


def _terms(entry: Acceptance) -> tuple[object, ...]:
    return entry.suite, entry.reason, entry.owner, entry.max_drop


def acceptance_reasons(accepted: Sequence[Acceptance]) -> list[Reason]:
    reasons = []
    for entry in accepted:
        what = "this change" if entry.max_drop is None else f"a drop of up to {entry.max_drop:g}"
        message = f"{quote(entry.owner)} accepts {what}: {quote(entry.reason)}"
        remedy = "Confirm that the reason is a good one. Once it is merged, the entry no longer counts"
        reasons.append(reason("warn", "gate", "accepted", message, remedy, entry.suite))
    return reasons


def needs_waivers(objection: Reason, suite: JudgedSuite) -> bool:
    """Whether a reason is about a pack's cases at a blocking severity, which no acceptance covers."""
    return objection.code in ("open-blocking", "pack-regressed") and not suite.blocking_cases.isdisjoint(
        objection.cases
    )


def _is_acceptable(objection: Reason, suite: JudgedSuite) -> bool:
    if needs_waivers(objection, suite):
        return False
    return objection.rule == "regression" or objection.code in _ACCEPTABLE_CODES


def covering(accepted: Sequence[Acceptance], suites: Sequence[str | None], drop: float) -> Acceptance | None:
    """The first entry that is for one of these names of a suite, or for all suites, and allows so large a drop."""
    for entry in accepted:
        if entry.suite in (None, *suites) and (entry.max_drop is None or drop <= entry.max_drop + TOLERANCE):
            return entry
    return None


def drop_of(comparison: Comparison) -> float:
    """The larger of the falls in pass rate and in mean score. A case that is missing has lost all that it had."""
    missing = [] if comparison.suite.allow_missing else comparison.unwaived("missing")
    changes = comparison.tested + missing
    if not changes:
        return 1.0 if comparison.evidence.run is None else 0.0
    passes = sum(change.before.pass_rate - change.after.pass_rate for change in changes)
    scores = sum(change.base_mean - change.head_mean for change in changes)
    return max(passes, scores) / len(changes)


def under_acceptance(suite: JudgedSuite, accepted: Sequence[Acceptance]) -> list[Reason]:
    """A suite's reasons, with those that an entry covers lowered to warnings."""
    comparison, reasons = suite.comparison, suite.reasons
    entries = [entry for entry in accepted if entry.suite in (None, comparison.name)]
    if not entries:
        return list(reasons)
    drop = drop_of(comparison)
    entry = covering(entries, [comparison.name], drop)
    if entry is None:
        most = max(entry.max_drop or 0 for entry in entries)
        message = f"It fell by {drop:.3g}, and only a drop of {most:g} is accepted"
        remedy = "Fix the change, or raise `max_drop` in its `[[accepted]]` entry"
        return [reason("block", "limits", "max_drop", message, remedy, comparison.name), *reasons]

    remedy = f"Accepted by {quote(entry.owner)}."
    evidence = comparison.evidence
    if comparison.suite.baseline and evidence.new_baseline is None and not evidence.is_from_history:
        remedy += " Record the baseline again in this change, or the next one will be held to the old results."
    lowered = {"level": "warn", "remedy": remedy}
    return [
        objection.model_copy(update=lowered) if _is_acceptable(objection, suite) else objection for objection in reasons
    ]
