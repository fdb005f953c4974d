"""OTLP/JSON, also in the older layout that Tempo exports."""

from collections.abc import Iterator
from typing import Any

from evalgate.files.source import Record
from evalgate.importers.traces.attributes import NOTABLE_KEYS, notable_value, read_span
from evalgate.importers.traces.spans import Span, SpanFormat
from evalgate.model.trace import plain_id

_HOLDERS = ("resourceSpans", "resource_spans", "batches")
# A Collector's file exporter can write these between the traces.
_OTHER_SIGNALS = frozenset({"resourceMetrics", "resourceLogs"})
_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR", "ERROR")


def _recognises(record: Record) -> bool:
    return any(isinstance(record.get(key), list) for key in (*_HOLDERS, *_OTHER_SIGNALS))


def _spans(record: Record) -> Iterator[tuple[str, Record]]:
    holder = next((key for key in _HOLDERS if key in record), _HOLDERS[0])
    for resource in record[holder] if holder in record or _OTHER_SIGNALS.isdisjoint(record) else ():
        scopes = (
            resource.get("scopeSpans") or resource.get("scope_spans") or resource.get("instrumentationLibrarySpans")
        )
        for scope in scopes or ():
            for span in scope.get("spans") or ():
                if "trace_id" in span:
                    span = _camel_cased(span)
                yield plain_id(span["traceId"]), span


def _camel_cased(span: Record) -> Record:
    """Protobuf's JSON printers can keep the fields' own names."""
    return {key[0] + key.title().replace("_", "")[1:]: value for key, value in span.items()}


def _notable(span: Record) -> bool:
    if (status := span.get("status")) and status.get("code") in _ERROR_CODES:
        return True
    for pair in span.get("attributes") or ():
        if pair["key"] in NOTABLE_KEYS and notable_value(pair["key"], pair.get("value")):
            return True
    return False


def _fields(span: Record) -> Record:
    fields = _object(span.get("attributes"))
    if events := span.get("events"):
        return _object([pair for event in events for pair in event.get("attributes") or ()]) | fields
    return fields


def _read(span: Record) -> Span:
    status, parent = span.get("status") or {}, span.get("parentSpanId")
    return read_span(
        _fields(span),
        span_id=plain_id(span["spanId"], 16),
        parent_id=plain_id(parent, 16) if parent and parent != "0" * 16 else None,
        name=str(span.get("name") or ""),
        start=int(span.get("startTimeUnixNano") or 0),
        end=int(span.get("endTimeUnixNano") or 0),
        status=str(status.get("message") or "") if status.get("code") in _ERROR_CODES else None,
    )


def _object(pairs: list[Record] | None) -> Record:
    return {str(pair["key"]): _value(pair.get("value")) for pair in pairs or ()}


def _value(wrapped: Record | None) -> Any:
    if wrapped and "stringValue" in wrapped:
        return wrapped["stringValue"]
    for kind, value in (wrapped or {}).items():
        if kind in ("arrayValue", "array_value"):
            return [_value(member) for member in value.get("values") or ()]
        if kind in ("kvlistValue", "kvlist_value"):
            return _object(value.get("values"))
        return int(value) if kind in ("intValue", "int_value") else value
    return None


OTLP = SpanFormat("OTLP", _recognises, _spans, _notable, _fields, _read)
