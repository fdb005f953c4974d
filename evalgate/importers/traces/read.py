"""Any trace or incident files as one stream, in memory that follows what is kept and not the size of the dump."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from evalgate.errors import EvalgateError
from evalgate.files.records import Batch, peek, read_batches
from evalgate.files.source import Input, Source
from evalgate.importers.traces.chat import is_message
from evalgate.importers.traces.records import COLUMNS, WRAPPER_KEYS, RecordReader, is_incident, wraps_traces
from evalgate.importers.traces.span_files import span_format_of, span_traces
from evalgate.importers.traces.spans import SpanFormat
from evalgate.model.trace import GOLDEN, Incident, Trace, names_a_pack, plain_id
from evalgate.text import quote_some

Inputs = Input | Iterable[Input]


class Marks(NamedTuple):
    """What the user knows and the traces do not show: ids that failed, ids to pin, and the scale of the scores."""

    failed: Collection[str] = ()
    golden: Collection[str] = ()
    fail_below: float | None = None


NO_MARKS = Marks()


def sources_of(inputs: Inputs) -> list[Source]:
    """One input, several, or a list of records."""
    if isinstance(inputs, str | os.PathLike | Source):
        return [Source.of(inputs)]
    given: list[Any] = list(inputs)
    return [Source.of(given)] if given and isinstance(given[0], dict) else list(map(Source.of, given))


def read_traces(inputs: Inputs, marks: Marks = NO_MARKS, *, everything: bool = False) -> Iterator[Trace | Incident]:
    """The failing and golden traces, or `everything`; then the incidents, with the traces they name."""
    return _Reading(sources_of(inputs), marks, everything).items()


class _Reading:
    def __init__(self, sources: Sequence[Source], marks: Marks, everything: bool) -> None:
        self.sources, self.fail_below, self.everything = sources, marks.fail_below, everything
        self.failed, self.golden = set(map(plain_id, marks.failed)), set(map(plain_id, marks.golden))
        self.wanted: dict[str, list[Trace]] = {trace_id: [] for trace_id in self.failed | self.golden}

    def items(self) -> Iterator[Trace | Incident]:
        span_files: list[tuple[Source, SpanFormat]] = []
        record_files: list[Source] = []
        for source in self.sources:
            first, _ = peek(read_batches(source, COLUMNS))
            if first is not None and (span_format := span_format_of(first)):
                span_files.append((source, span_format))
            elif first is not None:
                record_files.insert(0 if is_incident(first) else len(record_files), source)

        incidents: list[Incident] = []
        # How many files had been opened when an incident named each id. Its trace may have gone by in those.
        named_after: dict[str, int] = {}
        for opened, source in enumerate(record_files, 1):
            for item in self._records(source, None if self.everything else self.wanted):
                if isinstance(item, Incident):
                    incidents.append(item)
                    for name in [name for name in item.trace_ids if name not in self.wanted]:
                        self.wanted[name], named_after[name] = [], opened
                elif self._keeps(item):
                    yield item
        for source in record_files[: max(named_after.values(), default=0)]:
            for item in self._records(source, named_after):
                if isinstance(item, Trace) and item.trace_id and plain_id(item.trace_id) in named_after:
                    self._keeps(item)
        yield from filter(
            self._keeps, span_traces(span_files, None if self.everything else self.wanted, self.fail_below)
        )

        if absent := sorted(name for name in self.failed | self.golden if not self.wanted[name]):
            raise EvalgateError(f"no input has the trace {quote_some(absent)}", "List the ids with `evalgate inspect`")
        for incident in incidents:
            incident.named = [trace for name in incident.trace_ids for trace in self.wanted[name]]
            yield incident

    def _keeps(self, trace: Trace) -> bool:
        if self.wanted and trace.trace_id and (trace_id := plain_id(trace.trace_id)) in self.wanted:
            self.wanted[trace_id].append(trace)
            if trace_id in self.failed:
                trace.outcome = "failed"
            elif trace_id in self.golden:
                trace.tags = trace.tags if trace.golden else tuple(sorted((*trace.tags, GOLDEN)))
                # The user knows better than a score, but a crash has no answer to pin.
                trace.outcome = trace.outcome if trace.error else "passed"
        return self.everything or trace.failed or trace.golden

    def _records(self, source: Source, wanted: Collection[str] | None) -> Iterator[Trace | Incident]:
        reader = RecordReader(source, self.fail_below)
        first, batches = peek(read_batches(source, COLUMNS))
        if first is not None and names_a_pack(first):
            raise source.error("is a pack, not traces or incidents", "Give the files that it was compiled from")
        if is_message(first):
            batches = iter([Batch([1], [{"messages": [record for batch in batches for record in batch.records]}])])
        for batch in batches:
            for key, part in _unwrapped(source, batch) if first and wraps_traces(first) else [("", batch)]:
                yield from reader.read(part, wanted, all_incidents=key == "incidents")


def _unwrapped(source: Source, batch: Batch) -> Iterator[tuple[str, Batch]]:
    for line, record in zip(batch.lines, batch.records, strict=True):
        for key in WRAPPER_KEYS if wraps_traces(record) else [""]:
            members = record.get(key) or [] if key else [record]
            if not isinstance(members, list) or not all(isinstance(member, dict) for member in members):
                raise source.error("has `traces` or `incidents` that are not objects", "Write a list of objects", line)
            yield key, Batch([line] * len(members), members)
