"""Traces and incidents to a pack whose bytes depend on their content alone."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from evalgate.errors import EvalgateError, suggest
from evalgate.files.write import digest
from evalgate.importers.traces.read import NO_MARKS, Inputs, Marks, read_traces
from evalgate.model.json_values import comparable_bytes
from evalgate.model.severity import SEVERITIES, Severity
from evalgate.model.trace import DEFAULT_ENTRYPOINT, Incident, Trace
from evalgate.pack.doubts import Doubt, doubt_about
from evalgate.pack.draft import Draft, Origin, Report
from evalgate.pack.identity import spelt_alike
from evalgate.pack.kept_ids import with_kept_ids
from evalgate.pack.model import DEFAULT_NAME, Fixture, Pack, PackCase
from evalgate.pack.rubrics import build_rubrics
from evalgate.pack.secrets import redact_trace, require_comparable, step_texts
from evalgate.redact import Redactor
from evalgate.redact.placeholders import without_numbers
from evalgate.text import quote, quote_some


def compile_pack(
    inputs: Inputs,
    *,
    name: str = DEFAULT_NAME,
    redactor: Redactor | None = None,
    marks: Marks = NO_MARKS,
    previous: Pack | None = None,
) -> Pack:
    """The redacted pack of these traces and incidents. It has no cases if nothing failed, is golden or is reported.

    `previous` is the pack that it replaces, whose cases keep their ids.
    """
    return PackBuilder.of(inputs, redactor or Redactor(), marks, previous).pack(name)


def only_entrypoint(pack: Pack, entrypoint: str) -> Pack:
    """The pack that the cases of one entrypoint make."""
    if entrypoint not in pack.entrypoints:
        raise EvalgateError(f"no case has the entrypoint {quote(entrypoint)}", suggest(entrypoint, pack.entrypoints))
    cases = [case for case in pack.cases if case.entrypoint == entrypoint]
    case_ids = {case.case_id for case in cases}
    return _assembled(pack.name, cases, [fixture for fixture in pack.fixtures if fixture.case_id in case_ids])


class PackBuilder:
    """Collects traces and incidents, in any order, into cases."""

    def __init__(self, redactor: Redactor, previous: Pack | None = None) -> None:
        self._redactor, self._previous = redactor, previous
        self._drafts: dict[str, Draft] = {}
        # Keys of the cases' traces that look like expectations, and that nothing checks.
        self.unchecked: set[str] = set()

    @classmethod
    def of(cls, inputs: Inputs, redactor: Redactor, marks: Marks, previous: Pack | None) -> "PackBuilder":
        builder = cls(redactor, previous)
        for item in read_traces(inputs, marks):
            if isinstance(item, Incident) and item.missing_ids:
                cause = f"an incident names the trace {quote_some(item.missing_ids)}, which is in no input"
                remedy = f"Bring it in with `evalgate ingest DUMP {item.file} -o TRACES`, and give that file too"
                raise EvalgateError(cause, remedy, item.file, item.line)
            if isinstance(item, Incident):
                require_comparable(item, redactor)
            builder.add(item)
        return builder

    def add(self, item: Trace | Incident) -> None:
        """A trace that passed and is not golden adds nothing."""
        if isinstance(item, Incident):
            incident_id, title = _incident_names(item, self._redactor)
            report = Report(SEVERITIES.index(item.severity), incident_id, title, item.file, item.line)
            for trace in _incident_traces(item):
                self._add(trace, Origin.INCIDENT, item.severity, (report,))
        elif item.failed:
            self._add(item, Origin.FAILURE, "high")
        elif item.golden:
            pinned = item if item.has_expectation else item.model_copy(update={"expected": item.actual})
            self._add(pinned, Origin.GOLDEN, "medium")

    def pack(self, name: str) -> Pack:
        drafts = self._cases
        case_ids = sorted(drafts, key=lambda id: (drafts[id].rank, drafts[id].trace.entrypoint, id))
        cases = [drafts[case_id].case(case_id) for case_id in case_ids]
        fixtures = [drafts[case_id].fixture(case_id) for case_id in case_ids]
        return _assembled(name, cases, fixtures)

    def doubts(self) -> list[Doubt]:
        doubts = [doubt_about(case_id, self._cases[case_id]) for case_id in sorted(self._cases)]
        return [doubt for doubt in doubts if doubt]

    @cached_property
    def _cases(self) -> dict[str, Draft]:
        """The drafts by their final ids, once everything has been added."""
        drafts = self._with_failures_joined()
        return drafts if self._previous is None else with_kept_ids(drafts, self._previous, self._redactor)

    def _add(self, trace: Trace, origin: Origin, severity: Severity, reports: tuple[Report, ...] = ()) -> None:
        trace = _with_checks_in_order(redact_trace(trace, self._redactor))
        self.unchecked.update(trace.unchecked)
        draft = Draft(trace, origin, SEVERITIES.index(severity), len(trace.steps), trace.tags, reports)
        if draft.new_id in self._drafts:
            self._drafts[draft.new_id].merge(draft)
        else:
            self._drafts[draft.new_id] = draft

    def _with_failures_joined(self) -> dict[str, Draft]:
        """The drafts, after each failure with no expectation has joined the incidents that state one for its input."""
        remaining = dict(self._drafts)
        incidents = [draft for draft in self._drafts.values() if draft.reports and draft.trace.has_expectation]
        failures_by_input: dict[bytes, list[str]] = defaultdict(list)
        for id, draft in self._drafts.items():
            if incidents and draft.origin == Origin.FAILURE and not draft.trace.has_expectation:
                failures_by_input[_asked(draft.trace)].append(id)
        for incident in incidents:
            failure_id = self._failure_of(incident.trace, failures_by_input[_asked(incident.trace)])
            if failure_id is not None:
                incident.take_in(self._drafts[failure_id])
                remaining.pop(failure_id, None)
        return remaining

    def _failure_of(self, incident: Trace, failure_ids: list[str]) -> str | None:
        """The failure with the incident's conversation. An incident that gives none means the only one there is."""
        if incident.input in (None, {}) and not incident.input_messages:
            return None
        for id in failure_ids:
            if spelt_alike(self._drafts[id].trace.input_messages) == spelt_alike(incident.input_messages):
                return id
        return failure_ids[0] if len(failure_ids) == 1 and not incident.input_messages else None


