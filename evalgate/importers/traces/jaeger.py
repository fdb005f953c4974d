"""The JSON that Jaeger's UI and query API export."""

from collections.abc import Iterator

from evalgate.files.source import ABSENT, Record, dig
from evalgate.importers.traces.attributes import NOTABLE_KEYS, notable_value, read_span
from evalgate.importers.traces.spans import Span, SpanFormat
from evalgate.model.trace import plain_id


def _recognises(record: Record) -> bool:
    return any(dig(record, path) is not ABSENT for path in ("data.0.spans.0.traceID", "spans.0.traceID"))


def _spans(record: Record) -> Iterator[tuple[str, Record]]:
    for trace in record.get("data", [record]):
        yield from ((plain_id(span["traceID"].zfill(32)), span) for span in trace["spans"])


def _notable(span: Record) -> bool:
    return any(tag["key"] in NOTABLE_KEYS and notable_value(tag["key"], tag["value"]) for tag in span.get("tags") or ())


def _fields(span: Record) -> Record:
    pairs = [pair for log in span.get("logs") or () for pair in log["fields"]] + (span.get("tags") or [])
    return {str(pair["key"]): pair["value"] for pair in pairs}


def _read(span: Record) -> Span:
    parents = [link["spanID"] for link in span.get("references") or () if link["traceID"] == span["traceID"]]
    start = int(span.get("startTime") or 0)
    return read_span(
        _fields(span),
        span_id=str(span["spanID"]),
        parent_id=str(parents[0]) if parents else None,
        name=str(span.get("operationName") or ""),
        start=start * 1000,
        end=(start + int(span.get("duration") or 0)) * 1000,
        status=None,
    )


JAEGER = SpanFormat("Jaeger", _recognises, _spans, _notable, _fields, _read)
