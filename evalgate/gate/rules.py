"""The rules about packs, regressions and missing evidence. docs/gate.md states them."""

import shlex
from collections.abc import Iterator

import msgspec

from evalgate.gate.config import Policy
from evalgate.gate.evidence import PackFacts
from evalgate.gate.pairing import TOLERANCE, Pairing
from evalgate.gate.trials import average
from evalgate.gate.verdict import Level, Reason, Rule
from evalgate.pack.risk import Assessment, RiskPolicy, assess
from evalgate.text import count, quote, quote_some

_FIX = "Fix the change, or accept it with `evalgate waive --regressed`"


def risk_policy(policy: Policy, pack: PackFacts) -> RiskPolicy:
    """The pack's own settings, with those that the config or the command line gives in their place."""
    given = {name: getattr(policy, name) for name in ("block_severities", "warn_threshold", "block_threshold")}
    return msgspec.structs.replace(pack.policy, **{name: value for name, value in given.items() if value is not None})


def assess_pack(pairing: Pairing, policy: Policy) -> Assessment | None:
    pack = pairing.inputs.pack
    return assess(pack.severities, pairing.unwaived(pairing.unproven), risk_policy(policy, pack)) if pack else None


def pack_reasons(pairing: Pairing, policy: Policy, risk: Assessment | None) -> Iterator[Reason]:
    pack, drift = pairing.inputs.pack, pairing.inputs.drift
    if pack is None or risk is None:
        return
    reason = _Reasons(pairing, "pack")
    if drift is not None:
        kinds = {"added": drift.added, "removed": drift.removed, "changed": drift.changed}
        what = "; ".join(f"{kind} {quote_some(ids, 3)}" for kind, ids in kinds.items() if ids) or "its settings differ"
        message = f"The pack does not match its sources: {what}"
        yield _Reasons(pairing, "limits")("block", "pack-drift", message, "Run `evalgate compile` and commit the pack")

    broke = pairing.unwaived(pairing.regressed & pairing.in_pack)
    if broke:
        message = f"{count(len(broke), 'pack case')} went from pass to fail"
        yield reason("block", "pack-regressed", message, _FIX, broke)
    shown = "no run shows" if not pairing.run.present.any() else "the run does not show"
    remedy = "Fix the cause and run `evalgate replay`, or accept it for a time with `evalgate waive`"
    groups: tuple[tuple[Level, str, list[str]], ...] = (
        ("block", "open-blocking", list(risk.blocking)),
        ("warn", "open-serious", list(risk.serious)),
    )
    for level, code, found in groups:
        if ids := sorted(set(found).difference(broke)):
            severity = " or ".join(sorted({pack.severities[case] for case in ids}))
            message = f"{count(len(ids), f'{severity} case')} open, as {shown} a pass"
            yield reason(level, code, message, remedy, ids)
    limits = risk_policy(policy, pack)
    if (level := risk.by_risk) != "pass":
        threshold = limits.block_threshold if level == "block" else limits.warn_threshold
        message = f"The risk of the open cases is {risk.risk_score:.2f}, and the {level} threshold is {threshold:g}"
        yield reason(level, "risk", message, remedy, pairing.unwaived(pairing.unproven))


def regression_reasons(pairing: Pairing) -> Iterator[Reason]:
    reason = _Reasons(pairing, "regression")
    regressed = pairing.unwaived(pairing.regressed & ~pairing.in_pack)
    broke = f"{count(len(regressed), 'case')} went from pass to fail"
    if pairing.suite.deterministic:
        if regressed:
            message = f"{count(len(regressed), 'case')} got worse in a deterministic suite"
            yield reason("block", "regressed", message, _FIX, regressed)
        return
    harm = pairing.harm
    if harm is None or (not regressed and min(harm.failures, harm.scores) > pairing.rate):
        return
    p_value = min(harm.failures, harm.scores)
    odds = f"p {'< 0.0001' if p_value < 0.0001 else f'= {p_value:.2g}'}, limit {pairing.rate:.2g}"
    if _clearly_better(pairing):
        if regressed:
            remedy = "Check that the trade is one you want, then record it with `evalgate baseline`"
            yield reason("warn", "trade-off", f"The suite is clearly better overall, but {broke}", remedy, regressed)
    elif p_value <= pairing.rate:
        worse = pairing.unwaived(pairing.worse)
        if pairing.unwaived(pairing.regressed & pairing.in_pack) != worse:
            what = broke if regressed else f"{count(len(worse), 'case')} got worse"
            yield reason(
                "block", "beyond-noise", f"{what}, beyond the suite's noise ({odds})", _FIX, regressed or worse
            )
    else:
        message = f"{broke}; the evidence is too thin to tell that from noise ({odds})"
        yield reason("warn", "undecided", message, _what_would_settle(pairing), regressed)


