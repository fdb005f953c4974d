"""Span files as traces. One pass finds those worth reading and where each ends; a second holds each until then."""

from collections.abc import Collection, Iterator, Sequence

from evalgate.errors import EvalgateError
from evalgate.files.records import Batch, read_batches
from evalgate.files.source import Record, Source
from evalgate.files.struct_rows import to_row
from evalgate.importers.traces.jaeger import JAEGER
from evalgate.importers.traces.langsmith import LANGSMITH
from evalgate.importers.traces.otel_sdk import OTEL_SDK
from evalgate.importers.traces.otlp import OTLP
from evalgate.importers.traces.records import Fields, RecordReader, mapped_fields
from evalgate.importers.traces.spans import Span, SpanFormat, outermost_first, to_trace
from evalgate.model.trace import Trace

SPAN_FORMATS = (OTLP, LANGSMITH, JAEGER, OTEL_SDK)
# Checking each level of a span before using it would double the time that a dump takes.
_MALFORMED = (KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError)
_HEALTHY = Trace(entrypoint="", outcome="passed")

SpanFiles = Sequence[tuple[Source, SpanFormat]]


def span_format_of(record: Record) -> SpanFormat | None:
    return next((span_format for span_format in SPAN_FORMATS if span_format.recognises(record)), None)


def span_traces(files: SpanFiles, wanted: Collection[str] | None, fail_below: float | None) -> Iterator[Trace]:
    """Those that may have failed or be golden, and those whose id is `wanted`. None wants them all."""
    ends = _last_batches(files, wanted, fail_below)
    held: dict[str, list[tuple[Span, Record]]] = {}
    for position, (source, span_format, batch) in enumerate(_batches(files) if ends else ()):
        complete: dict[str, int] = {}
        for line, record in zip(batch.lines, batch.records, strict=True):
            try:
                for trace_id, raw in span_format.spans(record):
                    if trace_id in ends:
                        mapped = mapped_fields(source.fields, span_format.fields(raw)) if source.fields.paths else {}
                        held.setdefault(trace_id, []).append((span_format.read(raw), mapped))
                        if ends[trace_id] == position:
                            complete[trace_id] = line
            except _MALFORMED as error:
                raise _malformed(source, span_format, line, error) from None
        reader = RecordReader(source, fail_below)
        for trace_id, line in complete.items():
            yield _assembled(trace_id, held.pop(trace_id), reader, line)


def _last_batches(files: SpanFiles, wanted: Collection[str] | None, fail_below: float | None) -> dict[str, int]:
    """For each trace worth reading, the position of the batch that has its last span."""
    ends: dict[str, int] = {}
    for position, (source, span_format, batch) in enumerate(_batches(files)):
        reader = RecordReader(source, fail_below) if source.fields.paths else None
        for line, record in zip(batch.lines, batch.records, strict=True):
            try:
                for trace_id, raw in span_format.spans(record):
                    if (
                        wanted is None
                        or span_format.notable(raw)
                        or trace_id in ends
                        or trace_id in wanted
                        or (reader and _notable(reader, mapped_fields(source.fields, span_format.fields(raw)), line))
                    ):
                        ends[trace_id] = position
            except _MALFORMED as error:
                raise _malformed(source, span_format, line, error) from None
    return ends


def _batches(files: SpanFiles) -> Iterator[tuple[Source, SpanFormat, Batch]]:
    return ((source, span_format, batch) for source, span_format in files for batch in read_batches(source))


def _notable(reader: RecordReader, mapped: Record, line: int) -> bool:
    if mapped.keys() <= {"score"}:
        return bool(mapped and reader.is_low(mapped["score"], line))
    trace = reader.trace(to_row(reader.source, line, mapped, Fields), line, _HEALTHY)
    return trace.failed or trace.golden


def _assembled(trace_id: str, read: list[tuple[Span, Record]], reader: RecordReader, line: int) -> Trace:
    """Where several spans have a field that `--map` names, the outermost counts."""
    spans = outermost_first(span for span, _ in read)
    trace = to_trace(trace_id, spans)
    by_span = {span.span_id: mapped for span, mapped in read if mapped}
    if not by_span:
        return trace
    mapped = {key: value for span in reversed(spans) for key, value in by_span.get(span.span_id, {}).items()}
    return reader.trace(to_row(reader.source, line, mapped, Fields), line, trace)


def _malformed(source: Source, span_format: SpanFormat, line: int, error: Exception) -> EvalgateError:
    detail = f"it lacks `{error.args[0]}`" if isinstance(error, KeyError) else "a field has the wrong type"
    cause = f"has a record that is not valid {span_format.name} ({detail})"
    return source.error(cause, "Export it again, with one format in a file", line)
