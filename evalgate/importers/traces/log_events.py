"""GenAI messages that were sent as log events, and how they rejoin their spans."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evalgate.files.source import Record
from evalgate.files.write import canonical
from evalgate.importers.traces.attributes import request_of, response_of
from evalgate.importers.traces.spans import LogEvent, Span
from evalgate.model.json_values import embedded_json

PREFIX = "gen_ai."


def read_event(name: str, attributes: Record, body: Any, *, span_id: str, time: int, position: int) -> LogEvent:
    """An event of one message, such as `gen_ai.user.message`; of one choice; or with a whole call as attributes."""
    body = embedded_json(body)
    fields = body if isinstance(body, dict) else {}
    if name.endswith(".message"):
        role = name.removeprefix(PREFIX).removesuffix(".message")
        return LogEvent(span_id, time, position, {"content": None, **fields, "role": role}, None)
    if name == "gen_ai.choice" and not fields.get("index"):
        reply = {"content": None, **(fields.get("message") or {}), "role": "assistant"}
        return LogEvent(span_id, time, position, None, reply)
    return LogEvent(span_id, time, position, request_of(fields | attributes), response_of(fields | attributes))


def with_events(spans: Iterable[Span], events: Iterable[LogEvent]) -> list[Span]:
    """The spans, with the messages that they lack. Events of anything but a model call amount to one inside it."""
    joined = []
    events_by_span = _by_span(events)
    for span in spans:
        if span.kind == "model" and span.span_id in events_by_span:
            call = _model_call(events_by_span[span.span_id])
            span = span._replace(
                input=span.input or call.input, output=span.output or call.output, request=span.request or call.request
            )
        joined.append(span)
    of_model_calls = {span.span_id for span in joined if span.kind == "model"}
    return joined + [_model_call(events) for id, events in events_by_span.items() if id not in of_model_calls]


def _by_span(events: Iterable[LogEvent]) -> dict[str, list[LogEvent]]:
    """Each event that has messages, once and in the order of time. Those of one instant stay as they were written."""
    distinct = {canonical(list(event)): event for event in events if event.request or event.response}
    events_by_span = defaultdict(list)
    for event in sorted(distinct.values(), key=lambda event: event.time):
        events_by_span[event.span_id].append(event)
    return events_by_span


def _model_call(events: list[LogEvent]) -> Span:
    request = [event.request for event in events if event.request] or None
    return Span(
        span_id=f"logs of {events[0].span_id}",
        parent_id=events[0].span_id,
        name="",
        kind="model",
        start=events[0].time,
        end=events[-1].time,
        input=request,
        output=[event.response for event in events if event.response] or None,
        error=None,
        tags=[],
        request=request,
    )
