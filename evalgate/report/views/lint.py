"""Lint findings for people, for GitHub's annotations and for SARIF readers."""

import os
from collections import Counter
from collections.abc import Sequence

from evalgate.files.write import to_json, to_jsonl
from evalgate.report.annotations import annotation
from evalgate.report.document import Block, Document, Paragraph, Table, Tone
from evalgate.report.sarif import sarif_log
from evalgate.rubric.finding import SEVERITIES, Finding, Severity
from evalgate.rubric.lint import LintResult, Validation
from evalgate.text import count, quote

_TONES: dict[Severity, Tone] = {"error": "block", "warning": "warn", "info": ""}
_NOUNS: dict[Severity, str] = {"error": "error", "warning": "warning", "info": "note"}
_MOST_SHOWN = 200


def document(result: LintResult) -> Document:
    """The findings in the order of their lines. Of very many, only the worst."""
    shown = {id(finding) for finding in _worst_first(result.findings)[:_MOST_SHOWN]}
    blocks: list[Block] = [_paragraph(finding) for finding in result.findings if id(finding) in shown]
    if omitted := len(result.findings) - len(shown):
        blocks.append(Paragraph(f"… and {omitted:,} more; --format json lists them all"))

    counts = Counter(finding.severity for finding in result.findings)
    summary = ", ".join(count(counts[severity], noun) for severity, noun in _NOUNS.items() if severity in counts)
    return Document(f"Lint: {summary or 'no findings'} in {count(len(result.files), 'file')}", blocks, result.level)


def _paragraph(finding: Finding) -> Paragraph:
    heading = f"{quote(finding.place)}: {finding.severity} {finding.rule_id}"
    if finding.criterion_id:
        heading += f" in {quote(finding.criterion_id)}"
    return Paragraph(f"{heading}\n  {finding.message} {finding.suggested_fix}", _TONES[finding.severity])


def findings_table(findings: Sequence[Finding]) -> Table:
    rows = [
        (finding.severity, quote(finding.place), finding.rule_id, finding.message, finding.suggested_fix)
        for finding in _worst_first(findings)
    ]
    return Table(("Severity", "Where", "Rule", "Finding", "Remedy"), rows)


def finding_annotations(findings: Sequence[Finding], root: str = ".") -> list[str]:
    """A workflow command for each finding. GitHub finds a file by its path from `root`, the top of the repository."""
    return [
        annotation(
            "notice" if finding.severity == "info" else finding.severity,
            f"{finding.message} {finding.suggested_fix}",
            file=finding.path_from(root),
            line=finding.line,
            title=finding.rule_id,
        )
        for finding in _worst_first(findings)
    ]


def _worst_first(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity))


def _workspace() -> str:
    return os.environ.get("GITHUB_WORKSPACE") or "."


def _jsonl(result: LintResult) -> bytes:
    if not isinstance(result, Validation):
        return to_jsonl(result.findings or [{"ok": True, "path": path} for path in result.files])
    pairs = zip(result.findings, result.issues, strict=True)
    lines = [finding.model_dump() | issue.model_dump() for finding, issue in pairs]
    return to_jsonl(lines or [{"ok": True, "valid": True, "path": path} for path in result.files])


def _github(result: LintResult) -> bytes:
    return "".join(f"{line}\n" for line in finding_annotations(result.findings, _workspace())).encode()


def _sarif(result: LintResult) -> bytes:
    return to_json(sarif_log(result.findings, _workspace()))


FORMATS = {"jsonl": _jsonl, "github": _github, "sarif": _sarif}
