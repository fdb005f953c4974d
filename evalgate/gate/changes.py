"""What a change does to the gate itself. Only what can let more through is listed."""

from collections.abc import Iterator
from typing import Any

from evalgate.gate.config import Config, Policy, QaCheck, Suite
from evalgate.gate.evidence import Evidence, SuiteInputs
from evalgate.gate.limits import exceeds, spending_rise
from evalgate.gate.pairing import TOLERANCE, same_ruler
from evalgate.gate.rules import risk_policy
from evalgate.gate.trials import Cases, Side, average
from evalgate.gate.verdict import Reason
from evalgate.text import count, quote, quote_some
from evalgate.trace import SEVERITIES

# For each setting, the direction in which it is looser. Taking a limit away is always looser.
_LOWER, _HIGHER, _FEWER, _MORE, _ANY = "lower", "higher", "fewer", "more", "any"
_LOOSER = {
    **dict.fromkeys(("false_block_rate", "pass_threshold", "deterministic", "latency_percentile"), _LOWER),
    **dict.fromkeys(("min_pass_rate", "min_mean", "min_alpha", "min_accuracy"), _LOWER),
    **dict.fromkeys(("warn_threshold", "block_threshold", "allow_missing", "on_failure"), _HIGHER),
    **dict.fromkeys(("max_pass_rate_drop", "max_mean_drop", "max_latency", "max_latency_increase"), _HIGHER),
    **dict.fromkeys(("max_cost", "max_cost_increase"), _HIGHER),
    **dict.fromkeys(("block_severities", "sources", "reference", "patterns"), _FEWER),
    **dict.fromkeys(("disable", "allow"), _MORE),
}
_MAY_BE_ADDED = ("baseline", "pack", "rubric", "responses")
_CONFIRM = "Confirm that this is intended."

_Change = tuple[str, str, list[str]]


def gate_changes(evidence: Evidence) -> list[Reason]:
    head, base = evidence.config, evidence.base_config
    found: list[tuple[str | None, _Change]] = []
    for file in evidence.unreadable_at_base:
        found.append((None, ("unreadable-base", f"Replaces {quote(file)}, which is invalid at the base commit", [])))
    if base is not None:
        found += [(None, change) for change in _config_changes(base, head)]
    for file, changes in evidence.rubric_changes.items():
        listed = "; ".join(change.rstrip(".") for change in changes[:5])
        more = f"; and {len(changes) - 5:,} more" if len(changes) > 5 else ""
        found.append((None, ("rubric-changed", f"Changes how {quote(file)} scores: {listed}{more}", [])))
    for name, suite in head.suites.items():
        inputs = evidence.suites[name]
        if base is not None and name in base.suites:
            found += [(name, change) for change in _loosened(base.suites[name], suite)]
        found += [(name, change) for change in _pack_changes(inputs, (base or head).gate, head.gate)]
        found += [(name, change) for change in _baseline_changes(suite, inputs)]
    return [
        Reason("warn", "gate", code, f"{text}{': ' + quote_some(cases, 3) if cases else ''}.", _CONFIRM, name, cases)
        for name, (code, text, cases) in found
    ]


def _config_changes(base: Config, head: Config) -> Iterator[_Change]:
    yield from _loosened(base.gate, head.gate, only=("false_block_rate",))
    yield from _loosened(base.lint, head.lint, prefix="lint.")
    yield from _loosened(base.redact, head.redact, prefix="redact.")
    for name in sorted(base.suites.keys() - head.suites.keys()):
        yield "suite-removed", f"Removes the suite {quote(name)}", []
    for name, check in base.qa.items():
        if name in head.qa:
            yield from _loosened(check, head.qa[name], prefix=f"qa.{name}.")
        else:
            yield "check-removed", f"Removes the QA check {quote(name)}", []
    if unlinted := sorted(set(base.rubric_paths) - set(head.rubric_paths)):
        yield "rubric-removed", f"Stops checking {quote_some(unlinted)}", []
    granted = {(waiver.case, waiver.suite): waiver.until for waiver in sorted(base.waivers, key=lambda w: w.until)}
    added: dict[tuple[str, str, str], set[str]] = {}
    for waiver in head.waivers:
        until = granted.get((waiver.case, waiver.suite)) or granted.get((waiver.case, None))
        if until is None or until < waiver.until:
            added.setdefault((str(waiver.until), waiver.owner, waiver.reason), set()).add(waiver.case)
    for (day, owner, reason), cases in sorted(added.items()):
        text = f"Waives {count(len(cases), 'case')} until {day} ({quote(owner)}: {quote(reason)})"
        yield "waiver-added", text, sorted(cases)


