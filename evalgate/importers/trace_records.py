"""Traces and incidents written one a record: ours, EvalOrigin's, and chat transcripts."""

from collections.abc import Collection, Iterator
from typing import Any, ClassVar

import msgspec

from evalgate.errors import EvalgateError, suggest
from evalgate.files import values
from evalgate.files.records import Batch, field_name
from evalgate.files.rows import Amount, Id, column_names, to_row, typed_batches
from evalgate.files.source import ABSENT, FieldMap, Record, Source, dig
from evalgate.files.write import canonical
from evalgate.importers.chat import find_messages, read_conversation
from evalgate.run import PASS_THRESHOLD
from evalgate.text import quote, quote_some
from evalgate.trace import (
    CHECK_KINDS,
    DEFAULT_ENTRYPOINT,
    GOLDEN,
    SEVERITIES,
    Check,
    Incident,
    Step,
    Trace,
    embedded_json,
    plain_id,
    same_json,
    unretried_error,
)

TRANSCRIPT_KEYS = ("messages", "traj", "trajectory", "history", "conversation", "conversations", "transcript")
_SCORE_KEYS = ("score", "reward", "passed", "success", "is_correct")
_PASSED = ("passed", "ok", "success", "pass", "succeeded", "successful", "completed", "done", "true")
_FAILED = ("failed", "error", "fail", "failure", "errored", "exception", "timeout", "timed_out", "crashed", "false")
_NOT_FAILED = (None, *_PASSED)
_UNDECIDED = ("unknown", "unset", "skipped", "cancelled", "canceled", "pending", "running")
_PLAIN_STEP = frozenset({"index", "op", "input", "output", "status", "detail"})


class Fields(msgspec.Struct, gc=False):
    """Everything that a trace or an incident may say, as written."""

    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys(TRANSCRIPT_KEYS, "messages"),
        **dict.fromkeys(_SCORE_KEYS, "score"),
        **dict.fromkeys(("given", "inputs", "question", "prompt", "query"), "input"),
        **dict.fromkeys(("expect", "expected_output", "reference", "ground_truth"), "expected"),
        **dict.fromkeys(("output", "outputs", "actual_output", "response"), "actual"),
        **dict.fromkeys(("conversation_id", "run_id"), "id"),
        "entry_point": "entrypoint",
        "check": "checks",
    }

    incident_id: Id | None = None
    title: str | None = None
    severity: Any = None
    trace: Any = None
    trace_ids: tuple[str, ...] = ()
    trace_id: Id | None = None
    id: Id | None = None
    entrypoint: Id | None = None
    outcome: Any = None
    status: Any = None
    score: Any = None
    tags: tuple[str, ...] = ()
    input: Any = None
    expected: Any = None
    checks: Any = None
    actual: Any = None
    error: Any = None
    steps: Any = None
    messages: Any = None
    latency: Amount | None = None


class _StepFields(msgspec.Struct):
    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("name", "tool", "tool_name"), "op"),
        **dict.fromkeys(("arguments", "args"), "input"),
        "result": "output",
    }

    op: str = "step"
    input: Any = None
    output: Any = None
    status: Any = None
    detail: Any = None
    error: Any = None
    recorded: bool = False


