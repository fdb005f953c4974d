"""Redaction of traces, which leaves their structure alone and keeps checks in step with outputs."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from evalgate.redact import Redactor
from evalgate.trace import Check, Step, Trace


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


def _redact_check(check: Check, redactor: Redactor) -> Check:
    # The end of the path is the key under which the output holds the value, and may be what makes it secret.
    key = (check.path or "").rpartition(".")[2]
    changes: dict[str, Any] = {
        name: _under(key, getattr(check, name), redactor) for name in ("equals", "subset", "reference")
    }
    changes |= {
        name: redactor.value(getattr(check, name)) for name in ("arguments", "path", "calls", "never_calls", "order")
    }
    return replace(check, **changes)


def _under(key: str, value: Any, redactor: Redactor) -> Any:
    return value if value is UNSET else next(iter(redactor.value({key: value}).values()))
