"""EvalOrigin's packs, in the shape of ours."""

from evalgate.files.source import Record
from evalgate.model.trace import DEFAULT_ENTRYPOINT

SCHEMA = "evalorigin/pack/v1"


def as_our_pack(document: Record) -> Record:
    cases = [_case(case) for case in _objects(document, "cases")]
    fixtures = [_fixture(fixture) for fixture in _objects(document, "fixtures") if "case_id" in fixture]
    # Its stored verdict follows another rule.
    return document | {"cases": cases, "fixtures": fixtures, "gate": None}


def _case(case: Record) -> Record:
    # It names a case's incident only in `origin`.
    origin, _, incident_id = str(case.get("origin")).partition(":")
    defaults = {
        "entrypoint": DEFAULT_ENTRYPOINT,
        "given": None,
        "expect": None,
        "origin": "",
        "steps": 0,
        "incidents": [incident_id] if origin == "incident" else [],
        "needs_expectation": case.get("expect") is None,
    }
    return defaults | case


def _fixture(fixture: Record) -> Record:
    steps = []
    for step in _objects(fixture, "steps"):
        status = "ok" if step.get("status", "ok") == "ok" else "error"
        steps.append(step | {"status": status})
    return fixture | {"steps": steps}


def _objects(holder: Record, key: str) -> list[Record]:
    """The list under a key. A member that is no object becomes an empty one, for the validation to point out."""
    members = holder.get(key)
    if not isinstance(members, list):
        return []
    return [member if isinstance(member, dict) else {} for member in members]
