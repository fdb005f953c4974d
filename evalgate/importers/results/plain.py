"""Rows in evalgate's own shape, as JSON, JSONL, YAML, CSV or dicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from evalgate.files.records import Batch, read_batches
from evalgate.files.rows import column_names, mapped, spellings, to_rows
from evalgate.files.source import ABSENT, Record, Source, dig
from evalgate.files.values import to_error, to_number
from evalgate.importers.results.contradictions import Contradictions
from evalgate.model.direction import Directions
from evalgate.model.row import Row
from evalgate.text import quote, quote_some

_RESULT_FIELDS = {"score", "passed", "error"}


def plain_batches(source: Source, directions: Directions, allow_unscored: bool) -> Iterator[list[Row]]:
    """The rows, a batch at a time. What is wrong with the file as a whole is raised at its end."""
    first_lines: dict[int | None, dict[str, int]] = defaultdict(dict)
    contradictions = Contradictions(source)
    fields_seen: set[str] = set()
    first = None
    for batch in read_batches(source, column_names(Row)):
        batch = mapped(source, batch, Row)
        first = first or batch
        keys_by_field = spellings(Row, batch.records)
        fields_seen.update(keys_by_field)
        rows = to_rows(source, _prepared(source, batch, keys_by_field, directions), Row)
        if not source.allows_repeats:
            _require_distinct(source, batch.lines, rows, first_lines)
        contradictions.count(batch, keys_by_field, rows)
        if "criteria" in keys_by_field:
            directions.note_criteria(set().union(*(row.criteria or () for row in rows)))
        yield rows
    if first and not allow_unscored and _RESULT_FIELDS.isdisjoint(fields_seen):
        cause = f"no row has a `score`, `passed` or `error` (the first has {quote_some(list(first.records[0]), 8)})"
        raise source.error(cause, "Name the field that holds the result with `--map score=FIELD`", first.lines[0])
    contradictions.refuse()


def _prepared(source: Source, batch: Batch, keys_by_field: dict[str, list[Any]], directions: Directions) -> Batch:
    records = batch.records
    if error_keys := keys_by_field.get("error"):
        records = [_with_error_as_text(record, error_keys) for record in records]
    paths = source.fields.paths
    is_mapped = "score" in paths and any(dig(record, paths["score"]) is not ABSENT for record in records)
    metric = paths["score"] if is_mapped else "score"
    if "score" in keys_by_field and directions.is_better_low(metric):
        records = [_with_score_turned(record, keys_by_field["score"], metric, directions) for record in records]
    if paths.get("score") == "score" and "passed" not in paths:
        # `--map score=score` says that the score counts, and not the row's own verdict.
        records = [record | dict.fromkeys(keys_by_field.get("passed", ())) for record in records]
    return batch._replace(records=records)


def _with_score_turned(record: Record, keys: list[str], metric: str, directions: Directions) -> Record:
    for key in keys:
        # What is no number is left for the reader to refuse, or to take as a blank.
        with suppress(ValueError):
            record = record | {key: directions.as_score(metric, to_number(record.get(key)))}
    return record


def _with_error_as_text(record: Record, keys: list[str]) -> Record:
    return record | {key: to_error(record[key]) for key in keys if key in record}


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
