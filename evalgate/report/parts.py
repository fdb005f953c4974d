"""evalgate's own results as parts of a report."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from evalgate.files.rows import Fraction, to_model
from evalgate.files.source import Record, Source
from evalgate.gate.config import Policy
from evalgate.gate.evidence import PackFacts
from evalgate.gate.rules import risk_policy
from evalgate.gate.verdict import Level, Reason, Verdict, worst_level
from evalgate.pack.model import Pack
from evalgate.report import v1
from evalgate.report import verdict as verdict_view
from evalgate.report.document import Bullets, Document, Fold, Paragraph
from evalgate.report.evalkit_input import read_report_input
from evalgate.report.junit import verdict_suites
from evalgate.report.part import Part
from evalgate.text import count, quote, quote_some

_DECISIONS: dict[Level, v1.Status] = {"pass": "pass", "warn": "review", "block": "blocked"}
_GATES: dict[Level, v1.GateStatus] = {"pass": "passed", "warn": "warning", "block": "failed"}
_SEVERITIES: dict[Level, v1.Severity] = {"pass": "info", "warn": "warning", "block": "blocked"}
_RULES = {"gate": "Changes to the gate", "limits": "Limits", "evidence": "Evidence", "pack": "Packs"}


def verdict_part(verdict: Verdict, differences: Sequence[str] = ()) -> Part:
    """`differences` are those between an evidence file's recorded verdict and this one."""
    level = verdict.verdict
    detail = next((reason.message for reason in verdict.reasons if reason.level == level), "No rule objects.")
    untested = [f"{quote(s.name)} has no p-value: {s.p_value_reason}." for s in verdict.suites if s.p_value_reason]
    report = v1.Report(
        title="Release gate",
        source={"base": verdict.base, "as_of": verdict.as_of},
        decision=v1.Decision(_DECISIONS[level], level.title(), detail),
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
    findings = list(verdict_view.reason_blocks(msgspec.structs.replace(verdict, notes=[])))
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
        level = worst_level([reason for reason in verdict.reasons if reason.suite == suite.name])
        detail = f"{suite.passing:,} of {count(suite.cases, 'case')} pass."
        yield v1.Gate(f"suite-{suite.name}", f"Suite {quote(suite.name)}", _GATES[level], detail=detail)
    names = {suite.name for suite in verdict.suites}
    others = [reason for reason in verdict.reasons if reason.suite not in names]
    for rule in sorted({reason.rule for reason in others}):
        level = worst_level([reason for reason in others if reason.rule == rule])
        yield v1.Gate(f"rule-{rule}", _RULES.get(rule, rule.title()), _GATES[level])
    for name, check in sorted(verdict.qa.items()):
        status: v1.GateStatus = "passed" if check.passed else "warning"
        yield v1.Gate(f"qa-{name}", f"QA check {quote(name)}", status, check.observed, check.threshold, check.summary)


def _finding(number: int, reason: Reason) -> v1.Finding:
    refs = [f"suite-{reason.suite}"] if reason.suite else []
    return v1.Finding(f"{reason.code}-{number}", reason.message, _SEVERITIES[reason.level], reason.remedy, None, refs)


def pack_part(pack: Pack, files: Sequence[str], settings: Policy) -> Part:
    """Under the same thresholds as `gate` would use."""
    from evalgate.report.pack import needs_expectation, pack_document, pack_summary

    policy = risk_policy(settings, PackFacts({}, pack.policy))
    found = msgspec.structs.replace(pack, policy=policy).without_run()
    severe: Level = "block" if found.blocking else "warn" if found.serious else "pass"
    severities = f"Blocking: {quote_some(policy.block_severities) or 'none'}."
    levels: dict[str, Level] = dict.fromkeys(found.serious, "warn")
    levels |= dict.fromkeys(found.blocking, "block")
    report = v1.Report(
        title=f"Pack {quote(pack.name)}",
        decision=v1.Decision(
            _DECISIONS[found.verdict], found.verdict.title(), "Judged without a run, every case is open."
        ),
        metadata=v1.Metadata(run_id=pack.pack_id or None),
        summary=v1.Summary(
            pack_summary(pack),
            [v1.Metric("cases", "Cases", len(pack.cases)), v1.Metric("risk-score", "Risk", found.risk_score)],
        ),
        gates=[
            v1.Gate("severity", "Open cases that are serious", _GATES[severe], len(levels), 0, severities),
            v1.Gate(
                "risk",
                "Risk",
                _GATES[found.by_risk],
                found.risk_score,
                policy.block_threshold,
                f"It warns from {policy.warn_threshold:g}.",
            ),
        ],
        findings=[
            v1.Finding(
                f"open-{case.case_id}",
                f"The {case.severity} case {quote(case.case_id)} is open",
                _SEVERITIES[levels[case.case_id]],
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
    if needing := needs_expectation(pack):
        report.sections["limitations"].append(needing)
    # The view opens with the summary and the reasons, which the report has already.
    blocks = [block for block in pack_document(pack).blocks if not isinstance(block, Paragraph | Bullets)]
    return Part(report, None, blocks)


def labels_part(source: Source, payload: Record) -> Part:
    from evalgate.report.scores import labels_document

    report = read_report_input(source, payload)
    # A payload written by hand may lack what the view draws, and may bring evidence of its own.
    if not payload.get("evidence"):
        with suppress(msgspec.ValidationError):
            return Part(report, None, labels_document(payload).blocks)
    return Part(report)


class _Predictions(msgspec.Struct):
    count: int
    means: dict[str, Fraction]
    rows: list[dict[str, Any]]


def predictions_part(source: Source, payload: Record) -> Part:
    from evalgate.report.scores import predictions_document

    scores = to_model(source, payload, _Predictions)
    values = (row.get(name) for row in scores.rows for name in ("mean", *scores.means))
    if not scores.means or not all(isinstance(value, int | float) and 0 <= value <= 1 for value in values):
        raise source.error("has a row without a score from 0 to 1 for each scorer", "Run `evalgate score` again")
    report = v1.Report(
        title="Text scores",
        decision=v1.UNDECIDED,
        summary=v1.Summary(
            f"{count(scores.count, 'record')}, scored by {quote_some(list(scores.means), 20)}.",
            [v1.Metric(f"mean-{name}", f"Mean {quote(name)}", value) for name, value in scores.means.items()],
        ),
        evidence=[v1.Evidence(f"record-{at}", f"Record {at}", "score", row) for at, row in enumerate(scores.rows, 1)],
        sections={"score_breakdown": scores.means},
    )
    return Part(report, None, predictions_document(msgspec.structs.asdict(scores)).blocks)


def qa_part(source: Source, saved: Record) -> Part | None:
    """None if it is not what a QA command writes."""
    if {"krippendorff_alpha", "per_criterion"} <= saved.keys():
        from evalgate.qa.agreement import Agreement
        from evalgate.report.qa_reviewers import agreement_document

        return _qa_part("agreement", saved, agreement_document(to_model(source, saved, Agreement)))
    if "reviewer_drift" in saved:
        from evalgate.qa.drift import Drift
        from evalgate.report.qa_reviewers import drift_document

        return _qa_part("drift", saved, drift_document(to_model(source, saved, Drift)))
    if {"clusters", "findings"} <= saved.keys():
        from evalgate.qa.leakage import Leakage
        from evalgate.report.qa_datasets import leakage_document

        return _qa_part("leakage", saved, leakage_document(to_model(source, saved, Leakage)))
    if "pairwise_agreement" in saved:
        from evalgate.qa.judges import JudgeCalibration
        from evalgate.report.qa_judges import judge_document

        return _qa_part("judges", saved, judge_document(to_model(source, saved, JudgeCalibration)))
    return None


def _qa_part(kind: str, saved: Record, view: Document) -> Part:
    """A check whose view has a tone is a gate; agreement has no limit to be held against."""
    limitations = saved.get("limitations", [])
    gates = [v1.Gate(kind, f"{kind.title()} check", _GATES[view.tone])] if view.tone else []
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
