"""Scores as a v1 report."""

import re
from collections import Counter

from pydantic import ConfigDict

from evalgate.report.document import figure
from evalgate.report.evalkit import v1
from evalgate.score.predictions import TextScores
from evalgate.text import count, quote, quote_some
from evalgate.validation import Fraction, Model

_METRICS = {
    "average-score": ("Average score", "average_score"),
    "pass-rate": ("Pass rate", "pass_rate"),
    "scored-outputs": ("Scored outputs", "scored_outputs"),
    "criteria": ("Criteria", "criterion_count"),
    "missing-labels": ("Missing labels", "missing_label_count"),
}


class _Totals(Model):
    average_score: Fraction | None = None
    pass_rate: Fraction | None = None
    scored_outputs: int | None = None
    criterion_count: int | None = None
    missing_label_count: int | None = None


class _Output(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    output_id: str
    score: Fraction | None = None
    passed: bool | None = None
    missing_criteria: list[str] = []


class ScorePayload(Model):
    """What a report needs of scores from labels. A payload that was written by hand may lack any figure."""

    summary: _Totals
    outputs: list[_Output]
    pass_threshold: Fraction | None = None


def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower())) or "record"


def scores_report(scores: ScorePayload) -> v1.Report:
    passed = sum(output.passed is True for output in scores.outputs)
    gates = _gates(scores.summary, scores.pass_threshold)
    report = v1.Report(title="Scores", decision=v1.decide(gates), gates=gates)
    report.summary.headline = f"{passed:,} of {count(len(scores.outputs), 'output')} passed."
    for id, (label, name) in _METRICS.items():
        value = getattr(scores.summary, name)
        if value is not None:
            report.summary.metrics.append(v1.Metric(id=id, label=label, value=value))

    uses = Counter[str]()
    for output in scores.outputs:
        key = slug(output.output_id)
        uses[key] += 1
        if uses[key] > 1:
            # No slug has two hyphens in a row.
            key += f"--{uses[key]}"
        report.findings += _findings(output, key)
        value = {"score": output.score, "passed": output.passed, "missing_criteria": output.missing_criteria}
        label = f"Output {quote(output.output_id)}"
        report.evidence.append(v1.Evidence(id=f"output-{key}", label=label, kind="score", value=value))
    return report


def _findings(output: _Output, key: str) -> list[v1.Finding]:
    name, missing = quote(output.output_id), output.missing_criteria
    findings = []
    if missing:
        id, detail = f"missing-labels-{key}", quote_some(missing, len(missing))
        findings.append(v1.Finding(id=id, title=f"{name} lacks labels", severity="warning", detail=detail))
    if output.passed is False:
        id, detail = f"failed-output-{key}", f"It scored {figure(output.score)}."
        findings.append(v1.Finding(id=id, title=f"{name} did not pass", severity="review", detail=detail))
    for finding in findings:
        finding.evidence_refs = [f"output-{key}"]
    return findings


def _gates(totals: _Totals, threshold: float | None) -> list[v1.Gate]:
    average = v1.Gate(id="average-score", label="Average score", observed=totals.average_score, threshold=threshold)
    if totals.average_score is not None and threshold is not None:
        average.status = "passed" if totals.average_score >= threshold else "failed"

    labels = v1.Gate(id="label-coverage", label="Missing labels", observed=totals.missing_label_count, threshold=0)
    if totals.missing_label_count is not None:
        labels.status = "warning" if totals.missing_label_count else "passed"

    rate = v1.Gate(id="output-pass-rate", label="Share of outputs that pass", observed=totals.pass_rate, threshold=1)
    if totals.pass_rate == 1:
        rate.status = "passed"
    elif totals.pass_rate is not None:
        rate.status = "warning" if totals.pass_rate else "failed"
    return [average, labels, rate]


def text_scores_report(scores: TextScores) -> v1.Report:
    report = v1.Report(title="Text scores", sections={"score_breakdown": scores.means})
    report.summary.headline = f"{count(scores.count, 'record')}, scored by {quote_some(list(scores.means), 20)}."
    for name, mean in scores.means.items():
        report.summary.metrics.append(v1.Metric(id=f"mean-{name}", label=f"Mean {quote(name)}", value=mean))
    for number, row in enumerate(scores.rows, 1):
        report.evidence.append(v1.Evidence(id=f"record-{number}", label=f"Record {number}", kind="score", value=row))
    return report
