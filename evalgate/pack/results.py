"""The run of a pack, from whatever shows how the head build does on its cases."""

from collections.abc import Iterator, Sequence

from evalgate.files.records import peek, read_batches
from evalgate.files.source import Input, Source
from evalgate.files.write import canonical
from evalgate.importers.detect import detect
from evalgate.importers.results.read import read_run
from evalgate.importers.traces.read import read_traces
from evalgate.importers.traces.steps import read_steps
from evalgate.model.row import Row
from evalgate.model.trace import Trace, content
from evalgate.pack.checks import Checker
from evalgate.pack.model import CASE_ID, Case, Pack
from evalgate.pack.secrets import redact_trace
from evalgate.redact import Redactor


def pack_rows(pack: Pack, runs: Sequence[Input], redactor: Redactor | None = None) -> list[Row]:
    """The rows of `runs`, less those of cases that have left the pack. Every repeat, in any source, is a trial."""
    redactor = redactor or Redactor()
    checker, cases = Checker(pack, redactor), {case.case_id: case for case in pack.cases}
    sources = list(map(Source.of, runs))
    traces = [source for source in sources if _holds_traces(source, cases)]
    found = [row for source in sources if source not in traces for row in _result_rows(source, cases, checker)]
    by_case: dict[str, list[Row]] = {}
    for row in (*found, *_trace_rows(traces, pack, checker, redactor)):
        by_case.setdefault(row.id, []).append(row)
    for rows in by_case.values():
        if len(rows) > 1:
            rows.sort(key=lambda row: (row.trial or 0, canonical(row)))
        for trial, row in enumerate(rows):
            row.trial = trial
    return [row for case_id in sorted(by_case) for row in by_case[case_id]]


def _holds_traces(source: Source, cases: dict[str, Case]) -> bool:
    if detect(source).kind != "traces":
        return False
    first = peek(read_batches(source))[0] or {}
    return not any(str(first.get(key)) in cases or CASE_ID.fullmatch(str(first.get(key))) for key in ("id", "case_id"))


def _result_rows(source: Source, cases: dict[str, Case], checker: Checker) -> Iterator[Row]:
    for row in read_run(source, allow_unscored=True):
        # A test runner puts the case's id inside the name of its test.
        if row.id not in cases and (inner := CASE_ID.search(row.id)):
            row.id = inner[0]
        if (case := cases.get(row.id)) is None and CASE_ID.fullmatch(row.id):
            continue
        judged = row.score is not None or row.passed is not None or row.error is not None
        if case is None or judged or (row.output is None and row.steps is None):
            yield row
            continue
        checked = checker.reported(case, row.output, None if row.steps is None else read_steps(source, row.steps))
        checked.trial, checked.latency, checked.cost = row.trial, row.latency, row.cost
        yield checked


def _trace_rows(sources: Sequence[Source], pack: Pack, checker: Checker, redactor: Redactor) -> Iterator[Row]:
    if not sources:
        return
    by_input: dict[bytes, list[Case]] = {}
    for case in pack.cases:
        if case.given is not None:
            by_input.setdefault(content([case.entrypoint, case.given]), []).append(case)
    for trace in read_traces(sources, everything=True):
        if isinstance(trace, Trace):
            safe = redact_trace(trace, redactor)
            # A pack of EvalOrigin's is not redacted.
            keys = {content([view.entrypoint, view.input]) for view in (trace, safe)}
            for case in (case for key in keys for case in by_input.get(key, ())):
                if trace.failed and trace.error:
                    row = checker.crashed(case, trace.error, trace.steps)
                else:
                    row = checker.checked(case, trace.actual, trace.steps, failed=trace.failed)
                row.latency = trace.latency
                yield row
