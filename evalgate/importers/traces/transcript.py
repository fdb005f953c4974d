"""The trace of a record's own messages."""

from evalgate.files.source import Source
from evalgate.importers.traces.chat import Conversation, read_conversation, system_messages
from evalgate.importers.traces.fields import Fields
from evalgate.model.json_values import embedded_json
from evalgate.model.trace import DEFAULT_ENTRYPOINT, Message, Trace, as_messages


def transcript_trace(source: Source, fields: Fields, line: int) -> Trace | None:
    """It failed if the messages end on a failed tool call."""
    conversation = read_conversation(fields.messages)
    if not conversation.message_count:
        if fields.input is None:
            raise source.error("a transcript has no messages", "Write each as `role` and `content`", line)
        return None
    steps = tuple(conversation.steps)
    failed = conversation.answer is None and bool(steps) and steps[-1].status == "error"
    messages = conversation.input_messages
    if _came_before_the_input(conversation, fields):
        messages = (*conversation.messages, *as_messages(fields.input))
    return Trace(
        entrypoint=DEFAULT_ENTRYPOINT,
        outcome="failed" if failed else "passed",
        input=conversation.user_turns,
        input_messages=(*_system_prompt(fields.system_prompt or fields.system), *messages),
        actual=conversation.answer,
        steps=steps,
    )


def stated_messages(source: Source, fields: Fields, line: int) -> tuple[Message, ...]:
    """The conversation of a record that is no transcript. What `ingest` has stored is taken word for word."""
    written = embedded_json(fields.input_messages)
    if not written:
        prompt = _system_prompt(fields.system_prompt)
        return (*prompt, *as_messages(fields.input)) if prompt and not fields.messages else ()
    if not isinstance(written, list) or not as_messages(written):
        raise source.error("`input_messages` is not a list of messages", "Write each as `role` and `content`", line)
    return tuple(written)


def _system_prompt(written: object) -> list[Message]:
    return read_conversation(system_messages(written)).messages if written else []


def _came_before_the_input(conversation: Conversation, fields: Fields) -> bool:
    """Whether the messages are only the history of a record that has its own question and its own ending."""
    if not isinstance(fields.input, str) or any(turn.text == fields.input for turn in conversation.turns):
        return False
    return bool(fields.error) or fields.actual not in (None, conversation.answer)
