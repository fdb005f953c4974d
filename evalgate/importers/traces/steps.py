"""Steps, as people write them in traces, incidents and a replay's answers."""

from contextlib import suppress
from typing import Any, ClassVar

from pydantic import ValidationError

from evalgate.files import values
from evalgate.files.rows import to_row
from evalgate.files.source import Record, Source
from evalgate.importers.traces.outcome import word_says_failed
from evalgate.model.json_values import embedded_json
from evalgate.model.trace import UNNAMED_STEP, Step
from evalgate.text import quote
from evalgate.validation import RowModel

# What `ingest` writes of a step, and EvalOrigin's `index`.
_STORED_KEYS = frozenset({"index", "op", "input", "output", "status", "detail"})


class _StepFields(RowModel):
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


def read_steps(source: Source, written: Any, line: int | None = None) -> tuple[Step, ...]:
    """A list of steps, or of bare tool names."""
    steps = embedded_json(written)
    if not isinstance(steps, list | tuple) or not all(isinstance(step, dict | str) for step in steps):
        raise source.error(f"`steps` is {quote(steps)}", 'Write a list of {"op": NAME, "input": ...}', line)
    # Stored steps are taken word for word, so that an ingested file compiles to the same pack as its dump.
    if all(isinstance(step, dict) and step.keys() <= _STORED_KEYS for step in steps):
        with suppress(ValidationError):
            return tuple(map(Step.model_validate, steps))
    return tuple(_step(source, step, line) for step in steps)


def _step(source: Source, written: Record | str, line: Any) -> Step:
    if isinstance(written, str):
        return Step(op=written)
    if isinstance(written.get("function"), dict):
        written = written | {"function": None} | written["function"]
    fields = to_row(source, line, written, _StepFields)
    error = values.to_error(fields.error)
    failed = error or word_says_failed(source, fields.status, "status", line)
    return Step(
        op=fields.op,
        # OpenAI's `arguments` are JSON text.
        input=embedded_json(fields.input) if "arguments" in written else fields.input,
        output=fields.output,
        status="error" if failed else "ok",
        detail=values.to_error(fields.detail) or error,
        recorded=fields.recorded,
    )
