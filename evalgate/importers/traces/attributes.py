"""What OpenTelemetry attributes mean, under the GenAI, OpenInference, Langfuse, OpenLLMetry and ADK conventions."""

from typing import Any

from evalgate.files.source import Record
from evalgate.importers.traces.chat import read_conversation
from evalgate.importers.traces.spans import Kind, Span
from evalgate.model.trace import GOLDEN, embedded_json

_KIND_KEYS = ("openinference.span.kind", "langfuse.observation.type", "gen_ai.operation.name", "traceloop.span.kind")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
    **dict.fromkeys(("chain", "span", "workflow", "invoke_workflow", "task"), "chain"),
    **dict.fromkeys(("llm", "generation", "chat", "text_completion", "generate_content", "call_llm"), "model"),
    **dict.fromkeys(("tool", "execute_tool", "retriever", "retrieval"), "tool"),
}
_NAMES = {"agent": ("gen_ai.agent.name", "agent.name"), "tool": ("gen_ai.tool.name", "tool.name")}
_INPUTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args", "input.value"),
    *("langfuse.observation.input", "langfuse.trace.input", "traceloop.entity.input"),
)
_OUTPUTS = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value", "final_result", "gen_ai.output"),
    *("langfuse.observation.output", "langfuse.trace.output", "traceloop.entity.output"),
)
# Messages as JSON text, or flattened into numbered keys under a prefix.
_REQUESTS = ("gen_ai.input.messages", "gcp.vertex.agent.llm_request", "llm.input_messages", "gen_ai.prompt")
_RESPONSES = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response", "llm.output_messages", "gen_ai.completion")
_TAGS = ("tag.tags", "langfuse.trace.tags", "tags")
_LEVEL = "langfuse.observation.level"
_ERROR_TEXTS = ("langfuse.observation.status_message", "otel.status_description", "error.type")

# Only these attributes can make a span with a healthy status worth reading.
NOTABLE_KEYS = frozenset({*_TAGS, _LEVEL, "error", "error.type", "otel.status_code"})


def notable_value(key: str, value: Any) -> bool:
    text = str(value).lower()
    return key == "error.type" or GOLDEN in text or "error" in text or "true" in text


def read_span(
    attributes: Record, *, span_id: str, parent_id: str | None, name: str, start: int, end: int, status: str | None
) -> Span:
    """`status` is None for a healthy span, or else its message, which may be empty. Events are among `attributes`."""
    stated = (_KINDS.get(str(attributes[key]).lower()) for key in _KIND_KEYS if key in attributes)
    kind = next(filter(None, stated), None) or _implied_kind(attributes)
    given, output = _first(attributes, _INPUTS), _first(attributes, _OUTPUTS)
    if kind == "model":
        given, output = _messages(attributes, _REQUESTS) or given, _messages(attributes, _RESPONSES) or output
    else:
        given = _arguments(embedded_json(given))
    if kind == "agent" and given is None:
        given = read_conversation(_messages(attributes, _REQUESTS)).prompt
    if kind == "agent" and output is None:
        output = read_conversation(_messages(attributes, _RESPONSES)).answer
    tags = embedded_json(_first(attributes, _TAGS))
    return Span(
        span_id=span_id,
        parent_id=parent_id,
        name=str(
            _first(attributes, _NAMES.get(kind, ())) or name.removeprefix("execute_tool ").removeprefix("invoke_agent ")
        ),
        kind=kind,
        start=start,
        end=end,
        input=given,
        output=embedded_json(output),
        error=_error(attributes, status),
        tags=list(map(str, tags if isinstance(tags, list) else [tags] if tags else [])),
    )


def _implied_kind(attributes: Record) -> Kind:
    if not attributes.keys().isdisjoint(_NAMES["tool"]):
        return "tool"
    if not attributes.keys().isdisjoint((*_REQUESTS, "gen_ai.prompt.0.role", "llm.input_messages.0.message.role")):
        return "model"
    return "other" if attributes.keys().isdisjoint(_INPUTS) else "chain"


def _error(attributes: Record, status: str | None) -> str | None:
    flagged = "ERROR" in (attributes.get(_LEVEL), attributes.get("otel.status_code")) or attributes.get("error") is True
    if status is None and not flagged and not attributes.get("error.type"):
        return None
    exception = ": ".join(str(attributes[key]) for key in ("exception.type", "exception.message") if key in attributes)
    return status or exception or str(_first(attributes, _ERROR_TEXTS) or "error")


def _arguments(given: Any) -> Any:
    """Decorators record the shape of the Python call; the input is what was passed."""
    if isinstance(given, dict) and given.keys() == {"args", "kwargs"} and isinstance(given["args"], list):
        if not given["args"]:
            return _arguments(given["kwargs"])
        return given["args"][0] if len(given["args"]) == 1 and not given["kwargs"] else given
    return given["arguments"] if isinstance(given, dict) and given.keys() == {"arguments"} else given


def _messages(attributes: Record, names: tuple[str, ...]) -> Any:
    for name in names:
        if found := attributes.get(name):
            return found
        prefix = name + "."
        if flat := {key.removeprefix(prefix): value for key, value in attributes.items() if key.startswith(prefix)}:
            return _nested(flat)
    return None


def _nested(flat: Record) -> Any:
    """`0.message.role` and the like as lists and objects, without the levels that only name a type."""
    groups: dict[str, Record] = {}
    for path, value in flat.items():
        key, _, rest = path.partition(".")
        groups.setdefault(key, {})[rest] = value
    nested = {key: group[""] if "" in group else _nested(group) for key, group in groups.items()}
    if all(key.isdecimal() for key in nested):
        return [nested[key] for key in sorted(nested, key=int)]
    return next((nested[key] for key in ("message", "tool_call", "message_content") if key in nested), nested)


def _first(attributes: Record, keys: tuple[str, ...]) -> Any:
    for key in keys:
        if key in attributes:
            return attributes[key]
    return None
