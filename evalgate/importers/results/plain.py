"""Rows in evalgate's own shape, as JSON, JSONL, YAML, CSV or dicts."""

from collections.abc import Iterable, Sequence
from itertools import chain

from evalgate.files.records import read_batches
from evalgate.files.rows import column_names, mapped, spellings, to_rows
from evalgate.files.source import Record, Source
from evalgate.files.values import to_error
from evalgate.model.row import Row
from evalgate.text import quote, quote_some

_RESULT_FIELDS = {"score", "passed", "error"}


def plain_rows(source: Source, allow_unscored: bool) -> list[Row]:
    rows: list[Row] = []
    lines: list[Sequence[int]] = []
    fields_seen: set[str] = set()
    first_keys: list[str] = []
    for batch in read_batches(source, column_names(Row)):
        batch = mapped(source, batch, Row)
        keys_by_field = spellings(Row, batch.records)
        fields_seen.update(keys_by_field)
        first_keys = first_keys or list(batch.records[0])
        if error_keys := keys_by_field.get("error"):
            batch = batch._replace(records=[_with_error_as_text(record, error_keys) for record in batch.records])
        rows += to_rows(source, batch, Row)
        lines.append(batch.lines)
    if rows and not allow_unscored and _RESULT_FIELDS.isdisjoint(fields_seen):
        cause = f"no row has a `score`, `passed` or `error` (the first has {quote_some(first_keys, 8)})"
        raise source.error(cause, "Name the field that holds the result with `--map score=FIELD`", lines[0][0])
    _require_distinct(source, chain.from_iterable(lines), rows)
    return rows


def _with_error_as_text(record: Record, keys: list[str]) -> Record:
    return record | {key: to_error(record[key]) for key in keys if key in record}


def _require_distinct(source: Source, lines: Iterable[int], rows: list[Row]) -> None:
    first_lines: dict[tuple[str, int | None], int] = {}
    for line, row in zip(lines, rows, strict=True):
        key = row.id, row.trial
        if key in first_lines:
            trial = "" if row.trial is None else f" with trial {row.trial}"
            cause = f"repeats the id {quote(row.id)}{trial} of line {first_lines[key]}"
            raise source.error(cause, "Give each case its own id, and number the repeats of a case with `trial`", line)
        first_lines[key] = line
