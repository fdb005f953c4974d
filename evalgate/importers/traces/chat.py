"""Chat messages as a conversation: who said what, and which tools were called with what result."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evalgate.files.source import ABSENT, Record, dig
from evalgate.files.write import canonical
from evalgate.importers.traces.messages import Part, first_value, is_message, parts_of, role_of, unwrapped_message
from evalgate.model.json_values import embedded_json
from evalgate.model.trace import Message, Step

# Where a model's request or response keeps its messages.
_HOLDERS = ("messages", "contents", "choices", "generations", "candidates", "message", "content", "output", "input")
# Where a request keeps its system prompt, if not among them: Anthropic, OpenAI's Responses, and Gemini.
_SYSTEM_PATHS = ("system", "instructions", "system_instruction", "systemInstruction", "config.system_instruction")


class Turn(NamedTuple):
    role: str
    text: str


class _OpenCall(NamedTuple):
    call_id: Any
    number: int
    step: Step


@dataclass
class Conversation:
    """`turns` are what the user and the assistant said. `answer` is None after a last tool call.

    `messages` has everything, in one dialect, and with calls numbered since their own ids differ from run to run.
    """

    message_count: int = 0
    turns: list[Turn] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    answer: str | None = None
    _open_calls: list[_OpenCall] = field(default_factory=list)

    @property
    def user_turns(self) -> str | list[str] | None:
        """The input of a whole transcript: the replies are the system's own work."""
        texts = [turn.text for turn in self.turns if turn.role == "user"]
        if len(texts) == 1:
            return texts[0]
        return texts or None

    @property
    def prompt(self) -> str | list[dict[str, str]] | None:
        """The input of one request: everything up to the user's last turn, earlier replies included."""
        turns = list(self.turns)
        while turns and turns[-1].role != "user":
            turns.pop()
        if len(turns) == 1:
            return turns[0].text
        return [{"role": turn.role, "content": turn.text} for turn in turns] or None

    @property
    def input_messages(self) -> tuple[Message, ...]:
        """The messages that the last answer is to: up to the user's last turn, or else the system prompt."""
        roles = [message["role"] for message in self.messages]
        askers = ("user",) if "user" in roles else ("system", "developer")
        last = max((position for position, role in enumerate(roles) if role in askers), default=-1)
        return tuple(self.messages[: last + 1])

    def add(self, message: Record) -> None:
        self.message_count += 1
        said, calls = [], []
        for part in parts_of(message):
            if part.kind == "call":
                calls.append(self._add_call(part.content))
            elif part.kind == "result":
                self._add_result(part.content)
            else:
                said.append(part)
        role = role_of(message)
        texts = [part.content for part in said if part.kind == "text"]
        if texts and role in ("user", "assistant"):
            self.turns.append(Turn(role, "\n".join(texts)))
        if calls:
            self.answer = None
            self.messages.append({"role": "assistant", "content": _content(said), "tool_calls": calls})
        elif said:
            self.messages.append({"role": role, "content": _content(said)})
            if texts and role == "assistant":
                self.answer = self.turns[-1].text

    def _add_call(self, call: Record) -> Record:
        """Note a step, and give the call as `messages` has it."""
        function = call["function"] if isinstance(call.get("function"), dict) else call
        arguments = embedded_json(first_value(function, "arguments", "input", "args"))
        step = Step(op=str(function.get("name") or "tool"), input=arguments)
        self.steps.append(step)
        number = len(self.steps)
        self._open_calls.append(_OpenCall(first_value(call, "call_id", "id"), number, step))
        called = {"name": step.op, "arguments": _as_text(arguments or {})}
        return {"id": f"call_{number}", "type": "function", "function": called}

    def _add_result(self, result: Record) -> None:
        position = self._call_answered_by(result)
        if position is None:
            return
        _, number, step = self._open_calls.pop(position)
        content = _result_content(result)
        self.messages.append({"role": "tool", "tool_call_id": f"call_{number}", "content": _as_text(content)})
        failure = _failure(result, content)
        if failure is None:
            step.output = content
        else:
            step.status, step.detail = "error", failure

    def _call_answered_by(self, result: Record) -> int | None:
        """The position of the earliest open call with the result's id, or else its name. Ids repeat, or are absent."""
        call_id = first_value(result, "tool_call_id", "tool_use_id", "call_id", "id")
        for position, call in enumerate(self._open_calls):
            if call_id is not None and call.call_id == call_id:
                return position
        for position, call in enumerate(self._open_calls):
            if result.get("name") in (None, call.step.op):
                return position
        return None


def read_conversation(value: Any) -> Conversation:
    """From a list of messages, or a model's request or response that holds some."""
    conversation = Conversation()
    for message in _find_messages(value):
        conversation.add(unwrapped_message(message))
    return conversation


def _find_messages(value: Any) -> list[Record]:
    value = embedded_json(value)
    if isinstance(value, list):
        return [message for member in value for message in _find_messages(member)]
    if not isinstance(value, dict):
        return []
    if is_message(value):
        return [value]
    for key in _HOLDERS:
        if messages := _find_messages(value.get(key)):
            prompts = []
            for path in _SYSTEM_PATHS:
                prompts += system_messages(dig(value, path))
            return prompts + messages
    return []


def system_messages(prompt: Any) -> list[Record]:
    """A system prompt, which is a text, a list of parts or an object of `parts`, as a message if there is one."""
    if prompt is ABSENT or not prompt:
        return []
    if isinstance(prompt, dict) and "parts" in prompt:
        prompt = prompt["parts"]
    return [{"role": "system", "content": prompt}]


def _content(said: list[Part]) -> str | list[Record] | None:
    """One text, or else a list of parts in which each attachment is as it was written."""
    if all(part.kind == "text" for part in said):
        return "\n".join(part.content for part in said) or None
    return [{"type": "text", "text": part.content} if part.kind == "text" else part.content for part in said]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else canonical(value).decode()


def _result_content(result: Record) -> Any:
    content = first_value(result, "content", "result", "response", "output")
    if isinstance(content, list) and content and all(isinstance(part, dict) and "text" in part for part in content):
        content = "\n".join(str(part["text"]) for part in content)
    return embedded_json(content)


def _failure(result: Record, content: Any) -> str | None:
    """What went wrong in a tool's call, if anything. Most transcripts have no status, so the content counts too."""
    if isinstance(content, dict) and content.get("error"):
        return str(content["error"])
    if result.get("is_error") or result.get("status") == "error":
        return str(content)
    if isinstance(content, str) and content[:6].lower() in ("error:", "error "):
        return content
    return None
