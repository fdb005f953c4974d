"""What makes two cases the same one."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any
from unicodedata import is_normalized, normalize

from evalgate.model.json_values import comparable_bytes
from evalgate.model.trace import Message
from evalgate.pack.model import PackCase


def case_id(content: bytes) -> str:
    return "case-" + hashlib.sha256(content).hexdigest()[:12]


def spelt_alike(value: Any) -> bytes:
    """The same bytes for values that differ only in how JSON or Unicode spells them."""
    written = comparable_bytes(value)
    if written.isascii() or is_normalized("NFC", written.decode()):
        return written
    return comparable_bytes(_composed(json.loads(written)))


def _composed(value: Any) -> Any:
    if isinstance(value, dict):
        return {_composed(key): _composed(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_composed, value))
    return normalize("NFC", value) if isinstance(value, str) else value


def cases_of_conversation(cases: Sequence[PackCase], messages: Sequence[Message]) -> list[PackCase]:
    """Of the cases that have a fresh trace's input, those that the trace is an execution of.

    A fix may well change the system prompt, and with it the replies. So only the user's side has to be the same,
    unless the rest is all that tells two cases apart.
    """
    if not cases:
        return []
    of_any_conversation = [case for case in cases if not case.messages]
    users_side = _users_side(messages)
    fitting = [case for case in cases if case.messages and _users_side(case.messages) == users_side]
    if len({spelt_alike(case.messages) for case in fitting}) > 1:
        fitting = [case for case in fitting if spelt_alike(case.messages) == spelt_alike(messages)]
    return of_any_conversation + fitting


def _users_side(messages: Sequence[Message]) -> bytes:
    """What the user sent, unless that is one text, which the input holds already."""
    contents = [message.get("content") for message in messages if message.get("role") == "user"]
    is_one_text = len(contents) == 1 and isinstance(contents[0], str)
    return spelt_alike([] if is_one_text else contents)
