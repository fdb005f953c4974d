"""Lint findings for people, for GitHub's annotations and for SARIF readers."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

from evalgate import __version__
from evalgate.report.annotations import annotation
from evalgate.report.document import Block, Document, Paragraph, Table, Tone
from evalgate.rubric.finding import SEVERITIES, Finding
from evalgate.rubric.lint import LintResult
from evalgate.rubric.rules import RULES
from evalgate.text import count, quote

_TONES: dict[str, Tone] = {"error": "block", "warning": "warn", "info": ""}
_NOUNS = {"error": "error", "warning": "warning", "info": "note"}
_SHOWN = 200
# In a SARIF message, brackets make a link and braces a placeholder.
_SARIF_MARKUP = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def findings_table(findings: Sequence[Finding]) -> Table:
    rows = [(f.severity, quote(f.place), f.rule_id, f.message, f.suggested_fix) for f in _worst_first(findings)]
    return Table(("Severity", "Where", "Rule", "Finding", "Remedy"), rows)


def lint_document(result: LintResult) -> Document:
    counts = Counter[str](finding.severity for finding in result.findings)
    found = ", ".join(count(counts[name], noun) for name, noun in _NOUNS.items() if name in counts)
    shown = set(map(id, _worst_first(result.findings)[:_SHOWN]))
    blocks: list[Block] = [
        Paragraph(
            f"{quote(f.place)}: {f.severity} {f.rule_id}{f' in {quote(f.criterion_id)}' if f.criterion_id else ''}\n"
            f"  {f.message} {f.suggested_fix}",
            _TONES[f.severity],
        )
        for f in result.findings
        if id(f) in shown
    ]
    if len(result.findings) > _SHOWN:
        blocks.append(Paragraph(f"… and {len(result.findings) - _SHOWN:,} more; --format json lists them all"))
    tone: Tone = "block" if not result.ok else "warn" if counts["warning"] or counts["error"] else "pass"
    return Document(f"Lint: {found or 'no findings'} in {count(len(result.files), 'file')}", blocks, tone)


def finding_annotations(findings: Sequence[Finding], root: str = ".") -> list[str]:
    """GitHub finds a file by its path from `root`, the top of the repository."""
    return [
        annotation(
            "notice" if f.severity == "info" else f.severity,
            f"{f.message} {f.suggested_fix}",
            file=_relative(f.file, root),
            line=f.line,
            title=f.rule_id,
        )
        for f in _worst_first(findings)
    ]


def sarif(result: LintResult, root: str = ".") -> dict[str, Any]:
    """A SARIF 2.1.0 log, with what GitHub's code scanning requires of one."""
    from urllib.parse import quote as escape

    levels = {"info": "note", "warning": "warning", "error": "error"}
    rules = [
        {
            "id": rule.id,
            "shortDescription": {"text": rule.id[5:].replace("_", " ").capitalize()},
            "fullDescription": {"text": rule.rationale},
            "help": {"text": f"{rule.remedy}.\n\nBad:\n{rule.bad}\n\nGood:\n{rule.good}"},
            "defaultConfiguration": {"level": levels[rule.severity]},
        }
        for rule in RULES.values()
    ]
    results = [
        {
            "ruleId": f.rule_id,
            "level": levels[f.severity],
            "message": {"text": f"{f.message} {f.suggested_fix}".translate(_SARIF_MARKUP)},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": escape(_relative(f.file, root))},
                        "region": {"startLine": f.line or 1},
                    }
                }
            ],
        }
        for f in result.findings
    ]
    driver = {"name": "evalgate", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }


def _worst_first(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity))


def _relative(path: str, root: str) -> str:
    return os.path.relpath(path, root).replace(os.sep, "/")
