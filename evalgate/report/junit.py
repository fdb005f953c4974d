"""JUnit XML. Whatever is short of a pass is a failure, whose `type` says how serious it is."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from evalgate.text import inert, shorten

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
        return inert(_NOT_XML.sub(" ", text))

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
