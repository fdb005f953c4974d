"""What a set of inputs holds, before anything is compiled or judged."""

from bisect import insort
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal

import msgspec

from evalgate.files.records import field_name, peek, read_batches
from evalgate.files.source import Source
from evalgate.files.write import canonical
from evalgate.importers.results import read_run, recognise
from evalgate.importers.trace_records import COLUMNS
from evalgate.importers.traces import NO_MARKS, Inputs, Marks, read_traces, sources_of, trace_format
from evalgate.pack.compile import PackBuilder
from evalgate.pack.model import DEFAULT_NAME, Case, is_pack, read_pack
from evalgate.pack.secrets import redact_with_id
from evalgate.redact import Redactor
from evalgate.run import PASS_THRESHOLD, Row
from evalgate.trace import SEVERITIES, Incident, Trace

SAMPLE_TRACES = 50
_RUBRIC_KEYS = ("criterion", "criteria", "rubric", "rubrics", "sub_tasks", "weight", "points")


class File(msgspec.Struct):
    """Traces have no `counts` here: they are counted over all the files, since one can span several."""

    file: str
    kind: Literal["traces", "pack", "run", "baseline", "rubric"]
    format: str
    counts: dict[str, int] = {}


class TraceLine(msgspec.Struct):
    trace_id: str | None
    entrypoint: str
    outcome: str
    input: Any
    actual: Any
    error: str | None


class Inspection(msgspec.Struct):
    """`cases` counts what `compile` would make. `sample` has the first traces by id, the failing ones first."""

    files: list[File]
    traces: int = 0
    failing: int = 0
    golden: int = 0
    passed_with_tool_errors: int = 0
    incidents: int = 0
    incidents_without_trace: list[str] = []
    entrypoints: dict[str, int] = {}
    cases: dict[str, int] = {}
    failing_ids: list[str] = []
    sample: list[TraceLine] = []


def inspect(
    inputs: Inputs,
    *,
    redactor: Redactor | None = None,
    marks: Marks = NO_MARKS,
    other: Callable[[Source], File | None] = lambda _: None,
) -> Inspection:
    """Traces, incidents, packs, rubrics and result files, in any mixture. `other` knows the files of higher floors."""
    sources = sources_of(inputs)
    found = Inspection([other(source) or _file(source) for source in sources])
    traced = [source for source, file in zip(sources, found.files, strict=True) if file.kind == "traces"]
    if traced:
        _count_traces(found, traced, redactor or Redactor(), marks)
    return found


def run_counts(rows: Sequence[Row], pass_threshold: float = PASS_THRESHOLD) -> dict[str, int]:
    counts = {"rows": len(rows), "cases": len({row.id for row in rows})}
    counts |= dict.fromkeys(("passed", "failed", "errored", "unscored"), 0)
    for row in rows:
        passed = row.score >= pass_threshold if row.passed is None and row.score is not None else row.passed
        counts["errored" if row.error else "unscored" if passed is None else "passed" if passed else "failed"] += 1
    return counts


def _file(source: Source) -> File:
    if is_pack(source):
        pack = read_pack(source)
        return File(source.name, "pack", pack.schema, _case_counts(pack.cases))
    if name := trace_format(source):
        return File(source.name, "traces", name)
    if name := recognise(source):
        return File(source.name, "run", name, run_counts(read_run(source)))
    if _is_rubric(source):
        from evalgate.rubric.formats import read_rubric

        rubric = read_rubric(source)
        items = {} if None in rubric.by_item else {"items": len(rubric.by_item)}
        return File(source.name, "rubric", "rubric", {"criteria": len(rubric.leaves), **items})
    # What nobody recognises is read as traces, so that the reader says what is wrong with it.
    return File(source.name, "traces", "traces")


def _is_rubric(source: Source) -> bool:
    if source.suffix in (".md", ".markdown"):
        return True
    first, _ = peek(read_batches(source, {*COLUMNS, *_RUBRIC_KEYS}))
    return any(field_name(str(key)) in _RUBRIC_KEYS for key in first or ())


def _case_counts(cases: Sequence[Case]) -> dict[str, int]:
    severities = Counter(case.severity for case in cases)
    needing = sum(case.needs_expectation for case in cases)
    return {"cases": len(cases), **{name: severities[name] for name in SEVERITIES}, "need_expectation": needing}


def _count_traces(found: Inspection, sources: list[Source], redactor: Redactor, marks: Marks) -> None:
    builder, entrypoints = PackBuilder(redactor), Counter[str]()
    sample: list[Trace] = []
    for item in read_traces(sources, marks, everything=True):
        if isinstance(item, Incident):
            found.incidents += 1
            if item.missing_ids:
                found.incidents_without_trace.append(redactor.text(item.incident_id or item.title or ""))
                continue
        else:
            entrypoints[item.entrypoint] += 1
            found.failing += item.failed
            found.golden += item.golden and not item.failed
            found.passed_with_tool_errors += not item.failed and any(step.status == "error" for step in item.steps)
            if item.failed and item.trace_id:
                found.failing_ids.append(redactor.text(item.trace_id))
            if len(sample) < SAMPLE_TRACES or _place(item) <= _place(sample[-1]):
                insort(sample, item, key=lambda trace: (_place(trace), canonical(trace.input), canonical(trace.actual)))
                del sample[SAMPLE_TRACES:]
        builder.add(item)
    found.traces = entrypoints.total()
    found.entrypoints = {redactor.text(name): number for name, number in sorted(entrypoints.items())}
    found.cases = _case_counts(builder.pack(DEFAULT_NAME).cases)
    found.failing_ids.sort()
    found.incidents_without_trace.sort()
    for trace in (redact_with_id(trace, redactor) for trace in sample):
        found.sample.append(
            TraceLine(trace.trace_id, trace.entrypoint, trace.outcome, trace.input, trace.actual, trace.error)
        )


def _place(trace: Trace) -> tuple[bool, str]:
    return not trace.failed, trace.trace_id or ""
