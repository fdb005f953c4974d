"""Rows in evalgate's own shape, as JSON, JSONL, YAML, CSV or dicts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from evalgate.files.records import Batch
from evalgate.files.rows import keys_named, spellings, to_rows
from evalgate.files.scores import is_missing, on_scale
from evalgate.files.source import FieldMap, Record, Source
from evalgate.files.values import to_boolean, to_error, to_json
from evalgate.importers.results.contradictions import Contradictions
from evalgate.importers.results.layout import row_batches
from evalgate.importers.results.trials import mean
from evalgate.model.direction import Directions
from evalgate.model.row import Row
from evalgate.text import quote, quote_some

# As a path in `--map`, each row's place in the file.
POSITION = "#"
_SUMMARY = re.compile(r"(?i)[\W_]*(grand[ _])?(totals?|overall|averages?|avg|mean|summary|aggregate|all)[\W_]*")


def plain_batches(source: Source, directions: Directions, allow_unscored: bool) -> Iterator[list[Row]]:
    """The rows, a batch at a time. What is wrong with the file as a whole is raised at its end."""
    first_lines: dict[int | None, dict[str, int]] = defaultdict(dict)
    contradictions = Contradictions(source)
    fields_seen: set[str] = set()
    first = last = None
    rows_read = 0
    for written in row_batches(source):
        batch, mapped_fields = _mapped(source, written, rows_read)
        keys_by_field = spellings(Row, batch.records)
        if keys_by_field.keys().isdisjoint(("score", "passed", "criteria")) and not allow_unscored:
            batch = _with_overall_as_score(batch)
            keys_by_field = spellings(Row, batch.records)
        rows = to_rows(source, _prepared(source, batch, keys_by_field, mapped_fields, directions), Row)
        fields_seen.update(keys_by_field)
        if "criteria" in keys_by_field:
            directions.note_criteria(_criterion_names(rows))
        if "criteria" in mapped_fields and fields_seen.isdisjoint(("score", "passed")):
            _score_by_criteria(rows, directions)
            allow_unscored = True
        if not source.allows_repeats:
            _require_distinct(source, batch.lines, rows, first_lines)
        contradictions.count(batch, keys_by_field, rows)
        first = first or written
        last = batch.lines[-1], rows[-1]
        rows_read += len(rows)
        yield rows
    if first and not allow_unscored and fields_seen.isdisjoint(("score", "passed", "error")):
        cause = f"no row has a `score`, `passed` or `error` (the first has {quote_some(list(first.records[0]), 8)})"
        raise source.error(cause, "Name the field that holds the result with `--map score=FIELD`", first.lines[0])
    if last and rows_read > 1:
        _refuse_summary(source, *last)
    contradictions.refuse()


def _mapped(source: Source, batch: Batch, rows_before: int) -> tuple[Batch, set[str]]:
    """The batch under `--map`, and the fields that this gave it. Their other names no longer count."""
    fields, records = source.fields, batch.records
    if not fields.paths:
        return batch, set()
    if POSITION in fields.paths.values():
        records = [{POSITION: place} | record for place, record in enumerate(records, rows_before + 1)]
    columns = fields.found_columns([field for field in fields.paths if field != "rows"], records)
    if "failed" in columns:
        columns["passed"] = list(map(_has_not_failed, columns.pop("failed")))
    records = _without_fields(records, _overridden(fields, columns))
    columns = {field: column for field, column in columns.items() if not fields.leaves_out(field)}
    for field, column in columns.items():
        for record, value in zip(records, column, strict=True):
            record[field] = value
    return batch._replace(records=records), set(columns)


def _overridden(fields: FieldMap, mapped_fields: Iterable[str]) -> set[str]:
    overridden = set(mapped_fields)
    # `--map score=score` says that the score counts, and not the row's own verdict.
    if fields.paths.get("score") == "score" and "passed" not in fields.paths:
        overridden.add("passed")
    return overridden


def _without_fields(records: list[Record], fields: set[str]) -> list[Record]:
    """Copies of the records, with no key that spells one of these fields."""
    keys_by_field = spellings(Row, records)
    dropped = {key for field in fields for key in keys_by_field.get(field, ())}
    return [{key: value for key, value in record.items() if key not in dropped} for record in records]


def _with_overall_as_score(batch: Batch) -> Batch:
    """For rows with no other result. Beside one, `overall` may be anything."""
    keys = keys_named(("overall_score", "overall"), frozenset().union(*batch.records))
    if not keys:
        return batch
    return batch._replace(records=[record | {"score": record.get(keys[0])} for record in batch.records])


def _has_not_failed(failed: Any) -> Any:
    """`failed` is a verdict the other way round, or a list of what went wrong."""
    with suppress(ValueError):
        failed = to_json(failed)
    if isinstance(failed, list):
        return not failed
    with suppress(ValueError):
        return None if is_missing(failed) else not to_boolean(failed)
    return failed


def _prepared(
    source: Source, batch: Batch, keys_by_field: dict[str, list[Any]], mapped_fields: set[str], directions: Directions
) -> Batch:
    records = batch.records
    if error_keys := keys_by_field.get("error"):
        records = [record | {key: to_error(record[key]) for key in error_keys if key in record} for record in records]
    metric = source.fields.paths["score"] if "score" in mapped_fields else "score"
    if source.fields.scale or ("score" in keys_by_field and directions.is_better_low(metric)):
        records = [dict(record) for record in records]
        for line, record in zip(batch.lines, records, strict=True):
            _rescale(source, line, record, keys_by_field)
            _turn_score(record, keys_by_field.get("score", ()), metric, directions)
    return batch._replace(records=records)


def _rescale(source: Source, line: int, record: Record, keys_by_field: dict[str, list[Any]]) -> None:
    """Bring the score and the criteria from the suite's scale to 0 to 1."""
    scale = source.fields.scale
    if scale is None:
        return
    for key in record.keys() & keys_by_field.get("score", ()):
        record[key] = _scaled(source, line, key, record[key])
    for key in record.keys() & keys_by_field.get("criteria", ()):
        with suppress(ValueError):
            record[key] = to_json(record[key])
        if isinstance(record[key], dict):
            record[key] = {name: _scaled(source, line, name, value) for name, value in record[key].items()}


