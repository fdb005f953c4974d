"""Traces and incidents written one a record: ours, EvalOrigin's, and chat transcripts."""

from collections.abc import Collection, Iterator
from typing import Any

from evalgate.errors import suggest
from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.records import Batch
from evalgate.files.rows import to_row, to_rows
from evalgate.files.source import Record, Source
from evalgate.importers.traces.expectations import read_checks, unchecked_keys
from evalgate.importers.traces.fields import Fields, Summary
from evalgate.importers.traces.layout import record_batches
from evalgate.importers.traces.outcome import FailureRule
from evalgate.importers.traces.steps import read_steps
from evalgate.importers.traces.transcript import stated_messages, transcript_trace
from evalgate.model.severity import SEVERITIES, Severity
from evalgate.model.trace import DEFAULT_ENTRYPOINT, GOLDEN, Incident, Trace, plain_id
from evalgate.text import quote, quote_some


class RecordReader:
    """Reads one source. `has_traces` says afterwards whether it held anything but incidents."""

    def __init__(self, source: Source, fail_below: float | None) -> None:
        self.source = source
        self.has_traces = False
        self._rule = FailureRule(source, fail_below)
        self._blank = Trace(entrypoint=DEFAULT_ENTRYPOINT, outcome="passed")

    def read(self, wanted: Collection[str] | None) -> Iterator[Trace | Incident]:
        """Traces that say that they passed are left out, unless they are golden or `wanted`. None wants them all."""
        for batch, only_incidents in record_batches(self.source):
            if wanted is not None and not only_incidents:
                batch = self._worth_reading(batch, wanted)
            rows = to_rows(self.source, batch, Fields)
            for line, record, fields in zip(batch.lines, batch.records, rows, strict=True):
                fields.read_cells(batch.from_table)
                if only_incidents or _is_incident(fields):
                    yield self._incident(record, fields, line)
                else:
                    self._require_trace(record, fields, line)
                    self.has_traces = True
                    if unchecked := unchecked_keys(self.source, record):
                        fields.unchecked = tuple(unchecked)
                    yield self._trace(fields, line)

    def amended(self, trace: Trace, record: Record, line: int) -> Trace:
        """The trace, with what the record says in place of its own."""
        return self._trace(to_row(self.source, line, record, Fields), line, trace)

    def marks_a_trace(self, record: Record, line: int) -> bool:
        """Whether amending a healthy trace with the record would make it a failure or golden."""
        trace = self.amended(self._blank, record, line)
        return trace.failed or trace.golden

    def _worth_reading(self, batch: Batch, wanted: Collection[str]) -> Batch:
        """The batch without its healthy records, which are most of a dump."""
        lines, records = [], []
        summaries = to_rows(self.source, batch, Summary)
        for line, record, summary in zip(batch.lines, batch.records, summaries, strict=True):
            if _may_be_kept_anyway(summary, wanted) or not self._rule.surely_passed(summary, line):
                lines.append(line)
                records.append(record)
            else:
                self.has_traces = True
        return Batch(lines, records, batch.from_table)

    def _require_trace(self, record: Record, fields: Fields, line: int) -> None:
        for value in (
            fields.outcome,
            fields.entrypoint,
            fields.input,
            fields.steps,
            fields.messages,
            fields.input_messages,
        ):
            if value is not None:
                return
        present = quote_some(list(record), 8) or "no fields"
        remedy = "Give it `input`, `steps` or `messages`, or name the field with `--map input=FIELD`"
        raise self.source.error(f"a record is no trace or incident (it has {present})", remedy, line)

    def _trace(self, fields: Fields, line: int, base: Trace | None = None) -> Trace:
        """The trace of a record. What it leaves unsaid comes from `base`, or else from its transcript."""
        if base is None and fields.messages:
            base = transcript_trace(self.source, fields, line)
        unsaid = base or self._blank
        checks = read_checks(self.source, fields, line) if fields.checks or fields.criteria else ()
        trace = Trace(
            trace_id=fields.trace_id or fields.id or unsaid.trace_id,
            entrypoint=fields.entrypoint or unsaid.entrypoint,
            outcome="passed",
            tags=tuple(sorted({*fields.tags, *unsaid.tags})),
            input=_unless_null(fields.input, unsaid.input),
            input_messages=stated_messages(self.source, fields, line) or unsaid.input_messages,
            expected=_unless_null(fields.expected, unsaid.expected),
            checks=checks or unsaid.checks,
            unchecked=fields.unchecked,
            actual=_unless_null(fields.actual, unsaid.actual),
            error=values.to_error(fields.error) or unsaid.error,
            steps=read_steps(self.source, fields.steps, line) if fields.steps else unsaid.steps,
            latency=_unless_null(fields.latency, unsaid.latency),
        )
        if self._rule.failed(fields, trace, base, line):
            trace.outcome = "failed"
        return trace

    def _incident(self, record: Record, fields: Fields, line: int) -> Incident:
        severity = self._severity(fields.severity, line)
        inner = self._inner_trace(fields.trace, line)
        self._refuse_unchecked(unchecked_keys(self.source, record), line)
        inner_fields = to_row(self.source, line, inner, Fields)
        self._refuse_unchecked(unchecked_keys(self.source, inner), line)
        fields.outcome = inner_fields.outcome = "failed"
        base = self._trace(inner_fields, line) if inner else None
        trace_ids = [*fields.trace_ids, fields.trace_id]
        # With nothing more in it, the inner trace refers to one among the inputs.
        if inner.keys() <= {"trace_id", "entrypoint"}:
            trace_ids.append(inner_fields.trace_id)
        return Incident(
            incident_id=fields.incident_id or fields.id,
            title=fields.title,
            severity=severity,
            trace=self._trace(fields, line, base),
            trace_ids=tuple(sorted({plain_id(trace_id) for trace_id in trace_ids if trace_id})),
            file=self.source.name,
            line=line,
        )

    def _refuse_unchecked(self, keys: list[str], line: int) -> None:
        if keys:
            cause = f"an incident has {quote_some(keys)}, which looks like an expectation and would not be checked"
            remedy = (
                "Write it under `criteria` as words for a judge, or as `expected` or `checks`; or move it under `notes`"
            )
            raise self.source.error(cause, remedy, line)

    def _severity(self, written: Any, line: int) -> Severity:
        severity = "medium" if values.is_blank(written) else field_name(str(written))
        if severity not in SEVERITIES:
            raise self.source.error(f"`severity` is {quote(written)}", suggest(severity, SEVERITIES), line)
        return severity

    def _inner_trace(self, written: Any, line: int) -> Record:
        """An incident's `trace` as a record, also where it is only an id."""
        if isinstance(written, str | int):
            return {"trace_id": written}
        if written and not isinstance(written, dict):
            raise self.source.error("an incident's `trace` is not an object", "Write one trace, or its id", line)
        return written or {}


def _unless_null(value: Any, default: Any) -> Any:
    return default if value is None else value


def _may_be_kept_anyway(summary: Summary, wanted: Collection[str]) -> bool:
    """Whether a record may be an incident, golden or wanted, and so be kept even if it passed."""
    if summary.incident_id is not None or summary.severity is not None or summary.trace is not None:
        return True
    if summary.tags and GOLDEN in str(summary.tags).lower():
        return True
    return bool(wanted) and (_is_among(summary.trace_id, wanted) or _is_among(summary.id, wanted))


def _is_among(written_id: Any, wanted: Collection[str]) -> bool:
    try:
        text = values.to_text(written_id)
    except ValueError:
        return False
    return plain_id(text.strip()) in wanted


def _is_incident(fields: Fields) -> bool:
    if fields.incident_id or isinstance(fields.trace, dict):
        return True
    if not fields.severity:
        return False
    if fields.title or fields.trace:
        return True
    # A severity alone may be a log level, or belong to a trace that says how it ended.
    is_judged = fields.outcome is not None or fields.score is not None or fields.passed is not None
    return not is_judged and field_name(str(fields.severity)) in ("critical", "high", "medium", "low")
