"""Steps, checks and outcomes, as people write them in traces, incidents and a replay's answers."""

from typing import Any, ClassVar

import msgspec

from evalgate.errors import EvalgateError, suggest
from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.source import Record, Source
from evalgate.files.struct_rows import to_row
from evalgate.model.trace import CHECK_KINDS, UNNAMED_STEP, Check, Step, embedded_json
from evalgate.text import quote

PASSED = ("passed", "ok", "success", "pass", "succeeded", "successful", "completed", "done", "true")
FAILED = ("failed", "error", "fail", "failure", "errored", "exception", "timeout", "timed_out", "crashed", "false")
_UNDECIDED = ("unknown", "unset", "skipped", "cancelled", "canceled", "pending", "running")
_PLAIN_STEP = frozenset({"index", "op", "input", "output", "status", "detail"})


class _StepFields(msgspec.Struct):
    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("name", "tool", "tool_name", "function"), "op"),
        **dict.fromkeys(("arguments", "args", "parameters", "params", "tool_input"), "input"),
        "result": "output",
    }

    op: str = UNNAMED_STEP
    input: Any = None
    output: Any = None
    status: Any = None
    detail: Any = None
    error: Any = None
    recorded: bool = False


def read_steps(source: Source, given: Any, line: int | None = None) -> tuple[Step, ...]:
    """A list of steps, or of bare tool names."""
    given = embedded_json(given)
    if not isinstance(given, list | tuple) or not all(isinstance(step, dict | str) for step in given):
        raise source.error(f"`steps` is {quote(given)}", 'Write a list of {"op": NAME, "input": ...}', line)
    if all(isinstance(step, dict) and step.keys() <= _PLAIN_STEP for step in given):
        try:
            return msgspec.convert(given, tuple[Step, ...])
        except msgspec.ValidationError:
            pass
    return tuple(Step(step) if isinstance(step, str) else _step(source, step, line) for step in given)


def _step(source: Source, record: Record, line: Any) -> Step:
    if isinstance(record.get("function"), dict):
        record = record | {"function": None} | record["function"]
    fields = to_row(source, line, {"op": None} | record, _StepFields)
    error = values.to_error(fields.error)
    failed = error or says_failed(source, fields.status, "status", line)
    given = embedded_json(fields.input) if "arguments" in record else fields.input
    detail = values.to_error(fields.detail) or error
    return Step(fields.op, given, fields.output, "error" if failed else "ok", detail, fields.recorded)


def read_checks(source: Source, given: Any, line: int) -> tuple[Check, ...]:
    """One check, or a list of them."""
    given = embedded_json(given)
    try:
        return tuple(map(_check, given if isinstance(given, list) else [given]))
    except EvalgateError as error:
        raise source.error(error.cause, error.remedy, line) from None


def _check(given: Any) -> Check:
    for key in given if isinstance(given, dict) else ():
        if key not in Check.__struct_fields__:
            raise EvalgateError(f"a check has the unknown key {quote(key)}", suggest(key, Check.__struct_fields__))
    try:
        check = msgspec.convert(given, Check, strict=False)
    except msgspec.ValidationError as error:
        remedy = "Write an object with one of " + ", ".join(CHECK_KINDS)
        raise EvalgateError(f"the check {quote(given)} is invalid ({error})", remedy) from None
    if check.scorer:
        from evalgate.score.scorers import choose, score_pair

        if choose([check.scorer])[check.scorer].needs_reference and not check.reference:
            raise EvalgateError(f"the scorer {quote(check.scorer)} has nothing to compare with", "Add `reference`")
        # A reference that the scorer cannot use should stop the compile, which knows the line, and not a replay.
        score_pair("", check.reference, [check.scorer])
    return check


def says_failed(source: Source, given: Any, name: str, line: int) -> bool | None:
    if given is None or values.is_blank(given) or (word := field_name(str(given))) in _UNDECIDED:
        return None
    if word not in PASSED and word not in FAILED:
        raise source.error(f"`{name}` is {quote(given)}", suggest(word, (*PASSED[:2], *FAILED[:2])), line)
    return word in FAILED
