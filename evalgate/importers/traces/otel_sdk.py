"""Spans as OpenTelemetry's Python SDK prints them, alone or under `spans`."""

from collections.abc import Iterator

from evalgate.files.source import Record
from evalgate.importers.traces.attributes import NOTABLE_KEYS, is_notable_value, read_span
from evalgate.importers.traces.spans import Span, SpanReader, nanoseconds
from evalgate.model.trace import SPAN_ID_DIGITS, plain_id


def _raw_spans(record: Record) -> Iterator[tuple[str, Record]]:
    for span in record.get("spans", [record]):
        yield plain_id(span["context"]["trace_id"]), span


def _error_status(span: Record) -> str | None:
    status = span.get("status") or {}
    if str(status.get("status_code")).lower() != "error":
        return None
    return str(status.get("description") or "")


def _is_notable(span: Record) -> bool:
    if _error_status(span) is not None:
        return True
    attributes = span.get("attributes") or {}
    return any(is_notable_value(key, attributes[key]) for key in NOTABLE_KEYS.intersection(attributes))


def _fields(span: Record) -> Record:
    fields: Record = {}
    for holder in (*(span.get("events") or ()), span):
        fields.update((holder.get("attributes") or {}).items())
    return fields


def _read(span: Record) -> Span:
    parent = span.get("parent_id") or (span.get("parent") or {}).get("span_id")
    return read_span(
        _fields(span),
        span_id=plain_id(span["context"]["span_id"], SPAN_ID_DIGITS),
        parent_id=plain_id(parent, SPAN_ID_DIGITS) if parent else None,
        name=str(span.get("name") or ""),
        start=nanoseconds(span.get("start_time")),
        end=nanoseconds(span.get("end_time")),
        status=_error_status(span),
    )


READER = SpanReader(_raw_spans, _is_notable, _fields, _read)
