"""Any trace or incident files as one stream, in memory that follows what is kept and not the size of the dump."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from evalgate.errors import EvalgateError
from evalgate.files.source import Input, Source
from evalgate.importers.detect import detect
from evalgate.importers.traces.recognise import SPAN_FORMATS
from evalgate.importers.traces.records import RecordReader
from evalgate.model.trace import GOLDEN, Incident, Trace, plain_id
from evalgate.text import quote_some

Inputs = Input | Iterable[Input]


class Marks(NamedTuple):
    """What the user knows and the traces do not show: ids that failed, ids to pin, and the lowest passing score."""

    failed: Collection[str] = ()
    golden: Collection[str] = ()
    fail_below: float | None = None


NO_MARKS = Marks()


def sources_of(inputs: Inputs) -> list[Source]:
    """One input, several, or a list of records."""
    if isinstance(inputs, str | os.PathLike | Source):
        return [Source.of(inputs)]
    members: list[Any] = list(inputs)
    if members and isinstance(members[0], dict):
        return [Source.of(members)]
    return [Source.of(member) for member in members]


def read_traces(inputs: Inputs, marks: Marks = NO_MARKS, *, everything: bool = False) -> Iterator[Trace | Incident]:
    """The failing and golden traces, or `everything`; then the incidents, with the traces that they name."""
    record_files, span_files = _records_and_spans(sources_of(inputs))
    reading = _Reading(marks, everything)
    for traces in (reading.from_records(record_files), reading.from_spans(span_files)):
        for trace in traces:
            reading.note(trace)
            if everything or trace.failed or trace.golden:
                yield trace
    reading.require_marked_traces()
    yield from reading.incidents_with_traces()


def _records_and_spans(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """The files of records, with those of incidents first so that their ids are known early, and the files of spans."""
    record_files: list[Source] = []
    span_files = []
    for source in sources:
        kind, format = detect(source)
        if kind == "pack":
            raise source.error("is a pack, not traces or incidents", "Give the files that it was compiled from")
        if format in SPAN_FORMATS:
            span_files.append(source)
        elif format == "incidents":
            record_files.insert(0, source)
        else:
            # Also what looks like a run or like nothing: the user says that it is traces, and the reader checks that.
            record_files.append(source)
    return record_files, span_files


class _Reading:
    """The state of `read_traces`: the incidents so far, and the traces that they or the marks ask for by id."""

    def __init__(self, marks: Marks, everything: bool) -> None:
        self._fail_below = marks.fail_below
        self._failed_ids = set(map(plain_id, marks.failed))
        self._golden_ids = set(map(plain_id, marks.golden))
        self._incidents: list[Incident] = []
        self._traces_by_id: dict[str, list[Trace]] = {id: [] for id in self._failed_ids | self._golden_ids}
        self._wanted_ids = None if everything else self._traces_by_id.keys()

    def from_records(self, sources: Sequence[Source]) -> Iterator[Trace]:
        with_traces: list[RecordReader] = []
        # An incident may name a trace that has already gone by, and then those files are read again.
        read_too_early: list[RecordReader] = []
        for source in sources:
            reader = RecordReader(source, self._fail_below)
            ids_before = len(self._traces_by_id)
            for item in reader.read(self._wanted_ids):
                if isinstance(item, Incident):
                    self._add_incident(item)
                else:
                    yield item
            if reader.has_traces:
                with_traces.append(reader)
            if len(self._traces_by_id) > ids_before:
                read_too_early = list(with_traces)
        for reader in read_too_early:
            self._find_named_traces(reader)

    def from_spans(self, sources: Sequence[Source]) -> Iterator[Trace]:
        if not sources:
            return
        # The hooks seldom see spans, and should not pay for their readers.
        from evalgate.importers.traces.span_files import SpanFile, span_traces

        files = [SpanFile(source, detect(source).format, self._fail_below) for source in sources]
        yield from span_traces(files, self._wanted_ids)

    def note(self, trace: Trace) -> None:
        """If the trace was asked for by id, keep it and apply its mark."""
        if not self._traces_by_id or not trace.trace_id:
            return
        trace_id = plain_id(trace.trace_id)
        if trace_id in self._traces_by_id:
            self._traces_by_id[trace_id].append(trace)
        if trace_id in self._failed_ids:
            trace.outcome = "failed"
        elif trace_id in self._golden_ids:
            _pin(trace)

    def require_marked_traces(self) -> None:
        absent = sorted(id for id in self._failed_ids | self._golden_ids if not self._traces_by_id[id])
        if absent:
            raise EvalgateError(f"no input has the trace {quote_some(absent)}", "List the ids with `evalgate inspect`")

    def incidents_with_traces(self) -> list[Incident]:
        for incident in self._incidents:
            for trace_id in incident.trace_ids:
                incident.named += self._traces_by_id[trace_id]
        return self._incidents

    def _add_incident(self, incident: Incident) -> None:
        self._incidents.append(incident)
        for trace_id in incident.trace_ids:
            self._traces_by_id.setdefault(trace_id, [])

    def _find_named_traces(self, reader: RecordReader) -> None:
        named_ids = self._traces_by_id.keys() - self._failed_ids - self._golden_ids
        for item in reader.read(named_ids):
            if isinstance(item, Trace) and plain_id(item.trace_id or "") in named_ids:
                self.note(item)


def _pin(trace: Trace) -> None:
    if not trace.golden:
        trace.tags = tuple(sorted((*trace.tags, GOLDEN)))
    # The user knows better than a score, but a crash has no answer to pin.
    if not trace.error:
        trace.outcome = "passed"
