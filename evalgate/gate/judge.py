"""Evidence in, verdict out. The Action, the hooks, the CLI and the library all end here."""

from collections.abc import Iterator

from evalgate import __version__
from evalgate.config.settings import Waiver
from evalgate.gate.acceptance import acceptance_reasons, under_acceptance
from evalgate.gate.base_gate import passes_by_change, verdict_of_base_gate
from evalgate.gate.collapse import could_block
from evalgate.gate.compare import Comparison, ids
from evalgate.gate.evidence import Evidence
from evalgate.gate.fingerprint import fingerprint
from evalgate.gate.pasting import completed
from evalgate.gate.rules.edits import edit_reasons
from evalgate.gate.rules.gate_changes import gate_changes
from evalgate.gate.rules.history import baseline_notes
from evalgate.gate.rules.limits import check_reasons, gold_notes
from evalgate.gate.rules.reason import WAIVE_BELOW
from evalgate.gate.suite_rules import JudgedSuite, judge_suites
from evalgate.gate.summary import summarise
from evalgate.gate.verdict import Reason, Verdict, WaiverUse
from evalgate.model.result import LEVELS, worst_level
from evalgate.text import count, quote, quote_some

# Raised whenever the same evidence can get other reasons. Evidence files record it.
RULES = 2


def judge(evidence: Evidence, command: str = "") -> Verdict:
    """`command` is shown as the way to get the same verdict."""
    judged = judge_suites(evidence)
    waivers = _waiver_uses(evidence, [suite.comparison for suite in judged])
    reasons = _reasons_about_results(evidence, judged, waivers)

    changes = gate_changes(evidence)
    for suite in judged:
        changes += edit_reasons(suite.comparison)
    is_blocked = worst_level(reason.level for reason in reasons) == "block"
    # Even a setting that looks stricter, or one more suite to share the rate with, can be what lets a change through.
    by_base_rules = verdict_of_base_gate(evidence) if changes or _has_other_settings(evidence) else None
    if by_base_rules == "block" and not is_blocked:
        changes.append(passes_by_change(evidence))
    reasons = acceptance_reasons(evidence.accepted) + changes + reasons
    notes = list(evidence.notes)
    for suite in judged:
        notes += _notes(suite, evidence)
    return Verdict(
        verdict=worst_level(reason.level for reason in reasons),
        reasons=[completed(reason, evidence) for reason in reasons],
        verdict_without_gate_changes=by_base_rules if changes else None,
        notes=notes,
        fingerprint=fingerprint(evidence, reasons),
        risk_score=max((suite.risk.risk_score for suite in judged if suite.risk), default=None),
        suites=[summarise(suite, evidence.config.gate.false_block_rate) for suite in judged],
        accepted=evidence.accepted,
        waivers=waivers,
        lint=evidence.lint,
        qa=evidence.qa,
        base=evidence.base,
        as_of=str(evidence.as_of),
        version=__version__,
        command=command,
    )


def _reasons_about_results(evidence: Evidence, judged: list[JudgedSuite], waivers: list[WaiverUse]) -> list[Reason]:
    """The worst first."""
    reasons: list[Reason] = []
    for suite in judged:
        reasons += under_acceptance(suite, evidence.accepted)
    reasons += check_reasons(evidence)
    reasons += _expiry_reasons(waivers)
    return sorted(reasons, key=lambda reason: -LEVELS.index(reason.level))


def _has_other_settings(evidence: Evidence) -> bool:
    before, now = evidence.base_config, evidence.config
    return before is not None and (before.gate, before.suites, before.qa) != (now.gate, now.suites, now.qa)


def _waiver_uses(evidence: Evidence, comparisons: list[Comparison]) -> list[WaiverUse]:
    waivers = sorted(evidence.config.waivers, key=lambda waiver: (waiver.case, waiver.suite or "", waiver.until))
    if not waivers:
        return []
    needed = {}
    for comparison in comparisons:
        # Without a suite's run there is no telling whether its waivers are still needed.
        changes = comparison.changes if comparison.evidence.absent else comparison.needing_a_waiver()
        needed[comparison.name] = set(ids(changes))
        # A case that this change takes out of the pack or the baseline needs its waiver to get past the old gate.
        suite = comparison.evidence
        if suite.base_pack is not None:
            needed[comparison.name] |= suite.base_pack.severities.keys() - comparison.run.cases.keys()
        if suite.baseline is not None and suite.new_baseline is not None:
            needed[comparison.name] |= suite.baseline.cases.keys() - suite.new_baseline.cases.keys()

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
        remedy = f"Fix the case, or renew the waiver {WAIVE_BELOW}."
        yield Reason(level="warn", rule="limits", code="waiver-expired", message=message, remedy=remedy, cases=cases)


def _notes(judged: JudgedSuite, evidence: Evidence) -> Iterator[str]:
    suite, gathered = judged.comparison.suite, judged.comparison.evidence
    name = quote(judged.comparison.name)
    run, baseline = gathered.run, gathered.baseline
    if suite.baseline and baseline is None and gathered.new_baseline is not None and not gathered.absent:
        yield f"{name} has no baseline at the base commit, so only the other rules apply to it."
    elif run and baseline and baseline.ruler not in (None, run.ruler):
        yield f"{name} is scored differently than its baseline was, so both sides were scored today's way."
    yield from gold_notes(judged.comparison)
    yield from baseline_notes(judged.comparison, judged.noise, evidence.as_of)
    if gathered.reruns:
        from evalgate.gate.rules.reruns import rerun_notes

        yield from rerun_notes(judged.comparison.name, gathered.reruns, judged.reruns)
    if run and gathered.cached:
        which = "every case" if gathered.cached == len(run.cases) else count(gathered.cached, "case")
        yield f"{name} has cached replies for {which}. They are no new trials, so turn the harness's cache off."
    if _could_never_block(judged, evidence.config.gate.false_block_rate):
        yield (
            f"{name} could never block: even a score of 0 in every case would be within noise. "
            "Give it more cases or trials, or a floor, or set `deterministic = true`."
        )
    if gathered.pack and (cases := gathered.pack.without_expectation):
        yield (
            f"{name} has {count(len(cases), 'case')} with no expectation, so any new answer without an error passes: "
            f"{quote_some(cases)}. Add `expected` or `checks` to the trace or incident."
        )


def _could_never_block(judged: JudgedSuite, false_block_rate: float) -> bool:
    suite, noise = judged.comparison.suite, judged.noise
    if noise is None or judged.risk is not None or suite.has_floor or suite.command or judged.reruns:
        return False
    if suite.deterministic:
        return noise.whole[-1].before == 0
    return not any(could_block(whole.samples, noise.rate, false_block_rate) for whole in noise.whole)
