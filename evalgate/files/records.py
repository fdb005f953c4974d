"""Any supported file as a stream of records with their line numbers."""

import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from evalgate.files import json_text
from evalgate.files.names import field_name
from evalgate.files.source import Input, Record, Source

_BATCH_RECORDS = 256
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_YAML_SUFFIXES = (".yaml", ".yml")
_MOST_BEGUN = 2
_begun_sources: list[weakref.ref[Source]] = []


class Batch(NamedTuple):
    """Records come in batches so that the work on each can stay in C."""

    lines: Sequence[int]
    records: list[Record]
    from_table: bool = False


def read_batches(
    file: Input, columns: Collection[str] = (), *, located: bool = False, totals: bool = False
) -> Iterator[Batch]:
    """The objects of a JSON, JSONL, YAML, CSV or TSV input. A top-level list gives its members.

    `columns` are names in `field_name` form that help to find a table's header. Cells are text, and empty ones are
    absent. With `located`, which is slower, nested objects are `json_text.Located` and know their line.
    A last row of totals is refused, unless `totals` says that the caller looks out for one.
    `--map` is not applied here, since a format may have to be recognised first.
    """
    source = Source.of(file)
    begun, source.begun = source.begun, None
    if begun is not None and not located:
        return begun
    return _parse(source, columns, located, totals)


def first_batch(source: Source, columns: Collection[str] = ()) -> Batch | None:
    """The start of an input, for recognising it. The next reader goes on from here, so nothing is parsed twice."""
    batches = read_batches(source, columns, totals=True)
    first = next(batches, None)
    # Which line is a table's header depends on the columns that its reader knows.
    if first is not None and not first.from_table:
        source.begun = chain([first], batches)
        _forget_earlier_readings(source)
    return first


def _forget_earlier_readings(source: Source) -> None:
    """Keep only the latest begun readings. Each holds an open file and its first records, and a dump has many files."""
    _begun_sources.append(weakref.ref(source))
    if len(_begun_sources) > _MOST_BEGUN:
        oldest = _begun_sources.pop(0)()
        if oldest is not None and oldest is not source:
            oldest.begun = None


def _parse(source: Source, columns: Collection[str], located: bool, totals: bool) -> Iterator[Batch]:
    syntax = format_of(source)
    pieces: Iterable[tuple[Sequence[int], list[Any]]]
    if source.records is not None:
        pieces = [(range(1, len(source.records) + 1), source.records)]
    elif syntax == "table":
        from evalgate.files.table import table_records

        mapped_columns = map(field_name, source.fields.columns)
        pieces = _batched(table_records(source, {*columns, *mapped_columns}, totals))
    elif syntax == "yaml":
        from evalgate.files.yaml_text import yaml_values

        pieces = _batched(yaml_values(source))
    elif located or not json_text.is_json_lines(source):
        pieces = _batched(json_text.json_values(source, located))
    else:
        pieces = json_text.json_lines(source)
    for lines, values in pieces:
        for line, value in zip(lines, values, strict=True):
            if not isinstance(value, dict):
                raise source.error("has a record that is not an object", 'Write each as {"field": value}', line)
        if values:
            yield Batch(lines, values, syntax == "table")


def read_records(file: Input, columns: Collection[str] = (), *, located: bool = False) -> Iterator[tuple[int, Record]]:
    """`read_batches` one record at a time, with `--map` applied."""
    source = Source.of(file)
    for batch in read_batches(source, columns, located=located):
        yield from zip(batch.lines, source.fields.apply(batch.records), strict=True)


def read_document(file: Input) -> Record:
    """The single object that a JSON or YAML file holds."""
    source = Source.of(file)
    remedy = "Give a file that holds exactly one"
    documents = list(islice(read_records(source), 2))
    if not documents:
        raise source.error("is empty", remedy)
    if len(documents) > 1:
        raise source.error("holds more than one object", remedy, line=documents[1][0])
    return documents[0][1]


def peek(batches: Iterator[Batch]) -> tuple[Record | None, Iterator[Batch]]:
    """The first record, and the batches with nothing taken away."""
    first = next(batches, None)
    if first is None:
        return None, batches
    return first.records[0], chain([first], batches)


def format_of(source: Source) -> str:
    """`json`, `yaml` or `table`: by the name's ending, or else by the first character."""
    if source.head.startswith(b"version https://git-lfs."):
        remedy = "Fetch it with `git lfs pull`; in a workflow, give `actions/checkout` the input `lfs: true`"
        raise source.error("is a Git LFS pointer, not the file itself", remedy)
    if source.records is not None or source.suffix in _JSON_SUFFIXES:
        return "json"
    if source.suffix in _YAML_SUFFIXES:
        return "yaml"
    if source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")):
        raise source.error("is a workbook or archive, not text", "Export it as CSV or JSONL")
    if source.suffix in _TABLE_SUFFIXES:
        return "table"
    return "json" if source.opening[:1] in "{[" else "table"


def _batched(numbered: Iterator[tuple[int, Any]]) -> Iterator[tuple[Sequence[int], list[Any]]]:
    while batch := list(islice(numbered, _BATCH_RECORDS)):
        yield [line for line, _ in batch], [value for _, value in batch]
