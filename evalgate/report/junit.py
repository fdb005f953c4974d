"""JUnit XML. Whatever is short of a pass is a failure, whose `type` says how serious it is."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple
from xml.etree import ElementTree

from evalgate.gate.verdict import LEVELS, CaseDetail, Reason, SuiteVerdict, Verdict, worst_level
from evalgate.redact import Redactor
from evalgate.report.verdict import headline, trial_summary
from evalgate.text import shorten

if TYPE_CHECKING:
    from evalgate.report.v1 import Report

Outcome = Literal["failure", "error", "skipped"] | None

_MESSAGE_CHARS = 1000
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_COUNTED = {"failure": "failures", "error": "errors", "skipped": "skipped"}
# The kinds of case that a verdict names, the most telling first.
_KINDS = ("waived", "regressed", "errored", "missing", "unscored", "open", "still_failing", "flaky", "fixed")


class Check(NamedTuple):
    name: str
    outcome: Outcome = None
    type: str = ""
    message: str = ""
    detail: str = ""


Suites = Sequence[tuple[str, Sequence[Check]]]


def verdict_junit(verdict: Verdict, redactor: Redactor) -> bytes:
    return render_junit(verdict_suites(verdict), redactor)


def render_junit(suites: Suites, redactor: Redactor) -> bytes:
    def clean(text: str) -> str:
        return _NOT_XML.sub(" ", redactor.text(text))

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


def verdict_suites(verdict: Verdict) -> Suites:
    """A test for the whole, one for each suite, and one for each case that the verdict names."""
    whole = _of_reasons("verdict", verdict.reasons)._replace(message=headline(verdict))
    suites = [("evalgate", [whole])]
    for suite in verdict.suites:
        reasons = [reason for reason in verdict.reasons if reason.suite == suite.name]
        suites.append((f"evalgate.{suite.name}", [_of_reasons("suite verdict", reasons), *_cases(suite, reasons)]))
    return suites


def _of_reasons(name: str, reasons: list[Reason]) -> Check:
    if (level := worst_level(reasons)) == "pass":
        return Check(name)
    detail = "\n".join(f"{reason.level}: {reason.message} {reason.remedy}" for reason in reasons)
    return Check(name, "failure", level, next(reason.message for reason in reasons if reason.level == level), detail)


def _cases(suite: SuiteVerdict, reasons: list[Reason]) -> Iterator[Check]:
    """A failure that is no reason for the verdict, being waived, flaky or old, is a skip."""
    kinds = {case: kind for kind in reversed(_KINDS) for case in getattr(suite, kind)}
    mildest_first = sorted(reasons, key=lambda reason: LEVELS.index(reason.level))
    levels = {case: reason.level for reason in mildest_first for case in reason.cases if reason.level != "pass"}
    details = {case.id: case for highlight in suite.highlights for case in highlight.worst}
    crashed = set(suite.errored)
    for case, kind in sorted(kinds.items()):
        message, detail = kind.replace("_", " "), _detail(details[case]) if case in details else ""
        if case in levels and kind not in ("waived", "unscored", "fixed"):
            yield Check(case, "error" if case in crashed else "failure", levels[case], message, detail)
        else:
            yield Check(case) if kind == "fixed" else Check(case, "skipped", "", message, detail)


def _detail(case: CaseDetail) -> str:
    text = case.text
    return labelled(
        {
            "Input": text.input,
            "Expected": text.expected,
            "Before": " ".join(filter(None, [trial_summary(case.base), text.base_output])),
            "After": " ".join(filter(None, [trial_summary(case.head), text.error or text.output])),
        }
    )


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
