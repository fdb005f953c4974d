"""The JSON that Jaeger's UI and query API export."""

from collections.abc import Iterator

from evalgate.files.source import Record
from evalgate.importers.traces.attributes import NOTABLE_KEYS, is_notable_value, read_span
from evalgate.importers.traces.spans import Span, SpanReader
from evalgate.model.trace import TRACE_ID_DIGITS, plain_id


def _raw_spans(record: Record) -> Iterator[tuple[str, Record]]:
    for trace in record.get("data", [record]):
        for span in trace["spans"]:
            yield plain_id(span["traceID"].zfill(TRACE_ID_DIGITS)), span


def _is_notable(span: Record) -> bool:
    tags = span.get("tags") or ()
    return any(tag["key"] in NOTABLE_KEYS and is_notable_value(tag["key"], tag["value"]) for tag in tags)


def _fields(span: Record) -> Record:
    pairs = []
    for log in span.get("logs") or ():
        pairs += log["fields"]
    pairs += span.get("tags") or []
    return {str(pair["key"]): pair["value"] for pair in pairs}


def _read(span: Record) -> Span:
    parents = [link["spanID"] for link in span.get("references") or () if link["traceID"] == span["traceID"]]
    start_microseconds = int(span.get("startTime") or 0)
    end_microseconds = start_microseconds + int(span.get("duration") or 0)
    return read_span(
        _fields(span),
        span_id=str(span["spanID"]),
        parent_id=str(parents[0]) if parents else None,
        name=str(span.get("operationName") or ""),
        start=start_microseconds * 1000,
        end=end_microseconds * 1000,
        status=None,
    )


READER = SpanReader(_raw_spans, _is_notable, _fields, _read)
