"""`auraone.evalkit.report.v1`: the model of every report, and its JSON."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from evalgate import __version__
from evalgate.files.write import to_jsonl
from evalgate.redact import Redactor

SCHEMA = "auraone.evalkit.report.v1"
SECTIONS = {
    "executive_summary": "Executive Summary",
    "rubric_coverage": "Rubric Coverage",
    "score_breakdown": "Score Breakdown",
    "unstable_criteria": "Unstable Criteria",
    "agreement": "Reviewer Agreement",
    "drift": "Drift Warnings",
    "leakage": "Leakage Warnings",
    "limitations": "Limitations",
}

Status = Literal["pass", "review", "fail", "blocked"]
GateStatus = Literal["passed", "warning", "failed", "not_run"]
Severity = Literal["info", "review", "warning", "danger", "blocked"]

_MILDEST_FIRST: tuple[Status, ...] = ("pass", "review", "fail", "blocked")


class Decision(msgspec.Struct):
    status: Status
    label: str = ""
    detail: str = ""


UNDECIDED = Decision("review", "No decision", "Nothing here was held against a limit.")


class Metric(msgspec.Struct, gc=False):
    id: str
    label: str
    value: Any = None
    detail: str = ""


class Gate(msgspec.Struct, gc=False):
    id: str
    label: str
    status: GateStatus = "not_run"
    observed: Any = None
    threshold: Any = None
    detail: str = ""


class Finding(msgspec.Struct, gc=False):
    id: str
    title: str
    severity: Severity = "info"
    detail: str = ""
    criterion_id: str | None = None
    evidence_refs: list[str] = []


class Evidence(msgspec.Struct, gc=False):
    id: str
    label: str
    kind: str = "record"
    value: Any = None
    href: str | None = None
    sha256: str | None = None


class Summary(msgspec.Struct):
    headline: str = ""
    metrics: list[Metric] = []


class Metadata(msgspec.Struct):
    evalkit_version: str = f"evalgate {__version__}"
    generated_at: str | None = None
    run_id: str | None = None
    commit: str | None = None
    artifact_sha256: str | None = None
    input_sha256: str | None = None


class Reproduce(msgspec.Struct):
    command: str = ""
    inputs: dict[str, Any] = {}
    environment: dict[str, Any] = {}


class Report(msgspec.Struct, kw_only=True):
    """Its texts are prose, in which only backticks are markup."""

    schema_version: str = SCHEMA
    title: str
    source: dict[str, Any] = {}
    disclosure: str = "evalgate reports what its inputs say, and has not checked how they were made."
    decision: Decision
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    summary: Summary = msgspec.field(default_factory=Summary)
    gates: list[Gate] = []
    findings: list[Finding] = []
    evidence: list[Evidence] = []
    reproduce: Reproduce = msgspec.field(default_factory=Reproduce)
    sections: dict[str, Any] = {}
    omitted_evidence: list[str] = []


def decide(gates: Sequence[Gate]) -> Decision:
    statuses = {gate.status for gate in gates}
    if "failed" in statuses:
        return Decision("fail", "Action required", "At least one gate failed.")
    if statuses - {"passed"}:
        return Decision("review", "Review required", "At least one gate warned or did not run.")
    return Decision("pass", "Gates passed", "Every gate passed.") if gates else UNDECIDED


def worst(decisions: Sequence[Decision]) -> Decision:
    made = [decision for decision in decisions if decision != UNDECIDED]
    return max(made, key=lambda decision: _MILDEST_FIRST.index(decision.status), default=UNDECIDED)


def is_empty(section: Any) -> bool:
    return section in (None, [], {})


def _absent(report: Report) -> dict[str, bool]:
    return {title: is_empty(report.sections.get(name)) for name, title in SECTIONS.items()} | {
        "Quality gates": not report.gates,
        "Evidence records": not report.evidence,
        "Reproduction command": not report.reproduce.command,
        "Generation timestamp": not report.metadata.generated_at,
    }


def merged(reports: Sequence[Report]) -> Report:
    """The first report's identity and the worst decision, with the contents of all."""
    first, *others = reports
    for number, other in enumerate(others, 2):

        def own(items: list[Any], number: int = number) -> list[Any]:
            return [replace(item, id=f"{number}-{item.id}") for item in items]

        findings = [replace(f, evidence_refs=[f"{number}-{ref}" for ref in f.evidence_refs]) for f in other.findings]
        commands = filter(None, (first.reproduce.command, other.reproduce.command))
        first = replace(
            first,
            disclosure=first.disclosure + ("" if other.disclosure in first.disclosure else f" {other.disclosure}"),
            summary=Summary(
                f"{first.summary.headline} {other.summary.headline}".strip(),
                first.summary.metrics + own(other.summary.metrics),
            ),
            gates=first.gates + own(other.gates),
            findings=first.findings + own(findings),
            evidence=first.evidence + own(other.evidence),
            reproduce=Reproduce(
                "\n".join(commands),
                other.reproduce.inputs | first.reproduce.inputs,
                other.reproduce.environment | first.reproduce.environment,
            ),
            sections={name: _both(first.sections.get(name), other.sections.get(name)) for name in SECTIONS},
        )
    if not others:
        return first
    stock = _absent(first)
    return replace(
        first,
        decision=worst([report.decision for report in reports]),
        source={"inputs": [report.source or report.title for report in reports]},
        omitted_evidence=[item for report in reports for item in report.omitted_evidence if item not in stock],
    )


def _both(one: Any, other: Any) -> Any:
    if is_empty(one) or is_empty(other):
        return other if is_empty(one) else one
    return [member for part in (one, other) for member in (part if isinstance(part, list) else [part])]


def finished(report: Report, redactor: Redactor) -> Report:
    """Redacted, with every section present, with what it lacks named, and with its own hash."""
    omitted = [name for name, absent in _absent(report).items() if absent] + report.omitted_evidence
    report = replace(
        report,
        sections={name: report.sections.get(name) for name in SECTIONS},
        omitted_evidence=list(dict.fromkeys(omitted)),
    )
    plain = msgspec.json.decode(to_jsonl([report]))
    del plain["metadata"]["input_sha256"]
    # Field by field, so that a long list with nothing to hide is passed over at a glance.
    plain = {key: redactor.value(value) for key, value in plain.items()}
    content = json.dumps(plain, sort_keys=True, separators=(",", ":")).encode()
    plain["metadata"]["input_sha256"] = hashlib.sha256(content).hexdigest()
    return msgspec.convert(plain, Report)


def report_json(report: Report) -> bytes:
    """Sorted and in ASCII, as the format asks."""
    compact = json.dumps(msgspec.to_builtins(report), sort_keys=True)
    return msgspec.json.format(compact.encode(), indent=2) + b"\n"