class RecordReader:
    """Reads one source. `fail_below` is the score under which a trace has failed, where scores are not 0 to 1."""

    def __init__(self, source: Source, fail_below: float | None = None) -> None:
        self.source, self.fail_below = source.unmapped(), fail_below
        self.mapping = source.fields
        self.score_decides = fail_below is not None or not source.fields.paths.keys().isdisjoint(_SCORE_KEYS)

    def read(
        self, batch: Batch, wanted: Collection[str] | None, *, all_incidents: bool = False
    ) -> Iterator[Trace | Incident]:
        """Plainly healthy traces are passed over unless their id is `wanted`. None wants them all."""
        if self.mapping.paths:
            batch = batch._replace(records=[record | mapped_fields(self.mapping, record) for record in batch.records])
        if wanted is not None and not batch.from_table and not all_incidents:
            kept = self._worth_reading(batch.records, wanted)
            batch = Batch([batch.lines[index] for index in kept], [batch.records[index] for index in kept])
        for lines, rows in typed_batches(self.source, [batch], Fields) if batch.records else ():
            for index, (line, fields) in enumerate(zip(lines, rows, strict=True)):
                for name in ("input", "expected", "checks", "actual", "error", "outcome", "steps", "severity", "trace"):
                    # A data frame's empty cell is NaN.
                    if (value := getattr(fields, name)) != value:
                        setattr(fields, name, None)
                    elif batch.from_table:
                        setattr(fields, name, embedded_json(value))
                if all_incidents or _is_incident(fields):
                    yield self._incident(fields, line)
                elif _says_what_happened(fields):
                    yield self.trace(fields, line)
                else:
                    present = quote_some(list(batch.records[min(index, len(batch.records) - 1)]), 8) or "no fields"
                    remedy = "Give it `input`, `steps` or `messages`, or name the field with `--map input=FIELD`"
                    raise self.source.error(f"a record is no trace or incident (it has {present})", remedy, line)

    def _worth_reading(self, records: list[Record], wanted: Collection[str]) -> Collection[int]:
        """Most of a dump is healthy, and is told so here without being converted."""
        keys = set().union(*records)
        if not keys.isdisjoint(("incident_id", "severity", "trace")) or any(
            key != field_name(str(key)) for key in keys
        ):
            return range(len(records))
        score_key = next((key for key in _SCORE_KEYS if key in keys), "score")
        least, most = (PASS_THRESHOLD, 1) if self.fail_below is None else (self.fail_below, float("inf"))
        trusted = () if self.score_decides else _PASSED
        id_keys = [key for key in ("trace_id", "id", "conversation_id", "run_id") if wanted and key in keys]

        def healthy(record: Record) -> bool:
            status, score = record.get("status"), record.get(score_key)
            if record.get("outcome") not in _NOT_FAILED or status not in _NOT_FAILED:
                return False
            return status is not None if score is None else isinstance(score, (int, float)) and least <= score <= most

        return [
            index
            for index, record in enumerate(records)
            if not (record.get("outcome") in trusted or healthy(record))
            or record.get("error")
            or ("tags" in record and GOLDEN in str(record["tags"]).lower())
            or (id_keys and any(plain_id(_text(record.get(key)).strip()) in wanted for key in id_keys))
        ]

    def trace(self, fields: Fields, line: int, base: Trace | None = None) -> Trace:
        """What `fields` leave unsaid comes from `base`, or from their transcript."""
        if base is None and (messages := find_messages(fields.messages)):
            talk = read_conversation(messages)
            last = talk.steps[-1] if talk.steps and talk.answer is None else None
            base = Trace(
                entrypoint=DEFAULT_ENTRYPOINT,
                outcome="failed" if last and last.status == "error" else "passed",
                input=talk.user_turns,
                actual=talk.answer,
                steps=tuple(talk.steps),
            )
        elif base is None and fields.messages and fields.input is None:
            raise self.source.error("a transcript has no messages", "Write each as `role` and `content`", line)
        known = base or _BLANK
        trace = Trace(
            trace_id=fields.trace_id or fields.id or known.trace_id,
            entrypoint=fields.entrypoint or known.entrypoint,
            outcome="passed",
            tags=tuple(sorted({*fields.tags, *known.tags})),
            input=known.input if fields.input is None else fields.input,
            expected=known.expected if fields.expected is None else fields.expected,
            checks=self._checks(fields.checks, line) if fields.checks else known.checks,
            actual=known.actual if fields.actual is None else fields.actual,
            error=_text(fields.error) if fields.error and not values.is_blank(fields.error) else known.error,
            steps=read_steps(self.source, fields.steps, line) if fields.steps else known.steps,
            latency=known.latency if fields.latency is None else fields.latency,
        )
        if self._failed(fields, trace, base, line):
            trace.outcome = "failed"
        return trace

    def _failed(self, fields: Fields, trace: Trace, base: Trace | None, line: int) -> bool:
        outcome = _says_failed(self.source, fields.outcome, "outcome", line)
        if outcome or (outcome is False and not self.score_decides):
            return outcome
        # A healthy `status` only says that the call completed, and so a score can overrule it.
        status = "" if outcome is False or fields.status is None else field_name(str(fields.status))
        low = self.is_low(fields.score, line)
        if low or status in _FAILED:
            return True
        if low is False or outcome is False or status in _PASSED:
            return outcome is None and trace.error is not None
        if base is not None or trace.error is not None:
            return trace.error is not None or (base is not None and base.failed)
        if trace.expected is not None and trace.actual is not None and not same_json(trace.expected, trace.actual):
            return True
        return unretried_error(trace.steps) is not None

    def is_low(self, score: Any, line: int) -> bool | None:
        if values.is_blank(score) or score != score:
            return None
        word = str(score).strip().lower()
        if word.isalpha() and word in values.BOOLEANS:
            return not values.BOOLEANS[word]
        try:
            number = values.to_number(score)
        except ValueError as expected:
            raise self.source.error(f"a trace's score is {quote(score)}", f"Write {expected}", line) from None
        if self.fail_below is None and number > 1:
            remedy = "Say where failure starts on this scale with `--fail-below SCORE`"
            raise self.source.error(f"a trace's score is {quote(score)}, which is above 1", remedy, line)
        return number < (PASS_THRESHOLD if self.fail_below is None else self.fail_below)

    def _incident(self, fields: Fields, line: int) -> Incident:
        severity = "medium" if values.is_blank(fields.severity) else field_name(str(fields.severity))
        if severity not in SEVERITIES:
            raise self.source.error(f"`severity` is {quote(fields.severity)}", suggest(severity, SEVERITIES), line)
        inner = {"trace_id": fields.trace} if isinstance(fields.trace, str | int) else fields.trace or {}
        if not isinstance(inner, dict):
            raise self.source.error("an incident's `trace` is not an object", "Write one trace, or its id", line)
        written = to_row(self.source, line, inner, Fields)
        incident_id = fields.incident_id or fields.id
        for said in (fields, written):
            said.outcome = "failed"
        trace = self.trace(fields, line, self.trace(written, line) if inner else None)
        named = (*fields.trace_ids, fields.trace_id, written.trace_id if inner.keys() == {"trace_id"} else None)
        return Incident(
            incident_id=incident_id,
            title=fields.title,
            severity=severity,
            trace=trace,
            trace_ids=tuple(sorted({plain_id(name) for name in named if name})),
            file=self.source.name,
            line=line,
        )

    def _checks(self, given: Any, line: int) -> tuple[Check, ...]:
        given = embedded_json(given)
        try:
            checks = [_check(member) for member in (given if isinstance(given, list) else [given])]
        except EvalgateError as error:
            raise self.source.error(error.cause, error.remedy, line) from None
        return tuple(checks)


