"""Chat messages, as OpenAI, Anthropic, Gemini, LangChain, ShareGPT and the GenAI conventions spell them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from evalgate.model.trace import Step, embedded_json

_ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant", "function": "tool"}
_CALLS = ("tool_use", "tool_call", "function_call")
_RESULTS = ("tool_result", "tool_call_response", "function_call_output", "function_response")
# Gemini has no `type`, and spells these one way in its SDK and another in its API.
_HOLDERS = {
    **dict.fromkeys(("function_call", "functionCall"), "function_call"),
    **dict.fromkeys(("function_response", "functionResponse"), "function_response"),
}


class Conversation(NamedTuple):
    """`turns` are what the user and the assistant said, as (role, text). `answer` is None after a last tool call."""

    message_count: int
    turns: list[tuple[str, str]]
    steps: list[Step]
    answer: str | None

    @property
    def user_turns(self) -> str | list[str] | None:
        """The input of a whole transcript: the replies are the system's own work."""
        said = [text for role, text in self.turns if role == "user"]
        return said[0] if len(said) == 1 else said or None

    @property
    def prompt(self) -> str | list[dict[str, str]] | None:
        """The input of one request, in which earlier replies are given."""
        last = max((index for index, (role, _) in enumerate(self.turns) if role == "user"), default=-1)
        history = [{"role": role, "content": text} for role, text in self.turns[: last + 1]]
        return history[0]["content"] if len(history) == 1 else history or None


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and _role(_unwrapped(value)) is not None


def _find_messages(value: Any) -> list[Any]:
    value = embedded_json(value)
    if isinstance(value, list):
        return [message for member in value for message in _find_messages(member)]
    if is_message(value):
        return [value]
    holders = ("messages", "contents", "choices", "generations", "candidates", "message", "content", "output", "input")
    found = (_find_messages(value[key]) for key in holders if key in value) if isinstance(value, dict) else ()
    return next(filter(None, found), [])


def read_conversation(value: Any) -> Conversation:
    """From a list of messages, or a model's request or response that holds some."""
    turns: list[tuple[str, str]] = []
    steps: list[Step] = []
    waiting: list[tuple[Any, Step]] = []
    answer = None
    messages = _find_messages(value)
    for message in map(_unwrapped, messages):
        role, texts, called = _role(message), [], False
        for kind, part in _parts(message):
            if kind == "text":
                texts.append(part)
            elif kind == "call":
                function = part["function"] if isinstance(part.get("function"), dict) else part
                arguments = embedded_json(_first(function, "arguments", "input", "args"))
                steps.append(Step(str(function.get("name") or "tool"), arguments))
                waiting.append((_first(part, "call_id", "id"), steps[-1]))
                answer, called = None, True
            else:
                _settle(part, waiting)
        if texts and role in ("user", "assistant"):
            turns.append((role, "\n".join(texts)))
            answer = turns[-1][1] if role == "assistant" and not called else answer
    return Conversation(len(messages), turns, steps, answer)


def _settle(result: dict[str, Any], waiting: list[tuple[Any, Step]]) -> None:
    """Ids can repeat or be absent, so a result goes to the earliest fitting call that has none."""
    call_id = _first(result, "tool_call_id", "tool_use_id", "call_id", "id")
    by_id = [index for index, (known, _) in enumerate(waiting) if known == call_id and known is not None]
    fitting = by_id or [index for index, (_, step) in enumerate(waiting) if result.get("name") in (None, step.op)]
    if not fitting:
        return
    _, step = waiting.pop(fitting[0])
    content = _first(result, "content", "result", "response", "output")
    if isinstance(content, list) and content and all(isinstance(part, dict) and "text" in part for part in content):
        content = "\n".join(str(part["text"]) for part in content)
    content = embedded_json(content)
    # Most transcripts have no status, so a result that starts with `Error` or holds an `error` is a failure too.
    said = content.get("error") if isinstance(content, dict) else None
    flagged = result.get("is_error") or result.get("status") == "error"
    if flagged or said or (isinstance(content, str) and content[:6].lower() in ("error:", "error ")):
        step.status, step.detail = "error", str(said or content)
    else:
        step.output = content


def _parts(message: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each `text`, `call` and `result`."""
    content = _first(message, "content", "parts", "contents", "value")
    if message.get("type") in _CALLS + _RESULTS:
        content = [message]
    elif _role(message) == "tool" and "parts" not in message:
        yield "result", message
        return
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict):
            holder = next((key for key in _HOLDERS if isinstance(part.get(key), dict)), None)
            kind, inner = (_HOLDERS[holder], part[holder]) if holder else (part.get("type", "text"), part)
            if kind in _CALLS + _RESULTS:
                yield "call" if kind in _CALLS else "result", inner
            part = _first(part, "text", "content") if kind in ("text", "input_text", "output_text") else None
        if isinstance(part, str) and part:
            yield "text", part
    # LangChain repeats in `tool_calls` what Anthropic's content already holds.
    if not (isinstance(content, list) and any(isinstance(p, dict) and p.get("type") in _CALLS for p in content)):
        calls = message.get("tool_calls") or [message.get("function_call")]
        yield from (("call", call) for call in (calls if isinstance(calls, list) else ()) if isinstance(call, dict))


def _unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    """LangChain serialises a message inside its class's name."""
    inner = message.get("kwargs") or message.get("data")
    if not isinstance(inner, dict) or "content" not in inner:
        return message
    path = message.get("id")
    kind = str(path[-1]).removesuffix("Message").lower() if isinstance(path, list) and path else message.get("type")
    return {"type": kind, **inner}


def _role(message: dict[str, Any]) -> str | None:
    kind = message.get("type")
    if kind in _CALLS + _RESULTS:
        return "tool"
    role = _first(message, "role", "from") or (kind if kind in ("human", "ai", "system", "tool") else None)
    has_content = not message.keys().isdisjoint(
        ("content", "parts", "contents", "value", "tool_calls", "function_call")
    )
    return _ROLES.get(role.lower(), role.lower()) if isinstance(role, str) and has_content else None


def _first(holder: dict[str, Any], *keys: str) -> Any:
    return next((holder[key] for key in keys if holder.get(key) is not None), None)
