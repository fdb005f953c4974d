"""EvalKit's report input: v1 fields, the older top-level sections, or a score payload."""

from typing import Any, Literal, get_args

from evalgate.errors import suggest
from evalgate.files.documents import to_model
from evalgate.files.names import field_name
from evalgate.files.source import Record, Source
from evalgate.importers.results.recognise import is_labels_payload
from evalgate.model.redaction import redacted
from evalgate.model.result import Result
from evalgate.redact import Redactor
from evalgate.report.evalkit import v1
from evalgate.report.evalkit.from_scores import ScorePayload, scores_report, slug
from evalgate.text import quote

_SYNTHETIC = "The data is synthetic: nobody has validated it, and it is no benchmark."
_CHOICES = {"decision": ("status", v1.Status), "gate": ("status", v1.GateStatus), "finding": ("severity", v1.Severity)}
_LISTS = {"gates": "gate", "findings": "finding", "evidence": "evidence"}
_MAY_BE_EMPTY_TEXT = ("value", "observed", "threshold")


class SuppliedReport(Result):
    """A report that was given in EvalKit's format."""

    kind: Literal["supplied_report"] = "supplied_report"
    report: v1.Report


def read_supplied(source: Source, document: Record, redactor: Redactor) -> SuppliedReport:
    """What is left out gets the format's default. What is there but wrong is an error."""
    given = _filled(document)
    has_scores = is_labels_payload(document)
    title = "Scores" if has_scores else "Eval report"
    report = to_model(source, {"title": title} | _v1_fields(source, given), v1.Report)
    _add_older_sections(report, given)
    if has_scores:
        # Ids are made from the outputs' names, and no pattern would find a secret in those.
        _add_scores(report, scores_report(redacted(to_model(source, document, ScorePayload), redactor)))
    elif not report.summary.metrics:
        report.summary.metrics = _coverage_metrics(report.sections.get("rubric_coverage"))
    report.summary.metrics = [metric for metric in report.summary.metrics if metric.value is not None]
    if "decision" not in given:
        report.decision = v1.decide(report.gates)
    report.decision.label = report.decision.label or report.decision.status.title()
    report.reproduce.command = report.reproduce.command.strip()
    _drop_unsafe_links(report)
    return SuppliedReport(report=report)


def _v1_fields(source: Source, given: Record) -> Record:
    fields: Record = given | {"schema_version": v1.SCHEMA}
    for key, noun in _LISTS.items():
        fields[key] = _items(source, noun, given.get(key, []))
    for key in given.keys() & {"summary", "metadata", "reproduce"}:
        fields[key] = _filled(given[key])
    if isinstance(fields.get("summary"), dict):
        fields["summary"]["metrics"] = _items(source, "metric", fields["summary"].get("metrics", []))
    if "decision" in given:
        fields["decision"] = _checked(source, "decision", given["decision"])
    return fields


def _filled(fields: Any) -> Any:
    """Null and empty text stand for a field left out."""
    if not isinstance(fields, dict):
        return fields
    present = {key: value for key, value in fields.items() if value is not None}
    return {key: value for key, value in present.items() if value != "" or key in _MAY_BE_EMPTY_TEXT}


def _items(source: Source, noun: str, given: Any) -> Any:
    """A list's members, each with an id and a name. What has the wrong type is left for the model to refuse."""
    if not isinstance(given, list):
        return given
    items = []
    for number, member in enumerate(given, 1):
        is_bare_metric = noun == "metric" and not isinstance(member, dict)
        item = _checked(source, noun, {"value": member} if is_bare_metric else member)
        if isinstance(item, dict):
            name = item.get("id", f"{noun.title()} {number}")
            item = {"id": f"{noun}-{number}", "label": name, "title": name, "detail": item.get("message", "")} | item
        items.append(item)
    return items


def _checked(source: Source, noun: str, fields: Any) -> Any:
    """A status or severity may be in any letter case, and the error for an unknown one names the nearest."""
    fields = _filled(fields)
    key, choices = _CHOICES.get(noun, (None, None))
    if isinstance(fields, dict) and key in fields:
        choice = field_name(str(fields[key]))
        if choice not in get_args(choices):
            cause = f"a {noun} has the unknown {key} {quote(fields[key])}"
            raise source.error(cause, suggest(choice, get_args(choices)))
        fields[key] = choice
    return fields


def _add_older_sections(report: v1.Report, given: Record) -> None:
    report.sections |= {name: given[name] for name in v1.SECTIONS if name in given}
    if "disclosure" not in given and report.source.get("synthetic", given.get("synthetic")):
        report.disclosure = _SYNTHETIC
    executive_summary = report.sections.get("executive_summary")
    if not report.summary.headline and isinstance(executive_summary, str):
        report.summary.headline = executive_summary


def _add_scores(report: v1.Report, from_scores: v1.Report) -> None:
    """What the author supplied comes first."""
    report.summary.metrics = from_scores.summary.metrics
    report.summary.headline = report.summary.headline or from_scores.summary.headline
    report.gates = report.gates or from_scores.gates
    report.findings = report.findings or from_scores.findings
    report.evidence = report.evidence or from_scores.evidence


def _coverage_metrics(coverage: Any) -> list[v1.Metric]:
    if not isinstance(coverage, dict):
        return []
    metrics = []
    for name, value in coverage.items():
        metrics.append(v1.Metric(id=f"coverage-{slug(name)}", label=name.replace("_", " ").title(), value=value))
    return metrics


def _drop_unsafe_links(report: v1.Report) -> None:
    for item in report.evidence:
        if item.href and not item.href.startswith(("http://", "https://", "#")):
            item.href = None
            report.omitted_evidence.append(f"The link of {quote(item.id)}, which is not to a web page")
