"""How a committed pack differs from what its sources compile to."""

import os
from collections.abc import Mapping
from typing import Literal

from evalgate.model.json_values import comparable_bytes
from evalgate.model.result import Level, Result
from evalgate.pack.model import Pack, read_pack
from evalgate.validation import Model

_SETTINGS = ("name", "policy")
_DERIVED = ("schema", "pack_id", "entrypoints", "rubrics", "fixtures", "gate")


class Drift(Model):
    """Case ids. `changed` also names any other part of the pack that was edited, such as `policy`."""

    added: list[str] = []
    removed: list[str] = []
    changed: list[str] = []

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


class PackDrift(Result):
    """Whether packs match their sources. `packs` has each one's drift by its path, and the three lists have all."""

    kind: Literal["pack_drift"] = "pack_drift"
    ok: bool
    added: list[str]
    removed: list[str]
    changed: list[str]
    packs: dict[str, Drift]

    @classmethod
    def of(cls, drifts: Mapping[str, Drift]) -> "PackDrift":
        result = cls(ok=not any(drifts.values()), added=[], removed=[], changed=[], packs=dict(drifts))
        for drift in drifts.values():
            result.added += drift.added
            result.removed += drift.removed
            result.changed += drift.changed
        return result

    @property
    def level(self) -> Level:
        return "pass" if self.ok else "block"


def pack_drift(committed: Pack, fresh: Pack) -> Drift:
    old, new = _cases_by_id(committed), _cases_by_id(fresh)
    drift = Drift(
        added=sorted(new.keys() - old.keys()),
        removed=sorted(old.keys() - new.keys()),
        changed=sorted(case_id for case_id in old.keys() & new.keys() if old[case_id] != new[case_id]),
    )
    # What follows from the cases is no news once they differ.
    keys = _SETTINGS if drift else _SETTINGS + _DERIVED
    old_parts, new_parts = committed.written_fields(), fresh.written_fields()
    drift.changed += [key for key in keys if comparable_bytes(old_parts[key]) != comparable_bytes(new_parts[key])]
    return drift


def file_drift(path: str, fresh: Pack) -> Drift:
    """The drift of the pack in a file. One that was never written lacks every case."""
    if not os.path.exists(path):
        return Drift(added=sorted(fresh.severities), changed=[] if fresh.cases else ["cases"])
    return pack_drift(read_pack(path), fresh)


def _cases_by_id(pack: Pack) -> dict[str, bytes]:
    """Each case with its fixture, in a form that can be compared."""
    fixtures = {fixture.case_id: fixture for fixture in pack.fixtures}
    return {case.case_id: comparable_bytes([case, fixtures.get(case.case_id)]) for case in pack.cases}
