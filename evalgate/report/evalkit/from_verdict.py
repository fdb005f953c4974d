"""A verdict as a v1 report."""

from collections.abc import Iterator, Sequence

from evalgate.gate.verdict import Reason, Verdict
from evalgate.model.result import worst_level
from evalgate.report.evalkit import v1
from evalgate.text import count, quote

_RULES = {"gate": "Changes to the gate", "limits": "Limits", "evidence": "Evidence", "pack": "Packs"}
_ALWAYS_COUNTED = ("regressed", "fixed")
_COUNTED_IF_ANY = ("flaky", "errored", "missing", "unscored", "waived")


def verdict_report(verdict: Verdict, differences: Sequence[str]) -> v1.Report:
    """`differences` are those between an evidence file's recorded verdict and this one."""
    level = verdict.verdict
    detail = next((reason.message for reason in verdict.reasons if reason.level == level), "No rule objects.")
    report = v1.Report(
        title="Release gate",
        source={"base": verdict.base, "as_of": str(verdict.as_of)},
        decision=v1.Decision(status=v1.STATUSES[level], label=level.title(), detail=detail),
        metadata=v1.Metadata(run_id=verdict.fingerprint),
        summary=v1.Summary(headline=_headline(verdict), metrics=list(_metrics(verdict))),
        gates=list(_gates(verdict)),
        findings=[_finding(number, reason) for number, reason in enumerate(verdict.reasons, 1)],
        evidence=list(_evidence(verdict)),
        reproduce=v1.Reproduce(command=verdict.command, environment={"evalgate": verdict.version}),
        sections={"limitations": _limitations(verdict)},
    )
    if differences:
        label = "The evidence gives its recorded verdict"
        gate = v1.Gate(id="reproduced", label=label, status="warning", detail=" ".join(differences))
        report.gates.append(gate)
        report.decision = v1.worst([report.decision, v1.decide([gate])])
    return report


def _headline(verdict: Verdict) -> str:
    cases = sum(suite.cases for suite in verdict.suites)
    passing = sum(suite.passing for suite in verdict.suites)
    return f"{passing:,} of {count(cases, 'case')} pass, in {count(len(verdict.suites), 'suite')}."


def _metrics(verdict: Verdict) -> Iterator[v1.Metric]:
    for kind in (*_ALWAYS_COUNTED, *_COUNTED_IF_ANY):
        total = sum(len(getattr(suite, kind)) for suite in verdict.suites)
        if total or kind in _ALWAYS_COUNTED:
            yield v1.Metric(id=kind, label=f"{kind.title()} cases", value=total)
    if verdict.risk_score is not None:
        yield v1.Metric(id="risk-score", label="Pack risk", value=verdict.risk_score)


def _gates(verdict: Verdict) -> Iterator[v1.Gate]:
    for suite in verdict.suites:
        status = _status([reason for reason in verdict.reasons if reason.suite == suite.name])
        detail = f"{suite.passing:,} of {count(suite.cases, 'case')} pass."
        yield v1.Gate(id=f"suite-{suite.name}", label=f"Suite {quote(suite.name)}", status=status, detail=detail)

    names = {suite.name for suite in verdict.suites}
    others = [reason for reason in verdict.reasons if reason.suite not in names]
    for rule in sorted({reason.rule for reason in others}):
        status = _status([reason for reason in others if reason.rule == rule])
        yield v1.Gate(id=f"rule-{rule}", label=_RULES.get(rule, rule.title()), status=status)

    for name, check in sorted(verdict.qa.items()):
        yield v1.Gate(
            id=f"qa-{name}",
            label=f"QA check {quote(name)}",
            status="passed" if check.passed else "warning",
            observed=check.observed,
            threshold=check.threshold,
            detail=check.summary,
        )


def _status(reasons: list[Reason]) -> v1.GateStatus:
    return v1.GATE_STATUSES[worst_level(reason.level for reason in reasons)]


def _finding(number: int, reason: Reason) -> v1.Finding:
    return v1.Finding(
        id=f"{reason.code}-{number}",
        title=reason.message,
        severity=v1.SEVERITIES[reason.level],
        detail=reason.remedy,
        evidence_refs=[f"suite-{reason.suite}"] if reason.suite else [],
    )


def _evidence(verdict: Verdict) -> Iterator[v1.Evidence]:
    for suite in verdict.suites:
        yield v1.Evidence(id=f"suite-{suite.name}", label=f"Suite {quote(suite.name)}", kind="suite", value=suite)
    if verdict.waivers:
        yield v1.Evidence(id="waivers", label="Waivers", kind="waivers", value=verdict.waivers)
    if verdict.lint:
        yield v1.Evidence(id="lint", label="Lint", kind="lint", value=verdict.lint)


def _limitations(verdict: Verdict) -> list[str]:
    limitations = list(verdict.notes)
    for suite in verdict.suites:
        if suite.p_value_reason:
            limitations.append(f"{quote(suite.name)} has no p-value: {suite.p_value_reason}.")
    return limitations
