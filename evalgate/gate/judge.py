"""Evidence in, verdict out. The Action, the hooks, the CLI and the library all end here."""

from collections.abc import Iterator

import msgspec

from evalgate import __version__
from evalgate.gate.changes import gate_changes
from evalgate.gate.config import Config, Waiver
from evalgate.gate.evidence import Evidence, SuiteInputs
from evalgate.gate.fingerprint import fingerprint
from evalgate.gate.limits import limit_reasons
from evalgate.gate.pairing import Pairing
from evalgate.gate.rules import assess_pack, evidence_reasons, pack_reasons, regression_reasons
from evalgate.gate.summary import summarise
from evalgate.gate.verdict import LEVELS, Level, Reason, Verdict, WaiverUse, worst_level
from evalgate.text import count, quote, quote_some


def judge(evidence: Evidence, command: str = "") -> Verdict:
    pairings = _pairings(evidence, evidence.config)
    waivers = _waiver_uses(evidence, pairings)
    changes = gate_changes(evidence)
    found = [*_reasons(evidence, evidence.config, pairings), *_expiry_reasons(waivers)]
    unchanged = _under_base_gate(evidence) if changes else None
    if unchanged == "block" and worst_level(found) != "block":
        message = "It passes only because of these changes: the base commit's gate would block it."
        changes.append(Reason("warn", "gate", "passes-by-change", message, "Review them as closely as the code."))
    reasons = changes + sorted(found, key=lambda reason: -LEVELS.index(reason.level))
    suites = [summarise(pairing, assess_pack(pairing, evidence.config.gate)) for pairing in pairings]
    verdict = Verdict(
        verdict=worst_level(reasons),
        reasons=reasons,
        verdict_without_gate_changes=unchanged,
        notes=[*evidence.notes, *_notes(evidence)],
        fingerprint="",
        risk_score=max((suite.risk_score for suite in suites if suite.risk_score is not None), default=None),
        suites=suites,
        waivers=waivers,
        lint=evidence.lint,
        qa=evidence.qa,
        base=evidence.base,
        as_of=str(evidence.as_of),
        version=__version__,
        command=command,
    )
    verdict.fingerprint = fingerprint(evidence, verdict)
    explain(verdict, evidence)
    return verdict


def explain(verdict: Verdict, evidence: Evidence) -> None:
    """Give the highlighted cases their texts."""
    for suite in verdict.suites:
        texts = evidence.suites[suite.name].texts
        for case in (case for highlight in suite.highlights for case in highlight.worst):
            case.text = texts.get(case.id, case.text)


def _pairings(evidence: Evidence, config: Config) -> list[Pairing]:
    suites = {name: suite for name, suite in sorted(config.suites.items()) if name in evidence.suites}
    # Counted from the config, so that a suite's share is the same in a hook, where some runs are absent, as in CI.
    tested = [n for n, s in suites.items() if (s.baseline or evidence.suites[n].baseline) and not s.deterministic]
    rate = config.gate.false_block_rate / max(1, len(tested))
    live = [waiver for waiver in config.waivers if waiver.until >= evidence.as_of]
    return [
        Pairing(name, suite, evidence.suites[name], {w.case for w in live if w.suite in (None, name)}, rate)
        for name, suite in suites.items()
    ]


def _reasons(evidence: Evidence, config: Config, pairings: list[Pairing]) -> Iterator[Reason]:
    for pairing in pairings:
        yield from pack_reasons(pairing, config.gate, assess_pack(pairing, config.gate))
        yield from regression_reasons(pairing)
        yield from evidence_reasons(pairing)
        yield from limit_reasons(pairing)
    if errors := [finding for finding in evidence.lint if finding.severity == "error"]:
        files = quote_some(sorted({finding.file for finding in errors}))
        message = f"Lint found {count(len(errors), 'error')} in {files}."
        yield Reason("block", "limits", "lint", message, "Fix what `evalgate lint` lists.")
    for name, check in sorted(config.qa.items()):
        if (result := evidence.qa.get(name)) is None:
            message = f"The QA check {quote(name)} was not run, as one of its files is absent."
            yield Reason("warn", "evidence", "not-run", message, "Create the file, or leave this check to CI.")
        elif not result.passed:
            message = f"The QA check {quote(name)} failed: {result.summary.rstrip('.')}."
            yield Reason(check.on_failure, "limits", f"qa-{check.check}", message, f"{result.remedy.rstrip('.')}.")


def _under_base_gate(evidence: Evidence) -> Level:
    """The verdict that this run would get from the base commit's config, rubric, pack and baseline."""
    config = evidence.base_config or evidence.config

    def as_at_base(name: str, inputs: SuiteInputs) -> SuiteInputs:
        run, rubric = inputs.run, inputs.base_rubric or inputs.rubric
        if run is not None and inputs.base_rubric is not None:
            run = run.rescored(inputs.base_rubric.rescore, config.suites[name].pass_threshold)
        pack = inputs.base_pack or inputs.pack
        return msgspec.structs.replace(inputs, run=run, rubric=rubric, pack=pack, new_baseline=None)

    suites = {name: as_at_base(name, inputs) for name, inputs in evidence.suites.items() if name in config.suites}
    before = msgspec.structs.replace(evidence, suites=suites)
    return worst_level(list(_reasons(before, config, _pairings(before, config))))


def _waiver_uses(evidence: Evidence, pairings: list[Pairing]) -> list[WaiverUse]:
    waivers = sorted(evidence.config.waivers, key=lambda waiver: (waiver.case, waiver.suite or "", waiver.until))
    needed = {p.name: set(p.cases.where(p.needs_waiver)) for p in pairings} if waivers else {}
    # Without a suite's run there is no telling whether its waivers are still needed.
    needed |= {p.name: set(p.cases.ids) for p in pairings if waivers and p.inputs.absent}

    def use(waiver: Waiver) -> WaiverUse:
        if not any(waiver.case in cases for name, cases in needed.items() if waiver.suite in (None, name)):
            return WaiverUse(waiver, "needless")
        return WaiverUse(waiver, "applied" if waiver.until >= evidence.as_of else "expired")

    return [use(waiver) for waiver in waivers]


def _expiry_reasons(waivers: list[WaiverUse]) -> Iterator[Reason]:
    renewed = {use.waiver.case for use in waivers if use.status == "applied"}
    if cases := sorted({use.waiver.case for use in waivers if use.status == "expired"} - renewed):
        message = f"{count(len(cases), 'waiver')} expired, for {quote_some(cases, 3)}."
        remedy = "Fix the case, or renew the waiver with `evalgate waive`."
        yield Reason("warn", "limits", "waiver-expired", message, remedy, cases=cases)


def _notes(evidence: Evidence) -> Iterator[str]:
    for name, suite in sorted(evidence.config.suites.items()):
        inputs = evidence.suites[name]
        if suite.baseline and inputs.baseline is None and inputs.new_baseline is not None and not inputs.absent:
            yield f"{quote(name)} has no baseline at the base commit, so only the other rules apply to it."
        elif inputs.run and inputs.baseline and inputs.baseline.ruler not in (None, inputs.run.ruler):
            yield f"{quote(name)} is scored differently than its baseline was, so both sides were scored today's way."
