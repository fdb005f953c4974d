"""How a committed pack differs from what its sources compile to."""

import os

from evalgate.model.trace import content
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


def pack_drift(committed: Pack, fresh: Pack) -> Drift:
    old, new = _contents(committed), _contents(fresh)
    changed = sorted(case for case in old.keys() & new.keys() if old[case] != new[case])
    drift = Drift(added=sorted(new.keys() - old.keys()), removed=sorted(old.keys() - new.keys()), changed=changed)
    # What follows from the cases is no news once they differ.
    parts = _SETTINGS if drift else _SETTINGS + _DERIVED
    drift.changed += [part for part in parts if content(getattr(committed, part)) != content(getattr(fresh, part))]
    return drift


def file_drift(path: str, fresh: Pack) -> Drift:
    """A pack that was never written lacks every case."""
    if not os.path.exists(path):
        return Drift(added=sorted(fresh.severities), changed=[] if fresh.cases else ["cases"])
    return pack_drift(read_pack(path), fresh)


def _contents(pack: Pack) -> dict[str, bytes]:
    fixtures = {fixture.case_id: fixture for fixture in pack.fixtures}
    return {case.case_id: content([case, fixtures.get(case.case_id)]) for case in pack.cases}
