"""Cases whose checks would not have caught the failure that they are there for."""

from difflib import get_close_matches
from typing import NamedTuple

from evalgate.errors import EvalgateError
from evalgate.model.json_values import same_output
from evalgate.model.trace import Trace, has_unretried_error
from evalgate.pack.draft import Draft, Origin
from evalgate.pack.secrets import has_placeholder
from evalgate.score.checks import holds_of_recording
from evalgate.text import quote

_MISSPELT_FROM = 0.8


class Doubt(NamedTuple):
    """`is_certain` for an incident that the faulty code itself would close. Other doubts are only worth a warning."""

    error: EvalgateError
    is_certain: bool


def doubt_about(case_id: str, draft: Draft) -> Doubt | None:
    stated = draft.trace
    if draft.origin == Origin.GOLDEN or not stated.has_expectation:
        return None
    recording = _recorded_failure(draft)
    misspelling = _misspelling(stated, recording) if stated.checks else None
    if _passes(stated, recording):
        name = quote(_name(case_id, draft))
        cause = f"the recorded failure of {name} passes its own checks, so the faulty code would close the case"
        remedy = misspelling or "Add a check or a written criterion that it fails"
        is_certain = bool(draft.reports and (misspelling or _is_whole(recording)))
        return Doubt(_error(draft, cause, remedy), is_certain)
    if misspelling:
        cause = f"{quote(_name(case_id, draft))} forbids a tool that its recording does not call"
        return Doubt(_error(draft, cause, misspelling), is_certain=False)
    return None


def _recorded_failure(draft: Draft) -> Trace:
    """The case's own recording, or else that of the failing trace that joined it."""
    if draft.trace.steps or draft.trace.actual is not None:
        return draft.trace
    return draft.failure or draft.trace


def _is_whole(recording: Trace) -> bool:
    """Steps without an output may be meant only as results for a replay, and redaction may hide what was wrong."""
    return recording.actual is not None and not has_placeholder([recording.actual, recording.steps])


def _name(case_id: str, draft: Draft) -> str:
    if not draft.reports:
        return case_id
    report = min(draft.reports)
    return report.incident_id or report.title or case_id


def _error(draft: Draft, cause: str, remedy: str) -> EvalgateError:
    """One that points at the case's most severe incident, if it has any."""
    if not draft.reports:
        return EvalgateError(cause, remedy)
    report = min(draft.reports)
    return EvalgateError(cause, remedy, report.file, report.line)


def _passes(stated: Trace, recording: Trace) -> bool:
    """Whether the recording is known to meet everything that is asked."""
    if recording.error or has_unretried_error(recording.steps):
        return False
    if stated.expected is not None and not same_output(stated.expected, recording.actual):
        return False
    return all(holds_of_recording(check, recording.actual, recording.steps or None) for check in stated.checks)


def _misspelling(stated: Trace, recording: Trace) -> str | None:
    """The remedy, if a forbidden tool was never called, but one with nearly its name was."""
    called = {step.op for step in recording.steps}
    named = {name for check in stated.checks for name in (check.calls, check.never_calls, *(check.order or ()))}
    for check in stated.checks:
        if check.never_calls and check.never_calls not in called:
            near = get_close_matches(check.never_calls, sorted(called - named), n=1, cutoff=_MISSPELT_FROM)
            if near:
                return f"It calls {quote(near[0])}: use that in place of {quote(check.never_calls)}, if you meant it"
    return None
