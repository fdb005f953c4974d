"""The pack file: regression cases, a rubric for each entrypoint, replay fixtures and the verdict without a run."""

import os
import re
from collections import Counter
from typing import Any

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files.records import read_document
from evalgate.files.source import Input, Source
from evalgate.files.struct_rows import Id, to_model
from evalgate.model.severity import Severity
from evalgate.model.trace import DEFAULT_ENTRYPOINT, Check, Step, names_a_pack
from evalgate.pack.risk import Assessment, RiskPolicy, assess
from evalgate.text import quote

SCHEMA = "evalgate/pack/v1"
DEFAULT_NAME = "regressions"
CASE_ID = re.compile(r"\bcase-[0-9a-f]{12}\b")
_SCHEMAS = (SCHEMA, "evalorigin/pack/v1")


class Case(msgspec.Struct, omit_defaults=True, kw_only=True, gc=False):
    """`expect` is the whole expected output, or None. `steps` is the most steps that any of its traces took."""

    case_id: Id
    entrypoint: str
    given: Any
    expect: Any
    checks: tuple[Check, ...] = ()
    origin: str
    severity: Severity
    steps: int
    incidents: tuple[str, ...] = ()
    title: str | None = None
    tags: tuple[str, ...] = ()
    needs_expectation: bool = False


class Criterion(msgspec.Struct):
    key: str
    description: str
    weight: float
    check: str


class PackRubric(msgspec.Struct):
    rubric_id: str
    entrypoint: str
    criteria: list[Criterion]
    total_weight: float = 1.0


class Fixture(msgspec.Struct, omit_defaults=True, gc=False):
    """What was recorded for a case: the steps that a replay may draw on, and how the recording ended."""

    case_id: str
    steps: tuple[Step, ...] = ()
    actual: Any = None
    error: str | None = None


class Pack(msgspec.Struct, kw_only=True):
    schema: str = SCHEMA
    name: str = DEFAULT_NAME
    pack_id: str = ""
    entrypoints: list[str] = []
    policy: RiskPolicy = msgspec.field(default_factory=RiskPolicy)
    cases: list[Case] = []
    rubrics: list[PackRubric] = []
    fixtures: list[Fixture] = []
    gate: Assessment | None = None

    @property
    def severities(self) -> dict[str, str]:
        return {case.case_id: case.severity for case in self.cases}

    def without_run(self) -> Assessment:
        """The verdict when every case is open. It is computed, since `gate` in a file could have been edited."""
        severities = self.severities
        return assess(severities, severities, self.policy)


def read_pack(given: Input) -> Pack:
    """A pack of ours or of EvalOrigin's."""
    source = Source.of(given)
    document = read_document(source)
    if not names_a_pack(document):
        raise source.error("is not a pack", "Make one with `evalgate compile INPUT... -o PACK`")
    if document["schema"] not in _SCHEMAS:
        cause = f"has the format {quote(document['schema'])}, and this evalgate reads `{SCHEMA}`"
        raise source.error(cause, "Upgrade evalgate")
    pack = to_model(source, document if document["schema"] == SCHEMA else _from_evalorigin(document), Pack)
    if not pack.cases:
        raise source.error("has no cases, so it can show nothing", "Compile it from failing traces or incidents")
    [(commonest, times)] = Counter(case.case_id for case in pack.cases).most_common(1)
    if times > 1:
        raise source.error(f"has the case {quote(commonest)} more than once", "Write it again with `evalgate compile`")
    return pack


def name_of(path: str | None) -> str:
    """The name of the pack that is about to be replaced, if there is one that can be read."""
    if path is None or not os.path.isfile(path):
        return DEFAULT_NAME
    try:
        source = Source.of(path)
        # Ours have it at the top, where it can be read even above a merge conflict.
        if found := re.match(rb'\W*"schema": "[^"]+",\s*"name": ("(?:[^"\\]|\\.)*")', source.head):
            return msgspec.json.decode(found[1], type=str)
        return read_pack(source).name
    except (EvalgateError, ValueError):
        return DEFAULT_NAME


def _from_evalorigin(document: dict[str, Any]) -> dict[str, Any]:
    """Its stored verdict follows another rule, and it names a case's incident only in `origin`."""

    def case(given: dict[str, Any]) -> dict[str, Any]:
        kind, _, incident = str(given.get("origin")).partition(":")
        blank = {"entrypoint": DEFAULT_ENTRYPOINT, "given": None, "expect": None, "origin": "", "steps": 0}
        implied = {
            "incidents": [incident] if kind == "incident" else [],
            "needs_expectation": given.get("expect") is None,
        }
        return blank | implied | given

    def fixture(given: dict[str, Any]) -> dict[str, Any]:
        steps = [
            step | {"status": "ok" if step.get("status", "ok") == "ok" else "error"} for step in objects(given, "steps")
        ]
        return given | {"steps": steps}

    def objects(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
        found = holder.get(key)
        return [member if isinstance(member, dict) else {} for member in found] if isinstance(found, list) else []

    fixtures = [fixture(given) for given in objects(document, "fixtures") if "case_id" in given]
    return document | {"cases": list(map(case, objects(document, "cases"))), "fixtures": fixtures, "gate": None}
