"""Traces and incidents to a pack whose bytes depend on their content alone."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from evalgate.errors import EvalgateError, suggest
from evalgate.files.write import canonical, digest
from evalgate.importers.traces.read import NO_MARKS, Inputs, Marks, read_traces
from evalgate.model.severity import SEVERITIES, Severity
from evalgate.model.trace import DEFAULT_ENTRYPOINT, Incident, Trace, content
from evalgate.pack.model import DEFAULT_NAME, Case, Fixture, Pack
from evalgate.pack.rubrics import build_rubrics
from evalgate.pack.secrets import redact_trace
from evalgate.redact import Redactor
from evalgate.text import quote, quote_some

# Of several origins, a case shows the first here, and takes its recording from it.
_INCIDENT, _FAILURE, _GOLDEN = range(3)
_RANKS = {severity: rank for rank, severity in enumerate(SEVERITIES)}


def compile_pack(
    inputs: Inputs, *, name: str = DEFAULT_NAME, redactor: Redactor | None = None, marks: Marks = NO_MARKS
) -> Pack:
    """The result has no cases if nothing failed, is golden or is an incident."""
    builder = PackBuilder(redactor or Redactor())
    for item in read_traces(inputs, marks):
        if isinstance(item, Incident) and item.missing_ids:
            cause = f"an incident names the trace {quote_some(item.missing_ids)}, which is in no input"
            remedy = f"Bring it in with `evalgate ingest DUMP {item.file} -o TRACES`, and give that file too"
            raise EvalgateError(cause, remedy, item.file, item.line)
        builder.add(item)
    return builder.pack(name)


def only_entrypoint(pack: Pack, entrypoint: str) -> Pack:
    if entrypoint not in pack.entrypoints:
        raise EvalgateError(f"no case has the entrypoint {quote(entrypoint)}", suggest(entrypoint, pack.entrypoints))
    pairs = zip(pack.cases, pack.fixtures, strict=True)
    return _assembled(pack.name, [(case, fixture) for case, fixture in pairs if case.entrypoint == entrypoint])


class _Draft(msgspec.Struct, gc=False):
    """A case while its repeats come in. Merging takes minima, maxima and unions, and so ignores their order."""

    trace: Trace
    origin: int
    rank: int
    steps: int
    tags: tuple[str, ...]
    # Each incident's rank, id and title.
    incidents: tuple[tuple[int, str, str], ...] = ()

    def merge(self, other: "_Draft") -> None:
        if other.origin < self.origin or (other.origin == self.origin and _recording(other) < _recording(self)):
            self.trace, self.origin = other.trace, other.origin
        self.rank, self.steps = min(self.rank, other.rank), max(self.steps, other.steps)
        if other.tags != self.tags:
            self.tags = tuple(sorted({*self.tags, *other.tags}))
        self.incidents += other.incidents


class PackBuilder:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._drafts: dict[str, _Draft] = {}

    def add(self, item: Trace | Incident) -> None:
        if isinstance(item, Incident):
            label = self._redactor.text(item.incident_id or ""), self._redactor.text(item.title or "")
            for trace in _incident_traces(item):
                self._add(trace, _INCIDENT, item.severity, label)
        elif item.failed:
            self._add(item, _FAILURE, "high")
        elif item.golden:
            pinned = replace(item, expected=item.actual) if item.expected is None and not item.checks else item
            self._add(pinned, _GOLDEN, "medium")

    def _add(self, trace: Trace, origin: int, severity: Severity, label: tuple[str, str] | None = None) -> None:
        trace = redact_trace(trace, self._redactor)
        if trace.checks:
            checks = {content(check): check for check in trace.checks}
            trace = replace(trace, checks=tuple(checks[key] for key in sorted(checks)))
        rank = _RANKS[severity]
        draft = _Draft(trace, origin, rank, len(trace.steps), trace.tags, ((rank, *label),) if label else ())
        identity = [trace.entrypoint, trace.input, trace.expected, trace.checks]
        if trace.input in (None, {}) and not _expects(trace):
            # Nothing else tells such failures apart.
            identity.append((label and (label[0] or label[1])) or trace.error or [trace.steps, trace.actual])
        if (known := self._drafts.setdefault(_case_id(identity), draft)) is not draft:
            known.merge(draft)

    def pack(self, name: str) -> Pack:
        """A failure that states no expectation joins the incidents that state one for the same input."""
        drafts, joined = self._drafts, set()
        for draft in drafts.values():
            if draft.incidents and _expects(draft.trace):
                bare = _case_id([draft.trace.entrypoint, draft.trace.input, None, ()])
                if bare in drafts and drafts[bare].origin == _FAILURE:
                    draft.merge(drafts[bare])
                    joined.add(bare)
        order = sorted((draft.rank, draft.trace.entrypoint, key) for key, draft in drafts.items() if key not in joined)
        return _assembled(name, [_finished(case_id, drafts[case_id]) for _, _, case_id in order])


def _incident_traces(incident: Incident) -> Iterator[Trace]:
    """What the incident says overrides each trace that it names."""
    said = incident.trace
    if not incident.named:
        yield said
    changes = {name: getattr(said, name) for name in ("input", "expected") if getattr(said, name) is not None}
    changes |= {name: getattr(said, name) for name in ("checks", "steps") if getattr(said, name)}
    if said.entrypoint != DEFAULT_ENTRYPOINT:
        changes["entrypoint"] = said.entrypoint
    for trace in incident.named:
        yield replace(trace, tags=tuple(sorted({*trace.tags, *said.tags})), **changes)


def _case_id(identity: list[Any]) -> str:
    return "case-" + digest(msgspec.Raw(content(identity)))


def _expects(trace: Trace) -> bool:
    return trace.expected is not None or bool(trace.checks)


def _recording(draft: _Draft) -> tuple[int, bytes]:
    """The longest recording offers a replay the most."""
    trace = draft.trace
    return -len(trace.steps), canonical(
        [trace.steps, trace.actual, trace.error, trace.input, trace.expected, trace.checks]
    )


def _finished(case_id: str, draft: _Draft) -> tuple[Case, Fixture]:
    trace, incidents = draft.trace, sorted(draft.incidents)
    origin = "golden-path" if draft.origin == _GOLDEN else "trace-failure"
    if incidents:
        origin = f"incident:{incidents[0][1]}".removesuffix(":")
    case = Case(
        case_id=case_id,
        entrypoint=trace.entrypoint,
        given=trace.input,
        expect=trace.expected,
        checks=trace.checks,
        origin=origin,
        severity=SEVERITIES[draft.rank],
        steps=draft.steps,
        incidents=tuple(sorted({name for _, name, _ in incidents if name})),
        title=next((title for _, _, title in incidents if title), None),
        tags=draft.tags,
        needs_expectation=not _expects(trace),
    )
    return case, Fixture(case_id, trace.steps, trace.actual, trace.error)


def _assembled(name: str, pairs: list[tuple[Case, Fixture]]) -> Pack:
    cases = [case for case, _ in pairs]
    rubrics = build_rubrics(cases)
    pack = Pack(
        name=name,
        pack_id="pack-" + digest([case.case_id for case in cases]),
        entrypoints=[rubric.entrypoint for rubric in rubrics],
        cases=cases,
        rubrics=rubrics,
        fixtures=[fixture for _, fixture in pairs],
    )
    pack.gate = pack.without_run()
    return pack
