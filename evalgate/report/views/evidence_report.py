"""A report as a reader sees it, under the same eight headings whatever it is about."""

from collections.abc import Iterable

from evalgate.gate.verdict import Verdict
from evalgate.model.result import Result
from evalgate.pack.release import PackReport
from evalgate.report.document import Block, Document, Fold, Heading, Paragraph
from evalgate.report.evalkit import blocks, v1
from evalgate.report.evalkit.combine import combined, report_json
from evalgate.report.evalkit.read import SuppliedReport
from evalgate.report.evidence_report import Entry, EvidenceReport
from evalgate.report.junit import Check, Outcome, Suites, labelled, render_junit
from evalgate.report.output import view_of
from evalgate.report.run_summary import RunSummary
from evalgate.report.verdict_tests import verdict_suites
from evalgate.report.views import pack_report, run_summary
from evalgate.report.views import verdict as verdict_view
from evalgate.report.views.cases import other_cases, prominent_cases

_GATE_OUTCOMES: dict[v1.GateStatus, Outcome] = {"warning": "failure", "failed": "failure", "not_run": "skipped"}


def document(report: EvidenceReport) -> Document:
    parts = [entry.in_v1() for entry in report.entries]
    whole = combined(parts)
    summaries, findings, evidence = [], [], []
    for entry, part in zip(report.entries, parts, strict=True):
        title = blocks.prose(part.title) if len(parts) > 1 else None
        summaries += _under(title, blocks.summary(part))
        findings += _under(title, _findings(entry.result, part))
        evidence += _under(title, _evidence(entry.result, part))
    sections: dict[str, Iterable[Block]] = {
        "Identity": map(blocks.identity, parts),
        "Decision": [*blocks.decision(whole), *summaries],
        "Gates": blocks.gates(whole),
        "Findings": findings,
        "Evidence": evidence,
        "Reproduction": blocks.reproduction(whole),
        "Limitations": blocks.limitations(whole),
        "Omitted evidence": blocks.omitted(whole),
    }
    body: list[Block] = []
    for heading, content in sections.items():
        body.append(Heading(heading))
        body += [_nested(block) for block in content] or [Paragraph("None.")]
    return Document(_title(whole), body, blocks.tone_of(whole.decision))


def _title(report: v1.Report) -> str:
    title = blocks.prose(report.title)
    return f"{title}: {blocks.prose(report.decision.label)}" if report.decision.is_made else title


def _under(title: str | None, content: Iterable[Block]) -> list[Block]:
    own = list(content)
    return [Heading(title), *own] if own and title is not None else own


def _nested(block: Block) -> Block:
    if isinstance(block, Fold):
        return block._replace(blocks=[_nested(inner) for inner in block.blocks])
    return block._replace(minor=True) if isinstance(block, Heading) else block


def _findings(result: Result, part: v1.Report) -> Iterable[Block]:
    match result:
        case Verdict():
            # Its notes stand under Limitations.
            cases = [*prominent_cases(result), *other_cases(result)]
            return [
                *verdict_view.reason_blocks(result),
                *cases,
                *verdict_view.waiver_blocks(result),
                *verdict_view.check_blocks(result),
            ]
        case RunSummary():
            return run_summary.case_blocks(result)
    return blocks.findings(part)


def _evidence(result: Result, part: v1.Report) -> Iterable[Block]:
    match result:
        case Verdict():
            return [*verdict_view.suite_blocks(result), *verdict_view.slice_blocks(result)]
        case RunSummary():
            return run_summary.figure_blocks(result)
        case PackReport():
            return pack_report.case_blocks(result.cases) + pack_report.rubric_blocks(result.rubrics)
        case SuppliedReport():
            return blocks.evidence(part)
    if "limitations" in type(result).model_fields:
        result = result.model_copy(update={"limitations": []})
    own: Document = view_of(result).document(result)
    return own.blocks


def _junit(report: EvidenceReport) -> bytes:
    return render_junit([suite for entry in report.entries for suite in _suites(entry)])


def _suites(entry: Entry) -> Suites:
    if isinstance(entry.result, Verdict) and not entry.differences:
        return verdict_suites(entry.result)
    if isinstance(entry.result, RunSummary):
        return run_summary.run_suites(entry.result)
    part = entry.in_v1()
    return [(part.title, [_decision_check(part.decision), *map(_gate_check, part.gates)])]


def _decision_check(decision: v1.Decision) -> Check:
    outcome: Outcome = None if decision.status == "pass" else "failure"
    if not decision.is_made:
        outcome = "skipped"
    return Check("decision", outcome, decision.status, decision.label, decision.detail)


def _gate_check(gate: v1.Gate) -> Check:
    figures = {"Observed": gate.observed, "Threshold": gate.threshold}
    detail = labelled({label: str(value) for label, value in figures.items() if value is not None})
    return Check(gate.id, _GATE_OUTCOMES.get(gate.status), gate.status, f"{gate.label}. {gate.detail}".strip(), detail)


FORMATS = {"json": lambda report: report_json(report.report), "junit": _junit}
