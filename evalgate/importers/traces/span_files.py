"""Span files as traces. One pass finds those worth reading and where each ends; a second holds each until then."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evalgate.errors import EvalgateError
from evalgate.files.records import Batch, read_batches
from evalgate.files.source import Record, Source
from evalgate.importers.traces import jaeger, langfuse, langsmith, otel_sdk, otlp
from evalgate.importers.traces.fields import mapped_fields
from evalgate.importers.traces.log_events import with_events
from evalgate.importers.traces.records import RecordReader
from evalgate.importers.traces.span_tree import SpanTree
from evalgate.importers.traces.spans import LogEvent, Span
from evalgate.model.trace import Trace

READERS = {
    "OTLP": otlp.READER,
    "LangSmith": langsmith.READER,
    "Langfuse": langfuse.READER,
    "Jaeger": jaeger.READER,
    "OpenTelemetry SDK": otel_sdk.READER,
}
# Checking each level of a span before using it would double the time that a dump takes.
_MALFORMED = (KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError)


class _HeldSpan(NamedTuple):
    span: Span | LogEvent
    mapped: Record


class SpanFile:
    """One input of spans. What `--map` finds in a span is read as the fields of a plain trace."""

    def __init__(self, source: Source, format: str, fail_below: float | None) -> None:
        self.source, self.format = source, format
        self.reader = READERS[format]
        self.mapped_reader = RecordReader(source, fail_below)

    def mapped(self, raw_span: Record) -> Record:
        if not self.source.fields.paths:
            return {}
        return mapped_fields(self.source.fields, self.reader.fields(raw_span))

    def is_notable(self, raw_span: Record, line: int) -> bool:
        """Whether the span, or what `--map` finds in it, may make its trace a failure or golden."""
        if self.reader.is_notable(raw_span):
            return True
        mapped = self.mapped(raw_span)
        return bool(mapped) and self.mapped_reader.marks_a_trace(mapped, line)

    def malformed(self, line: int, error: Exception) -> EvalgateError:
        detail = f"it lacks `{error.args[0]}`" if isinstance(error, KeyError) else "a field has the wrong type"
        cause = f"has a record that is not valid {self.format} ({detail})"
        return self.source.error(cause, "Export it again, with one format in a file", line)


def span_traces(files: Sequence[SpanFile], wanted: Collection[str] | None) -> Iterator[Trace]:
    """The traces that may have failed or be golden, and those whose id is `wanted`. None wants them all."""
    last_batches = _last_batches(files, wanted)
    if not last_batches:
        return
    held: dict[str, list[_HeldSpan]] = defaultdict(list)
    for position, (file, batch) in enumerate(_batches(files)):
        last_lines: dict[str, int] = {}
        for line, trace_id, span in _read_spans(file, batch, last_batches):
            held[trace_id].append(span)
            if last_batches[trace_id] == position:
                last_lines[trace_id] = line
        for trace_id, line in last_lines.items():
            if trace := _assembled(trace_id, held.pop(trace_id), file, line):
                yield trace


def _batches(files: Sequence[SpanFile]) -> Iterator[tuple[SpanFile, Batch]]:
    for file in files:
        for batch in read_batches(file.source):
            yield file, batch


def _last_batches(files: Sequence[SpanFile], wanted: Collection[str] | None) -> dict[str, int]:
    """For each trace worth reading, the position of the batch that has its last span."""
    last_batches: dict[str, int] = {}
    for position, (file, batch) in enumerate(_batches(files)):
        for line, record in zip(batch.lines, batch.records, strict=True):
            try:
                for trace_id, raw_span in file.reader.raw_spans(record):
                    is_wanted = wanted is None or trace_id in wanted or trace_id in last_batches
                    if is_wanted or file.is_notable(raw_span, line):
                        last_batches[trace_id] = position
            except _MALFORMED as error:
                raise file.malformed(line, error) from None
    return last_batches


def _read_spans(file: SpanFile, batch: Batch, trace_ids: Collection[str]) -> Iterator[tuple[int, str, _HeldSpan]]:
    """The batch's spans of these traces, each with its line and its trace's id."""
    for line, record in zip(batch.lines, batch.records, strict=True):
        try:
            for trace_id, raw_span in file.reader.raw_spans(record):
                if trace_id in trace_ids:
                    yield line, trace_id, _HeldSpan(file.reader.read(raw_span), file.mapped(raw_span))
        except _MALFORMED as error:
            raise file.malformed(line, error) from None


def _assembled(trace_id: str, held: list[_HeldSpan], file: SpanFile, line: int) -> Trace | None:
    """The trace of these spans. Where several have a field that `--map` names, the outermost counts."""
    spans = [span for span, _ in held if isinstance(span, Span)]
    if len(spans) < len(held):
        spans = with_events(spans, [event for event, _ in held if isinstance(event, LogEvent)])
    if not spans:
        return None
    tree = SpanTree(spans)
    trace = tree.trace(trace_id)
    mapped_by_span: dict[str, Record] = defaultdict(dict)
    for span, fields in held:
        if fields:
            mapped_by_span[span.span_id] |= fields
    if not mapped_by_span:
        return trace
    mapped: Record = {}
    for outer in reversed(tree.spans):
        mapped |= mapped_by_span.get(outer.span_id, {})
    return file.mapped_reader.amended(trace, mapped, line)
