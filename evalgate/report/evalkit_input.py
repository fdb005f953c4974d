"""EvalKit's report input: v1 fields, the older top-level sections, or a score payload."""

import re
from collections import Counter
from typing import Any, get_args

import msgspec

from evalgate.errors import suggest
from evalgate.files.names import field_name
from evalgate.files.source import Record, Source
from evalgate.files.struct_rows import Fraction, to_model
from evalgate.importers.results.recognise import is_labels_payload
from evalgate.report import v1
from evalgate.report.document import figure
from evalgate.report.v1 import Evidence, Finding, Gate, GateStatus, Metric, Report
from evalgate.text import count, quote, quote_some

_SYNTHETIC = "The data is synthetic: nobody has validated it, and it is no benchmark."
_TEXT_FIELDS = {"id", "label", "title", "detail", "kind", "criterion_id", "run_id", "commit", "evalkit_version"}
_CHOICES = {"decision": ("status", v1.Status), "gate": ("status", GateStatus), "finding": ("severity", v1.Severity)}
_SCORE_METRICS = {
    "average-score": ("Average score", "average_score"),
    "pass-rate": ("Pass rate", "pass_rate"),
    "scored-outputs": ("Scored outputs", "scored_outputs"),
    "criteria": ("Criteria", "criterion_count"),
    "missing-labels": ("Missing labels", "missing_label_count"),
}


class _Totals(msgspec.Struct):
    average_score: Fraction | None = None
    pass_rate: Fraction | None = None
    missing_label_count: int | None = None


class _Output(msgspec.Struct):
    output_id: str | int
    score: Fraction | None = None
    passed: bool | None = None
    missing_criteria: list[str] = []


class _Scores(msgspec.Struct):
    summary: _Totals
    outputs: list[_Output]
    pass_threshold: Fraction | None = None


def read_report_input(source: Source, given: Record) -> Report:
    """What is left out gets the format's default. What is there but wrong is an error."""
    fields = _filled(given)
    scored = is_labels_payload(given)
    fields.setdefault("title", "Scores" if scored else "Eval report")
    for key, noun in (("gates", "gate"), ("findings", "finding"), ("evidence", "evidence")):
        fields[key] = _items(source, noun, fields.get(key, []))
    summary = fields["summary"] = _filled(fields.get("summary", {}))
    if isinstance(summary, dict):
        summary["metrics"] = _items(source, "metric", summary.get("metrics", []))
    fields["decision"] = _checked(source, "decision", fields.get("decision", v1.UNDECIDED))
    fields |= {key: _filled(fields[key]) for key in ("metadata", "reproduce") if key in fields}
    report = to_model(source, fields | {"schema_version": v1.SCHEMA}, Report)

    report.sections |= {name: given[name] for name in v1.SECTIONS if given.get(name) is not None}
    report.reproduce.command = report.reproduce.command.strip()
    if "disclosure" not in fields and report.source.get("synthetic", given.get("synthetic")):
        report.disclosure = _SYNTHETIC
    if not report.summary.headline and isinstance(told := report.sections.get("executive_summary"), str):
        report.summary.headline = told
    if scored:
        _add_scores(report, to_model(source, given, _Scores), given["summary"])
    elif not report.summary.metrics and isinstance(coverage := report.sections.get("rubric_coverage"), dict):
        report.summary.metrics = [
            Metric(f"coverage-{slug(name)}", name.replace("_", " ").title(), value) for name, value in coverage.items()
        ]
    report.summary.metrics = [metric for metric in report.summary.metrics if metric.value is not None]
    if "decision" not in _filled(given):
        report.decision = v1.decide(report.gates)
    report.decision.label = report.decision.label or report.decision.status.title()
    for item in report.evidence:
        if item.href and not item.href.startswith(("http://", "https://", "#")):
            item.href = None
            report.omitted_evidence.append(f"The link of {quote(item.id)}, which is not to a web page")
    return report


def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower())) or "record"


def _filled(fields: Any) -> Any:
    """Null and empty text stand for a field left out, and an id or a commit may be written as a number."""
    if not isinstance(fields, dict):
        return fields
    return {
        key: str(value) if key in _TEXT_FIELDS and type(value) in (int, float) else value
        for key, value in fields.items()
        if value is not None and (value != "" or key in ("value", "observed", "threshold"))
    }


def _items(source: Source, noun: str, given: Any) -> Any:
    def item(number: int, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return item(number, {"value": fields}) if noun == "metric" else fields
        fields = _checked(source, noun, fields)
        name = fields.get("id", f"{noun.title()} {number}")
        return {"id": f"{noun}-{number}", "label": name, "title": name, "detail": fields.get("message", "")} | fields

    return [item(*numbered) for numbered in enumerate(given, 1)] if isinstance(given, list) else given


def _checked(source: Source, noun: str, fields: Any) -> Any:
    fields = _filled(fields)
    key, kind = _CHOICES.get(noun, (None, None))
    if isinstance(fields, dict) and key in fields:
        if (choice := field_name(str(fields[key]))) not in get_args(kind):
            raise source.error(f"a {noun} has the unknown {key} {quote(fields[key])}", suggest(choice, get_args(kind)))
        fields[key] = choice
    return fields


def _add_scores(report: Report, scores: _Scores, totals: Record) -> None:
    report.summary.metrics = [Metric(id, label, totals.get(key)) for id, (label, key) in _SCORE_METRICS.items()]
    passed = sum(output.passed is True for output in scores.outputs)
    report.summary.headline = report.summary.headline or f"{passed:,} of {count(len(scores.outputs), 'output')} passed."
    report.gates = report.gates or _score_gates(scores.summary, scores.pass_threshold)
    findings, evidence, uses = [], [], Counter[str]()
    for output in scores.outputs:
        name, key = quote(output.output_id), slug(str(output.output_id))
        uses[key] += 1
        # No slug has two hyphens in a row.
        key += f"--{uses[key]}" if uses[key] > 1 else ""
        refs = [f"output-{key}"]
        if missing := output.missing_criteria:
            detail = quote_some(missing, len(missing))
            findings.append(Finding(f"missing-labels-{key}", f"{name} lacks labels", "warning", detail, None, refs))
        if output.passed is False:
            detail = f"It scored {figure(output.score)}."
            findings.append(Finding(f"failed-output-{key}", f"{name} did not pass", "review", detail, None, refs))
        value = {"score": output.score, "passed": output.passed, "missing_criteria": missing}
        evidence.append(Evidence(refs[0], f"Output {name}", "score", value))
    report.findings, report.evidence = report.findings or findings, report.evidence or evidence


def _score_gates(totals: _Totals, threshold: float | None) -> list[Gate]:
    average, missing, rate = totals.average_score, totals.missing_label_count, totals.pass_rate
    on_average: GateStatus = (
        "not_run" if average is None or threshold is None else "passed" if average >= threshold else "failed"
    )
    on_labels: GateStatus = "not_run" if missing is None else "warning" if missing else "passed"
    on_rate: GateStatus = "not_run" if rate is None else "passed" if rate == 1 else "warning" if rate else "failed"
    return [
        Gate("average-score", "Average score", on_average, average, threshold),
        Gate("label-coverage", "Missing labels", on_labels, missing, 0),
        Gate("output-pass-rate", "Share of outputs that pass", on_rate, rate, 1),
    ]
