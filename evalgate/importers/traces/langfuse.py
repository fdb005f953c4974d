"""Langfuse's observations, from its API or an export, one a record or as a page under `data`."""

from collections.abc import Iterator
from typing import Any

from evalgate.files.source import Record
from evalgate.importers.traces.attributes import read_span
from evalgate.importers.traces.messages import first_value
from evalgate.importers.traces.spans import Span, SpanReader, nanoseconds
from evalgate.model.json_values import embedded_json
from evalgate.model.trace import GOLDEN, plain_id


def _raw_spans(record: Record) -> Iterator[tuple[str, Record]]:
    for observation in record.get("data", [record]):
        yield plain_id(first_value(observation, "traceId", "trace_id") or observation["id"]), observation


def _tags(observation: Record) -> Any:
    return embedded_json(first_value(observation, "tags", "traceTags"))


def _level(observation: Record) -> str:
    return str(observation.get("level")).strip().upper()


def _is_notable(observation: Record) -> bool:
    return _level(observation) == "ERROR" or GOLDEN in str(_tags(observation)).lower()


def _read(observation: Record) -> Span:
    """As the span that Langfuse's SDK would have sent."""
    attributes = {
        "langfuse.observation.type": observation["type"],
        "langfuse.observation.input": observation.get("input"),
        "langfuse.observation.output": observation.get("output"),
        "langfuse.observation.level": _level(observation),
        "langfuse.observation.status_message": first_value(observation, "statusMessage", "status_message"),
        "langfuse.trace.tags": _tags(observation),
    }
    parent = first_value(observation, "parentObservationId", "parent_observation_id")
    start = first_value(observation, "startTime", "start_time") or None
    return read_span(
        # In a table, a null is an empty cell.
        {key: value for key, value in attributes.items() if value not in (None, "")},
        span_id=str(observation["id"]),
        parent_id=str(parent) if parent else None,
        name=str(observation.get("name") or ""),
        start=nanoseconds(start),
        end=nanoseconds(first_value(observation, "endTime", "end_time") or start),
        status=None,
    )


READER = SpanReader(_raw_spans, _is_notable, lambda observation: observation, _read)