def _scaled(source: Source, line: int, name: str, written: Any) -> Any:
    scale = source.fields.scale
    try:
        score = on_scale(written, scale)
    except ValueError:
        return written
    if scale and score is not None and not 0 <= score <= 1:
        cause = f"{quote(name)} is {quote(written)}, which is outside the scale of {scale[0]:g} to {scale[1]:g}"
        raise source.error(cause, "Correct it, or give the scale that the scores are on", line)
    return score


def _turn_score(record: Record, keys: Sequence[str], metric: str, directions: Directions) -> None:
    for key in keys:
        # What is no number is left for the reader to refuse.
        with suppress(ValueError):
            record[key] = directions.as_score(metric, on_scale(record.get(key)))


def _criterion_names(rows: list[Row]) -> set[str]:
    return set().union(*(row.criteria or () for row in rows))


def _score_by_criteria(rows: list[Row], directions: Directions) -> None:
    for row in rows:
        row.score = mean(directions.as_score(name, value) for name, value in (row.criteria or {}).items())


def _refuse_summary(source: Source, line: int, last: Row) -> None:
    """A case may well be called `mean` or `total`, but then it has no capital, and it says what was asked."""
    is_graded = last.score not in (None, 0, 1)
    if _SUMMARY.fullmatch(last.id) and last.input is None and (is_graded or not last.id.islower()):
        cause = f"ends in a row named {quote(last.id)}, which may be a summary of the others"
        raise source.error(cause, "Delete it, or move it up if it is data", line)


def _require_distinct(
    source: Source, lines: Sequence[int], rows: list[Row], first_lines: dict[int | None, dict[str, int]]
) -> None:
    """`first_lines` has the line of each id so far, by trial number."""
    for line, row in zip(lines, rows, strict=True):
        seen = first_lines[row.trial]
        if row.id in seen:
            trial = "" if row.trial is None else f" with trial {row.trial}"
            cause = f"repeats the id {quote(row.id)}{trial} of line {seen[row.id]}"
            raise source.error(cause, "Give each case its own id, and number the repeats of a case with `trial`", line)
        seen[row.id] = line
