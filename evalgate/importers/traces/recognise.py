"""How the first record of a trace file shows its format. `detect` asks here, and so need not import the readers."""

from collections.abc import Callable

from evalgate.files.names import field_name
from evalgate.files.source import ABSENT, Record, dig
from evalgate.importers.traces.messages import is_message

OTLP_KEYS = ("resourceSpans", "resource_spans", "batches")
# A Collector's file exporter can write these between the traces.
OTHER_SIGNAL_KEYS = ("resourceMetrics", "resourceLogs", "resource_metrics", "resource_logs")
# Jaeger's API v3 and Tempo's API v2 put the whole of OTLP under one of these.
_OTLP_WRAPPERS = ("result", "trace")
_OBSERVATION_TYPES = (
    *("SPAN", "GENERATION", "EVENT", "AGENT", "TOOL"),
    *("CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)
TRANSCRIPT_KEYS = ("messages", "traj", "trajectory", "history", "conversation", "conversations", "transcript")
WRAPPER_KEYS = ("incidents", "traces")

_JUDGED_ALIASES = {
    **dict.fromkeys(("expect", "expected_output", "reference", "ground_truth"), "expected"),
    **dict.fromkeys(("output", "outputs", "actual_output", "response"), "actual"),
    "check": "checks",
}
# Every name of a plain trace's or incident's field but the field's own, the preferred ones first.
FIELD_ALIASES = {
    **dict.fromkeys(TRANSCRIPT_KEYS, "messages"),
    **dict.fromkeys(("given", "inputs", "question", "prompt", "query"), "input"),
    **_JUDGED_ALIASES,
    "entry_point": "entrypoint",
    "criterion": "criteria",
}
SUMMARY_ALIASES = {
    **_JUDGED_ALIASES,
    "reward": "score",
    **dict.fromkeys(("success", "is_correct"), "passed"),
    **dict.fromkeys(("conversation_id", "run_id"), "id"),
}


def _has_list(record: Record, *keys: str) -> bool:
    return any(isinstance(record.get(key), list) for key in keys)


def _has_path(record: Record, *paths: str) -> bool:
    return any(dig(record, path) is not ABSENT for path in paths)


def otlp_body(record: Record) -> Record:
    """The record, out of any wrapper around OTLP."""
    for key in _OTLP_WRAPPERS:
        inner = record.get(key)
        if isinstance(inner, dict) and _has_list(inner, *OTLP_KEYS):
            return inner
    return record


def _holds_observations(record: Record) -> bool:
    first = dig(record, "data.0")
    observation = first if isinstance(first, dict) else record
    has_ids = "id" in observation and _has_path(observation, "traceId", "trace_id")
    return has_ids and observation.get("type") in _OBSERVATION_TYPES


# Each has a reader of the same name in `span_files.READERS`.
SPAN_FORMATS: dict[str, Callable[[Record], bool]] = {
    "OTLP": lambda record: _has_list(otlp_body(record), *OTLP_KEYS, *OTHER_SIGNAL_KEYS),
    "LangSmith": lambda record: "run_type" in record and "id" in record,
    "Langfuse": _holds_observations,
    "Jaeger": lambda record: _has_path(record, "data.0.spans.0.traceID", "spans.0.traceID"),
    "OpenTelemetry SDK": lambda record: _has_path(record, "context.span_id", "spans.0.context.span_id"),
}


def span_format_of(record: Record) -> str | None:
    return next((name for name, matches in SPAN_FORMATS.items() if matches(record)), None)


def is_incident(record: Record) -> bool:
    keys = {field_name(str(key)).replace("_", "") for key in record}
    return "incidentid" in keys or ("severity" in keys and not keys.isdisjoint(("title", "trace")))


def is_transcript(record: Record) -> bool:
    return is_message(record) or _has_list(record, *TRANSCRIPT_KEYS)


def wraps_traces(record: Record) -> bool:
    """Whether it is `{"traces": [...], "incidents": [...]}`, or one half of that."""
    return _has_list(record, *WRAPPER_KEYS) and "entrypoint" not in record
