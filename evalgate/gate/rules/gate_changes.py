"""What a change does to the gate itself. Only what can let more through is listed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from evalgate.config.settings import Config, Policy, QaCheck, Suite
from evalgate.gate.compare import ABSENT, TOLERANCE, has_moved, on_one_scale
from evalgate.gate.evidence import Evidence, SuiteEvidence
from evalgate.gate.rules.limits import spending_rise
from evalgate.gate.rules.packs import PACK_SETTINGS, risk_policy
from evalgate.gate.rules.reason import reason
from evalgate.gate.verdict import Reason
from evalgate.model.columns import column
from evalgate.model.matching import match_runs
from evalgate.model.run import Case, Run
from evalgate.model.severity import SEVERITIES
from evalgate.text import count, quote, quote_some
from evalgate.validation import Model

# For each setting, the direction in which it is looser. Taking a limit away is always looser.
_LOWER, _HIGHER, _FEWER, _MORE, _ANY = "lower", "higher", "fewer", "more", "any"
_LOOSER = {
    **dict.fromkeys(("false_block_rate", "pass_threshold", "deterministic", "history", "latency_percentile"), _LOWER),
    **dict.fromkeys(("min_pass_rate", "min_case_pass_rate", "min_mean", "min_alpha", "min_accuracy"), _LOWER),
    "min_items": _LOWER,
    **dict.fromkeys(("warn_threshold", "block_threshold", "allow_missing", "on_failure"), _HIGHER),
    **dict.fromkeys(("max_pass_rate_drop", "max_mean_drop", "max_latency", "max_latency_increase"), _HIGHER),
    **dict.fromkeys(("max_cost", "max_cost_increase"), _HIGHER),
    **dict.fromkeys(("block_severities", "sources", "reference", "patterns"), _FEWER),
    "depends_on": _FEWER,
    **dict.fromkeys(("disable", "allow"), _MORE),
}
_MAY_BE_ADDED = ("baseline", "pack", "rubric", "responses")


class _Change(NamedTuple):
    code: str
    text: str
    cases: Sequence[str] = ()


def gate_changes(evidence: Evidence) -> list[Reason]:
    changes: list[tuple[str | None, _Change]] = [(None, change) for change in _project_changes(evidence)]
    for name in sorted(evidence.config.suites):
        changes += [(name, change) for change in _suite_changes(name, evidence)]
    remedy = "Confirm that this is intended. Once it is merged, it is no longer listed"
    return [reason("warn", "gate", code, text, remedy, name, cases) for name, (code, text, cases) in changes]


def _project_changes(evidence: Evidence) -> Iterator[_Change]:
    for file in evidence.unreadable_at_base:
        yield _Change("unreadable-base", f"Replaces {quote(file)}, which is invalid at the base commit")
    if evidence.base_config is not None:
        yield from _config_changes(evidence.base_config, evidence.config)
        yield from _added_waivers(evidence.base_config, evidence.config)
    for file, changes in sorted(evidence.rubric_changes.items()):
        listed = "; ".join(change.rstrip(".") for change in changes[:5])
        more = f"; and {len(changes) - 5:,} more" if len(changes) > 5 else ""
        yield _Change("rubric-changed", f"Changes how {quote(file)} scores: {listed}{more}")


def _suite_changes(name: str, evidence: Evidence) -> Iterator[_Change]:
    head = evidence.config
    base = evidence.base_config or head
    if name in base.suites:
        yield from _loosened(base.suites[name], head.suites[name])
    if evidence.suites[name].gold and evidence.suites[name].base_gold:
        yield _Change("setting-loosened", "Changes the gold labels that correct the judge")
    yield from _pack_changes(evidence.suites[name], base.gate, head.gate)
    yield from _baseline_changes(head.suites[name], evidence.suites[name])


def _config_changes(base: Config, head: Config) -> Iterator[_Change]:
    yield from _loosened(base.gate, head.gate, only=("false_block_rate",))
    yield from _loosened(base.lint, head.lint, prefix="lint.")
    yield from _loosened(base.redact, head.redact, prefix="redact.")
    for name in sorted(base.suites.keys() - head.suites.keys()):
        yield _Change("suite-removed", f"Removes the suite {quote(name)}")
    for name, check in sorted(base.qa.items()):
        if name in head.qa:
            yield from _loosened(check, head.qa[name], prefix=f"qa.{name}.")
        else:
            yield _Change("check-removed", f"Removes the QA check {quote(name)}")
    if unlinted := sorted(set(base.rubric_paths) - set(head.rubric_paths)):
        yield _Change("rubric-removed", f"Stops checking {quote_some(unlinted)}")


def _added_waivers(base: Config, head: Config) -> Iterator[_Change]:
    """Waivers that are new or last longer, with those on the same terms together."""
    earliest_first = sorted(base.waivers, key=lambda waiver: waiver.until)
    granted = {(waiver.case, waiver.suite): waiver.until for waiver in earliest_first}
    cases_by_terms = defaultdict(set)
    for waiver in head.waivers:
        until = granted.get((waiver.case, waiver.suite)) or granted.get((waiver.case, None))
        if until is None or until < waiver.until:
            cases_by_terms[waiver.until, waiver.owner, waiver.reason].add(waiver.case)
    for (until, owner, why), cases in sorted(cases_by_terms.items()):
        text = f"Waives {count(len(cases), 'case')} until {until} ({quote(owner)}: {quote(why)})"
        yield _Change("waiver-added", text, sorted(cases))


def _loosened(base: Model, head: Model, prefix: str = "", only: Sequence[str] = ()) -> Iterator[_Change]:
    for key in only or type(base).model_fields:
        old, new = getattr(base, key), getattr(head, key)
        if old == new or (not old and key in _MAY_BE_ADDED):
            continue
        # A judge's threshold moves its accuracy either way.
        direction = _ANY if key == "pass_threshold" and isinstance(base, QaCheck) else _LOOSER.get(key, _ANY)
        if text := _how_looser(quote(prefix + key), old, new, direction):
            yield _Change("setting-loosened", text)


def _how_looser(name: str, old: Any, new: Any, direction: str) -> str | None:
    if direction == _FEWER:
        taken = sorted(set(old) - set(new))
        return f"Takes {quote_some(taken)} out of {name}" if taken else None
    if direction == _MORE:
        added = sorted(set(new) - set(old))
        return f"Adds {quote_some(added)} to {name}" if added else None
    if new in (None, ()):
        return f"Removes {name}, which was {quote(old)}"
    if direction == _ANY and old is None:
        return f"Sets {name} to {quote(new)}"
    if direction == _ANY:
        return f"Changes {name} from {quote(old)} to {quote(new)}"
    if old is not None and (new < old) == (direction == _LOWER):
        return f"Loosens {name} from {quote(old)} to {quote(new)}"
    return None


def _pack_changes(evidence: SuiteEvidence, base_policy: Policy, policy: Policy) -> Iterator[_Change]:
    head = evidence.pack
    if head is None:
        return
    base = evidence.base_pack or head
    yield from _loosened(risk_policy(base_policy, base.policy), risk_policy(policy, head.policy), only=PACK_SETTINGS)
    weights = base.policy.weights
    if lighter := [severity for severity in SEVERITIES if head.policy.weights[severity] < weights[severity]]:
        yield _Change("setting-loosened", f"Lowers the pack's risk weight for {quote_some(lighter)}")
    if removed := sorted(base.severities.keys() - head.severities.keys()):
        worst = min((base.severities[case] for case in removed), key=SEVERITIES.index)
        verb = "Removes or changes" if head.severities.keys() - base.severities.keys() else "Removes"
        yield _Change("cases-removed", f"{verb} {count(len(removed), 'case')} of the pack, at worst {worst}", removed)
    kept = sorted(base.severities.keys() & head.severities.keys())
    if lowered := [case for case in kept if weights[head.severities[case]] < weights[base.severities[case]]]:
        yield _Change("severity-lowered", f"Lowers the severity of {count(len(lowered), 'pack case')}", lowered)


def _baseline_changes(suite: Suite, evidence: SuiteEvidence) -> Iterator[_Change]:
    if evidence.baseline is None:
        return
    if evidence.baseline_gone:
        yield _Change("baseline-removed", "Deletes the baseline")
    if evidence.new_baseline is None:
        return
    baseline = match_runs(evidence.baseline, evidence.new_baseline).carried_over(evidence.baseline)
    before, after = on_one_scale(baseline, evidence.new_baseline, suite, evidence)
    removed, kept = [], []
    for id, old in sorted(before.cases.items()):
        new = after.cases.get(id, ABSENT)
        if old.tally.scored and new.tally.scored:
            kept.append((old, new))
        elif old.tally.scored and not (evidence.pack and evidence.pack.retired(id)):
            removed.append(id)
    if removed:
        yield _Change("cases-removed", f"Removes {count(len(removed), 'case')} from the baseline", removed)
    if regrouped := [old.id for old, new in kept if new.group not in (None, old.group)]:
        yield _Change("baseline-regrouped", f"Puts {count(len(regrouped), 'case')} in other groups", regrouped)
    yield from _dearer_baseline(before, after, suite)
    if kept:
        yield from _lower_baseline(kept)
        yield from _thinner_baseline(kept)


def _dearer_baseline(before: Run, after: Run, suite: Suite) -> Iterator[_Change]:
    for measure in ("latency", "cost"):
        growth = getattr(suite, f"max_{measure}_increase")
        if growth is not None and column(before, measure):
            rise = spending_rise(before, after, measure, suite)
            if rise is None or rise.exceeds(growth):
                yield _Change("baseline-lowered", f"Raises or removes the baseline's {measure}")


def _lower_baseline(kept: list[tuple[Case, Case]]) -> Iterator[_Change]:
    old_mean = fmean(old.mean for old, _ in kept)
    new_mean = fmean(new.mean for _, new in kept)
    if lowered := [old.id for old, new in kept if old.tally.always_passes and new.tally.failures]:
        text = f"Lowers the baseline of {count(len(lowered), 'case')} that always passed"
        yield _Change("baseline-lowered", text, lowered)
    elif new_mean < old_mean - TOLERANCE:
        yield _Change("baseline-lowered", f"Lowers the baseline's mean score from {old_mean:.4g} to {new_mean:.4g}")


def _thinner_baseline(kept: list[tuple[Case, Case]]) -> Iterator[_Change]:
    # The trials of a case that has been mended were of no more use.
    kept = [(old, new) for old, new in kept if not (new.mean > old.mean and has_moved(old, new))]
    old_trials = fmean([old.tally.scored for old, _ in kept] or [0])
    new_trials = fmean([new.tally.scored for _, new in kept] or [0])
    if new_trials <= old_trials - 1:
        text = f"Cuts the baseline from {old_trials:.3g} trials a case to {new_trials:.3g}"
        yield _Change("baseline-thinned", text)
