"""One finished v1 report from those of several results, and its JSON."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, TypeVar

from evalgate.files.write import indented
from evalgate.report.evalkit import v1

Item = TypeVar("Item", v1.Metric, v1.Gate, v1.Finding, v1.Evidence)


def combined(reports: Sequence[v1.Report]) -> v1.Report:
    """The first report's identity and the worst decision, with the contents of all, and with what they lack named."""
    whole = reports[0]
    for number, other in enumerate(reports[1:], 2):
        whole = _appended(whole, other, f"{number}-")
    absent = _absent(whole)
    omitted = [name for name in absent if absent[name]]
    for report in reports:
        omitted += [name for name in report.omitted_evidence if name not in absent or len(reports) == 1]
    changes: dict[str, Any] = {
        "sections": {name: whole.sections.get(name) for name in v1.SECTIONS},
        "omitted_evidence": list(dict.fromkeys(omitted)),
    }
    if len(reports) > 1:
        changes["decision"] = v1.worst([report.decision for report in reports])
        changes["source"] = {"inputs": [report.source or report.title for report in reports]}
    return whole.model_copy(update=changes)


def _appended(first: v1.Report, other: v1.Report, prefix: str) -> v1.Report:
    """The ids of `other` get a prefix, so that none is used twice."""
    findings = _renamed(other.findings, prefix)
    for finding in findings:
        finding.evidence_refs = [prefix + ref for ref in finding.evidence_refs]
    disclosure = first.disclosure
    if other.disclosure not in disclosure:
        disclosure += f" {other.disclosure}"
    changes = {
        "disclosure": disclosure,
        "summary": v1.Summary(
            headline=f"{first.summary.headline} {other.summary.headline}".strip(),
            metrics=first.summary.metrics + _renamed(other.summary.metrics, prefix),
        ),
        "gates": first.gates + _renamed(other.gates, prefix),
        "findings": first.findings + findings,
        "evidence": first.evidence + _renamed(other.evidence, prefix),
        "reproduce": v1.Reproduce(
            command=f"{first.reproduce.command}\n{other.reproduce.command}".strip(),
            inputs=other.reproduce.inputs | first.reproduce.inputs,
            environment=other.reproduce.environment | first.reproduce.environment,
        ),
        "sections": {name: _both(first.sections.get(name), other.sections.get(name)) for name in v1.SECTIONS},
    }
    return first.model_copy(update=changes)


def _renamed(items: list[Item], prefix: str) -> list[Item]:
    return [item.model_copy(update={"id": prefix + item.id}) for item in items]


def _both(one: Any, other: Any) -> Any:
    if v1.is_empty(one):
        return other
    if v1.is_empty(other):
        return one
    members = []
    for section in (one, other):
        members += section if isinstance(section, list) else [section]
    return members


def _absent(report: v1.Report) -> dict[str, bool]:
    absent = {title: v1.is_empty(report.sections.get(name)) for name, title in v1.SECTIONS.items()}
    return absent | {
        "Quality gates": not report.gates,
        "Evidence records": not report.evidence,
        "Reproduction command": not report.reproduce.command,
        "Generation timestamp": not report.metadata.generated_at,
    }


def with_hash(report: v1.Report) -> v1.Report:
    """`input_sha256` is the hash of the report's compact JSON without that key."""
    content = _compact(report.model_dump(mode="json", exclude={"metadata": {"input_sha256"}}))
    metadata = report.metadata.model_copy(update={"input_sha256": hashlib.sha256(content).hexdigest()})
    return report.model_copy(update={"metadata": metadata})


def report_json(report: v1.Report) -> bytes:
    return indented(_compact(report.model_dump(mode="json")))


def _compact(document: dict[str, Any]) -> bytes:
    """Sorted and in ASCII, as the format asks."""
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()
