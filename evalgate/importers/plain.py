"""Rows in evalgate's own shape, as JSON, JSONL, YAML, CSV or dicts."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from operator import attrgetter, lt

from evalgate.files.records import Batch, field_name
from evalgate.files.rows import column_names, typed_batches, unwrapped
from evalgate.files.source import Record, Source
from evalgate.files.values import to_error
from evalgate.run import Row
from evalgate.text import quote, quote_some

_RESULT_FIELDS = {"score", "passed", "error"}
_LABEL_KEYS = {"criterion_id", "reviewer_id", "annotator_id", "judge_id"}


def is_plain(source: Source, batch: Batch) -> bool:
    records = _prepared(source, batch).records
    fields = _fields(records)
    if not _LABEL_KEYS.isdisjoint(field_name(str(key)) for key in records[0]):
        return False
    # The spans of a trace have an id and an error too.
    results = _RESULT_FIELDS - {"error"} if "trace_id" in records[0] else _RESULT_FIELDS
    return "id" in fields and not results.isdisjoint(fields)


def plain_rows(source: Source, batches: Iterable[Batch], allow_unscored: bool) -> list[Row]:
    rows: list[Row] = []
    lines: list[Sequence[int]] = []
    seen: set[str] = set()
    first_keys: list[str] = []
    for batch in batches:
        batch = _prepared(source, batch)
        fields = _fields(batch.records)
        seen.update(fields)
        first_keys = first_keys or list(batch.records[0])
        if keys := fields.get("error"):
            batch = batch._replace(records=[_with_error(record, keys) for record in batch.records])
        for numbers, typed in typed_batches(source.unmapped(), [batch], Row):
            lines.append(numbers)
            rows += typed
    if rows and not allow_unscored and _RESULT_FIELDS.isdisjoint(seen):
        cause = f"no row has a `score`, `passed` or `error` (the first has {quote_some(first_keys, 8)})"
        raise source.error(cause, "Name the field that holds the result with `--map score=FIELD`", lines[0][0])
    _require_distinct(source, chain.from_iterable(lines), rows)
    return rows


def _prepared(source: Source, batch: Batch) -> Batch:
    batch = unwrapped(batch, Row)
    return batch._replace(records=source.fields.apply(batch.records))


def _fields(records: list[Record]) -> dict[str, list[str]]:
    """The fields of a row that the records have, each with the keys that spell it."""
    names = column_names(Row)
    found: dict[str, list[str]] = {}
    for key in set().union(*records):
        if field := names.get(field_name(str(key))):
            found.setdefault(field, []).append(key)
    return found


def _with_error(record: Record, keys: list[str]) -> Record:
    for key in keys:
        if (value := record.get(key)) is not None:
            record = record | {key: to_error(value)}
    return record


def _require_distinct(source: Source, lines: Iterable[int], rows: list[Row]) -> None:
    key = attrgetter("id", "trial")
    # Rising ids prove distinct keys with no table at all, and distinct hashes without a tuple kept for every row.
    ids = [row.id for row in rows]
    if all(map(lt, ids, islice(ids, 1, None))) or len(set(map(hash, map(key, rows)))) == len(rows):
        return
    first: dict[tuple[str, int | None], int] = {}
    for line, row in zip(lines, rows, strict=True):
        if key(row) in first:
            trial = "" if row.trial is None else f" with trial {row.trial}"
            cause = f"repeats the id {quote(row.id)}{trial} of line {first[key(row)]}"
            raise source.error(cause, "Give each case its own id, and number the repeats of a case with `trial`", line)
        first[key(row)] = line
