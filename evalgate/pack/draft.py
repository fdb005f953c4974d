"""A pack's case while its repeats come in."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from evalgate.files.write import canonical
from evalgate.model.json_values import comparable_bytes
from evalgate.model.severity import SEVERITIES
from evalgate.model.trace import Trace
from evalgate.pack.identity import case_id, spelt_alike
from evalgate.pack.model import Fixture, PackCase


class Origin(IntEnum):
    """Of several origins, a case shows the lowest, and takes its recording from it."""

    INCIDENT = 0
    FAILURE = 1
    GOLDEN = 2


class Report(NamedTuple):
    """What a case keeps of an incident. `rank` is the position of its severity, so the most severe sorts first."""

    rank: int
    incident_id: str
    title: str
    file: str
    line: int


@dataclass(slots=True)
class Draft:
    """Its trace is already redacted. Merging takes minima, maxima and unions, and so ignores the repeats' order."""

    trace: Trace
    origin: Origin
    rank: int
    steps: int
    tags: tuple[str, ...]
    reports: tuple[Report, ...]
    # A failing trace that has joined an incident, whose own recording may be empty.
    failure: Trace | None = None
    # What a new pack calls it.
    new_id: str = field(init=False)
    # The ids of its repeats by their input alone, as each spelt it. A stored pack may know the case by one of them.
    input_ids: set[str] = field(init=False)

    def __post_init__(self) -> None:
        written = comparable_bytes(self._identity())
        self.new_id = case_id(written)
        self.input_ids = {self.new_id}
        if self.trace.input_messages:
            self.new_id = self.conversation_id()
        elif not written.isascii():
            self.new_id = case_id(spelt_alike(self._identity()))

    def conversation_id(self) -> str:
        return case_id(spelt_alike([*self._identity(), {"messages": self.trace.input_messages}]))

    def _identity(self) -> list[Any]:
        trace = self.trace
        identity = [trace.entrypoint, trace.input, trace.expected, trace.checks]
        if trace.input in (None, {}) and not trace.has_expectation:
            # Nothing else tells such failures apart.
            identity.append(self._incident_name() or trace.error or [trace.steps, trace.actual])
        return identity

    def merge(self, other: "Draft") -> None:
        if other.has_better_recording_than(self):
            self.trace, self.origin = other.trace, other.origin
        self.rank = min(self.rank, other.rank)
        self.steps = max(self.steps, other.steps)
        if other.tags != self.tags:
            self.tags = tuple(sorted({*self.tags, *other.tags}))
        self.reports += other.reports
        self.input_ids |= other.input_ids

    def take_in(self, failure: "Draft") -> None:
        """Merge a failure that has this incident's input and states no expectation."""
        own_ids = set(self.input_ids)
        self.merge(failure)
        self.input_ids, self.failure = own_ids, failure.trace
        self.trace = self.trace.model_copy(update={"input_messages": failure.trace.input_messages})

    def case(self, id: str) -> PackCase:
        reports = sorted(self.reports)
        titles = [report.title for report in reports if report.title]
        return PackCase(
            case_id=id,
            entrypoint=self.trace.entrypoint,
            given=self.trace.input,
            messages=list(self.trace.input_messages),
            expect=self.trace.expected,
            checks=self.trace.checks,
            origin=self._origin_text(),
            severity=SEVERITIES[self.rank],
            steps=self.steps,
            incidents=tuple(sorted({report.incident_id for report in reports if report.incident_id})),
            title=titles[0] if titles else None,
            tags=self.tags,
            needs_expectation=not self.trace.has_expectation,
        )

    def fixture(self, id: str) -> Fixture:
        return Fixture(case_id=id, steps=self.trace.steps, actual=self.trace.actual, error=self.trace.error)

    def _incident_name(self) -> str:
        if not self.reports:
            return ""
        return self.reports[0].incident_id or self.reports[0].title

    def _origin_text(self) -> str:
        if self.reports:
            return f"incident:{min(self.reports).incident_id}".removesuffix(":")
        return "golden-path" if self.origin == Origin.GOLDEN else "trace-failure"

    def has_better_recording_than(self, other: "Draft") -> bool:
        """By origin, and then by length, since the longest offers a replay the most. The content breaks a tie."""
        if self.origin != other.origin:
            return self.origin < other.origin
        if len(self.trace.steps) != len(other.trace.steps):
            return len(self.trace.steps) > len(other.trace.steps)
        return _recording(self.trace) < _recording(other.trace)


def _recording(trace: Trace) -> bytes:
    asked = [trace.input, trace.expected, trace.checks, trace.input_messages]
    return canonical([trace.steps, trace.actual, trace.error, *asked])
