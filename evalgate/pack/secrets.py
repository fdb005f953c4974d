"""Redaction of traces, which leaves their structure alone and keeps checks in step with outputs."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from evalgate.files.write import canonical
from evalgate.model.trace import Check, Step, Trace
from evalgate.redact import PLACEHOLDER, Redactor


def redact_with_id(trace: Trace, redactor: Redactor) -> Trace:
    return replace(redact_trace(trace, redactor), trace_id=_under("trace_id", trace.trace_id, redactor))


def redact_trace(trace: Trace, redactor: Redactor) -> Trace:
    """All but its id, which no pack holds."""
    named = [trace.entrypoint, trace.tags, trace.error, trace.steps]
    if not trace.checks and redactor.is_clean([trace.input, trace.expected, trace.actual, *named]):
        return trace
    return replace(
        trace,
        entrypoint=redactor.value(trace.entrypoint),
        tags=tuple(sorted(map(redactor.value, trace.tags))),
        input=redactor.value(trace.input),
        expected=redactor.value(trace.expected),
        checks=tuple(_redact_check(check, redactor) for check in trace.checks),
        actual=redactor.value(trace.actual),
        error=redactor.value(trace.error),
        steps=redact_steps(trace.steps, redactor),
    )


def redact_steps(steps: Sequence[Step], redactor: Redactor) -> tuple[Step, ...]:
    def redacted(step: Step) -> Step:
        op, given, output, detail = redactor.value([step.op, step.input, step.output, step.detail])
        return Step(op, given, output, step.status, detail, step.recorded)

    return tuple(steps if redactor.is_clean(steps) else map(redacted, steps))


def has_placeholder(value: Any) -> bool:
    return b"[redacted-" in canonical(value)


def placeholders_as_words(value: Any) -> Any:
    """As written, any two placeholders share most of their words, and in a pattern one is a class of characters."""
    written = re.sub(PLACEHOLDER, lambda found: f"<{found[0].rpartition('-')[2][:-1]}>", canonical(value).decode())
    return msgspec.json.decode(written)


def _redact_check(check: Check, redactor: Redactor) -> Check:
    # The keys under which the output holds a value may be what makes it secret. A pattern is no such value.
    path = "" if check.scorer == "regex" else check.path or ""
    changes: dict[str, Any] = {
        name: _under(path, getattr(check, name), redactor) for name in ("equals", "subset", "reference")
    }
    changes |= {
        name: redactor.value(getattr(check, name)) for name in ("arguments", "path", "calls", "never_calls", "order")
    }
    return replace(check, **changes)


def _under(path: str, value: Any, redactor: Redactor) -> Any:
    if value is msgspec.UNSET:
        return value
    keys = [key for key in path.split(".") if not key.isdecimal()]
    for key in reversed(keys):
        value = {key: value}
    value = redactor.value(value)
    for _ in keys:
        [value] = value.values()
    return value
