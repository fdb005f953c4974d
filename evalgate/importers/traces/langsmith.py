"""LangSmith runs, one a record or nested under `child_runs`."""

from collections.abc import Iterator
from typing import Any

from evalgate.files.source import Record
from evalgate.importers.traces.chat import read_conversation
from evalgate.importers.traces.messages import is_message
from evalgate.importers.traces.spans import Span, SpanKind, SpanReader, nanoseconds
from evalgate.model.json_values import embedded_json
from evalgate.model.trace import has_golden_tag, plain_id

_KINDS: dict[str, SpanKind] = {"chain": "chain", "llm": "model", "tool": "tool", "retriever": "tool"}


def _raw_spans(run: Record) -> Iterator[tuple[str, Record]]:
    trace_id = plain_id(run.get("trace_id") or run.get("parent_run_id") or run["id"])
    yield trace_id, run
    for child in run.get("child_runs") or ():
        yield from _raw_spans({**child, "trace_id": trace_id, "parent_run_id": run["id"]})


def _is_notable(run: Record) -> bool:
    return _error(run) is not None or has_golden_tag(run.get("tags"))


def _read(run: Record) -> Span:
    kind = _KINDS.get(str(run["run_type"]).lower(), "other")
    inputs = _unwrapped(run.get("inputs"), "input")
    outputs = _unwrapped(run.get("outputs"), "output")
    if kind == "tool" and is_message(outputs):
        outputs = embedded_json(outputs.get("content", outputs))
    # A graph's messages have fresh ids each time, so only what was said can identify them.
    if kind == "chain" and _is_graph_state(inputs):
        inputs = read_conversation(inputs).prompt or inputs
    if kind == "chain" and _is_graph_state(outputs):
        outputs = read_conversation(outputs).answer or outputs
    return Span(
        span_id=str(run["id"]),
        parent_id=str(run["parent_run_id"]) if run.get("parent_run_id") else None,
        name=str(run.get("name") or ""),
        kind=kind,
        start=nanoseconds(run.get("start_time")),
        end=nanoseconds(run.get("end_time")),
        input=inputs,
        output=outputs,
        error=_error(run),
        tags=list(map(str, run.get("tags") or ())),
        request=run.get("inputs"),
    )


def _error(run: Record) -> str | None:
    """The run's error without the stack trace, whose paths and line numbers change with every release."""
    text = str(run.get("error") or "").strip()
    if not text:
        return "error" if run.get("status") == "error" else None
    return text.partition("Traceback (most recent call last)")[0].strip() or text.splitlines()[-1]


def _is_graph_state(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"messages"}


def _unwrapped(value: Any, key: str) -> Any:
    """The value itself, where LangSmith, which keeps only objects, has put it under `key`."""
    if isinstance(value, dict) and value.keys() == {key}:
        return embedded_json(value[key])
    return value or None


READER = SpanReader(_raw_spans, _is_notable, lambda run: run, _read)
