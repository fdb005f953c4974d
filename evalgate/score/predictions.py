"""Text scorers over a file of predictions and references."""

import re
from collections.abc import Iterable, Iterator
from math import fsum
from typing import Any, ClassVar, TypedDict

from evalgate.errors import EvalgateError
from evalgate.files.records import format_of
from evalgate.files.source import Input, Source
from evalgate.files.struct_rows import Id, read_numbered
from evalgate.files.write import digest
from evalgate.model.row import Row
from evalgate.score.answers import parse_json
from evalgate.score.cases import Case, require_distinct
from evalgate.score.scorers import Pair, Scorer, apply, choose

_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_STRINGS = re.compile(rf"\[\s*(?:{_STRING},?\s*)++\]")


class Prediction(Case, gc=False):
    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("case_id", "output_id", "item_id"), "id"),
        **dict.fromkeys(("output", "response", "completion"), "prediction"),
        **dict.fromkeys(("references", "expected", "target"), "reference"),
        **dict.fromkeys(("prompt", "question"), "input"),
    }

    id: Id | None = None
    prediction: Any = None
    reference: Any = None


class Evaluation(TypedDict):
    """Each row has `id`, a value for each scorer, and their `mean`; also `trial`, `error` or `no_reference`."""

    count: int
    means: dict[str, float]
    rows: list[dict[str, Any]]


def evaluate(records: Input, scorers: Iterable[str] | None = None) -> Evaluation:
    """Score every record, in the order given."""
    chosen = choose(scorers)
    rows = []
    for _, record, scores, unmatched in _scored(Source.of(records), chosen):
        row: dict[str, Any] = {"id": _id(record), **scores}
        if record.trial is not None:
            row["trial"] = record.trial
        if record.crash:
            row["error"] = record.crash
        if unmatched:
            row["no_reference"] = True
        rows.append(row)
    means = {name: fsum([row[name] for row in rows]) / len(rows) for name in chosen}
    return {"count": len(rows), "means": means, "rows": rows}


def prediction_rows(given: Input, scorers: Iterable[str] | None = None) -> list[Row]:
    """A run for the gate: the score is the mean of the scorers, and each is a criterion."""
    source, lines, rows = Source.of(given), [], []
    for line, record, scores, _ in _scored(source, choose(scorers)):
        if (id := _id(record)) is None:
            remedy = "Add one, or use `--map id=FIELD`: a position would pair the wrong cases after an edit"
            raise source.error("a row has neither `id` nor `input`", remedy, line)
        mean = scores.pop("mean")
        lines.append(line)
        rows.append(record.row(id, score=mean, criteria=scores, output=record.prediction, expected=record.reference))
    require_distinct(source, zip(lines, ((row.id, row.trial) for row in rows), strict=True))
    return rows


def _id(record: Prediction) -> str | None:
    return record.id or (None if record.input is None else digest(record.input))


def _listed(cell: str) -> list[str] | None:
    """The list of texts in a cell, as JSON has it or as pandas writes a list or an array."""
    if not _STRINGS.fullmatch(cell):
        return None
    if isinstance(listed := parse_json(cell), list):
        return listed
    bodies = (string[1:-1] for string in re.findall(_STRING, cell))
    return [re.sub(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|[nrt'\\])", _unescaped, body) for body in bodies]


def _unescaped(escape: re.Match[str]) -> str:
    return escape[0].encode().decode("unicode_escape")


def _scored(source: Source, scorers: dict[str, Scorer]) -> Iterator[tuple[int, Prediction, dict[str, float], bool]]:
    """A row without a prediction is a blank output, as an empty cell is; a file without any is a mistake."""
    in_cells = format_of(source) == "table"
    compares = any(scorer.needs_reference for scorer in scorers.values())
    absent = {"prediction", "reference"} if compares else {"prediction"}
    line = None
    for line, record in read_numbered(source, Prediction):
        if in_cells and record.reference:
            record.reference = _listed(record.reference) or record.reference
        if absent:
            absent = {field for field in absent if getattr(record, field) is None}
        try:
            scores = apply(scorers, pair := Pair(record.prediction, record.reference))
        except EvalgateError as error:
            raise source.error(error.cause, error.remedy, line) from None
        if record.crash:
            scores = dict.fromkeys(scores, 0.0)
            absent.discard("prediction")
        yield line, record, scores, compares and not pair.references
    if line is None:
        raise source.error("has no records", "Write one for each output, with `prediction` and `reference`")
    for field in sorted(absent):
        raise source.error(
            f"no row has a `{field}`", f"Add it, or name the field that holds it with `--map {field}=FIELD`"
        )
