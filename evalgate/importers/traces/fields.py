"""The fields of a plain trace or incident as people write them, and how `--map` finds them."""

from typing import Any, ClassVar

from evalgate.files.source import ABSENT, FieldMap, Record, dig
from evalgate.importers.traces.recognise import FIELD_ALIASES, SUMMARY_ALIASES
from evalgate.model.json_values import embedded_json
from evalgate.validation import Amount, Id, Names, RowModel

_CELLS = (
    *("input", "input_messages", "system_prompt", "system", "expected", "checks", "criteria"),
    *("actual", "error", "outcome", "steps", "severity", "trace"),
)


class Summary(RowModel):
    """The fields that decide whether a record is worth reading. Any value fits, so a healthy record stops nothing."""

    ALIASES: ClassVar[dict[str, str]] = SUMMARY_ALIASES

    incident_id: Any = None
    severity: Any = None
    trace: Any = None
    trace_id: Any = None
    id: Any = None
    outcome: Any = None
    status: Any = None
    score: Any = None
    passed: Any = None
    error: Any = None
    tags: Any = None
    expected: Any = None
    checks: Any = None
    actual: Any = None


class Fields(Summary):
    """Everything that a trace or an incident may say."""

    ALIASES: ClassVar[dict[str, str]] = SUMMARY_ALIASES | FIELD_ALIASES

    incident_id: Id | None = None
    trace_id: Id | None = None
    id: Id | None = None
    tags: Names = ()
    title: str | None = None
    trace_ids: Names = ()
    entrypoint: Id | None = None
    input: Any = None
    input_messages: Any = None
    system_prompt: Any = None
    system: Any = None
    criteria: Any = None
    unchecked: Names = ()
    steps: Any = None
    messages: Any = None
    latency: Amount | None = None

    def read_cells(self, from_table: bool) -> None:
        """Take NaN, which is a data frame's empty cell, for null; and in a table, parse the cells that hold JSON."""
        for name in _CELLS:
            value = getattr(self, name)
            if value != value:
                setattr(self, name, None)
            elif from_table:
                setattr(self, name, embedded_json(value))


def mapped_fields(mapping: FieldMap, record: Record) -> Record:
    """What `--map` finds in one record or span. A path may lead into JSON text, as attributes often hold it."""
    mapped = {}
    for name, path in mapping.paths.items():
        value = dig(record, path)
        if value is ABSENT and "." in path:
            parsed = {key: embedded_json(text) for key, text in record.items() if path.startswith(key)}
            value = dig(parsed, path)
        if value is ABSENT:
            continue
        mapping.found.add(name)
        if value is not None:
            mapped[name] = value
    return mapped
