"""What a set of inputs holds, before anything is compiled or judged."""

from bisect import insort
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.files.write import canonical
from evalgate.importers.detect import detect
from evalgate.importers.results.advice import advised, likely_reading
from evalgate.importers.results.read import load_run
from evalgate.importers.results.wrong_file import refuse_wrong_file
from evalgate.importers.traces.read import NO_MARKS, Inputs, Marks, read_traces, sources_of
from evalgate.model.baseline import read_baseline
from evalgate.model.result import OwnText, Result
from evalgate.model.run import CRASH, FAIL, PASS, UNSCORED, Run
from evalgate.model.severity import SEVERITIES
from evalgate.model.trace import Incident, Outcome, Trace
from evalgate.pack.compile import PackBuilder
from evalgate.pack.model import DEFAULT_NAME, PackCase, read_pack
from evalgate.redact import Redactor
from evalgate.validation import Model

SAMPLE_TRACES = 50

Counts = dict[OwnText, int]


class InspectedFile(Model):
    """Traces have no `counts` here: they are counted over all the files, since one can span several."""

    file: str
    kind: Literal["traces", "pack", "run", "baseline", "rubric"]
    format: OwnText
    counts: Counts = {}


class SampleTrace(Model):
    trace_id: str | None
    entrypoint: str
    outcome: Outcome
    input: Any
    actual: Any
    error: str | None


class Inspection(Result):
    """`cases` counts what `compile` would make. `sample` has the first traces by id, the failing ones first."""

    kind: Literal["inspection"] = "inspection"
    files: list[InspectedFile]
    traces: int = 0
    failing: int = 0
    golden: int = 0
    passed_with_tool_errors: int = 0
    incidents: int = 0
    incidents_without_trace: list[str] = []
    entrypoints: dict[str, int] = {}
    cases: Counts = {}
    failing_ids: list[str] = []
    sample: list[SampleTrace] = []


def inspect(inputs: Inputs, *, redactor: Redactor | None = None, marks: Marks = NO_MARKS) -> Inspection:
    """Summarise traces, incidents, packs, rubrics, baselines and result files, in any mixture.

    `redactor` decides which traces are one case, as in `compile_pack`. The result itself is not redacted.
    """
    sources = sources_of(inputs)
    files = [_inspect_file(source) for source in sources]
    trace_files = [source for source, file in zip(sources, files, strict=True) if file.kind == "traces"]
    if not trace_files:
        return Inspection(files=files)
    try:
        inspection = _tallied(trace_files, redactor or Redactor(), marks).inspection(files)
    except EvalgateError as error:
        _refuse_as_results([source for source in trace_files if source.name == error.file], only_if_failing=False)
        raise
    if not inspection.failing:
        _refuse_as_results(trace_files, only_if_failing=True)
    return inspection


def _tallied(sources: list[Source], redactor: Redactor, marks: Marks) -> "_TraceTally":
    tally = _TraceTally(redactor)
    for item in read_traces(sources, marks, everything=True):
        if isinstance(item, Incident):
            tally.add_incident(item)
        else:
            tally.add_trace(item)
    return tally


def _refuse_as_results(sources: list[Source], only_if_failing: bool) -> None:
    """Say how to read a file whose results are in fields that were passed over, rather than that nothing failed."""
    for source in sources:
        kind, format = detect(source)
        may_hide_failures = only_if_failing and format in ("traces", "chat transcripts")
        if kind == "traces" and not may_hide_failures:
            continue
        refuse_wrong_file(source)
        reading = likely_reading(source)
        if reading and (reading.finds_failures or not only_if_failing):
            raise advised(source.error("has results in fields that evalgate does not know", ""), reading)


def _inspect_file(source: Source) -> InspectedFile:
    kind, format = detect(source)
    if kind == "pack":
        counts = _case_counts(read_pack(source).cases)
    elif kind == "baseline":
        counts = _run_counts(read_baseline(source))
    elif kind == "run":
        counts = _run_counts(load_run([source]))
    elif kind == "rubric":
        counts = _rubric_counts(source)
    else:
        # What nobody recognises is read as traces, so that the reader says what is wrong with it.
        return InspectedFile(file=source.name, kind="traces", format=format if kind == "traces" else "traces")
    return InspectedFile(file=source.name, kind=kind, format=format, counts=counts)


def _run_counts(run: Run) -> Counts:
    trials = Counter("".join(case.trials for case in run.cases.values()))
    outcomes = {"passed": trials[PASS], "failed": trials[FAIL], "errored": trials[CRASH], "unscored": trials[UNSCORED]}
    return {"rows": sum(outcomes.values()), "cases": len(run.cases), **outcomes}


def _case_counts(cases: Sequence[PackCase]) -> Counts:
    severities = Counter(case.severity for case in cases)
    counts = {"cases": len(cases)}
    counts |= {severity: severities[severity] for severity in SEVERITIES}
    counts["need_expectation"] = sum(case.needs_expectation for case in cases)
    return counts


def _rubric_counts(source: Source) -> Counts:
    from evalgate.rubric.formats import read_rubric

    rubric = read_rubric(source)
    counts = {"criteria": len(rubric.leaves)}
    if None not in rubric.by_item:
        counts["items"] = len(rubric.by_item)
    return counts


class _TraceTally:
    """Counts traces and incidents as they go by, and keeps only a sample and the cases that they make."""

    def __init__(self, redactor: Redactor) -> None:
        self._builder = PackBuilder(redactor)
        self._entrypoints: Counter[str] = Counter()
        self._failing = self._golden = self._passed_with_tool_errors = self._incidents = 0
        self._failing_ids: list[str] = []
        self._incidents_without_trace: list[str] = []
        self._sample: list[Trace] = []

    def add_incident(self, incident: Incident) -> None:
        self._incidents += 1
        if incident.missing_ids:
            self._incidents_without_trace.append(incident.incident_id or incident.title or "")
        else:
            self._builder.add(incident)

    def add_trace(self, trace: Trace) -> None:
        self._builder.add(trace)
        self._entrypoints[trace.entrypoint] += 1
        if trace.failed:
            self._failing += 1
            if trace.trace_id:
                self._failing_ids.append(trace.trace_id)
        else:
            self._golden += trace.golden
            self._passed_with_tool_errors += any(step.status == "error" for step in trace.steps)
        if len(self._sample) < SAMPLE_TRACES or _place(trace) <= _place(self._sample[-1]):
            insort(self._sample, trace, key=_place_and_content)
            del self._sample[SAMPLE_TRACES:]

    def inspection(self, files: list[InspectedFile]) -> Inspection:
        return Inspection(
            files=files,
            traces=self._entrypoints.total(),
            failing=self._failing,
            golden=self._golden,
            passed_with_tool_errors=self._passed_with_tool_errors,
            incidents=self._incidents,
            incidents_without_trace=sorted(self._incidents_without_trace),
            entrypoints=dict(sorted(self._entrypoints.items())),
            cases=_case_counts(self._builder.pack(DEFAULT_NAME).cases),
            failing_ids=sorted(self._failing_ids),
            sample=[SampleTrace.model_validate(trace, from_attributes=True) for trace in self._sample],
        )


def _place(trace: Trace) -> tuple[bool, str]:
    """Where a trace stands in the sample."""
    return not trace.failed, trace.trace_id or ""


def _place_and_content(trace: Trace) -> tuple[bool, str, bytes, bytes]:
    return *_place(trace), canonical(trace.input), canonical(trace.actual)
