"""What a set of inputs holds, before anything is compiled or judged."""

from bisect import insort
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from evalgate.files.source import Source
from evalgate.files.write import canonical
from evalgate.importers.detect import detect
from evalgate.importers.results.read import load_run
from evalgate.importers.traces.read import NO_MARKS, Inputs, Marks, read_traces, sources_of
from evalgate.model.baseline import read_baseline
from evalgate.model.run import CRASH, FAIL, PASS, UNSCORED, Run
from evalgate.model.severity import SEVERITIES
from evalgate.model.trace import Incident, Trace
from evalgate.pack.compile import PackBuilder
from evalgate.pack.model import DEFAULT_NAME, Case, read_pack
from evalgate.pack.secrets import redact_with_id
from evalgate.redact import Redactor

SAMPLE_TRACES = 50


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


def inspect(inputs: Inputs, *, redactor: Redactor | None = None, marks: Marks = NO_MARKS) -> Inspection:
    """Traces, incidents, packs, rubrics, baselines and result files, in any mixture."""
    sources = sources_of(inputs)
    found = Inspection([_file(source) for source in sources])
    traced = [source for source, file in zip(sources, found.files, strict=True) if file.kind == "traces"]
    if traced:
        _count_traces(found, traced, redactor or Redactor(), marks)
    return found


def _file(source: Source) -> File:
    kind, format = detect(source)
    if kind == "pack":
        return File(source.name, kind, format, _case_counts(read_pack(source).cases))
    if kind == "baseline":
        return File(source.name, kind, format, _run_counts(read_baseline(source)))
    if kind == "run":
        return File(source.name, kind, format, _run_counts(load_run([source])))
    if kind == "rubric":
        from evalgate.rubric.formats import read_rubric

        rubric = read_rubric(source)
        items = {} if None in rubric.by_item else {"items": len(rubric.by_item)}
        return File(source.name, kind, format, {"criteria": len(rubric.leaves), **items})
    # What nobody recognises is read as traces, so that the reader says what is wrong with it.
    return File(source.name, "traces", format if kind == "traces" else "traces")


def _run_counts(run: Run) -> dict[str, int]:
    trials = Counter("".join(case.trials for case in run.cases.values()))
    outcomes = {"passed": trials[PASS], "failed": trials[FAIL], "errored": trials[CRASH], "unscored": trials[UNSCORED]}
    return {"rows": sum(outcomes.values()), "cases": len(run.cases), **outcomes}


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
