"""Text scorers over a file of predictions and references."""

import re
from collections.abc import Iterable, Iterator
from math import fsum
from typing import Any, ClassVar, Literal, NamedTuple, Required, TypedDict, cast

from pydantic import Field

from evalgate.errors import EvalgateError
from evalgate.files.records import format_of
from evalgate.files.rows import read_numbered
from evalgate.files.source import Input, Source
from evalgate.model.digests import InputDigests
from evalgate.model.guards import answer_score
from evalgate.model.result import OwnText, Result
from evalgate.model.row import Row
from evalgate.redact import Redactor
from evalgate.score.answers import parse_json
from evalgate.score.outputs import Output, require_distinct
from evalgate.score.scorers import Pair, Scorer, apply, choose
from evalgate.validation import Fraction, Id

_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_LIST_OF_STRINGS = re.compile(rf"\[\s*(?:{_STRING},?\s*)++\]")
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|[nrt'\\])")


class Prediction(Output):
    """An output that is scored against its reference."""

    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("case_id", "output_id", "item_id"), "id"),
        **dict.fromkeys(("output", "response", "completion"), "prediction"),
        **dict.fromkeys(("references", "expected", "target"), "reference"),
        **dict.fromkeys(("prompt", "question"), "input"),
    }

    id: Id | None = None
    prediction: Any = None
    reference: Any = None


class RecordScores(TypedDict, total=False):
    """One record's scores. Only the chosen scorers are there."""

    id: Required[str | None]
    exact: float
    normalized_exact: float
    contains: float
    token_f1: float
    rouge_l: float
    regex: float
    numeric: float
    json_match: float
    json_valid: float
    nonempty: float
    no_refusal: float
    no_placeholder: float
    mean: Required[float]
    trial: int
    error: str
    no_reference: bool


class Evaluation(TypedDict):
    count: int
    means: dict[str, float]
    rows: list[RecordScores]


class TextScores(Result):
    """An `Evaluation` as a command's result."""

    kind: Literal["text_scores"] = Field(default="text_scores", exclude=True)
    count: int
    means: dict[OwnText, Fraction]
    # The keys of `RecordScores`, with the scorers in the order in which they were chosen.
    rows: list[dict[OwnText, str | bool | int | float | None]]


class _Scored(NamedTuple):
    line: int
    record: Prediction
    scores: dict[str, float]
    lacks_reference: bool


def evaluate(records: Input, scorers: Iterable[str] | None = None, *, redactor: Redactor | None = None) -> Evaluation:
    """Score every record, in the order given."""
    chosen = choose(scorers)
    rows = []
    values: dict[str, list[float]] = {name: [] for name in chosen}
    for scored in _score_records(Source.of(records), chosen, redactor):
        rows.append(_record_scores(scored))
        for name in chosen:
            values[name].append(scored.scores[name])
    means = {name: fsum(values[name]) / len(rows) for name in chosen}
    return {"count": len(rows), "means": means, "rows": rows}


def _record_scores(scored: _Scored) -> RecordScores:
    record = scored.record
    row = cast(RecordScores, {"id": record.id, **scored.scores})
    if record.trial is not None:
        row["trial"] = record.trial
    if record.crash:
        row["error"] = record.crash
    if scored.lacks_reference:
        row["no_reference"] = True
    return row


def prediction_rows(
    predictions: Input, scorers: Iterable[str] | None = None, *, redactor: Redactor | None = None
) -> list[Row]:
    """A run for the gate: each scorer is a criterion, and `answer_score` gives the score."""
    source = Source.of(predictions)
    rows, numbered_keys = [], []
    for line, record, scores, lacks_reference in _score_records(source, choose(scorers), redactor):
        if record.id is None:
            remedy = "Add one, or use `--map id=FIELD`: a position would pair the wrong cases after an edit"
            raise source.error("a row has neither `id` nor `input`", remedy, line)
        key = record.id, record.trial
        row = record.unscored_row(key, record.prediction, record.reference)
        del scores["mean"]
        row.score = answer_score(scores)
        row.criteria = dict(scores)
        if row.score != 1 and not row.error:
            unmet = ", ".join([name for name, score in scores.items() if score < 1])
            row.reason = "There is no reference" if lacks_reference else f"Not met: {unmet}"
        rows.append(row)
        numbered_keys.append((line, key))
    require_distinct(source, numbered_keys)
    return rows


def _score_records(source: Source, scorers: dict[str, Scorer], redactor: Redactor | None) -> Iterator[_Scored]:
    inputs = InputDigests(source, redactor or Redactor())
    needs_reference = any(scorer.needs_reference for scorer in scorers.values())
    for line, record in _read_predictions(source, needs_reference):
        if record.id is None and record.input is not None:
            record.id = inputs.of(record.input)
        pair = Pair(record.prediction, record.reference)
        try:
            scores = apply(scorers, pair)
        except EvalgateError as error:
            raise source.error(error.cause, error.remedy, line) from None
        if record.crash:
            scores = dict.fromkeys(scores, 0.0)
        yield _Scored(line, record, scores, needs_reference and not pair.references)


def _read_predictions(source: Source, needs_reference: bool) -> Iterator[tuple[int, Prediction]]:
    """A row without a prediction is a blank output, as an empty cell is. A file without any is a mistake."""
    is_table = format_of(source) == "table"
    is_empty = True
    unseen = {"prediction", "reference"} if needs_reference else {"prediction"}
    for line, record in read_numbered(source, Prediction):
        is_empty = False
        if record.prediction is not None or record.crash:
            unseen.discard("prediction")
        if record.reference is not None:
            unseen.discard("reference")
            if is_table:
                record.reference = _references_in(record.reference)
        yield line, record
    if is_empty:
        raise source.error("has no records", "Write one for each output, with `prediction` and `reference`")
    if unseen:
        field = min(unseen)
        remedy = f"Add it, or name the field that holds it with `--map {field}=FIELD`"
        raise source.error(f"no row has a `{field}`", remedy)


def _references_in(cell: str) -> list[str] | str:
    """The texts that a cell lists, as JSON has them or as pandas writes a list or an array. Else the cell itself."""
    if not _LIST_OF_STRINGS.fullmatch(cell):
        return cell
    parsed = parse_json(cell)
    if isinstance(parsed, list):
        return parsed
    return [_ESCAPE.sub(_unescaped, string[1:-1]) for string in re.findall(_STRING, cell)]


def _unescaped(escape: re.Match[str]) -> str:
    return escape[0].encode().decode("unicode_escape")
