"""The one reader of labels.

It gives columns, because a model for each row would add a third to the time that `score` takes.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from evalgate.files.records import Batch, peek, read_batches
from evalgate.files.rows import converters, keys_named, unwrapped
from evalgate.files.source import Source
from evalgate.importers.labels.paperbench import is_graded_tree, leaf_batches
from evalgate.model.label import FIELD_NAMES, Label
from evalgate.text import quote, quote_some


class Reading(NamedTuple):
    """What a command reads of a label. It leaves the other fields alone, so they cannot make it fail.

    `preferred` settles a file that has several names for one field: these count, in their order, and the field's other
    names only in a file that has none of them.
    """

    fields: Sequence[str]
    required: Sequence[str] = ()
    preferred: Mapping[str, Sequence[str]] = {}

    @property
    def names(self) -> set[str]:
        names = {name for field in self.fields for name in FIELD_NAMES[field]}
        return names.union(*self.preferred.values())


class LabelBatch(NamedTuple):
    """Some rows of a file: their lines, and for each field of `Label` that was read, a value or None in each row."""

    lines: Sequence[int]
    columns: dict[str, list[Any]]


def read_labels(source: Source, reading: Reading) -> Iterator[LabelBatch]:
    first, batches = peek(read_batches(source, reading.names))
    if first is not None and is_graded_tree(first):
        batches = leaf_batches(source, batches)
    return to_columns(source, batches, reading)


def to_columns(source: Source, batches: Iterable[Batch], reading: Reading) -> Iterator[LabelBatch]:
    """Labels from records that have been parsed already."""
    keys: frozenset[Any] = frozenset()
    for parsed in batches:
        batch = mapped_batch(source, parsed, reading)
        keys = keys.union(*batch.records)
        columns = {}
        for field in reading.fields:
            field_keys = keys_named(reading.preferred.get(field, ()), keys) or keys_named(FIELD_NAMES[field], keys)
            columns[field] = _column(source, batch, field, field_keys)
        for field in reading.required:
            _require(source, batch, field, columns[field])
        yield LabelBatch(batch.lines, columns)


def mapped_batch(source: Source, batch: Batch, reading: Reading) -> Batch:
    """A batch out of any wrapper such as `{"data": [...]}`, and with `--map` applied."""
    if len(batch.records) == 1 and not keys_named(reading.names, batch.records[0]):
        batch = unwrapped(batch)
    return batch._replace(records=source.fields.apply(batch.records))


def _column(source: Source, batch: Batch, field: str, keys: Sequence[Any]) -> list[Any]:
    """Each row's value under the first of the keys that has one."""
    if not keys:
        return [None] * len(batch.records)
    column = _cells(source, batch, field, keys[0])
    for key in keys[1:]:
        if None in column:
            others = _cells(source, batch, field, key)
            column = [other if cell is None else cell for cell, other in zip(column, others, strict=True)]
    return column


def _cells(source: Source, batch: Batch, field: str, key: Any) -> list[Any]:
    """The values under one key, in the field's type."""
    cells = [record.get(key) for record in batch.records]
    if not batch.from_table:
        with suppress(ValidationError):
            return _column_type(field).validate_python(cells, strict=True)
    convert = converters(Label)[field]
    converted = []
    for line, cell in zip(batch.lines, cells, strict=True):
        try:
            converted.append(None if cell is None else convert(cell))
        except ValueError as expected:
            raise source.error(f"{quote(key)} is {quote(cell)}", f"Write {expected}", line) from None
    return converted


@cache
def _column_type(field: str) -> TypeAdapter[list[Any]]:
    annotation = Label.model_fields[field].annotation
    return TypeAdapter(list[annotation])  # type: ignore[valid-type]


def _require(source: Source, batch: Batch, field: str, column: list[Any]) -> None:
    if None in column:
        row = column.index(None)
        present = quote_some(list(batch.records[row]), 8) or "no fields"
        remedy = f"Add it, or name the field that holds it with `--map {field}=FIELD`"
        raise source.error(f"a row has no `{field}` (it has {present})", remedy, batch.lines[row])
