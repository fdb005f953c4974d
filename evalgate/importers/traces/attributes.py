"""What OpenTelemetry attributes mean, under the GenAI, OpenInference, Langfuse, OpenLLMetry and ADK conventions."""

from collections import defaultdict
from typing import Any

from evalgate.files.source import Record
from evalgate.importers.traces.chat import read_conversation, system_messages
from evalgate.importers.traces.spans import Span, SpanKind
from evalgate.model.json_values import embedded_json
from evalgate.model.trace import GOLDEN

_KIND_KEYS = ("openinference.span.kind", "langfuse.observation.type", "gen_ai.operation.name", "traceloop.span.kind")
_KINDS: dict[str, SpanKind] = {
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


def is_notable_value(key: str, value: Any) -> bool:
    """Whether one of `NOTABLE_KEYS` may show an error or a golden tag."""
    text = str(value).lower()
    return key == "error.type" or GOLDEN in text or "error" in text or "true" in text


def read_span(
    attributes: Record, *, span_id: str, parent_id: str | None, name: str, start: int, end: int, status: str | None
) -> Span:
    """`status` is None for a healthy span, or else its message, which may be empty. Events are among `attributes`."""
    kind = _kind(attributes)
    stated_name = _first(attributes, _NAMES.get(kind, ()))
    return Span(
        span_id=span_id,
        parent_id=parent_id,
        name=str(stated_name or name.removeprefix("execute_tool ").removeprefix("invoke_agent ")),
        kind=kind,
        start=start,
        end=end,
        input=_input(attributes, kind),
        output=embedded_json(_output(attributes, kind)),
        error=_error(attributes, status),
        tags=_tags(attributes),
        request=request_of(attributes) or _first(attributes, _INPUTS),
    )


def request_of(attributes: Record) -> list[Any]:
    """The messages that were sent, after the system prompt if that is given apart from them."""
    messages = _messages(attributes, _REQUESTS)
    if not messages:
        return []
    instructions = embedded_json(attributes.get("gen_ai.system_instructions"))
    return [*system_messages(instructions), messages]


def response_of(attributes: Record) -> Any:
    return _messages(attributes, _RESPONSES)


def _kind(attributes: Record) -> SpanKind:
    """The kind that the span states, or else the one that its attributes imply."""
    for key in _KIND_KEYS:
        stated = str(attributes.get(key)).lower()
        if stated in _KINDS:
            return _KINDS[stated]
    keys = attributes.keys()
    if not keys.isdisjoint(_NAMES["tool"]):
        return "tool"
    if not keys.isdisjoint((*_REQUESTS, "gen_ai.prompt.0.role", "llm.input_messages.0.message.role")):
        return "model"
    return "other" if keys.isdisjoint(_INPUTS) else "chain"


def _input(attributes: Record, kind: SpanKind) -> Any:
    stated = _first(attributes, _INPUTS)
    if kind == "model":
        return _messages(attributes, _REQUESTS) or stated
    passed = _passed_arguments(embedded_json(stated))
    if kind == "agent" and passed is None:
        return read_conversation(_messages(attributes, _REQUESTS)).prompt
    return passed


def _output(attributes: Record, kind: SpanKind) -> Any:
    stated = _first(attributes, _OUTPUTS)
    if kind == "model":
        return _messages(attributes, _RESPONSES) or stated
    if kind == "agent" and stated is None:
        return read_conversation(_messages(attributes, _RESPONSES)).answer
    return stated


def _error(attributes: Record, status: str | None) -> str | None:
    flagged = "ERROR" in (attributes.get(_LEVEL), attributes.get("otel.status_code"))
    # Jaeger keeps the type of a tag, and many clients write this one as text.
    flagged = flagged or str(attributes.get("error")).lower() == "true"
    if status is None and not flagged and not attributes.get("error.type"):
        return None
    exception = ": ".join(str(attributes[key]) for key in ("exception.type", "exception.message") if key in attributes)
    return status or exception or str(_first(attributes, _ERROR_TEXTS) or "error")


def _tags(attributes: Record) -> list[str]:
    tags = embedded_json(_first(attributes, _TAGS))
    if isinstance(tags, list):
        return [str(tag) for tag in tags]
    return [str(tags)] if tags else []


def _passed_arguments(call: Any) -> Any:
    """What was passed to a function, where a decorator has recorded the shape of the Python call."""
    if not isinstance(call, dict):
        return call
    if call.keys() == {"arguments"}:
        return call["arguments"]
    if call.keys() == {"args", "kwargs"} and isinstance(call["args"], list):
        if not call["args"]:
            return _passed_arguments(call["kwargs"])
        if len(call["args"]) == 1 and not call["kwargs"]:
            return call["args"][0]
    return call


def _messages(attributes: Record, names: tuple[str, ...]) -> Any:
    for name in names:
        if attributes.get(name):
            return attributes[name]
        prefix = name + "."
        flat = {key.removeprefix(prefix): value for key, value in attributes.items() if key.startswith(prefix)}
        if flat:
            return _nested(flat)
    return None


def _nested(flat: Record) -> Any:
    """`0.message.role` and the like as lists and objects, without the levels that only name a type."""
    groups: dict[str, Record] = defaultdict(dict)
    for path, value in flat.items():
        key, _, rest = path.partition(".")
        groups[key][rest] = value
    nested = {}
    for key, group in groups.items():
        nested[key] = group[""] if "" in group else _nested(group)
    if all(key.isdecimal() for key in nested):
        return [nested[key] for key in sorted(nested, key=int)]
    for type_name in ("message", "tool_call", "message_content"):
        if type_name in nested:
            return nested[type_name]
    return nested


def _first(attributes: Record, keys: tuple[str, ...]) -> Any:
    for key in keys:
        if key in attributes:
            return attributes[key]
    return None
