"""A span, whichever tool wrote it, and what a format of spans has to provide."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from evalgate.files.source import Record

SpanKind = Literal["agent", "chain", "model", "tool", "other"]


class Span(NamedTuple):
    """`other` is infrastructure, such as HTTP. Times are in nanoseconds.

    `request` holds the messages that it was given, with any system prompt, in a form for `read_conversation`.
    """

    span_id: str
    parent_id: str | None
    name: str
    kind: SpanKind
    start: int
    end: int
    input: Any
    output: Any
    error: str | None
    tags: list[str]
    request: Any = None


class LogEvent(NamedTuple):
    """Messages of a span that were sent apart from it, as a log record.

    `position` is its place in its batch, which tells a message that was said twice from one that was exported twice.
    """

    span_id: str
    time: int
    position: int
    request: Any
    response: Any


class SpanReader(NamedTuple):
    """How to read one format. Most of a dump is healthy, so spans stay raw records until their trace is wanted.

    `raw_spans` gives a record's spans with their trace ids. `is_notable` says cheaply whether one may have failed or
    be golden. `fields` are where `--map` looks.
    """

    raw_spans: Callable[[Record], Iterable[tuple[str, Record]]]
    is_notable: Callable[[Record], bool]
    fields: Callable[[Record], Record]
    read: Callable[[Record], Span | LogEvent]


def nanoseconds(time: int | str | None) -> int:
    """From nanoseconds or ISO 8601, which is UTC unless it says otherwise."""
    if not isinstance(time, str):
        return int(time or 0)
    moment = datetime.fromisoformat(time)
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return round(seconds * 1e6) * 1000
