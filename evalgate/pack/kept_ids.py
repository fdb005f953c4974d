"""Cases keep the ids that they have in the pack being replaced, since baselines and waivers name them by those.

A pack may have been compiled before a case had its conversation, or from another Unicode spelling of its input.
An id is kept only if the case's content yields it, so a changed input or expectation still makes a new case.
"""

from collections import defaultdict
from collections.abc import Mapping

from evalgate.model.trace import Trace
from evalgate.pack.draft import Draft
from evalgate.pack.identity import spelt_alike
from evalgate.pack.model import Pack, PackCase
from evalgate.pack.secrets import redact_trace
from evalgate.redact import Redactor
from evalgate.redact.placeholders import MARK, only_kinds, outdated_in


def with_kept_ids(drafts: Mapping[str, Draft], previous: Pack, redactor: Redactor) -> dict[str, Draft]:
    """The drafts, which come by the ids that a new pack would give them, by the ids that they are to have."""
    if _is_unchanged(drafts, previous):
        return dict(drafts)
    claimants = _claimants(drafts, previous, redactor)
    remaining = dict(drafts)
    kept = {}
    # Of two stored cases that are now one, the id that a new pack would give stays.
    for case in sorted(previous.cases, key=lambda case: case.case_id not in drafts):
        heir = _heir(case, {id: remaining[id] for id in claimants[case.case_id] if id in remaining})
        if heir is not None:
            kept[case.case_id] = remaining.pop(heir)
    for new_id, draft in remaining.items():
        free_id = draft.conversation_id() if new_id in kept else new_id
        kept[free_id] = draft
    return kept


def _is_unchanged(drafts: Mapping[str, Draft], previous: Pack) -> bool:
    if drafts.keys() != previous.severities.keys():
        return False
    return all(_has_conversation_of(case, drafts[case.case_id]) for case in previous.cases)


def _claimants(drafts: Mapping[str, Draft], previous: Pack, redactor: Redactor) -> dict[str, list[str]]:
    """For each id that a stored case may have, the new ids of the drafts whose content yields it."""
    claimants: dict[str, list[str]] = defaultdict(list)
    for new_id, draft in drafts.items():
        for id in {new_id, draft.conversation_id(), *draft.input_ids}:
            claimants[id].append(new_id)
    unclaimed = [case for case in previous.cases if case.case_id not in claimants]
    if unclaimed:
        claimants.update(_redacted_otherwise(unclaimed, drafts, redactor))
    return claimants


def _redacted_otherwise(cases: list[PackCase], drafts: Mapping[str, Draft], redactor: Redactor) -> dict[str, list[str]]:
    """The drafts that each case may be, if its id was made when its secrets were redacted in another way."""
    by_content: dict[str, list[str]] = defaultdict(list)
    for id, draft in drafts.items():
        content = _content(draft.trace)
        if MARK in content:
            for spelling in {content, only_kinds(content)}:
                by_content[spelling].append(id)
    claimants = {}
    for case in cases:
        stored = Trace.model_construct(
            entrypoint=case.entrypoint, input=case.given, expected=case.expect, checks=case.checks
        )
        content = _content(redact_trace(stored, redactor))
        is_current = content == _content(stored) and not outdated_in(content)
        claimants[case.case_id] = by_content[content if is_current else only_kinds(content)]
    return claimants


def _content(trace: Trace) -> str:
    checks = sorted((spelt_alike(check).decode() for check in trace.checks), key=lambda text: (only_kinds(text), text))
    return spelt_alike([trace.entrypoint, trace.input, trace.expected]).decode() + "".join(checks)


def _has_conversation_of(case: PackCase, draft: Draft) -> bool:
    messages = list(draft.trace.input_messages)
    return case.messages == messages or spelt_alike(case.messages) == spelt_alike(messages)


def _heir(case: PackCase, claimants: Mapping[str, Draft]) -> str | None:
    """The draft with the case's conversation. If the case has none, the one whose recording it would have had."""
    best = None
    for id, draft in claimants.items():
        if _has_conversation_of(case, draft):
            return id
        if not case.messages and (best is None or draft.has_better_recording_than(claimants[best])):
            best = id
    return best
