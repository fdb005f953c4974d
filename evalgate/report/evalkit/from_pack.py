"""A pack, judged without a run, as a v1 report."""

import shlex
from collections.abc import Sequence

from evalgate.model.result import Level, worst_level
from evalgate.pack.model import PackCase
from evalgate.pack.release import PackReport
from evalgate.report.evalkit import v1
from evalgate.report.views.pack_report import cases_summary, expectation_warning
from evalgate.text import quote, quote_some

_NO_RUN = "A pack alone cannot show which cases still fail; `evalgate gate PACK --run FILE` can."


def pack_report(pack: PackReport, files: Sequence[str]) -> v1.Report:
    levels: dict[str, Level] = dict.fromkeys(pack.assessment.serious, "warn")
    levels |= dict.fromkeys(pack.assessment.blocking, "block")
    detail = "Judged without a run, every case is open."
    metrics = [
        v1.Metric(id="cases", label="Cases", value=len(pack.cases)),
        v1.Metric(id="risk-score", label="Risk", value=pack.assessment.risk_score),
    ]
    warning = expectation_warning(pack.cases)
    return v1.Report(
        title=f"Pack {quote(pack.name)}",
        decision=v1.Decision(status=v1.STATUSES[pack.level], label=pack.level.title(), detail=detail),
        metadata=v1.Metadata(run_id=pack.pack_id or None),
        summary=v1.Summary(headline=cases_summary(pack.cases), metrics=metrics),
        gates=_gates(pack, levels),
        findings=[_finding(case, levels[case.case_id]) for case in pack.cases if case.case_id in levels],
        evidence=[_evidence(case) for case in pack.cases],
        reproduce=v1.Reproduce(command=shlex.join(["evalgate", "gate", *files])),
        sections={"limitations": [_NO_RUN, warning] if warning else [_NO_RUN]},
    )


def _gates(pack: PackReport, serious: dict[str, Level]) -> list[v1.Gate]:
    severity = v1.Gate(
        id="severity",
        label="Open cases that are serious",
        status=v1.GATE_STATUSES[worst_level(serious.values())],
        observed=len(serious),
        threshold=0,
        detail=f"Blocking: {quote_some(pack.policy.block_severities) or 'none'}.",
    )
    risk = v1.Gate(
        id="risk",
        label="Risk",
        status=v1.GATE_STATUSES[pack.assessment.by_risk],
        observed=pack.assessment.risk_score,
        threshold=pack.policy.block_threshold,
        detail=f"It warns from {pack.policy.warn_threshold:g}.",
    )
    return [severity, risk]


def _finding(case: PackCase, level: Level) -> v1.Finding:
    return v1.Finding(
        id=f"open-{case.case_id}",
        title=f"The {case.severity} case {quote(case.case_id)} is open",
        severity=v1.SEVERITIES[level],
        detail=quote(case.title) if case.title else "",
        evidence_refs=[case.case_id],
    )


def _evidence(case: PackCase) -> v1.Evidence:
    return v1.Evidence(id=case.case_id, label=f"Case {quote(case.case_id)}", kind="case", value=case)
