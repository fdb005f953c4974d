"""Redaction of traces, which leaves their structure alone and keeps checks in step with outputs."""

import json
import re
from collections.abc import Sequence
from typing import Any

from evalgate.files.write import canonical
from evalgate.model.check import Check
from evalgate.model.trace import Step, Trace
from evalgate.redact import PLACEHOLDER, Redactor


def redact_with_id(trace: Trace, redactor: Redactor) -> Trace:
    trace_id = _redact_at("trace_id", trace.trace_id, redactor)
    return redact_trace(trace, redactor).model_copy(update={"trace_id": trace_id})


def redact_trace(trace: Trace, redactor: Redactor) -> Trace:
    """The trace with everything redacted but its id, which no pack holds."""
    texts = [trace.entrypoint, trace.tags, trace.input, trace.expected, trace.actual, trace.error]
    texts += [trace.input_messages, trace.unchecked]
    if not trace.checks and redactor.is_clean([texts, list(map(_step_texts, trace.steps))]):
        return trace
    changes = {
        "entrypoint": redactor.value(trace.entrypoint),
        "tags": tuple(sorted(map(redactor.value, trace.tags))),
        "input": redactor.value(trace.input),
        "input_messages": tuple(redactor.value(list(trace.input_messages))),
        "unchecked": tuple(map(redactor.value, trace.unchecked)),
        "expected": redactor.value(trace.expected),
        "checks": tuple(_redact_check(check, redactor) for check in trace.checks),
        "actual": redactor.value(trace.actual),
        "error": redactor.value(trace.error),
        "steps": redact_steps(trace.steps, redactor),
    }
    return trace.model_copy(update=changes)


def redact_steps(steps: Sequence[Step], redactor: Redactor) -> tuple[Step, ...]:
    safe_steps = []
    for step in steps:
        op, arguments, output, detail = redactor.value(_step_texts(step))
        safe_steps.append(step.model_copy(update={"op": op, "input": arguments, "output": output, "detail": detail}))
    return tuple(safe_steps)


def _step_texts(step: Step) -> list[Any]:
    return [step.op, step.input, step.output, step.detail]


def has_placeholder(value: Any) -> bool:
    return b"[redacted-" in canonical(value)


def placeholders_as_words(value: Any) -> Any:
    """The value with each placeholder as `<its hash>`.

    As written, any two placeholders share most of their words, and in a pattern one is a class of characters.
    """

    def as_word(placeholder: re.Match[str]) -> str:
        hashed = placeholder[0].removesuffix("]").rpartition("-")[2]
        return f"<{hashed}>"

    return json.loads(re.sub(PLACEHOLDER, as_word, canonical(value).decode()))


def _redact_check(check: Check, redactor: Redactor) -> Check:
    # The keys under which the output holds a value may be what makes it secret. A pattern is no such value.
    path = check.path if check.path and check.scorer != "regex" else ""
    changes = {}
    for name, value in check.written_fields().items():
        if name in ("equals", "subset", "reference"):
            changes[name] = _redact_at(path, value, redactor)
        elif name in ("arguments", "path", "calls", "never_calls", "order", "criterion"):
            changes[name] = redactor.value(value)
    return check.model_copy(update=changes)


def _redact_at(path: str, value: Any, redactor: Redactor) -> Any:
    """Redact a value as if it stood at this dotted path of an object."""
    keys = [key for key in path.split(".") if not key.isdecimal()]
    for key in reversed(keys):
        value = {key: value}
    value = redactor.value(value)
    for _ in keys:
        [value] = value.values()
    return value
