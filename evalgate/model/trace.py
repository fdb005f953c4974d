"""What a system did with one input, and what someone says it should have done."""

import binascii
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import model_validator

from evalgate.model.check import Check
from evalgate.model.severity import Severity
from evalgate.validation import Sparse

DEFAULT_ENTRYPOINT = "default"
UNNAMED_STEP = "step"
GOLDEN = "golden"
TRACE_ID_DIGITS, SPAN_ID_DIGITS = 32, 16
_MOST_DECIMAL_DIGITS = len(str(2**128))

Outcome = Literal["passed", "failed"]
# In the shape of OpenAI's chat messages.
Message = dict[str, Any]


class Step(Sparse):
    """A tool call, or any other operation. `recorded` is set in a replay when the fixture gave the result."""

    op: str
    input: Any = None
    output: Any = None
    status: Literal["ok", "error"] = "ok"
    detail: str | None = None
    recorded: bool = False

    def with_every_key(self) -> dict[str, Any]:
        """For the user's code, which then need not know the defaults."""
        return {"op": self.op, "input": self.input, "output": self.output, "status": self.status, "detail": self.detail}


class Trace(Sparse):
    """One execution. This is also the line that `ingest` writes.

    `input_messages` is the conversation up to the user's last turn, where that says more than `input`. `unchecked`
    names the keys of the record that look like expectations, but are none that we know.
    """

    trace_id: str | None = None
    entrypoint: str
    outcome: Outcome
    tags: tuple[str, ...] = ()
    input: Any = None
    input_messages: tuple[Message, ...] = ()
    expected: Any = None
    checks: tuple[Check, ...] = ()
    unchecked: tuple[str, ...] = ()
    actual: Any = None
    error: str | None = None
    steps: tuple[Step, ...] = ()
    latency: float | None = None

    @model_validator(mode="after")
    def _default_to_first_steps_input(self) -> Self:
        if self.input is None and self.steps:
            self.input = self.steps[0].input
        if self.input_messages and list(self.input_messages) == as_messages(self.input):
            self.input_messages = ()
        return self

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"

    @property
    def golden(self) -> bool:
        return has_golden_tag(self.tags)

    @property
    def has_expectation(self) -> bool:
        return self.expected is not None or bool(self.checks)


@dataclass
class Incident:
    """A reported failure. `trace` holds what the report itself says; `named` are the traces of its `trace_ids`."""

    incident_id: str | None
    title: str | None
    severity: Severity
    trace: Trace
    trace_ids: tuple[str, ...]
    file: str
    line: int
    named: list[Trace] = field(default_factory=list)

    @property
    def missing_ids(self) -> list[str]:
        """The traces that it names and no input has. With an input of its own, it can do without them."""
        if self.trace.input is not None:
            return []
        present = {plain_id(trace.trace_id or "") for trace in self.named}
        return [trace_id for trace_id in self.trace_ids if trace_id not in present]


def as_messages(input: Any) -> list[Message]:
    """The conversation that an input amounts to. A text is one turn of the user's, and an object is none."""
    if isinstance(input, str):
        return [{"role": "user", "content": input}]
    is_chat = isinstance(input, list) and all(isinstance(member, dict) and "role" in member for member in input)
    return input if is_chat else []


def has_golden_tag(tags: Any) -> bool:
    return isinstance(tags, list | tuple) and any(str(tag).lower() == GOLDEN for tag in tags)


def has_unretried_error(steps: Sequence[Step]) -> bool:
    """Whether a step failed and its operation did not succeed afterwards. A recorded failure does not count."""
    latest = {step.op: step for step in steps}
    return any(step.status == "error" and not step.recorded for step in latest.values())


@lru_cache(maxsize=1024)
def plain_id(written: str | int, digits: int = TRACE_ID_DIGITS) -> str:
    """A trace id or span id in lower-case hex, from hex, base64, a UUID or an integer. Other ids stay as they are."""
    if isinstance(written, int):
        return f"{written:0{digits}x}"
    if len(written) == digits:
        return written.lower()
    if written.endswith("=") and re.fullmatch(r"[\w+/-]{22}==|[\w+/-]{11}=", written, re.ASCII):
        return binascii.a2b_base64(written.replace("-", "+").replace("_", "/")).hex()
    if len(written) < digits:
        return written
    if len(written) <= _MOST_DECIMAL_DIGITS and written.isascii() and written.isdigit():
        return plain_id(int(written), digits)
    bare = written.lower().removeprefix("0x").replace("-", "")
    return bare if len(bare) == digits else written
