"""Redaction of traces, which leaves their structure alone and keeps checks in step with outputs."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from evalgate.errors import EvalgateError
from evalgate.files.write import canonical, digest
from evalgate.model.check import Check
from evalgate.model.trace import Incident, Step, Trace
from evalgate.redact import PLACEHOLDER, Record, Redactor
from evalgate.redact.pairing import placeholders_of
from evalgate.redact.placeholders import is_numbered, kind_of, without_numbers

_STEP_TEXTS = ("op", "input", "output", "detail")
_EXPECTED_VALUES = ("equals", "subset", "reference")
_OTHER_CHECK_TEXTS = ("arguments", "path", "calls", "never_calls", "order", "criterion")


def redact_with_id(trace: Trace, redactor: Redactor) -> Trace:
    """Incidents name a trace by its id, so one that loses what made it distinct gains a digest of the execution."""
    safe = redact_trace(trace, redactor)
    if redactor.is_clean(trace.trace_id):
        return safe
    id = redactor.value({"trace_id": trace.trace_id})["trace_id"]
    if id and without_numbers(id) != id:
        id = f"{without_numbers(id)}~{digest([safe.entrypoint, safe.input, safe.actual, safe.error, safe.steps], 8)}"
    return safe.model_copy(update={"trace_id": id})


def redact_trace(trace: Trace, redactor: Redactor) -> Trace:
    """The trace as one record, with everything redacted but its id, which no pack holds."""
    # What a case's id covers comes first, so that its numbers do not depend on the recording.
    asked = {name: getattr(trace, name) for name in ("entrypoint", "input", "input_messages", "expected")}
    happened = {name: getattr(trace, name) for name in ("actual", "error", "tags", "unchecked")}
    values = [*asked.values(), *map(_check_texts, trace.checks), *happened.values(), *step_texts(trace.steps)]
    if redactor.is_clean(values):
        return trace
    record = redactor.record(*values)
    changes = {name: record.redact(value) for name, value in asked.items()}
    # This pass only numbers the checks' values, in an order that does not depend on how the checks are listed.
    for check in sorted(trace.checks, key=canonical):
        record.redact(_check_texts(check))
    changes["checks"] = tuple(_redact_check(check, record) for check in trace.checks)
    changes |= {name: record.redact(value) for name, value in happened.items()}
    changes["steps"] = changed_steps(trace.steps, record.redact)
    changes["tags"] = sorted(set(map(without_numbers, changes["tags"])))
    for name in ("input_messages", "tags", "unchecked"):
        changes[name] = tuple(changes[name])
    return trace.model_copy(update=changes)


def step_texts(steps: Sequence[Step]) -> list[Any]:
    return [{name: getattr(step, name) for name in _STEP_TEXTS} for step in steps]


def changed_steps(steps: Sequence[Step], change: Callable[[Any], Any]) -> tuple[Step, ...]:
    pairs = zip(steps, step_texts(steps), strict=True)
    return tuple(step.model_copy(update=change(texts)) for step, texts in pairs)


def require_comparable(incident: Incident, redactor: Redactor) -> None:
    """Refuse a real value in an incident whose trace has placeholders, since any or none of them may be that value."""
    kinds = {kind_of(placeholder) for placeholder in placeholders_of(incident.named) if is_numbered(placeholder)}
    if not kinds:
        return
    reported = incident.trace
    values = [reported.input, reported.expected, *map(_check_texts, reported.checks)]
    record = redactor.record(*values)
    for value in values:
        record.redact(value)
    clashing = kinds.intersection(map(kind_of, record.placeholders.handed_out()))
    if clashing:
        kind = min(clashing)
        cause = f"an incident has a real value of the kind `{kind}`, and its trace has only placeholders to match it to"
        remedy = f"Write the trace's placeholder, such as `[redacted-{kind}-1]`, or list the value under `allow`"
        raise EvalgateError(cause, remedy, incident.file, incident.line)


def has_placeholder(value: Any) -> bool:
    return b"[redacted-" in canonical(value)


def placeholders_as_words(value: Any) -> Any:
    """The value with each placeholder as one word, such as `<email1>`.

    As written, any two placeholders share most of their words, and in a pattern one is a class of characters.
    """

    def as_word(placeholder: re.Match[str]) -> str:
        return "<{}>".format("".join(placeholder[0][1:-1].split("-")[1:]))

    return json.loads(re.sub(PLACEHOLDER, as_word, canonical(value).decode()))


def _check_texts(check: Check) -> dict[str, Any]:
    """Its fields that can hold a secret. An expected value stands under its path, which may be what makes it one."""
    texts = {}
    for name, value in check.written_fields().items():
        if name in _EXPECTED_VALUES:
            for key in reversed(_path_keys(check)):
                value = {key: value}
            texts[name] = value
        elif name in _OTHER_CHECK_TEXTS:
            texts[name] = value
    return texts


def _redact_check(check: Check, record: Record) -> Check:
    changes = record.redact(_check_texts(check))
    for name in changes.keys() & _EXPECTED_VALUES:
        # Take the value out from under its path again.
        for _ in _path_keys(check):
            [changes[name]] = changes[name].values()
    return check.model_copy(update=changes)


def _path_keys(check: Check) -> list[str]:
    """A pattern is not the value that stands at its path."""
    path = check.path if check.path and check.scorer != "regex" else ""
    return [key for key in path.split(".") if key and not key.isdecimal()]
