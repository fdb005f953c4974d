"""Spans, whichever tool wrote them, and the trace that a set of them amounts to."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import msgspec

from evalgate.files.source import Record
from evalgate.importers.traces.chat import read_conversation
from evalgate.model.trace import DEFAULT_ENTRYPOINT, Step, Trace

Kind = Literal["agent", "chain", "model", "tool", "other"]


class Span(msgspec.Struct, kw_only=True, gc=False):
    """`other` is infrastructure, such as HTTP. Times are in nanoseconds."""

    span_id: str
    parent_id: str | None
    name: str
    kind: Kind
    start: int
    end: int
    input: Any
    output: Any
    error: str | None
    tags: list[str]


class SpanFormat(NamedTuple):
    """Most spans of a dump are of healthy traces, so they stay raw records until their trace is known to be wanted.

    `spans` gives a record's raw spans with their trace ids. `notable` says cheaply whether one may have failed or be
    golden. `fields` are where `--map` looks.
    """

    name: str
    recognises: Callable[[Record], bool]
    spans: Callable[[Record], Iterable[tuple[str, Record]]]
    notable: Callable[[Record], bool]
    fields: Callable[[Record], Record]
    read: Callable[[Record], Span]


def nanoseconds(time: int | str | None) -> int:
    """From nanoseconds or ISO 8601, which is UTC unless it says otherwise."""
    if not isinstance(time, str):
        return int(time or 0)
    moment = datetime.fromisoformat(time)
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1e6) * 1000


def outermost_first(spans: Iterable[Span]) -> list[Span]:
    """Each span once, before its children, and siblings in the order in which they started."""
    known = {span.span_id: span for span in sorted(spans, key=lambda span: (span.end, span.name, span.error or ""))}
    children: dict[str | None, list[Span]] = {}
    for span in sorted(known.values(), key=lambda span: (span.start, span.end, span.span_id), reverse=True):
        children.setdefault(span.parent_id if span.parent_id in known else None, []).append(span)
    ordered, stack = [], children.pop(None, [])
    # Spans that are each other's parents have no root.
    while stack or (children and (stack := children.popitem()[1])):
        ordered.append(stack.pop())
        stack += children.pop(ordered[-1].span_id, [])
    return ordered


def to_trace(trace_id: str, spans: list[Span]) -> Trace:
    """`spans` are in the order of `outermost_first`."""
    known = {span.span_id: span for span in spans}
    roots = [span for span in spans if span.parent_id not in known]
    work = [span for span in spans if span.kind != "other"]
    agents = _outermost(spans, ("agent",))
    tops = _outermost(spans, ("agent", "chain", "model", "tool"))
    # An unnamed agent is often the framework's own wrapper around the named one.
    named = [span for span in spans if span.kind == "agent" and span.name != "invoke_agent"]
    leads = [span for span in tops if span.kind == "chain" and not agents] or named or agents or roots or spans
    lead = leads[0]

    calls = sorted((span for span in work if span.kind == "model"), key=lambda span: span.start)
    given, actual = lead.input, next(span for span in reversed(leads) if span.name == lead.name).output
    if lead.kind == "model":
        given = actual = None
    if given is None:
        given = next(filter(None, (read_conversation(call.input).prompt for call in calls)), None)
    steps = list(_tool_steps(work, known)) or _steps_in_messages(calls)
    last = max((span for span in work if span.kind in ("model", "tool")), key=lambda span: span.end, default=None)

    error = _unretried(agents) or _unretried([s for s in tops if s.kind in ("agent", "chain")]) or _unretried(roots)
    if actual is None and error is None:
        error = last.error if last else None
        actual = None if error else _last_answer(calls)
    if given is None and lead.kind == "model":
        given = lead.input
    started, ended = min(span.start for span in spans), max(span.end for span in spans)
    return Trace(
        trace_id=trace_id,
        entrypoint=lead.name or DEFAULT_ENTRYPOINT,
        outcome="passed" if error is None else "failed",
        tags=tuple(sorted({tag for span in spans for tag in span.tags})),
        input=given,
        actual=actual,
        error=error,
        steps=tuple(steps),
        latency=round((ended - started) / 1e9, 6) if 0 < started <= ended < 2**64 else None,
    )


def _outermost(spans: list[Span], kinds: tuple[Kind, ...]) -> list[Span]:
    inside: set[str | None] = set()
    found = []
    for span in spans:
        if span.parent_id in inside:
            inside.add(span.span_id)
        elif span.kind in kinds:
            inside.add(span.span_id)
            found.append(span)
    return found


def _unretried(spans: list[Span]) -> str | None:
    """A span whose parent is not in the dump is no root, and so a failed tool or HTTP call there decides nothing."""
    latest = {span.name: span for span in spans if span.parent_id is None or span.kind in ("agent", "chain")}
    return next((span.error for span in latest.values() if span.error is not None), None)


def _tool_steps(work: list[Span], known: dict[str, Span]) -> Iterator[Step]:
    for span in sorted((span for span in work if span.kind == "tool"), key=lambda span: span.start):
        parent = known.get(span.parent_id or "")
        # Two instrumentations can each wrap the same call.
        if not (parent and parent.kind == "tool" and parent.name == span.name):
            yield Step(span.name, span.input, span.output, "ok" if span.error is None else "error", span.error)


def _steps_in_messages(calls: list[Span]) -> list[Step]:
    """Where tools have no spans: the calls that the last request repeats, less those that the first was given."""
    if not calls:
        return []
    earlier = read_conversation(calls[0].input).steps
    return read_conversation([calls[-1].input, calls[-1].output]).steps[len(earlier) :]


def _last_answer(calls: list[Span]) -> Any:
    output = next((call.output for call in reversed(calls) if call.output is not None), None)
    talk = read_conversation(output)
    return talk.answer if talk.message_count else output
