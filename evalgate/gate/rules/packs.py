"""The rules about a pack's cases."""

from collections.abc import Iterator

from evalgate.config.settings import Policy
from evalgate.gate.compare import Comparison, ids
from evalgate.gate.rules.reason import FIX_OR_WAIVE, reason
from evalgate.gate.verdict import Reason
from evalgate.model.result import Level
from evalgate.pack.drift import Drift
from evalgate.pack.risk import Assessment, RiskPolicy, assess
from evalgate.text import count, quote_some

PACK_SETTINGS = ("block_severities", "warn_threshold", "block_threshold")
_CLOSE_THEM = "Fix the cause and run `evalgate replay`, or accept it for a time with `evalgate waive`"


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
    name, severities = comparison.name, comparison.severities
    pack, drift = comparison.evidence.pack, comparison.evidence.drift
    if drift is not None:
        yield _drift_reason(name, drift)

    broke = [id for id in ids(comparison.unwaived("regressed")) if id in severities]
    if broke:
        message = f"{count(len(broke), 'pack case')} went from pass to fail"
        yield reason("block", "pack", "pack-regressed", message, FIX_OR_WAIVE, name, broke)

    shown = "the run does not show" if comparison.run.cases else "no run shows"
    open_cases: dict[tuple[Level, str], list[str]]
    open_cases = {("block", "open-blocking"): risk.blocking, ("warn", "open-serious"): risk.serious}
    for (level, code), cases in open_cases.items():
        if cases := sorted(set(cases).difference(broke)):
            severity = " or ".join(sorted({severities[case] for case in cases}))
            message = f"{count(len(cases), f'{severity} case')} open, as {shown} a pass"
            yield reason(level, "pack", code, message, _CLOSE_THEM, name, cases)

    if pack is not None and risk.by_risk != "pass":
        threshold = getattr(risk_policy(policy, pack.policy), f"{risk.by_risk}_threshold")
        message = (
            f"The risk of the open cases is {risk.risk_score:.2f}, and the {risk.by_risk} threshold is {threshold:g}"
        )
        yield reason(risk.by_risk, "pack", "risk", message, _CLOSE_THEM, name, ids(comparison.unwaived("unproven")))


def _drift_reason(suite: str, drift: Drift) -> Reason:
    kinds = {"added": drift.added, "removed": drift.removed, "changed": drift.changed}
    what = "; ".join(f"{kind} {quote_some(cases, 3)}" for kind, cases in kinds.items() if cases)
    message = f"The pack does not match its sources: {what or 'its settings differ'}"
    return reason("block", "limits", "pack-drift", message, "Run `evalgate compile` and commit the pack", suite)
