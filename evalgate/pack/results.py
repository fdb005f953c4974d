"""The run of a pack, from whatever shows how the head build does on its cases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evalgate.files.records import first_batch
from evalgate.files.source import Input, Source
from evalgate.files.write import canonical
from evalgate.importers.detect import detect
from evalgate.importers.results.read import read_run
from evalgate.importers.traces.read import read_traces
from evalgate.importers.traces.steps import read_steps
from evalgate.model.row import Row
from evalgate.model.trace import Message, Trace
from evalgate.pack.checker import Checker
from evalgate.pack.identity import cases_of_conversation, spelt_alike
from evalgate.pack.judge import JUDGED, stated_judgement
from evalgate.pack.model import CASE_ID, Pack, PackCase
from evalgate.pack.secrets import redact_trace
from evalgate.redact import Redactor


def pack_rows(pack: Pack, runs: Sequence[Input], redactor: Redactor | None = None) -> list[Row]:
    """The rows of `runs`, less those of cases that have left the pack. Every repeat, in any source, is a trial."""
    reader = _PackRunReader(pack, redactor or Redactor())
    rows: list[Row] = []
    trace_files = []
    for source in map(Source.of, runs):
        if reader.holds_traces(source):
            trace_files.append(source)
        else:
            rows += reader.result_rows(source)
    if trace_files:
        rows += reader.trace_rows(trace_files)
    return _with_trials_numbered(rows)


class _PackRunReader:
    def __init__(self, pack: Pack, redactor: Redactor) -> None:
        self._cases = {case.case_id: case for case in pack.cases}
        self._checker = Checker(pack, redactor)
        self._redactor = redactor.continuing(canonical(pack.cases).decode())

    def holds_traces(self, source: Source) -> bool:
        """Whether a file is fresh traces. Answers that look like traces give themselves away by a case's id."""
        if detect(source).kind != "traces":
            return False
        batch = first_batch(source)
        first = batch.records[0] if batch else {}
        ids = [str(first.get("id")), str(first.get("case_id"))]
        return not any(id in self._cases or CASE_ID.fullmatch(id) for id in ids)

    def result_rows(self, source: Source) -> Iterator[Row]:
        for row in read_run(source, allow_unscored=True):
            # A test runner puts the case's id inside the name of its test.
            inner_id = CASE_ID.search(row.id)
            was_judged = bool(inner_id and inner_id[0] + JUDGED in row.id)
            if inner_id and row.id not in self._cases:
                row.id = inner_id[0]
            case = self._cases.get(row.id)
            if case and _awaits_checks(case, row):
                yield self._checked(source, row)
            elif case:
                yield row if was_judged else _held_to_criteria(case, row)
            elif not inner_id:
                # An ordinary case beside the pack's, and not one that has left it.
                yield row

    def trace_rows(self, sources: Sequence[Source]) -> Iterator[Row]:
        """A row for each trace and each case that has its entrypoint, input and conversation."""
        cases_by_input = defaultdict(list)
        for case in self._cases.values():
            if case.given is not None or case.messages:
                cases_by_input[spelt_alike([case.entrypoint, case.given])].append(case)
        for trace in read_traces(sources, everything=True):
            if isinstance(trace, Trace):
                for key, messages in self._inputs(trace).items():
                    for case in cases_of_conversation(cases_by_input.get(key, []), messages):
                        yield self._trace_row(case, trace)

    def _checked(self, source: Source, answer: Row) -> Row:
        steps = None if answer.steps is None else read_steps(source, answer.steps)
        row = self._checker.reported(
            self._cases[answer.id],
            answer.output,
            steps,
            lambda question: stated_judgement(answer.criteria, question.criterion),
        )
        row.trial, row.latency, row.cost = answer.trial, answer.latency, answer.cost
        row.harness_name, row.cached = answer.harness_name, answer.cached
        return row

    def _inputs(self, trace: Trace) -> dict[bytes, Sequence[Message]]:
        """The trace's conversation by its entrypoint and input, redacted and not, as a pack of EvalOrigin's is."""
        versions = (trace, redact_trace(trace, self._redactor))
        return {spelt_alike([version.entrypoint, version.input]): version.input_messages for version in versions}

    def _trace_row(self, case: PackCase, trace: Trace) -> Row:
        asked = [trace.input, trace.input_messages]
        if trace.failed and trace.error:
            row = self._checker.crashed(case, trace.error, trace.steps, asked)
        else:
            row = self._checker.checked(case, trace.actual, trace.steps, failed=trace.failed, asked=asked)
        row.latency = trace.latency
        return row


def _awaits_checks(case: PackCase, row: Row) -> bool:
    """Whether a row gives an answer and no result. One that lists a criterion as undecided has had its checks."""
    if row.score is not None or row.passed is not None or row.error is not None:
        return False
    if (row.reason or "").startswith("not judged"):
        return False
    undecided = {name for name, score in (row.criteria or {}).items() if score is None}
    if undecided.intersection(case.written_criteria):
        return False
    return row.output is not None or row.steps is not None


def _held_to_criteria(case: PackCase, row: Row) -> Row:
    """Another tool's pass counts only if the row also says that each written criterion was met."""
    if row.error or row.passed is False or (row.passed is None and not row.score):
        return row
    judgements = {criterion: stated_judgement(row.criteria, criterion) for criterion in case.written_criteria}
    unmet = [criterion for criterion, judgement in judgements.items() if judgement.met is False]
    undecided = [criterion for criterion, judgement in judgements.items() if judgement.met is None]
    if unmet:
        row.passed, row.reason = False, row.reason or f"not met: {unmet[0]}"
    elif undecided:
        row.passed = row.score = None
        row.reason = f"not judged: {undecided[0]} (the result has no criterion of that name)"
    return row


def _with_trials_numbered(rows: list[Row]) -> list[Row]:
    """The rows by id, with each case's trials numbered from 0 in an order that does not depend on the files'."""
    rows_by_id = defaultdict(list)
    for row in rows:
        rows_by_id[row.id].append(row)
    numbered = []
    for case_id in sorted(rows_by_id):
        trials = rows_by_id[case_id]
        if len(trials) > 1:
            trials.sort(key=lambda row: (row.trial or 0, canonical(row)))
        for number, row in enumerate(trials):
            row.trial = number
        numbered += trials
    return numbered
