"""Traces and incidents written one a record: ours, EvalOrigin's, and chat transcripts."""

from collections.abc import Collection, Iterator
from typing import Any, ClassVar

import msgspec

from evalgate.errors import suggest
from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.records import Batch
from evalgate.files.source import ABSENT, FieldMap, Record, Source, dig
from evalgate.files.struct_rows import Amount, Id, column_names, to_row, typed_batches
from evalgate.importers.traces.chat import is_message, read_conversation
from evalgate.importers.traces.steps import FAILED, PASSED, read_checks, read_steps, says_failed
from evalgate.model.row import PASS_THRESHOLD
from evalgate.model.severity import SEVERITIES
from evalgate.model.trace import (
    DEFAULT_ENTRYPOINT,
    GOLDEN,
    Incident,
    Trace,
    embedded_json,
    plain_id,
    same_output,
    unretried_error,
)
from evalgate.text import quote, quote_some

TRANSCRIPT_KEYS = ("messages", "traj", "trajectory", "history", "conversation", "conversations", "transcript")
WRAPPER_KEYS = ("incidents", "traces")
_SCORE_KEYS = ("score", "reward")
_VERDICT_KEYS = ("passed", "success", "is_correct")
_NOT_FAILED = (None, *PASSED)


class Fields(msgspec.Struct, gc=False):
    """Everything that a trace or an incident may say, as written."""

    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys(TRANSCRIPT_KEYS, "messages"),
        **dict.fromkeys(_SCORE_KEYS, "score"),
        **dict.fromkeys(_VERDICT_KEYS, "passed"),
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
    passed: Any = None
    tags: tuple[str, ...] = ()
    input: Any = None
    expected: Any = None
    checks: Any = None
    actual: Any = None
    error: Any = None
    steps: Any = None
    messages: Any = None
    latency: Amount | None = None


class RecordReader:
    """Reads one source. `fail_below` is the score under which a trace has failed, where scores are not 0 to 1."""

    def __init__(self, source: Source, fail_below: float | None = None) -> None:
        self.source, self.fail_below = source.unmapped(), fail_below
        self.mapping = source.fields
        mapped = source.fields.paths.keys()
        self.score_chosen = fail_below is not None or not mapped.isdisjoint(_SCORE_KEYS)
        self.score_decides = self.score_chosen or not mapped.isdisjoint(_VERDICT_KEYS)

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
        score_keys = [key for key in _SCORE_KEYS + _VERDICT_KEYS if key in keys]
        least, most = (PASS_THRESHOLD, 1) if self.fail_below is None else (self.fail_below, float("inf"))
        trusted = () if self.score_decides else PASSED
        id_keys = [key for key in ("trace_id", "id", "conversation_id", "run_id") if wanted and key in keys]

        def healthy(record: Record) -> bool:
            status = record.get("status")
            if record.get("outcome") not in _NOT_FAILED or status not in _NOT_FAILED:
                return False
            known = status is not None
            for key in score_keys:
                if (score := record.get(key)) is not None:
                    if score is False or not (isinstance(score, (int, float)) and least <= score <= most):
                        return False
                    known = True
            return known

        return [
            index
            for index, record in enumerate(records)
            if not (record.get("outcome") in trusted or healthy(record))
            or record.get("error")
            or ("tags" in record and GOLDEN in str(record["tags"]).lower())
            or (id_keys and any(plain_id(str(record.get(key)).strip()) in wanted for key in id_keys))
        ]

    def trace(self, fields: Fields, line: int, base: Trace | None = None) -> Trace:
        """What `fields` leave unsaid comes from `base`, or from their transcript."""
        if base is None and (talk := read_conversation(fields.messages)).message_count:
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
            checks=read_checks(self.source, fields.checks, line) if fields.checks else known.checks,
            actual=known.actual if fields.actual is None else fields.actual,
            error=values.to_error(fields.error) or known.error,
            steps=read_steps(self.source, fields.steps, line) if fields.steps else known.steps,
            latency=known.latency if fields.latency is None else fields.latency,
        )
        if self._failed(fields, trace, base, line):
            trace.outcome = "failed"
        return trace

    def _failed(self, fields: Fields, trace: Trace, base: Trace | None, line: int) -> bool:
        outcome = says_failed(self.source, fields.outcome, "outcome", line)
        if outcome or (outcome is False and not self.score_decides):
            return outcome
        # A healthy `status` only says that the call completed, and so a score can overrule it.
        status = "" if outcome is False or fields.status is None else field_name(str(fields.status))
        low = self.is_low(fields.score, line)
        if low is None or (not self.score_chosen and str(fields.passed).lower() in values.BOOLEANS):
            low = self.is_low(fields.passed, line)
        if low or status in FAILED or (len(status) == 3 and status.isdecimal() and status >= "500"):
            return True
        if low is False or outcome is False or status in PASSED:
            return outcome is None and trace.error is not None
        if base is not None or trace.error is not None:
            return trace.error is not None or (base is not None and base.failed)
        if trace.expected is not None and trace.actual is not None and not same_output(trace.expected, trace.actual):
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
        only_named = inner.keys() <= {"trace_id", "entrypoint"}
        named = (*fields.trace_ids, fields.trace_id, written.trace_id if only_named else None)
        return Incident(
            incident_id=incident_id,
            title=fields.title,
            severity=severity,
            trace=trace,
            trace_ids=tuple(sorted({plain_id(name) for name in named if name})),
            file=self.source.name,
            line=line,
        )


_BLANK = Trace(entrypoint=DEFAULT_ENTRYPOINT, outcome="passed")
COLUMNS = column_names(Fields)


def is_incident(record: Record) -> bool:
    keys = {field_name(str(key)).replace("_", "") for key in record}
    return "incidentid" in keys or ("severity" in keys and not keys.isdisjoint(("title", "trace")))


def is_transcript(record: Record) -> bool:
    return is_message(record) or any(isinstance(record.get(key), list) for key in TRANSCRIPT_KEYS)


def wraps_traces(record: Record) -> bool:
    return any(isinstance(record.get(key), list) for key in WRAPPER_KEYS) and "entrypoint" not in record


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


def _is_incident(fields: Fields) -> bool:
    """Without a title, a severity makes an incident only if it is no log level and nothing says how a trace ended."""
    if fields.incident_id or isinstance(fields.trace, dict):
        return True
    if not fields.severity or fields.title or fields.trace:
        return bool(fields.severity)
    undecided = fields.outcome is None and fields.score is None and fields.passed is None
    return undecided and field_name(str(fields.severity)) in ("critical", "high", "medium", "low")


def _says_what_happened(fields: Fields) -> bool:
    return any(
        said is not None for said in (fields.outcome, fields.entrypoint, fields.input, fields.steps, fields.messages)
    )
