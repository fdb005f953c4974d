"""Spans as OpenTelemetry's Python SDK prints them, alone or under `spans`."""

from collections.abc import Iterator

from evalgate.files.source import ABSENT, Record, dig
from evalgate.importers.traces.attributes import NOTABLE_KEYS, notable_value, read_span
from evalgate.importers.traces.spans import Span, SpanFormat, nanoseconds
from evalgate.model.trace import plain_id


def _recognises(record: Record) -> bool:
    return any(dig(record, path) is not ABSENT for path in ("context.span_id", "spans.0.context.span_id"))


def _spans(record: Record) -> Iterator[tuple[str, Record]]:
    return ((plain_id(span["context"]["trace_id"]), span) for span in record.get("spans", [record]))


def _status(span: Record) -> str | None:
    status = span.get("status") or {}
    return str(status.get("description") or "") if str(status.get("status_code")).lower() == "error" else None


def _notable(span: Record) -> bool:
    attributes = span.get("attributes") or {}
    return _status(span) is not None or any(notable_value(key, attributes[key]) for key in NOTABLE_KEYS & {*attributes})


def _fields(span: Record) -> Record:
    holders = (*(span.get("events") or ()), span)
    return {key: value for holder in holders for key, value in (holder.get("attributes") or {}).items()}


def _read(span: Record) -> Span:
    parent = span.get("parent_id") or (span.get("parent") or {}).get("span_id")
    return read_span(
        _fields(span),
        span_id=plain_id(span["context"]["span_id"], 16),
        parent_id=plain_id(parent, 16) if parent else None,
        name=str(span.get("name") or ""),
        start=nanoseconds(span.get("start_time")),
        end=nanoseconds(span.get("end_time")),
        status=_status(span),
    )


OTEL_SDK = SpanFormat("OpenTelemetry SDK", _recognises, _spans, _notable, _fields, _read)
