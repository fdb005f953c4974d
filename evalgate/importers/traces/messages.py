"""One chat message, as OpenAI, Anthropic, Gemini, LangChain, ShareGPT and the GenAI conventions spell it."""

from typing import Any, Literal, NamedTuple

from evalgate.files.source import Record

_ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant", "function": "tool"}
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool")
_CONTENT_KEYS = ("content", "parts", "contents", "value")
_TEXT_TYPES = ("text", "input_text", "output_text")
_CALL_TYPES = ("tool_use", "tool_call", "function_call")
_RESULT_TYPES = ("tool_result", "tool_call_response", "function_call_output", "function_response")
_THOUGHT_TYPES = ("thinking", "redacted_thinking", "reasoning")


class Part(NamedTuple):
    """A piece of a message: its text, or the object of an attachment or of a tool's call or result."""

    kind: Literal["text", "attachment", "call", "result"]
    content: Any


# Gemini has no `type`, and spells these keys one way in its SDK and another in its API.
_GEMINI_KINDS: dict[str, Literal["call", "result"]] = {
    "function_call": "call",
    "functionCall": "call",
    "function_response": "result",
    "functionResponse": "result",
}


def first_value(holder: Record, *keys: str) -> Any:
    """The value of the first of these keys that is not null."""
    return next((holder[key] for key in keys if holder.get(key) is not None), None)


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and role_of(unwrapped_message(value)) is not None


def unwrapped_message(message: Record) -> Record:
    """The message itself, where LangChain has serialised it inside the name of its class."""
    inner = message.get("kwargs") or message.get("data")
    if not isinstance(inner, dict) or "content" not in inner:
        return message
    kind = message.get("type")
    class_path = message.get("id")
    if isinstance(class_path, list) and class_path:
        kind = str(class_path[-1]).removesuffix("Message").lower()
    return {"type": kind, **inner}


def role_of(message: Record) -> str | None:
    """`user`, `assistant`, `tool` or another role; None for an object that is no message."""
    kind = message.get("type")
    if kind in _CALL_TYPES + _RESULT_TYPES:
        return "tool"
    role = first_value(message, "role", "from")
    if not role and kind in _LANGCHAIN_TYPES:
        role = kind
    if not role or not isinstance(role, str):
        return None
    if message.keys().isdisjoint((*_CONTENT_KEYS, "tool_calls", "function_call")):
        return None
    return _ROLES.get(role.lower(), role.lower())


def parts_of(message: Record) -> list[Part]:
    content = first_value(message, *_CONTENT_KEYS)
    if message.get("type") in _CALL_TYPES + _RESULT_TYPES:
        content = [message]
    elif role_of(message) == "tool" and "parts" not in message:
        return [Part("result", message)]
    pieces = content if isinstance(content, list) else [content]
    parts = [part for part in map(_part, pieces) if part is not None]
    parts += _listed_attachments(message)
    # LangChain repeats in `tool_calls` what Anthropic's content already holds.
    if isinstance(content, list) and any(map(_is_typed_call, content)):
        return parts
    return parts + _listed_calls(message)


def _is_typed_call(piece: Any) -> bool:
    return isinstance(piece, dict) and piece.get("type") in _CALL_TYPES


def _part(piece: Any) -> Part | None:
    if not isinstance(piece, dict):
        return _text_part(piece)
    for key, kind in _GEMINI_KINDS.items():
        if isinstance(piece.get(key), dict):
            return Part(kind, piece[key])
    piece_type = piece.get("type", "text")
    if piece_type in _CALL_TYPES:
        return Part("call", piece)
    if piece_type in _RESULT_TYPES:
        return Part("result", piece)
    text = first_value(piece, "text", "content")
    # Gemini's images and files have no `type`, as its texts have none.
    if piece_type in _TEXT_TYPES and (text is not None or "type" in piece):
        return _text_part(text)
    stated = {key: value for key, value in piece.items() if value is not None}
    return Part("attachment", stated) if stated and piece_type not in _THOUGHT_TYPES else None


def _listed_attachments(message: Record) -> list[Part]:
    """Those beside the content, as Ollama's `images` are."""
    parts = []
    for key in ("images", "attachments"):
        if isinstance(message.get(key), list):
            parts += [Part("attachment", {"type": key.removesuffix("s"), "content": one}) for one in message[key]]
    return parts


def _text_part(text: Any) -> Part | None:
    return Part("text", text) if isinstance(text, str) and text else None


def _listed_calls(message: Record) -> list[Part]:
    calls = message.get("tool_calls") or [message.get("function_call")]
    if not isinstance(calls, list):
        return []
    return [Part("call", call) for call in calls if isinstance(call, dict)]
