"""What `evalgate score` writes, from labels or from text scorers, in any of its formats."""

from typing import Any

from evalgate.files.rows import to_row
from evalgate.files.source import Record, Source
from evalgate.files.values import to_error
from evalgate.importers.results.recognise import (
    PREDICTION_KEYS,
    is_labelled_output,
    is_labels_payload,
    is_predictions_payload,
)
from evalgate.importers.results.trials import RecordedTrial, Records, number, parse
from evalgate.model.guards import GUARDS, answer_score
from evalgate.validation import Fraction, Id, Model, Names, RowModel


class _CriterionScore(Model):
    criterion_id: str
    normalized_score: Fraction | None = None
    weight: float = 1


class _Output(RowModel):
    output_id: Id
    score: Fraction | None = None
    passed: bool | None = None
    missing_criteria: Names = ()
    criteria: list[_CriterionScore] = []
    item_id: str | None = None
    trial: int | None = None
    error: Any = None


class _Prediction(RowModel):
    id: Id | None = None
    trial: int | None = None
    mean: Fraction | None = None
    scorers: dict[str, Fraction | None]


class _Payload(Model):
    outputs: list[Record] = []
    rows: list[Record] = []


def read_trials(source: Source, records: Records) -> list[RecordedTrial]:
    trials = []
    for line, record in records:
        if is_labels_payload(record) or is_predictions_payload(record):
            payload = parse(source, line, record, _Payload)
            trials += [_output_trial(source, line, output) for output in payload.outputs]
            trials += [_prediction_trial(source, line, row) for row in payload.rows]
        elif is_labelled_output(record):
            trials.append(_output_trial(source, line, record))
        else:
            trials.append(_prediction_trial(source, line, record))
    return trials


def _output_trial(source: Source, line: int, record: Record) -> RecordedTrial:
    output = to_row(source, line, record, _Output)
    trial = RecordedTrial(
        record=record,
        line=line,
        name=output.output_id,
        attempt=output.trial or 0,
        error=to_error(output.error),
        # With a label missing, the score is only a lower bound.
        grader_failed=bool(output.missing_criteria),
    )
    if not trial.grader_failed and not trial.error:
        prefix = f"{output.item_id}/" if output.item_id else ""
        trial.score, trial.passed = output.score, output.passed
        trial.criteria = {prefix + each.criterion_id: each.normalized_score for each in output.criteria} or None
        # A rubric's weights say which way its criteria point.
        trial.oriented = trial.criteria or ()
        trial.faults = [prefix + each.criterion_id for each in output.criteria if each.weight < 0]
    return trial


def _prediction_trial(source: Source, line: int, record: Record) -> RecordedTrial:
    fields = {key: record.get(key) for key in ("id", "trial", "mean")}
    fields["scorers"] = {name: number(value) for name, value in record.items() if name not in PREDICTION_KEYS}
    prediction = to_row(source, line, fields, _Prediction)
    return RecordedTrial(
        record=record,
        line=line,
        name=prediction.id,
        how_to_name="Give each prediction an `id`, and score them again",
        attempt=prediction.trial or 0,
        score=answer_score(prediction.scorers) if GUARDS & prediction.scorers.keys() else prediction.mean,
        error=to_error(record.get("error")),
        criteria=prediction.scorers,
    )