def _loosened(base: Any, head: Any, prefix: str = "", only: tuple[str, ...] = ()) -> Iterator[_Change]:
    for key in only or base.__struct_fields__:
        old, new, looser = getattr(base, key), getattr(head, key), _LOOSER.get(key, _ANY)
        if key == "pass_threshold" and isinstance(base, QaCheck):
            looser = _ANY
        name = quote(prefix + key)
        if old == new or (not old and key in _MAY_BE_ADDED):
            continue
        if looser in (_FEWER, _MORE):
            if members := sorted(set(old) - set(new) if looser == _FEWER else set(new) - set(old)):
                verb = "Takes {} out of {}" if looser == _FEWER else "Adds {} to {}"
                yield "setting-loosened", verb.format(quote_some(members), name), []
        elif new in (None, ()):
            yield "setting-loosened", f"Removes {name}, which was {quote(old)}", []
        elif looser == _ANY or (old is not None and (new < old) == (looser == _LOWER)):
            verb = "Changes" if looser == _ANY else "Loosens"
            yield "setting-loosened", f"{verb} {name} from {quote(old)} to {quote(new)}", []


def _pack_changes(inputs: SuiteInputs, base_policy: Policy, policy: Policy) -> Iterator[_Change]:
    head = inputs.pack
    base = inputs.base_pack or head
    if head is None or base is None:
        return
    settings = ("block_severities", "warn_threshold", "block_threshold")
    yield from _loosened(risk_policy(base_policy, base), risk_policy(policy, head), only=settings)
    weights = base.policy.weights
    if lighter := [name for name, weight in weights.items() if head.policy.weights.get(name, 0) < weight]:
        yield "setting-loosened", f"Lowers the pack's risk weight for {quote_some(lighter)}", []
    if removed := sorted(base.severities.keys() - head.severities.keys()):
        worst = min((base.severities[case] for case in removed), key=SEVERITIES.index)
        verb = "Removes or changes" if head.severities.keys() - base.severities.keys() else "Removes"
        yield "cases-removed", f"{verb} {count(len(removed), 'case')} of the pack, at worst {worst}", removed
    kept = sorted(base.severities.keys() & head.severities.keys())
    if lowered := [case for case in kept if weights[head.severities[case]] < weights[base.severities[case]]]:
        yield "severity-lowered", f"Lowers the severity of {count(len(lowered), 'pack case')}", lowered


def _baseline_changes(suite: Suite, inputs: SuiteInputs) -> Iterator[_Change]:
    if inputs.baseline is None:
        return
    if inputs.baseline_gone:
        yield "baseline-removed", "Deletes the baseline", []
    if inputs.new_baseline is None:
        return
    before, after = same_ruler(inputs.baseline, inputs.new_baseline, suite, inputs)
    cases = Cases(before.outcomes, {})
    old, new = Side(before, cases), Side(after, cases)
    gone = cases.where(old.scored & ~new.scored)
    if removed := [case for case in gone if inputs.pack is None or not inputs.pack.retired(case)]:
        yield "cases-removed", f"Removes {count(len(removed), 'case')} from the baseline", removed
    both = old.scored & new.scored
    if regrouped := [
        case for case in cases.where(both) if after.groups.get(case) not in (None, before.groups.get(case))
    ]:
        yield "baseline-regrouped", f"Puts {count(len(regrouped), 'case')} in other groups", regrouped
    for measure in ("latency", "cost"):
        growth = getattr(suite, f"max_{measure}_increase")
        if growth is not None and getattr(before, measure):
            rise = spending_rise(before, after, measure, suite)
            if rise is None or exceeds(*rise, growth):
                yield "baseline-lowered", f"Raises or removes the baseline's {measure}", []
    was, now = average(old.mean, both) or 0, average(new.mean, both) or 0
    if lowered := cases.where(old.always_passes & (new.failures > 0)):
        yield "baseline-lowered", f"Lowers the baseline of {count(len(lowered), 'case')} that always passed", lowered
    elif now < was - TOLERANCE:
        yield "baseline-lowered", f"Lowers the baseline's mean score from {was:.4g} to {now:.4g}", []
    was, now = average(old.trials, both) or 0, average(new.trials, both) or 0
    if now <= was - 1:
        yield "baseline-thinned", f"Cuts the baseline from {was:.3g} trials a case to {now:.3g}", []