def _clearly_better(pairing: Pairing) -> bool:
    among = pairing.paired & ~pairing.waived
    passes_no_less = (average(pairing.head.pass_rate - pairing.base.pass_rate, among) or 0) >= -TOLERANCE
    return passes_no_less and pairing.comparison.p_better() <= pairing.rate


def _what_would_settle(pairing: Pairing) -> str:
    regressed = pairing.regressed & ~pairing.waived & ~pairing.in_pack
    held, broken = int(pairing.base.trials[regressed].min()), len(set(pairing.cases.cluster[regressed].tolist()))
    needed = max(pairing.comparison.trials_to_decide(broken, pairing.rate), 4)
    append = f"rerun the base commit, then `evalgate baseline --append`; it has {held}"
    more = "Run this change for more trials"
    if held < needed <= 10:
        more = f"Give the baseline at least {needed} trials ({append})"
    elif held < 4:
        more = f"Give the baseline more trials ({append}) and this change too"
    grouped = f"They are in {count(broken, 'group')}, and a group counts once. " if broken < regressed.sum() else ""
    return f"{grouped}{more}, or set `deterministic = true` if reruns never differ"


def evidence_reasons(pairing: Pairing) -> Iterator[Reason]:
    reason = _Reasons(pairing, "evidence")
    suite, inputs, run = pairing.suite, pairing.inputs, pairing.run
    if inputs.absent:
        instead = "the baseline's last known results stand in" if pairing.stands_in else "no baseline can stand in"
        remedy = "Run the eval first, or leave this suite to CI"
        yield reason("warn", "not-run", f"There is no {quote_some(inputs.absent)}, and {instead}", remedy)
    if inputs.broken_rubric:
        yield reason("block", "not-scored", "Nothing was scored, because the rubric cannot be read", "Correct it")
    if inputs.run is None:
        return
    if not run.present.any():
        yield reason("block", "empty-run", "The run has no results", "Check that the eval ran and wrote its results")
        return
    if not suite.allow_missing and (missing := pairing.unwaived(pairing.missing)):
        message = f"The run lacks {len(missing):,} of the baseline's {count(int(pairing.base.present.sum()), 'case')}"
        remedy = (
            "Run them; for a deliberate subset pass `--allow-missing`, "
            "or drop them for good with `evalgate baseline --allow-missing`"
        )
        yield reason("block", "missing", message, remedy, missing)
    elif pairing.compared and run.scored.any() and not pairing.paired.any():
        remedy = "Check that the baseline has results, and that it names its cases as the run does"
        message = "No case is scored in both the run and the baseline"
        yield reason("block" if pairing.missing.any() else "warn", "no-overlap", message, remedy)

    half = (run.present & ~pairing.waived).sum() / 2
    if unscored := pairing.unwaived(pairing.unscored):
        level: Level = "block" if len(pairing.unwaived(pairing.unscored & ~run.scored)) > half else "warn"
        message = f"{count(len(unscored), 'case')} went unscored, as after a grader outage, a skip or a missing label"
        yield reason(level, "unscored", message, "Score them and run the gate again", unscored)
    harm = pairing.harm if not suite.deterministic else None
    beyond_noise = harm is not None and harm.crashes <= pairing.rate
    if crashed := pairing.unwaived(pairing.errored if beyond_noise else pairing.newly_errored):
        level = "block" if beyond_noise or len(crashed) > half else "warn"
        message = f"{count(len(crashed), 'case')} crashed" + (", beyond the suite's noise" if beyond_noise else "")
        yield reason(level, "crashed", message, "Fix the error, or run them again if it was an outage", crashed)

    record = f"`evalgate baseline --suite {shlex.quote(pairing.name)}`"
    if inputs.baseline_gone and inputs.baseline is None:
        message = f"The baseline {quote(suite.baseline)} does not exist, so nothing was compared"
        yield reason("warn", "no-baseline", message, f"Record it with {record} and commit it")
    elif not (suite.baseline or inputs.baseline or inputs.pack or suite.min_pass_rate or suite.min_mean):
        message = "There is no baseline, pack or floor, so no score could fail"
        yield reason("warn", "nothing-to-compare", message, "Give a baseline, or set `min_pass_rate`")


class _Reasons:
    def __init__(self, pairing: Pairing, rule: Rule) -> None:
        self.suite, self.rule = pairing.name, rule

    def __call__(self, level: Level, code: str, message: str, remedy: str, cases: list[str] | None = None) -> Reason:
        named = f": {quote_some(cases, 3)}" if cases else ""
        return Reason(level, self.rule, code, f"{message}{named}.", f"{remedy}.", self.suite, cases or [])
