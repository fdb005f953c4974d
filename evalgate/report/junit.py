"""JUnit XML. Whatever is short of a pass is a failure, whose `type` says how serious it is."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple
from xml.etree import ElementTree

from evalgate.text import shorten

if TYPE_CHECKING:
    from evalgate.report.v1 import Report

Outcome = Literal["failure", "error", "skipped"] | None

_MESSAGE_CHARS = 1000
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_COUNTED = {"failure": "failures", "error": "errors", "skipped": "skipped"}


class Check(NamedTuple):
    name: str
    outcome: Outcome = None
    type: str = ""
    message: str = ""
    detail: str = ""


Suites = Sequence[tuple[str, Sequence[Check]]]


def render_junit(suites: Suites) -> bytes:
    def clean(text: str) -> str:
        return _NOT_XML.sub(" ", text)

    root = ElementTree.Element("testsuites", name="evalgate", attrib=_totals([c for _, own in suites for c in own]))
    for name, checks in suites:
        name = clean(name)
        suite = ElementTree.SubElement(root, "testsuite", name=name, attrib=_totals(checks))
        for check in checks:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=clean(check.name))
            if check.outcome is not None:
                result = ElementTree.SubElement(
                    case, check.outcome, message=shorten(clean(check.message), _MESSAGE_CHARS)
                )
                result.text = clean(check.detail)
                if check.outcome != "skipped":
                    result.set("type", check.type)
    ElementTree.indent(root)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode").encode() + b"\n"


def _totals(checks: Sequence[Check]) -> dict[str, str]:
    counts = Counter[str | None](check.outcome for check in checks)
    return {"tests": str(len(checks))} | {name: str(counts[outcome]) for outcome, name in _COUNTED.items()}


def labelled(texts: Mapping[str, str | None]) -> str:
    return "\n".join(f"{label}: {text}" for label, text in texts.items() if text)


def report_suites(report: "Report") -> Suites:
    """A test for the decision and one for each gate."""
    from evalgate.report.v1 import UNDECIDED

    decision = report.decision
    outcome: Outcome = "skipped" if decision == UNDECIDED else None if decision.status == "pass" else "failure"
    checks = [Check("decision", outcome, decision.status, decision.label, decision.detail)]
    for gate in report.gates:
        outcome = "skipped" if gate.status == "not_run" else None if gate.status == "passed" else "failure"
        figures = {"Observed": gate.observed, "Threshold": gate.threshold}
        detail = labelled({label: str(value) for label, value in figures.items() if value is not None})
        checks.append(Check(gate.id, outcome, gate.status, f"{gate.label}. {gate.detail}".strip(), detail))
    return [(report.title, checks)]
