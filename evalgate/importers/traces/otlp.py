"""OTLP/JSON, also in the older layout that Tempo exports."""

from collections.abc import Iterable, Iterator
from typing import Any

from evalgate.files.source import Record
from evalgate.importers.traces import log_events
from evalgate.importers.traces.attributes import NOTABLE_KEYS, is_notable_value, read_span
from evalgate.importers.traces.recognise import OTHER_SIGNAL_KEYS, OTLP_KEYS, otlp_body
from evalgate.importers.traces.spans import LogEvent, Span, SpanReader
from evalgate.model.trace import SPAN_ID_DIGITS, plain_id

_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_NO_PARENT = "0" * SPAN_ID_DIGITS


def _raw_spans(record: Record) -> Iterator[tuple[str, Record]]:
    """The spans, and the GenAI log events, each of which is given an `eventName` and a `position`."""
    record = otlp_body(record)
    for resource in _resources(record):
        for scope in _scopes(resource) or ():
            for span in scope.get("spans") or ():
                if "trace_id" in span:
                    span = _camel_cased(span)
                yield plain_id(span["traceId"]), span
    yield from _logged_events(record)


def _logged_events(record: Record) -> Iterator[tuple[str, Record]]:
    for resource in record.get("resourceLogs") or record.get("resource_logs") or ():
        for scope in resource.get("scopeLogs") or resource.get("scope_logs") or ():
            yield from _genai_events(scope.get("logRecords") or scope.get("log_records") or ())


def _genai_events(logs: Iterable[Record]) -> Iterator[tuple[str, Record]]:
    for position, log in enumerate(logs):
        if "trace_id" in log:
            log = _camel_cased(log)
        name = str(log.get("eventName") or _object(log.get("attributes")).get("event.name"))
        if name.startswith(log_events.PREFIX) and log.get("traceId") and log.get("spanId"):
            yield plain_id(log["traceId"]), log | {"eventName": name, "position": position}


def _resources(record: Record) -> Any:
    for key in OTLP_KEYS:
        if key in record:
            return record[key]
    if record.keys().isdisjoint(OTHER_SIGNAL_KEYS):
        raise KeyError(OTLP_KEYS[0])
    return ()


def _scopes(resource: Record) -> Any:
    return resource.get("scopeSpans") or resource.get("scope_spans") or resource.get("instrumentationLibrarySpans")


def _camel_cased(span: Record) -> Record:
    """The span with JSON's usual keys, where a protobuf printer has kept the fields' own names."""
    return {key[0] + key.title().replace("_", "")[1:]: value for key, value in span.items()}


def _error_status(span: Record) -> str | None:
    status = span.get("status")
    if not status or status.get("code") not in _ERROR_CODES:
        return None
    return str(status.get("message") or "")


def _is_notable(span: Record) -> bool:
    for pair in span.get("attributes") or ():
        if pair["key"] in NOTABLE_KEYS and is_notable_value(pair["key"], pair.get("value")):
            return True
    return _error_status(span) is not None


def _fields(span: Record) -> Record:
    fields: Record = {}
    for event in span.get("events") or ():
        fields |= _object(event.get("attributes"))
    return fields | _object(span.get("attributes"))


def _read(span: Record) -> Span | LogEvent:
    if "eventName" in span:
        return _read_event(span)
    parent = span.get("parentSpanId")
    return read_span(
        _fields(span),
        span_id=plain_id(span["spanId"], SPAN_ID_DIGITS),
        parent_id=plain_id(parent, SPAN_ID_DIGITS) if parent and parent != _NO_PARENT else None,
        name=str(span.get("name") or ""),
        start=int(span.get("startTimeUnixNano") or 0),
        end=int(span.get("endTimeUnixNano") or 0),
        status=_error_status(span),
    )


def _read_event(log: Record) -> LogEvent:
    return log_events.read_event(
        log["eventName"],
        _fields(log),
        _value(log.get("body")),
        span_id=plain_id(log["spanId"], SPAN_ID_DIGITS),
        time=int(log.get("timeUnixNano") or 0) or int(log.get("observedTimeUnixNano") or 0),
        position=log["position"],
    )


def _object(pairs: list[Record] | None) -> Record:
    return {str(pair["key"]): _value(pair.get("value")) for pair in pairs or ()}


def _value(wrapped: Record | None) -> Any:
    """An attribute's value, out of the object whose one key names its type."""
    if not wrapped:
        return None
    if "stringValue" in wrapped:
        return wrapped["stringValue"]
    kind, value = next(iter(wrapped.items()))
    if kind in ("arrayValue", "array_value"):
        return [_value(member) for member in value.get("values") or ()]
    if kind in ("kvlistValue", "kvlist_value"):
        return _object(value.get("values"))
    return int(value) if kind in ("intValue", "int_value") else value


READER = SpanReader(_raw_spans, _is_notable, _fields, _read)
