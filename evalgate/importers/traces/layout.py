"""Where a file keeps its plain traces and incidents: one a record, under a wrapper, or as one list of messages."""

from collections.abc import Iterator
from typing import NamedTuple

from evalgate.files.records import Batch, peek, read_batches
from evalgate.files.rows import column_names, spellings, unwrapped
from evalgate.files.source import Record, Source
from evalgate.importers.traces.fields import Fields, mapped_fields
from evalgate.importers.traces.messages import is_message
from evalgate.importers.traces.recognise import WRAPPER_KEYS, wraps_traces


class RecordBatch(NamedTuple):
    batch: Batch
    only_incidents: bool = False


def record_batches(source: Source) -> Iterator[RecordBatch]:
    """A record for each trace or incident, with `--map` applied."""
    for batch, only_incidents in _written_batches(source):
        # A map may lead into what would otherwise look like a wrapper such as `{"data": [...]}`.
        batch = _mapped(source, batch)
        if len(batch.records) == 1 and not spellings(Fields, batch.records):
            batch = _mapped(source, unwrapped(batch))
        yield RecordBatch(batch, only_incidents)


def _written_batches(source: Source) -> Iterator[RecordBatch]:
    first, batches = peek(read_batches(source, column_names(Fields)))
    if is_message(first):
        messages = [record for batch in batches for record in batch.records]
        yield RecordBatch(Batch([1], [{"messages": messages}]))
    elif first and wraps_traces(first):
        for batch in batches:
            for line, record in zip(batch.lines, batch.records, strict=True):
                yield from _wrapped_batches(source, record, line)
    else:
        yield from map(RecordBatch, batches)


def _wrapped_batches(source: Source, record: Record, line: int) -> Iterator[RecordBatch]:
    if not wraps_traces(record):
        yield RecordBatch(Batch([line], [record]))
        return
    for key in WRAPPER_KEYS:
        members = record.get(key) or []
        if not isinstance(members, list) or not all(isinstance(member, dict) for member in members):
            raise source.error("has `traces` or `incidents` that are not objects", "Write a list of objects", line)
        yield RecordBatch(Batch([line] * len(members), members), only_incidents=key == "incidents")


def _mapped(source: Source, batch: Batch) -> Batch:
    if not source.fields.paths:
        return batch
    return batch._replace(records=[record | mapped_fields(source.fields, record) for record in batch.records])
