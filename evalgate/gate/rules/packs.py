"""The rules about a pack's cases."""

from collections.abc import Iterator

from evalgate.config.settings import Policy
from evalgate.gate.compare import Comparison, ids
from evalgate.gate.rules.reason import WAIVE_BELOW, fix_or_accept, reason
from evalgate.gate.verdict import Reason
from evalgate.model.result import Level
from evalgate.pack.drift import Drift
from evalgate.pack.risk import Assessment, RiskPolicy, assess
from evalgate.text import count, quote_some

PACK_SETTINGS = ("block_severities", "warn_threshold", "block_threshold")
_FIX_OR_WAIVE = f"Fix the change, or waive it for a time {WAIVE_BELOW}"
_CLOSE_THEM = f"Fix the cause and replay the pack, or waive it for a time {WAIVE_BELOW}"


def risk_policy(policy: Policy, of_pack: RiskPolicy) -> RiskPolicy:
    """The pack's own settings, with those that the config or the command line gives in their place."""
    settings = {name: getattr(policy, name) for name in PACK_SETTINGS}
    return of_pack.model_copy(update={name: value for name, value in settings.items() if value is not None})


def assess_pack(comparison: Comparison, policy: Policy) -> Assessment | None:
    pack = comparison.evidence.pack
    if pack is None:
        return None
    return assess(pack.severities, ids(comparison.unwaived("unproven")), risk_policy(policy, pack.policy))


def pack_reasons(comparison: Comparison, policy: Policy, risk: Assessment) -> Iterator[Reason]:
    name, pack, drift = comparison.name, comparison.evidence.pack, comparison.evidence.drift
    if pack is None:
        return
    if drift is not None:
        yield _drift_reason(name, drift)
    limits = risk_policy(policy, pack.policy)
    yield from _open_cases(comparison, risk, limits)
    if risk.by_risk != "pass":
        threshold = limits.block_threshold if risk.by_risk == "block" else limits.warn_threshold
        message = (
            f"The risk of the open cases is {risk.risk_score:.2f}, and the {risk.by_risk} threshold is {threshold:g}"
        )
        yield reason(risk.by_risk, "pack", "risk", message, _CLOSE_THEM, name, ids(comparison.unwaived("unproven")))


def _open_cases(comparison: Comparison, risk: Assessment, limits: RiskPolicy) -> Iterator[Reason]:
    """Each open case is under the first reason that fits it."""
    name, severities = comparison.name, comparison.severities
    shown = "the run does not show" if comparison.run.cases else "no run shows"
    regressed = {id for id in ids(comparison.unwaived("regressed")) if id in severities}
    blocking = {id for id in regressed if severities[id] in limits.block_severities}.union(risk.blocking)

    for cases, remedy in ((regressed & blocking, _FIX_OR_WAIVE), (regressed - blocking, fix_or_accept(name))):
        if cases:
            message = f"{count(len(cases), 'pack case')} went from pass to fail"
            yield reason("block", "pack", "pack-regressed", message, remedy, name, sorted(cases))
    kinds: dict[tuple[Level, str], list[str]]
    kinds = {("block", "open-blocking"): risk.blocking, ("warn", "open-serious"): risk.serious}
    for (level, code), listed in kinds.items():
        if cases := set(listed) - regressed:
            severity = " or ".join(sorted({severities[case] for case in cases}))
            message = f"{count(len(cases), f'{severity} case')} open, as {shown} a pass"
            yield reason(level, "pack", code, message, _CLOSE_THEM, name, sorted(cases))

    # Without a run, every case is open and only the risk decides.
    still_open = ids(comparison.unwaived("unproven")) if comparison.evidence.run else []
    judged = len(severities.keys() - set(comparison.waived))
    if 2 * len(still_open) > judged:
        message = f"Most of the pack is open: the run shows no pass for {len(still_open):,} of {count(judged, 'case')}"
        yield reason("block", "pack", "pack-failing", message, _CLOSE_THEM, name, still_open)
    elif others := sorted(set(still_open) - regressed - blocking - set(risk.serious)):
        message = f"{count(len(others), 'pack case')} open, as the run does not show a pass"
        yield reason("warn", "pack", "pack-failing", message, _CLOSE_THEM, name, others)


def blocking_cases(comparison: Comparison, policy: Policy) -> set[str]:
    """The pack's cases at a blocking severity. No acceptance covers them."""
    pack = comparison.evidence.pack
    if pack is None:
        return set()
    blocking = risk_policy(policy, pack.policy).block_severities
    return {id for id, severity in pack.severities.items() if severity in blocking}


def _drift_reason(suite: str, drift: Drift) -> Reason:
    kinds = {"added": drift.added, "removed": drift.removed, "changed": drift.changed}
    what = "; ".join(f"{kind} {quote_some(cases, 3)}" for kind, cases in kinds.items() if cases)
    message = f"The pack does not match its sources: {what or 'its settings differ'}"
    return reason("block", "limits", "pack-drift", message, "Run `evalgate compile` and commit the pack", suite)