def _incident_names(incident: Incident, redactor: Redactor) -> list[str]:
    """Its id and title, without a secret that it or its traces show to be one."""
    names = [incident.incident_id or "", incident.title or ""]
    traces = [incident.trace, *incident.named]
    around = [[trace.input, trace.actual, trace.error, *step_texts(trace.steps)] for trace in traces]
    return [without_numbers(name) for name in redactor.together(*names, *around)[:2]]


def _asked(trace: Trace) -> bytes:
    return spelt_alike([trace.entrypoint, trace.input])


def _incident_traces(incident: Incident) -> list[Trace]:
    """Each trace that the incident names, with what the incident says in place of its own; or else the incident's."""
    reported = incident.trace
    if not incident.named:
        return [reported]
    overrides: dict[str, Any] = {}
    for name in ("input", "input_messages", "expected", "checks", "steps"):
        if not reported.omits(name):
            overrides[name] = getattr(reported, name)
    if reported.entrypoint != DEFAULT_ENTRYPOINT:
        overrides["entrypoint"] = reported.entrypoint
    traces = []
    for trace in incident.named:
        tags = tuple(sorted({*trace.tags, *reported.tags}))
        # The recorded conversation leads up to the recorded input, and to no other.
        messages = trace.input_messages if reported.input in (None, trace.input) else ()
        traces.append(trace.model_copy(update={"input_messages": messages, "tags": tags} | overrides))
    return traces


def _with_checks_in_order(trace: Trace) -> Trace:
    """The trace with each check once, in an order that depends only on their content."""
    if not trace.checks:
        return trace
    checks = {comparable_bytes(check): check for check in trace.checks}
    return trace.model_copy(update={"checks": tuple(checks[key] for key in sorted(checks))})


def _assembled(name: str, cases: list[PackCase], fixtures: list[Fixture]) -> Pack:
    rubrics = build_rubrics(cases)
    pack = Pack(
        name=name,
        pack_id="pack-" + digest([case.case_id for case in cases]),
        entrypoints=[rubric.entrypoint for rubric in rubrics],
        cases=cases,
        rubrics=rubrics,
        fixtures=fixtures,
    )
    pack.gate = pack.without_run()
    return pack
