"""evalgate's own results as parts of a report."""

from collections.abc import Iterator, Sequence

from evalgate.files.source import Record
from evalgate.gate.verdict import Reason, Verdict
from evalgate.model.result import Level, worst_level
from evalgate.report import v1
from evalgate.report.document import Bullets, Document, Fold
from evalgate.report.part import Part
from evalgate.report.verdict_tests import verdict_suites
from evalgate.report.views import verdict as verdict_view
from evalgate.text import count, quote

DECISIONS: dict[Level, v1.Status] = {"pass": "pass", "warn": "review", "block": "blocked"}
GATES: dict[Level, v1.GateStatus] = {"pass": "passed", "warn": "warning", "block": "failed"}
SEVERITIES: dict[Level, v1.Severity] = {"pass": "info", "warn": "warning", "block": "blocked"}
_RULES = {"gate": "Changes to the gate", "limits": "Limits", "evidence": "Evidence", "pack": "Packs"}


def verdict_part(verdict: Verdict, differences: Sequence[str] = ()) -> Part:
    """`differences` are those between an evidence file's recorded verdict and this one."""
    level = verdict.verdict
    detail = next((reason.message for reason in verdict.reasons if reason.level == level), "No rule objects.")
    untested = [f"{quote(s.name)} has no p-value: {s.p_value_reason}." for s in verdict.suites if s.p_value_reason]
    report = v1.Report(
        title="Release gate",
        source={"base": verdict.base, "as_of": verdict.as_of},
        decision=v1.Decision(DECISIONS[level], level.title(), detail),
        metadata=v1.Metadata(run_id=verdict.fingerprint),
        summary=v1.Summary(_verdict_headline(verdict), list(_verdict_metrics(verdict))),
        gates=list(_verdict_gates(verdict)),
        findings=[_finding(number, reason) for number, reason in enumerate(verdict.reasons, 1)],
        evidence=[v1.Evidence(f"suite-{s.name}", f"Suite {quote(s.name)}", "suite", s) for s in verdict.suites]
        + [
            v1.Evidence(kind, kind.title(), kind, found)
            for kind, found in (("waivers", verdict.waivers), ("lint", verdict.lint))
            if found
        ],
        reproduce=v1.Reproduce(verdict.command, environment={"evalgate": verdict.version}),
        sections={"limitations": [*verdict.notes, *untested]},
    )
    if differences:
        gate = v1.Gate("reproduced", "The evidence gives its recorded verdict", "warning", detail=" ".join(differences))
        report.gates.append(gate)
        report.decision = v1.worst([report.decision, v1.decide([gate])])
    # The notes stand under Limitations, and here a pass has room for its slices too.
    findings = list(verdict_view.reason_blocks(verdict.model_copy(update={"notes": []})))
    findings += [*verdict_view.case_blocks(verdict), *verdict_view.check_blocks(verdict)]
    slices = [block for suite in verdict.suites for block in verdict_view.slice_blocks(suite)]
    findings = [block for block in findings if not (isinstance(block, Fold) and block.blocks == slices)]
    tests = None if differences else verdict_suites(verdict)
    return Part(report, findings, [*verdict_view.suite_blocks(verdict), *slices], tests)


def _verdict_headline(verdict: Verdict) -> str:
    cases, passing = (sum(getattr(suite, name) for suite in verdict.suites) for name in ("cases", "passing"))
    return f"{passing:,} of {count(cases, 'case')} pass, in {count(len(verdict.suites), 'suite')}."


def _verdict_metrics(verdict: Verdict) -> Iterator[v1.Metric]:
    for kind in ("regressed", "fixed", "flaky", "errored", "missing", "unscored", "waived"):
        if (total := sum(len(getattr(suite, kind)) for suite in verdict.suites)) or kind in ("regressed", "fixed"):
            yield v1.Metric(kind, f"{kind.title()} cases", total)
    if verdict.risk_score is not None:
        yield v1.Metric("risk-score", "Pack risk", verdict.risk_score)


def _verdict_gates(verdict: Verdict) -> Iterator[v1.Gate]:
    for suite in verdict.suites:
        level = worst_level(reason.level for reason in verdict.reasons if reason.suite == suite.name)
        detail = f"{suite.passing:,} of {count(suite.cases, 'case')} pass."
        yield v1.Gate(f"suite-{suite.name}", f"Suite {quote(suite.name)}", GATES[level], detail=detail)
    names = {suite.name for suite in verdict.suites}
    others = [reason for reason in verdict.reasons if reason.suite not in names]
    for rule in sorted({reason.rule for reason in others}):
        level = worst_level(reason.level for reason in others if reason.rule == rule)
        yield v1.Gate(f"rule-{rule}", _RULES.get(rule, rule.title()), GATES[level])
    for name, check in sorted(verdict.qa.items()):
        status: v1.GateStatus = "passed" if check.passed else "warning"
        yield v1.Gate(f"qa-{name}", f"QA check {quote(name)}", status, check.observed, check.threshold, check.summary)


def _finding(number: int, reason: Reason) -> v1.Finding:
    refs = [f"suite-{reason.suite}"] if reason.suite else []
    return v1.Finding(f"{reason.code}-{number}", reason.message, SEVERITIES[reason.level], reason.remedy, None, refs)


def check_part(kind: str, saved: Record, view: Document) -> Part:
    """A check whose view has a tone is a gate; agreement has no limit to be held against."""
    limitations = saved.get("limitations", [])
    gates = [v1.Gate(kind, f"{kind.title()} check", GATES[view.tone])] if view.tone else []
    report = v1.Report(
        title=kind.title(),
        decision=v1.decide(gates),
        summary=v1.Summary(f"{view.title}."),
        gates=gates,
        evidence=[v1.Evidence(kind, view.title, "qa", None if kind in v1.SECTIONS else saved)],
        sections={kind: saved, "unstable_criteria": saved.get("unstable_criteria"), "limitations": limitations},
    )
    # The limitations have a section of their own.
    blocks = [
        block._replace(items=[item for item in block.items if item.text not in limitations])
        if isinstance(block, Bullets)
        else block
        for block in view.blocks
    ]
    return Part(report, None, [block for block in blocks if block != Bullets([])])
