"""LangSmith runs, one a record or nested under `child_runs`."""

from collections.abc import Iterator
from typing import Any

from evalgate.files.source import Record
from evalgate.importers.traces.chat import is_message, read_conversation
from evalgate.importers.traces.spans import Kind, Span, SpanFormat, nanoseconds
from evalgate.model.trace import embedded_json, has_golden_tag, plain_id

_KINDS: dict[str, Kind] = {"chain": "chain", "llm": "model", "tool": "tool", "retriever": "tool"}


def _recognises(record: Record) -> bool:
    return "run_type" in record and "id" in record


def _spans(run: Record) -> Iterator[tuple[str, Record]]:
    trace_id = plain_id(run.get("trace_id") or run.get("parent_run_id") or run["id"])
    yield trace_id, run
    for child in run.get("child_runs") or ():
        yield from _spans({**child, "trace_id": trace_id, "parent_run_id": run["id"]})


def _notable(run: Record) -> bool:
    return bool(run.get("error")) or run.get("status") == "error" or has_golden_tag(run.get("tags"))


def _read(run: Record) -> Span:
    kind = _KINDS.get(str(run["run_type"]).lower(), "other")
    given, output = _unwrapped(run.get("inputs"), "input"), _unwrapped(run.get("outputs"), "output")
    if kind == "tool" and is_message(output):
        output = embedded_json(output.get("content", output))
    elif kind == "chain":
        given, output = _said(given, "prompt"), _said(output, "answer")
    return Span(
        span_id=str(run["id"]),
        parent_id=str(run["parent_run_id"]) if run.get("parent_run_id") else None,
        name=str(run.get("name") or ""),
        kind=kind,
        start=nanoseconds(run.get("start_time")),
        end=nanoseconds(run.get("end_time")),
        input=given,
        output=output,
        error=_error(run),
        tags=list(map(str, run.get("tags") or ())),
    )


def _error(run: Record) -> str | None:
    """Without the stack trace, whose paths and line numbers change with every release."""
    if not (text := str(run.get("error") or "").strip()):
        return "error" if run.get("status") == "error" else None
    return text.partition("Traceback (most recent call last)")[0].strip() or text.splitlines()[-1]


def _said(state: Any, part: str) -> Any:
    """A graph's state of messages has fresh ids each time, so only what was said can identify it."""
    if isinstance(state, dict) and state.keys() == {"messages"}:
        return getattr(read_conversation(state), part) or state
    return state


def _unwrapped(value: Any, key: str) -> Any:
    """LangSmith keeps only objects, and so wraps anything else."""
    return embedded_json(value[key]) if isinstance(value, dict) and value.keys() == {key} else value or None


LANGSMITH = SpanFormat("LangSmith", _recognises, _spans, _notable, lambda run: run, _read)
