"""Reading a result back from the JSON that a command wrote, or that was written for EvalKit."""

from contextlib import suppress
from itertools import islice
from pkgutil import resolve_name

from pydantic import ValidationError

from evalgate.files.documents import require_format, to_model
from evalgate.files.names import field_name
from evalgate.files.records import read_records
from evalgate.files.rows import column_names
from evalgate.files.source import Record, Source
from evalgate.gate.verdict import FORMAT, Verdict
from evalgate.importers.detect import detect
from evalgate.importers.results.recognise import is_labels_payload, is_predictions_payload
from evalgate.model.result import Result
from evalgate.model.row import Row
from evalgate.redact import Redactor
from evalgate.report.evalkit.from_result import v1_report
from evalgate.report.evalkit.read import read_supplied
from evalgate.report.output import view_of
from evalgate.score.label_scores import LabelScores
from evalgate.score.predictions import TextScores

READABLE = (
    "Give a verdict, an evidence file, scores, a result file, a pack, traces, "
    "or the JSON of `qa agreement`, `judge-calibrate`, `drift` or `leakage-check`"
)
_WRITE_AGAIN = "Write it again with evalgate"
# By name, since some of them import NumPy.
_QA_RESULTS = {
    "agreement": "evalgate.qa.agreement_result:Agreement",
    "judge_calibration": "evalgate.qa.judge_result:JudgeCalibration",
    "drift": "evalgate.qa.drift_result:Drift",
    "leakage": "evalgate.qa.leakage:Leakage",
}


def read_saved(source: Source, redactor: Redactor) -> Result | None:
    """None if the file holds traces, or is to be read as a run."""
    kind, format = detect(source)
    if kind in ("traces", "baseline") or (kind == "run" and format != "scores"):
        return None
    records = [record for _, record in islice(read_records(source), 2)]
    document = records[0] if len(records) == 1 else {}
    own = _own_result(source, document)
    if own is not None:
        _require_consistent(source, own)
        return own
    if kind == "report" or is_labels_payload(document):
        return read_supplied(source, document, redactor)
    keys = {field_name(str(key)) for record in records for key in record}
    if kind != "run" and keys and keys.isdisjoint([*column_names(Row), "results"]):
        raise source.error("is in no format that a report can be made from", READABLE)
    return None


def _own_result(source: Source, document: Record) -> Result | None:
    kind, format = detect(source)
    if kind == "result" and format == "verdict":
        require_format(source, document.get("format"), FORMAT)
        return to_model(source, document, Verdict)
    if kind == "result":
        model: type[Result] = resolve_name(_QA_RESULTS[format])
        return to_model(source, document, model, remedy=_WRITE_AGAIN)
    if is_predictions_payload(document):
        return _text_scores(source, document)
    if is_labels_payload(document) and document.keys() <= LabelScores.model_fields.keys():
        # A payload that was written by hand may lack fields, and is then EvalKit's input.
        with suppress(ValidationError):
            return LabelScores.model_validate(document)
    return None


def _text_scores(source: Source, document: Record) -> TextScores:
    scores = to_model(source, document, TextScores, remedy=_WRITE_AGAIN)
    values = (row.get(name) for row in scores.rows for name in ("mean", *scores.means))
    if not scores.means or not all(isinstance(value, int | float) and 0 <= value <= 1 for value in values):
        raise source.error("has a row without a score from 0 to 1 for each scorer", _WRITE_AGAIN)
    return scores


def _require_consistent(source: Source, result: Result) -> None:
    """Views trust a result's figures to fit together, which those of an edited file may not."""
    try:
        view_of(result).document(result)
        v1_report(result, [], [])
    except (LookupError, ValueError, ArithmeticError):
        raise source.error("has figures that do not fit together", _WRITE_AGAIN) from None
