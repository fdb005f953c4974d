"""Wide sheets: a row for each item and a column for each reviewer, among columns of other things."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalgate.errors import suggest
from evalgate.files.names import field_name
from evalgate.files.records import Batch, read_batches
from evalgate.files.rows import keys_named
from evalgate.files.source import Record, Source
from evalgate.files.write import canonical
from evalgate.importers.labels.read import LabelBatch, Reading, mapped_batch, to_columns
from evalgate.importers.labels.reviewer_columns import likely_reviewers, names_form_a_grid
from evalgate.model.label import FIELD_NAMES, ITEM_NAMES, JUDGE_NAMES, PERSON_NAMES
from evalgate.text import quote, quote_some

_ROW = Reading(("item_id", "criterion_id", "adjudicated"), preferred={"item_id": ITEM_NAMES})
_LONG_FILE = Reading(("item_id", "reviewer_id"), preferred={"item_id": ITEM_NAMES})


@dataclass
class _Row:
    line: int
    record: Record
    item_id: str | None
    criterion_id: str | None
    adjudicated: bool | None


def is_sheet(source: Source) -> bool:
    """Whether a file lacks a field that names the reviewer."""
    first = next(read_batches(source, _LONG_FILE.names), None)
    if first is None:
        return False
    records = mapped_batch(source, first, _LONG_FILE).records
    keys = {key for record in records for key, value in record.items() if value is not None}
    if keys_named((*PERSON_NAMES, "judge_id"), keys):
        return False
    # A column named `judge` may name the judge of each score, or hold a judge's labels.
    judge_keys = keys_named(JUDGE_NAMES, keys)
    if judge_keys and keys_named(FIELD_NAMES["score"], keys):
        return judge_keys[0] in likely_reviewers(records, _other_columns(source, records))
    return True


def read_sheet(source: Source, named_reviewers: Sequence[str], fields: Sequence[str]) -> tuple[LabelBatch, str]:
    """A label for each filled cell of a reviewer's column, and a note on which columns those were."""
    rows = _read_rows(source, list(read_batches(source, {*_ROW.names, *map(field_name, named_reviewers)})))
    records = [row.record for row in rows]
    columns = _other_columns(source, records)
    reviewers = _named(source, columns, named_reviewers) if named_reviewers else _recognised(source, records, columns)
    ignored = [column for column in columns if column not in reviewers]
    _name_items(rows, ignored)

    note = f"Read the columns {quote_some(reviewers, 12)} as reviewers"
    if ignored:
        note += f", and not {quote_some(ignored, 12)}"
    return _labels(rows, reviewers, fields), f"{note}."


def _read_rows(source: Source, batches: list[Batch]) -> list[_Row]:
    rows: list[_Row] = []
    for batch, (lines, columns) in zip(batches, to_columns(source, batches, _ROW), strict=True):
        records = mapped_batch(source, batch, _ROW).records
        rows += map(_Row, lines, records, columns["item_id"], columns["criterion_id"], columns["adjudicated"])
    return rows


def _other_columns(source: Source, records: list[Record]) -> list[str]:
    """The columns that are not fields of the row."""
    taken = {*_ROW.names, *map(field_name, source.fields.paths.values())}
    return sorted(column for column in set().union(*records) if field_name(column) not in taken)


def _named(source: Source, columns: list[str], names: Sequence[str]) -> list[str]:
    columns_by_name = {field_name(column): column for column in columns}
    for name in names:
        if field_name(name) not in columns_by_name:
            raise source.error(f"has no column {quote(name)}", suggest(name, columns))
    return sorted({columns_by_name[field_name(name)] for name in names})


def _recognised(source: Source, records: list[Record], columns: list[str]) -> list[str]:
    reviewers = likely_reviewers(records, columns)
    if not reviewers:
        cause = f"has no `reviewer_id`, and no two columns of labels (it has {quote_some(columns, 8)})"
        remedy = "Name the reviewer's field with `--map reviewer_id=FIELD`, or a sheet's columns with `--reviewers A,B`"
        raise source.error(cause, remedy)
    if names_form_a_grid(reviewers):
        cause = f"has columns such as {quote_some(reviewers, 3)}, which seem to name both a reviewer and a criterion"
        raise source.error(cause, "Give each criterion its own rows, or name one's columns with `--reviewers`")
    return reviewers


def _name_items(rows: list[_Row], spare_columns: list[str]) -> None:
    """Make every row an item of its own: by its id, by a column that could be one, or else by its line."""
    if all(row.item_id is None for row in rows):
        id_column = _shortest_unique_column([row.record for row in rows], spare_columns)
        for row in rows:
            row.item_id = str(row.record.get(id_column, ""))
    uses = Counter((row.criterion_id, row.item_id) for row in rows)
    numbers: Counter[tuple[str | None, str | None]] = Counter()
    # Rows that share an id are numbered by their content, so that their order changes nothing.
    for row in sorted(rows, key=lambda row: canonical(row.record)):
        key = row.criterion_id, row.item_id
        if not row.item_id:
            row.item_id = f"line {row.line}"
        elif uses[key] > 1:
            numbers[key] += 1
            row.item_id += f" ({numbers[key]})"


def _shortest_unique_column(records: list[Record], columns: list[str]) -> str:
    widths = {}
    for column in columns:
        cells = {str(record.get(column)) for record in records}
        if len(cells) == len(records):
            widths[column] = max(map(len, cells))
    return min(widths, key=widths.__getitem__, default="")


def _labels(rows: list[_Row], reviewers: list[str], fields: Sequence[str]) -> LabelBatch:
    lines = []
    columns: dict[str, list[Any]] = {field: [] for field in fields}
    for row in rows:
        label: Record = {"item_id": row.item_id, "criterion_id": row.criterion_id, "adjudicated": row.adjudicated}
        for reviewer in sorted(row.record.keys() & reviewers):
            label |= {"reviewer_id": reviewer, "score": row.record[reviewer]}
            lines.append(row.line)
            for field, column in columns.items():
                column.append(label.get(field))
    return LabelBatch(lines, columns)
