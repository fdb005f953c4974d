"""Evidence in, verdict out. The Action, the hooks, the CLI and the library all end here."""

from collections.abc import Iterator
from typing import NamedTuple

from evalgate import __version__
from evalgate.config.settings import Config, Waiver
from evalgate.gate.compare import Comparison, ids, waived_cases
from evalgate.gate.evidence import Evidence, SuiteEvidence
from evalgate.gate.fingerprint import fingerprint
from evalgate.gate.noise import Harm, measure_harm
from evalgate.gate.rules.evidence import evidence_reasons
from evalgate.gate.rules.gate_changes import gate_changes
from evalgate.gate.rules.limits import check_reasons, limit_reasons
from evalgate.gate.rules.packs import assess_pack, pack_reasons
from evalgate.gate.rules.reason import reason
from evalgate.gate.rules.regressions import regression_reasons
from evalgate.gate.summary import summarise
from evalgate.gate.verdict import Reason, Verdict, WaiverUse
from evalgate.model.result import LEVELS, Level, worst_level
from evalgate.pack.risk import Assessment
from evalgate.text import count, quote, quote_some


class _Judged(NamedTuple):
    comparison: Comparison
    harm: Harm | None
    risk: Assessment | None


def judge(evidence: Evidence, command: str = "") -> Verdict:
    """`command` is shown as the way to get the same verdict."""
    judged = _judge_suites(evidence)
    waivers = _waiver_uses(evidence, [suite.comparison for suite in judged])
    reasons = [*_reasons(evidence, judged), *_expiry_reasons(waivers)]
    reasons.sort(key=lambda reason: -LEVELS.index(reason.level))

    changes = gate_changes(evidence)
    by_base_rules = _under_base_gate(evidence) if changes else None
    if by_base_rules == "block" and worst_level(reason.level for reason in reasons) != "block":
        message = "It passes only because of these changes: the base commit's gate would block it"
        changes.append(reason("warn", "gate", "passes-by-change", message, "Review them as closely as the code"))
    reasons = changes + reasons
    return Verdict(
        verdict=worst_level(reason.level for reason in reasons),
        reasons=reasons,
        verdict_without_gate_changes=by_base_rules,
        notes=[*evidence.notes, *_notes(evidence)],
        fingerprint=fingerprint(evidence, reasons),
        risk_score=max((suite.risk.risk_score for suite in judged if suite.risk), default=None),
        suites=[summarise(*suite) for suite in judged],
        waivers=waivers,
        lint=evidence.lint,
        qa=evidence.qa,
        base=evidence.base,
        as_of=str(evidence.as_of),
        version=__version__,
        command=command,
    )


def _judge_suites(evidence: Evidence) -> list[_Judged]:
    config = evidence.config
    names = sorted(config.suites.keys() & evidence.suites.keys())
    # Counted from the config, so that a suite's share is the same in a hook, where some runs are absent, as in CI.
    with_baseline = [name for name in names if config.suites[name].baseline or evidence.suites[name].baseline]
    tested = [name for name in with_baseline if not config.suites[name].deterministic]
    rate = config.gate.false_block_rate / max(1, len(tested))

    judged = []
    for name in names:
        waived = waived_cases(config, name, evidence.as_of)
        comparison = Comparison(name, config.suites[name], evidence.suites[name], waived)
        judged.append(_Judged(comparison, measure_harm(comparison, rate), assess_pack(comparison, config.gate)))
    return judged


def _reasons(evidence: Evidence, judged: list[_Judged]) -> Iterator[Reason]:
    for comparison, harm, risk in judged:
        if risk is not None:
            yield from pack_reasons(comparison, evidence.config.gate, risk)
        yield from regression_reasons(comparison, harm)
        yield from evidence_reasons(comparison, harm)
        yield from limit_reasons(comparison)
    yield from check_reasons(evidence)


def _under_base_gate(evidence: Evidence) -> Level:
    """The verdict that this run would get from the base commit's config, rubric, pack and baseline."""
    config = evidence.base_config or evidence.config
    suites = {
        name: _as_at_base(name, suite, config) for name, suite in evidence.suites.items() if name in config.suites
    }
    before = evidence.model_copy(update={"config": config, "suites": suites})
    return worst_level(reason.level for reason in _reasons(before, _judge_suites(before)))


def _as_at_base(name: str, suite: SuiteEvidence, config: Config) -> SuiteEvidence:
    run = suite.run
    if run is not None and suite.base_rubric is not None:
        run = run.rescored(suite.base_rubric.rescore, config.suites[name].pass_threshold)
    rubric = suite.base_rubric or suite.rubric
    pack = suite.base_pack or suite.pack
    return suite.model_copy(update={"run": run, "rubric": rubric, "pack": pack, "new_baseline": None})


def _waiver_uses(evidence: Evidence, comparisons: list[Comparison]) -> list[WaiverUse]:
    waivers = sorted(evidence.config.waivers, key=lambda waiver: (waiver.case, waiver.suite or "", waiver.until))
    if not waivers:
        return []
    needed = {}
    for comparison in comparisons:
        # Without a suite's run there is no telling whether its waivers are still needed.
        changes = comparison.changes if comparison.evidence.absent else comparison.needing_a_waiver()
        needed[comparison.name] = set(ids(changes))

    def use_of(waiver: Waiver) -> WaiverUse:
        if not any(waiver.case in cases for name, cases in needed.items() if waiver.suite in (None, name)):
            return WaiverUse(waiver=waiver, status="needless")
        return WaiverUse(waiver=waiver, status="applied" if waiver.until >= evidence.as_of else "expired")

    return [use_of(waiver) for waiver in waivers]


def _expiry_reasons(waivers: list[WaiverUse]) -> Iterator[Reason]:
    renewed = {use.waiver.case for use in waivers if use.status == "applied"}
    expired = {use.waiver.case for use in waivers if use.status == "expired"}
    if cases := sorted(expired - renewed):
        message = f"{count(len(cases), 'waiver')} expired, for {quote_some(cases, 3)}."
        remedy = "Fix the case, or renew the waiver with `evalgate waive`."
        yield Reason(level="warn", rule="limits", code="waiver-expired", message=message, remedy=remedy, cases=cases)


def _notes(evidence: Evidence) -> Iterator[str]:
    for name, suite in sorted(evidence.config.suites.items()):
        gathered = evidence.suites[name]
        run, baseline = gathered.run, gathered.baseline
        if suite.baseline and baseline is None and gathered.new_baseline is not None and not gathered.absent:
            yield f"{quote(name)} has no baseline at the base commit, so only the other rules apply to it."
        elif run and baseline and baseline.ruler not in (None, run.ruler):
            yield f"{quote(name)} is scored differently than its baseline was, so both sides were scored today's way."
