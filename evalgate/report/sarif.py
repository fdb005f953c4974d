"""Lint findings as a SARIF 2.1.0 log, with what GitHub's code scanning requires of one."""

import urllib.parse
from collections.abc import Sequence

from evalgate import __version__
from evalgate.files.source import Record
from evalgate.rubric.finding import Finding, Severity
from evalgate.rubric.rules import RULES, Rule

_LEVELS: dict[Severity, str] = {"info": "note", "warning": "warning", "error": "error"}
# In a SARIF message, brackets make a link and braces a placeholder.
_MARKUP = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def sarif_log(findings: Sequence[Finding], root: str) -> Record:
    """Paths are written from `root`, the top of the repository."""
    driver = {"name": "evalgate", "version": __version__, "rules": [_rule(rule) for rule in RULES.values()]}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": [_result(finding, root) for finding in findings]}],
    }


def _rule(rule: Rule) -> Record:
    title = rule.id.partition("_")[2].replace("_", " ").capitalize()
    return {
        "id": rule.id,
        "shortDescription": {"text": title},
        "fullDescription": {"text": rule.rationale},
        "help": {"text": f"{rule.remedy}.\n\nBad:\n{rule.bad}\n\nGood:\n{rule.good}"},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(finding: Finding, root: str) -> Record:
    location = {
        "artifactLocation": {"uri": urllib.parse.quote(finding.path_from(root))},
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": finding.rule_id,
        "level": _LEVELS[finding.severity],
        "message": {"text": f"{finding.message} {finding.suggested_fix}".translate(_MARKUP)},
        "locations": [{"physicalLocation": location}],
    }
