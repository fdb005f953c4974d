"""evalgate's own results as parts of a report."""

from contextlib import suppress

from pydantic import ValidationError

from evalgate.files.documents import to_model
from evalgate.files.source import Record, Source
from evalgate.model.result import Result
from evalgate.report import v1
from evalgate.report.evalkit_input import read_report_input
from evalgate.report.output import view_of
from evalgate.report.part import Part
from evalgate.report.parts import check_part
from evalgate.score.label_scores import LabelScores
from evalgate.score.predictions import TextScores
from evalgate.text import count, quote, quote_some


def labels_part(source: Source, payload: Record) -> Part:
    report = read_report_input(source, payload)
    # A payload written by hand may lack what the view draws, and may bring evidence of its own.
    if not payload.get("evidence"):
        with suppress(ValidationError):
            scores = LabelScores.model_validate(payload)
            return Part(report, None, view_of(scores).document(scores).blocks)
    return Part(report)


def predictions_part(source: Source, payload: Record) -> Part:
    scores = to_model(source, payload, TextScores, remedy="Run `evalgate score` again")
    values = (row.get(name) for row in scores.rows for name in ("mean", *scores.means))
    if not scores.means or not all(isinstance(value, int | float) and 0 <= value <= 1 for value in values):
        raise source.error("has a row without a score from 0 to 1 for each scorer", "Run `evalgate score` again")
    report = v1.Report(
        title="Text scores",
        decision=v1.UNDECIDED,
        summary=v1.Summary(
            f"{count(scores.count, 'record')}, scored by {quote_some(list(scores.means), 20)}.",
            [v1.Metric(f"mean-{name}", f"Mean {quote(name)}", value) for name, value in scores.means.items()],
        ),
        evidence=[v1.Evidence(f"record-{at}", f"Record {at}", "score", row) for at, row in enumerate(scores.rows, 1)],
        sections={"score_breakdown": scores.means},
    )
    return Part(report, None, view_of(scores).document(scores).blocks)


def qa_part(source: Source, saved: Record) -> Part | None:
    """None if it is not what a QA command writes. Results from 0.1.0 have no `kind`, so the keys tell."""
    result: Result
    if {"krippendorff_alpha", "per_criterion"} <= saved.keys():
        from evalgate.qa.agreement_result import Agreement

        name, result = "agreement", to_model(source, saved, Agreement)
    elif "reviewer_drift" in saved:
        from evalgate.qa.drift_result import Drift

        name, result = "drift", to_model(source, saved, Drift)
    elif "pairwise_agreement" in saved:
        from evalgate.qa.judge_result import JudgeCalibration

        name, result = "judges", to_model(source, saved, JudgeCalibration)
    else:
        return None
    return check_part(name, saved, view_of(result).document(result))