_BLANK = Trace(entrypoint=DEFAULT_ENTRYPOINT, outcome="passed")
COLUMNS = column_names(Fields)


def mapped_fields(mapping: FieldMap, record: Record) -> Record:
    """What `--map` finds in one record or span. A path may lead into JSON text, as attributes often hold it."""
    found = {}
    for name, path in mapping.paths.items():
        if (value := dig(record, path)) is ABSENT and "." in path:
            value = dig({key: embedded_json(text) for key, text in record.items() if path.startswith(key)}, path)
        if value is not ABSENT:
            mapping.found.add(name)
            if value is not None:
                found[name] = value
    return found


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
        record = record | record["function"]
    fields = to_row(source, line, {"op": None} | record, _StepFields)
    failed = fields.error or _says_failed(source, fields.status, "status", line)
    detail = fields.detail or fields.error
    given = embedded_json(fields.input) if "arguments" in record else fields.input
    status: Any = "error" if failed else "ok"
    return Step(fields.op, given, fields.output, status, _text(detail) if detail else None, fields.recorded)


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


def _says_failed(source: Source, given: Any, name: str, line: int) -> bool | None:
    if given is None or values.is_blank(given) or (word := field_name(str(given))) in _UNDECIDED:
        return None
    if word not in _PASSED and word not in _FAILED:
        raise source.error(f"`{name}` is {quote(given)}", suggest(word, (*_PASSED[:2], *_FAILED[:2])), line)
    return word in _FAILED


def _is_incident(fields: Fields) -> bool:
    return bool(
        fields.incident_id or isinstance(fields.trace, dict) or (fields.severity and (fields.title or fields.trace))
    )


def _says_what_happened(fields: Fields) -> bool:
    return any(
        said is not None for said in (fields.outcome, fields.entrypoint, fields.input, fields.steps, fields.messages)
    )


def _text(value: Any) -> str:
    return value if isinstance(value, str) else canonical(value).decode()
