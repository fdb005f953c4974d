"""evalgate's own results as parts of a report."""

import shlex
from collections.abc import Sequence

from evalgate.config.settings import Policy
from evalgate.gate.rules.packs import risk_policy
from evalgate.model.result import Level
from evalgate.pack.model import Pack
from evalgate.report import v1
from evalgate.report.part import Part
from evalgate.report.parts import DECISIONS, GATES, SEVERITIES
from evalgate.report.views.pack_report import case_blocks, cases_summary, expectation_warning, rubric_blocks
from evalgate.text import quote, quote_some


def pack_part(pack: Pack, files: Sequence[str], settings: Policy) -> Part:
    """Under the same thresholds as `gate` would use."""
    policy = risk_policy(settings, pack.policy)
    found = pack.model_copy(update={"policy": policy}).without_run()
    severe: Level = "block" if found.blocking else "warn" if found.serious else "pass"
    severities = f"Blocking: {quote_some(policy.block_severities) or 'none'}."
    levels: dict[str, Level] = dict.fromkeys(found.serious, "warn")
    levels |= dict.fromkeys(found.blocking, "block")
    report = v1.Report(
        title=f"Pack {quote(pack.name)}",
        decision=v1.Decision(
            DECISIONS[found.verdict], found.verdict.title(), "Judged without a run, every case is open."
        ),
        metadata=v1.Metadata(run_id=pack.pack_id or None),
        summary=v1.Summary(
            cases_summary(pack.cases),
            [v1.Metric("cases", "Cases", len(pack.cases)), v1.Metric("risk-score", "Risk", found.risk_score)],
        ),
        gates=[
            v1.Gate("severity", "Open cases that are serious", GATES[severe], len(levels), 0, severities),
            v1.Gate(
                "risk",
                "Risk",
                GATES[found.by_risk],
                found.risk_score,
                policy.block_threshold,
                f"It warns from {policy.warn_threshold:g}.",
            ),
        ],
        findings=[
            v1.Finding(
                f"open-{case.case_id}",
                f"The {case.severity} case {quote(case.case_id)} is open",
                SEVERITIES[levels[case.case_id]],
                quote(case.title) if case.title else "",
                evidence_refs=[case.case_id],
            )
            for case in pack.cases
            if case.case_id in levels
        ],
        evidence=[v1.Evidence(case.case_id, f"Case {quote(case.case_id)}", "case", case) for case in pack.cases],
        reproduce=v1.Reproduce(shlex.join(["evalgate", "gate", *files])),
        sections={
            "limitations": ["A pack alone cannot show which cases still fail; `evalgate gate PACK --run FILE` can."]
        },
    )
    if needing := expectation_warning(pack.cases):
        report.sections["limitations"].append(needing)
    return Part(report, None, case_blocks(pack.cases) + rubric_blocks(pack.rubrics))
