"""The model of `auraone.evalkit.report.v1`. Its texts are prose, in which only backticks are markup."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import ConfigDict, Field

from evalgate import __version__
from evalgate.model.result import Level
from evalgate.validation import Model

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

# evalgate's one scale, in each of the format's three.
STATUSES: dict[Level, Status] = {"pass": "pass", "warn": "review", "block": "blocked"}
GATE_STATUSES: dict[Level, GateStatus] = {"pass": "passed", "warn": "warning", "block": "failed"}
SEVERITIES: dict[Level, Severity] = {"pass": "info", "warn": "warning", "block": "blocked"}

_MILDEST_FIRST: tuple[Status, ...] = ("pass", "review", "fail", "blocked")


class _Part(Model):
    # An id or a commit may be written as a number.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Decision(_Part):
    status: Status
    label: str = ""
    detail: str = ""

    @property
    def is_made(self) -> bool:
        return self != undecided()


class Metric(_Part):
    id: str
    label: str
    value: Any = None
    detail: str = ""


class Gate(_Part):
    id: str
    label: str
    status: GateStatus = "not_run"
    observed: Any = None
    threshold: Any = None
    detail: str = ""


class Finding(_Part):
    id: str
    title: str
    severity: Severity = "info"
    detail: str = ""
    criterion_id: str | None = None
    evidence_refs: list[str] = []


class Evidence(_Part):
    id: str
    label: str
    kind: str = "record"
    value: Any = None
    href: str | None = None
    sha256: str | None = None


class Summary(_Part):
    headline: str = ""
    metrics: list[Metric] = []


class Metadata(_Part):
    evalkit_version: str = f"evalgate {__version__}"
    generated_at: str | None = None
    run_id: str | None = None
    commit: str | None = None
    artifact_sha256: str | None = None
    input_sha256: str | None = None


class Reproduce(_Part):
    command: str = ""
    inputs: dict[str, Any] = {}
    environment: dict[str, Any] = {}


def undecided() -> Decision:
    return Decision(status="review", label="No decision", detail="Nothing here was held against a limit.")


class Report(_Part):
    schema_version: str = SCHEMA
    title: str
    source: dict[str, Any] = {}
    disclosure: str = "evalgate reports what its inputs say, and has not checked how they were made."
    decision: Decision = Field(default_factory=undecided)
    metadata: Metadata = Field(default_factory=Metadata)
    summary: Summary = Field(default_factory=Summary)
    gates: list[Gate] = []
    findings: list[Finding] = []
    evidence: list[Evidence] = []
    reproduce: Reproduce = Field(default_factory=Reproduce)
    sections: dict[str, Any] = {}
    omitted_evidence: list[str] = []


def decide(gates: Sequence[Gate]) -> Decision:
    statuses = {gate.status for gate in gates}
    if not statuses:
        return undecided()
    if "failed" in statuses:
        return Decision(status="fail", label="Action required", detail="At least one gate failed.")
    if statuses != {"passed"}:
        return Decision(status="review", label="Review required", detail="At least one gate warned or did not run.")
    return Decision(status="pass", label="Gates passed", detail="Every gate passed.")


def worst(decisions: Sequence[Decision]) -> Decision:
    made = [decision for decision in decisions if decision.is_made]
    return max(made, key=lambda decision: _MILDEST_FIRST.index(decision.status), default=undecided())


def is_empty(section: Any) -> bool:
    return section in (None, [], {})
