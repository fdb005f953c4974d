"""What `evalgate score` writes, from labels or from text scorers, in any of its formats."""

from collections.abc import Iterator
from typing import Any

import msgspec

from evalgate.files import rows
from evalgate.files.names import field_name
from evalgate.files.source import Record, Source
from evalgate.files.struct_rows import Fraction, Id, to_row
from evalgate.files.values import to_error
from evalgate.importers.results.cases import Case, Records, number, parse
from evalgate.model.row import Row

_NOT_SCORERS = ("id", "mean", "trial", "error")


class _Criterion(msgspec.Struct):
    criterion_id: str
    normalized_score: Fraction | None = None


class _Output(msgspec.Struct):
    output_id: Id
    score: Fraction | None = None
    passed: bool | None = None
    missing_criteria: tuple[str, ...] = ()
    criteria: list[_Criterion] = []
    item_id: str | None = None
    trial: int | None = None
    error: Any = None


class _Payload(msgspec.Struct):
    outputs: list[Record] = []
    rows: list[Record] = []


def is_labels_payload(record: Record) -> bool:
    return isinstance(record.get("summary"), dict) and isinstance(record.get("outputs"), list)


def is_predictions_payload(record: Record) -> bool:
    return isinstance(record.get("means"), dict) and isinstance(record.get("rows"), list)


def matches(record: Record) -> bool:
    return is_labels_payload(record) or is_predictions_payload(record) or _is_output(record) or _is_prediction(record)


def _is_output(record: Record) -> bool:
    return {"applicable_weight", "weighted_points"} <= {field_name(str(key)) for key in record}


def _is_prediction(record: Record) -> bool:
    if "mean" not in record:
        return False
    from evalgate.score.scorers import SCORERS

    scorers = record.keys() - _NOT_SCORERS
    return bool(scorers) and scorers <= SCORERS.keys()


def cases(source: Source, records: Records) -> list[Case]:
    return [case for line, record in records for case in _cases(source, line, record)]


def _cases(source: Source, line: int, record: Record) -> Iterator[Case]:
    if is_labels_payload(record) or is_predictions_payload(record):
        payload = parse(source, line, record, _Payload)
        yield from (_output(source, line, output) for output in payload.outputs)
        yield from (_prediction(source, line, row) for row in payload.rows)
    else:
        yield _output(source, line, record) if _is_output(record) else _prediction(source, line, record)


def _output(source: Source, line: int, record: Record) -> Case:
    output = to_row(source, line, record, _Output)
    row = Row(id="-", error=to_error(output.error))
    # With a label missing, the score is only a lower bound.
    if not output.missing_criteria and not row.error:
        item = f"{output.item_id}/" if output.item_id else ""
        row.score, row.passed = output.score, output.passed
        row.criteria = {item + each.criterion_id: each.normalized_score for each in output.criteria} or None
    return Case(
        record=record,
        line=line,
        result=row,
        name=output.output_id,
        attempt=output.trial or 0,
        grader_failed=bool(output.missing_criteria),
    )


def _prediction(source: Source, line: int, record: Record) -> Case:
    scores = {name: number(value) for name, value in record.items() if name not in _NOT_SCORERS}
    given = {"score": record.get("mean"), "trial": record.get("trial"), "error": to_error(record.get("error"))}
    named = record.get("id") not in (None, "")
    row = rows.to_row(source, line, given | {"id": record["id"] if named else "-", "criteria": scores}, Row)
    return Case(
        record=record,
        line=line,
        result=row,
        name=row.id if named else None,
        nameless="Give each prediction an `id`, and score them again",
        attempt=row.trial or 0,
    )
