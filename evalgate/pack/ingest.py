"""A production dump to the few traces worth committing."""

import os
from collections.abc import Iterable

import msgspec

from evalgate.files.json_text import is_json_lines
from evalgate.files.source import Source
from evalgate.files.write import canonical, write_file
from evalgate.importers.detect import detect
from evalgate.importers.traces.read import NO_MARKS, Inputs, Marks, read_traces, sources_of
from evalgate.model.trace import Incident, Trace, plain_id
from evalgate.pack.secrets import redact_with_id
from evalgate.redact import Redactor


class Ingested(msgspec.Struct):
    """Counts of the dump's traces that were worth keeping. `named` are kept only because an incident names them."""

    failing: int
    golden: int
    named: int
    added: int
    already_there: int
    incidents: int  # seen among the inputs, and not copied


def select_traces(inputs: Inputs, *, redactor: Redactor | None = None, marks: Marks = NO_MARKS) -> list[Trace]:
    """The failing, marked and golden traces, redacted, each once, in an order that depends only on their content."""
    return _selected(read_traces(inputs, marks), redactor or Redactor())[0]


def _selected(items: Iterable[Trace | Incident], redactor: Redactor) -> tuple[list[Trace], int]:
    kept: dict[tuple[str, str, bytes], Trace] = {}
    incidents = 0
    for item in items:
        incidents += isinstance(item, Incident)
        for trace in item.named if isinstance(item, Incident) else [item]:
            safe = redact_with_id(trace, redactor)
            kept[safe.entrypoint, safe.trace_id or "", canonical(safe)] = safe
    return [kept[key] for key in sorted(kept)], incidents


def ingest(
    inputs: Inputs, into: str | os.PathLike[str], *, redactor: Redactor | None = None, marks: Marks = NO_MARKS
) -> Ingested:
    """Append what `into` lacks. The lines that it has, with any edits to them, stay as they are."""
    redactor = redactor or Redactor()
    sources = sources_of(inputs)
    text, present = _committed(Source.of(into), redactor) if os.path.isfile(into) else ("", {})
    traces, incidents = _selected(read_traces(sources, marks), redactor)
    for source in sources:
        source.fields.require_all_found()
    new = [trace for trace in traces if not any(_covers(old, trace) for old in present.get(_execution(trace), ()))]
    if new or not os.path.exists(into):
        line_end = b"\r\n" if text.endswith("\r\n") else b"\n"
        write_file(into, [text.encode(), *(canonical(trace) + line_end for trace in new)])
    failing = sum(trace.failed for trace in traces)
    golden = sum(trace.golden and not trace.failed for trace in traces)
    return Ingested(failing, golden, len(traces) - failing - golden, len(new), len(traces) - len(new), incidents)


def _committed(source: Source, redactor: Redactor) -> tuple[str, dict[bytes, list[Trace]]]:
    with source.text() as stream:
        stream.reconfigure(newline="")  # type: ignore[attr-defined]
        text = stream.read()
    if not text.strip():
        return "", {}
    traces = [item for item in read_traces(source, everything=True) if isinstance(item, Trace)]
    if not is_json_lines(source) or detect(source).format not in ("traces", "incidents"):
        raise source.error("is not a file of traces, one a line, and cannot be added to", "Give `-o` another name")
    present: dict[bytes, list[Trace]] = {}
    for trace in traces:
        safe = redact_with_id(trace, redactor)
        present.setdefault(_execution(safe), []).append(safe)
    return text if text.endswith("\n") else text + "\n", present


def _execution(trace: Trace) -> bytes:
    """What happened, without what people add to it afterwards."""
    return canonical(
        [plain_id(trace.trace_id or ""), trace.entrypoint, trace.input, trace.actual, trace.error, trace.steps]
    )


def _covers(old: Trace, new: Trace) -> bool:
    """Whether the new copy of an execution says nothing that the committed one lacks."""
    expects = new.expected in (None, old.expected) and new.checks in ((), old.checks)
    return expects and old.failed >= new.failed and old.golden >= new.golden
