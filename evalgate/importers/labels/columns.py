"""Records as a column for each field of a label. A model for each row would add a third to the time of `score`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from evalgate.files.records import Batch
from evalgate.files.rows import converters, keys_named
from evalgate.files.source import Source
from evalgate.importers.labels.offers import map_remedy
from evalgate.model.label import FIELD_NAMES, Label
from evalgate.text import quote, quote_some

_MEASURES = ("score", "gold_score")


class Reading(NamedTuple):
    """What a command reads of a label. It leaves the other fields alone, so they cannot make it fail.

    `preferred` settles a file that has several names for one field: these count, in their order, and the field's other
    names only in a file that has none of them.
    """

    fields: Sequence[str]
    required: Sequence[str] = ()
    preferred: Mapping[str, Sequence[str]] = {}
    # Whether some row must have a `score` field, if only a null one.
    needs_score: bool = False

    @property
    def names(self) -> set[str]:
        names = {name for field in self.fields for name in FIELD_NAMES[field]}
        return names.union(*self.preferred.values())


class LabelBatch(NamedTuple):
    """Some rows of a file: their lines, and for each field of `Label` that was read, a value or None in each row."""

    lines: Sequence[int]
    columns: dict[str, list[Any]]

    def take(self, rows: Sequence[int]) -> "LabelBatch":
        columns = {field: [column[row] for row in rows] for field, column in self.columns.items()}
        return LabelBatch([self.lines[row] for row in rows], columns)


def to_columns(source: Source, batches: Iterable[Batch], reading: Reading, notes: list[str]) -> Iterator[LabelBatch]:
    """Labels from records to which `--map` has been applied. `notes` is told of a score under another name."""
    _refuse_two_roles(source, reading)
    keys: frozenset[Any] = frozenset()
    for batch in batches:
        keys = keys.union(*batch.records)
        columns = {}
        for field in reading.fields:
            field_keys = _keys_of(source, reading, field, keys)
            columns[field] = _column(source, batch, field, field_keys)
            if field in _MEASURES and field_keys not in ([], [field]):
                note = f"Read {quote_some(field_keys)} as `{field}`."
                if note not in notes:
                    notes.append(note)
        for field in reading.required:
            _require(source, batch, reading, field, columns[field])
        yield LabelBatch(batch.lines, columns)
    if keys and reading.needs_score and not _keys_of(source, reading, "score", keys):
        wants_gold = not _keys_of(source, reading, "gold_score", keys)
        remedy = map_remedy("score", _spare_keys(source, reading, keys), wants_gold)
        raise source.error(f"no row has a `score` (it has {quote_some(sorted(map(str, keys)), 12)})", remedy)


def _spare_keys(source: Source, reading: Reading, keys: Collection[Any]) -> set[Any]:
    """`judge` may as well hold a judge's labels as name one."""
    return set(keys) - {*keys_named(reading.names - {"judge", "grader"}, keys), *source.fields.paths.values()}


def _refuse_two_roles(source: Source, reading: Reading) -> None:
    paths = {field: path for field, path in source.fields.paths.items() if field in reading.fields}
    for measure in _MEASURES:
        for field, path in paths.items():
            if field != measure and path == paths.get(measure):
                cause = f"would have {quote(path)} read as both `{measure}` and `{field}`"
                raise source.error(cause, "Map each to a field of its own")


def _keys_of(source: Source, reading: Reading, field: str, keys: Collection[Any]) -> list[Any]:
    """The keys that hold a field. One that `--map` gives to a field is that field, and stands for no other."""
    paths = {name: path for name, path in source.fields.paths.items() if name in keys and name in reading.names}
    if field in paths:
        return [field]
    taken = set(paths.values()) - paths.keys()
    free = [key for key in keys if key not in taken]
    return keys_named(reading.preferred.get(field, ()), free) or keys_named(FIELD_NAMES[field], free)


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


def _require(source: Source, batch: Batch, reading: Reading, field: str, column: list[Any]) -> None:
    if None in column:
        row = column.index(None)
        present = quote_some(list(batch.records[row]), 8) or "no fields"
        remedy = map_remedy(field, _spare_keys(source, reading, batch.records[row]))
        raise source.error(f"a row has no `{field}` (it has {present})", remedy, batch.lines[row])
