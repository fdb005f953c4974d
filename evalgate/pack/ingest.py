"""A production dump to the few traces worth committing."""

import io
import os
from collections import defaultdict
from typing import Literal, NamedTuple, cast

from evalgate.files.json_text import is_json_lines
from evalgate.files.locks import locked
from evalgate.files.source import Source
from evalgate.files.write import canonical, write_file
from evalgate.importers.detect import detect
from evalgate.importers.traces.read import NO_MARKS, Inputs, Marks, read_traces, sources_of
from evalgate.model.result import Result
from evalgate.model.trace import Incident, Trace, plain_id
from evalgate.pack.secrets import redact_with_id
from evalgate.redact import Redactor


class Ingested(Result):
    """Counts of the dump's traces that were worth keeping, and of those that were new to `file`."""

    kind: Literal["ingested"] = "ingested"
    file: str
    failing: int
    golden: int
    named: int  # kept only because an incident names them
    added: int
    already_there: int
    incidents: int  # seen among the inputs, and not copied
    unchecked: list[str] = []  # keys that look like expectations, and that nothing checks


class Selection(NamedTuple):
    """The redacted traces by the line that each is written as, and how many incidents were seen."""

    traces: dict[bytes, Trace]
    incidents: int


def select_traces(inputs: Inputs, redactor: Redactor, marks: Marks) -> Selection:
    """The failing, marked, golden and named traces, each once, in an order that depends only on their content."""
    traces = {}
    incidents = 0
    for item in read_traces(inputs, marks):
        incidents += isinstance(item, Incident)
        for trace in item.named if isinstance(item, Incident) else [item]:
            safe = redact_with_id(trace, redactor)
            traces[canonical(safe)] = safe
    lines = sorted(traces, key=lambda line: (traces[line].entrypoint, traces[line].trace_id or "", line))
    return Selection({line: traces[line] for line in lines}, incidents)


def ingest(
    inputs: Inputs, into: str | os.PathLike[str], *, redactor: Redactor | None = None, marks: Marks = NO_MARKS
) -> Ingested:
    """Append the traces worth keeping that `into` lacks. Its own lines, with any edits to them, stay as they are."""
    redactor = redactor or Redactor()
    sources = sources_of(inputs)
    with locked(into):
        stored = _StoredTraces(into, redactor)
        traces, incidents = select_traces(sources, redactor.continuing(stored.text), marks)
        for source in sources:
            source.fields.require_all_found()
        new_lines = [line for line, trace in traces.items() if not stored.covers(trace)]
        if new_lines or not os.path.exists(into):
            write_file(into, stored.followed_by(new_lines))
    failing = sum(trace.failed for trace in traces.values())
    golden = sum(trace.golden and not trace.failed for trace in traces.values())
    return Ingested(
        file=os.fspath(into),
        failing=failing,
        golden=golden,
        named=len(traces) - failing - golden,
        added=len(new_lines),
        already_there=len(traces) - len(new_lines),
        incidents=incidents,
        unchecked=sorted({key for trace in traces.values() for key in trace.unchecked}),
    )


class _StoredTraces:
    """The file that is added to, which need not exist yet."""

    def __init__(self, path: str | os.PathLike[str], redactor: Redactor) -> None:
        self.text = ""
        self._by_execution: dict[bytes, list[Trace]] = defaultdict(list)
        if os.path.isfile(path):
            self._read(Source.of(path), redactor)

    def covers(self, trace: Trace) -> bool:
        """Whether the file has this execution, with everything that the trace says about it."""
        if not self._by_execution:
            return False
        return any(_adds_nothing(trace, stored) for stored in self._by_execution.get(_execution(trace), ()))

    def followed_by(self, lines: list[bytes]) -> list[bytes]:
        """The file's content with more lines, which get the line ends that it has."""
        line_end = b"\r\n" if self.text.endswith("\r\n") else b"\n"
        return [self.text.encode(), *(line + line_end for line in lines)]

    def _read(self, source: Source, redactor: Redactor) -> None:
        with source.text() as stream:
            cast(io.TextIOWrapper, stream).reconfigure(newline="")
            text = stream.read()
        if not text.strip():
            return
        self.text = text if text.endswith("\n") else text + "\n"
        for item in read_traces(source, everything=True):
            if isinstance(item, Trace):
                safe = redact_with_id(item, redactor)
                self._by_execution[_execution(safe)].append(safe)
        if not is_json_lines(source) or detect(source).format not in ("traces", "incidents"):
            raise source.error("is not a file of traces, one a line, and cannot be added to", "Give `-o` another name")


def _execution(trace: Trace) -> bytes:
    """What happened, without what people add to it afterwards."""
    trace_id = plain_id(trace.trace_id or "")
    return canonical([trace_id, trace.entrypoint, trace.input, trace.actual, trace.error, trace.steps])


def _adds_nothing(new: Trace, stored: Trace) -> bool:
    """Whether a new copy of an execution says nothing that the stored one lacks."""
    if new.expected not in (None, stored.expected) or new.checks not in ((), stored.checks):
        return False
    if stored.input_messages and new.input_messages not in ((), stored.input_messages):
        return False
    return (stored.failed or not new.failed) and (stored.golden or not new.golden)
