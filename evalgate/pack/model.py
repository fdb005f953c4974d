"""The pack file: regression cases, a rubric for each entrypoint, replay fixtures and the verdict without a run."""

import json
import os
import re
from collections import Counter
from typing import Any

from pydantic import Field

from evalgate.errors import EvalgateError
from evalgate.files.documents import to_model
from evalgate.files.records import read_document
from evalgate.files.source import Input, Source
from evalgate.model.check import Check
from evalgate.model.result import OwnText
from evalgate.model.severity import Severity
from evalgate.model.trace import Message, Step, as_messages
from evalgate.pack import evalorigin
from evalgate.pack.risk import Assessment, RiskPolicy, assess
from evalgate.text import quote
from evalgate.validation import Id, Model, Sparse

SCHEMA = "evalgate/pack/v1"
DEFAULT_NAME = "regressions"
CASE_ID = re.compile(r"\bcase-[0-9a-f]{12}\b")
_NAME_AT_THE_TOP = re.compile(rb'\W*"schema": "[^"]+",\s*"name": (?P<name>"(?:[^"\\]|\\.)*")')


class PackCase(Sparse):
    """`expect` is the whole expected output, or None. `steps` is the most steps that any of its traces took.

    `messages` is the conversation up to the failing turn, where that says more than `given`.
    """

    case_id: Id
    entrypoint: str
    given: Any
    messages: list[Message] = []
    expect: Any
    checks: tuple[Check, ...] = ()
    origin: str
    severity: Severity
    steps: int
    incidents: tuple[str, ...] = ()
    title: str | None = None
    tags: tuple[str, ...] = ()
    needs_expectation: bool = False

    @property
    def conversation(self) -> list[Message]:
        return self.messages or as_messages(self.given)

    @property
    def written_criteria(self) -> list[str]:
        return [check.criterion for check in self.checks if check.criterion]

    @property
    def limits_calls(self) -> bool:
        """Whether it has a check that any execution would pass if its steps went unreported."""
        return any(check.kind in ("never_calls", "max_steps") for check in self.checks)


class PackCriterion(Model):
    key: OwnText
    description: str
    weight: float
    check: OwnText


class PackRubric(Model):
    rubric_id: OwnText
    entrypoint: str
    criteria: list[PackCriterion]
    total_weight: float = 1.0


class Fixture(Sparse):
    """What was recorded for a case: the steps that a replay may draw on, and how the recording ended."""

    case_id: str
    steps: tuple[Step, ...] = ()
    actual: Any = None
    error: str | None = None


class Pack(Model):
    """A pack file. `gate` is the verdict with every case open."""

    format: OwnText = Field(default=SCHEMA, alias="schema")
    name: str = DEFAULT_NAME
    pack_id: OwnText = ""
    entrypoints: list[str] = []
    policy: RiskPolicy = Field(default_factory=RiskPolicy)
    cases: list[PackCase] = []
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


def read_pack(file: Input) -> Pack:
    """A pack of ours or of EvalOrigin's."""
    source = Source.of(file)
    document = read_document(source)
    schema = str(document.get("schema"))
    if not schema.startswith(("evalgate/pack/", "evalorigin/pack/")):
        raise source.error("is not a pack", "Make one with `evalgate compile INPUT... -o PACK`")
    if schema == evalorigin.SCHEMA:
        document = evalorigin.as_our_pack(document)
    elif schema != SCHEMA:
        raise source.error(f"has the format {quote(schema)}, and this evalgate reads `{SCHEMA}`", "Upgrade evalgate")
    pack = to_model(source, document, Pack)
    if not pack.cases:
        raise source.error("has no cases, so it can show nothing", "Compile it from failing traces or incidents")
    [(commonest, times)] = Counter(case.case_id for case in pack.cases).most_common(1)
    if times > 1:
        raise source.error(f"has the case {quote(commonest)} more than once", "Write it again with `evalgate compile`")
    return pack


def stored_pack(path: str | None) -> Pack | None:
    """The pack that is about to be replaced, if one can be read."""
    try:
        return read_pack(path) if path and os.path.isfile(path) else None
    except EvalgateError:
        return None


def stored_name(path: str | None) -> str:
    """The name of the pack that is about to be replaced, or the default if none can be read."""
    if path is None or not os.path.isfile(path):
        return DEFAULT_NAME
    try:
        source = Source.of(path)
        # Ours have it at the top, where it can be read even above a merge conflict.
        if match := _NAME_AT_THE_TOP.match(source.head):
            return str(json.loads(match["name"]))
        return read_pack(source).name
    except (EvalgateError, ValueError):
        return DEFAULT_NAME
