"""The one reader of labels: a row for each, another tool's export, or a sheet with several in a row."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from evalgate.files.names import field_name
from evalgate.files.records import Batch, peek, read_batches
from evalgate.files.rows import is_list_of_objects, keys_named, unwrapped
from evalgate.files.source import Source
from evalgate.importers.labels.columns import LabelBatch, Reading, to_columns
from evalgate.importers.labels.exports import export_of, exported_labels
from evalgate.importers.labels.paperbench import is_graded_tree, leaf_batches
from evalgate.importers.labels.sheet import Layout, is_sheet, read_sheet
from evalgate.model.label import FIELD_NAMES, ITEM_NAMES


def read_labels(
    source: Source, reading: Reading, notes: list[str] | None = None, layout: Layout | None = None
) -> Iterator[LabelBatch]:
    """`notes` is told which columns were read, where that is not plain. Without a `layout`, no file is a sheet."""
    notes = [] if notes is None else notes
    header_names = {*reading.names, *map(field_name, layout.columns if layout else ())}
    first, batches = peek(_out_of_wrapper(read_batches(source, header_names)))
    if first is None:
        return iter(())
    if is_graded_tree(first):
        return to_columns(source, _mapped(source, leaf_batches(source, batches)), reading, notes)
    start = next(batches)
    batches = chain([start], batches)
    if export := export_of(start.records):
        labels = exported_labels(source, export, batches, layout or Layout(), notes)
        return to_columns(source, _mapped(source, iter([labels])), reading, notes)
    if layout is not None and is_sheet(source.fields.apply(start.records), layout):
        return iter([read_sheet(source, list(_mapped(source, batches)), reading, layout, notes)])
    return to_columns(source, _mapped(source, batches), reading, notes)


def _mapped(source: Source, batches: Iterator[Batch]) -> Iterator[Batch]:
    for batch in batches:
        yield batch._replace(records=source.fields.apply(batch.records))


def _out_of_wrapper(batches: Iterator[Batch]) -> Iterator[Batch]:
    """The rows of a file such as `{"data": [...]}`. Beside other lists, they are the one whose members have ids."""
    for batch in islice(batches, 1):
        record = batch.records[0]
        if len(batch.records) == 1 and not keys_named((*ITEM_NAMES, *FIELD_NAMES["score"]), record):
            with_ids = {key: value for key, value in record.items() if _lists_items(value)}
            batch = unwrapped(batch._replace(records=[with_ids]) if len(with_ids) == 1 else batch)
        yield batch
    yield from batches


def _lists_items(value: Any) -> bool:
    return is_list_of_objects(value) and bool(keys_named(ITEM_NAMES, value[0]))
