"""The gate's answer. Its JSON is this model."""

from typing import Literal

import msgspec

from evalgate.gate.config import Waiver
from evalgate.qa.checks import CheckResult
from evalgate.rubric.finding import Finding

FORMAT = "evalgate/verdict/v1"

Level = Literal["pass", "warn", "block"]
Rule = Literal["gate", "pack", "regression", "evidence", "limits"]
LEVELS: tuple[Level, ...] = ("pass", "warn", "block")


class Reason(msgspec.Struct):
    """What happened, to which cases, and what to do. `code` is stable; the wording is not."""

    level: Level
    rule: Rule
    code: str
    message: str
    remedy: str
    suite: str | None = None
    cases: list[str] = []


class Measure(msgspec.Struct):
    """With a baseline, all three figures are of the cases that both sides scored."""

    cases: int
    base: float | None = None
    head: float | None = None
    change: float | None = None
    interval: tuple[float, float] | None = None


class Slice(msgspec.Struct):
    by: Literal["tag", "criterion"]
    name: str
    mean: Measure


class CaseText(msgspec.Struct, omit_defaults=True):
    """Redacted and shortened. It explains a verdict and has no part in it."""

    title: str | None = None
    input: str | None = None
    expected: str | None = None
    output: str | None = None
    base_output: str | None = None
    error: str | None = None


class CaseDetail(msgspec.Struct, omit_defaults=True):
    """`base` and `head` have a letter for each trial, as in a baseline."""

    id: str
    base: str = ""
    head: str = ""
    base_score: float | None = None
    head_score: float | None = None
    severity: str | None = None
    text: CaseText = msgspec.field(default_factory=CaseText)


class Highlight(msgspec.Struct):
    """Cases of one kind, as a report lists them: how many there are, and the worst. No case is under two kinds."""

    kind: str
    count: int
    worst: list[CaseDetail]


class SuiteVerdict(msgspec.Struct, kw_only=True):
    name: str
    cases: int
    passing: int
    graded: bool
    deterministic: bool
    pass_rate: Measure
    mean: Measure
    p_value: float | None
    p_value_reason: str | None
    false_block_rate: float | None
    risk_score: float | None
    pass_hat_k: list[float]
    base_pass_hat_k: list[float]
    regressed: list[str]
    fixed: list[str]
    flaky: list[str]
    missing: list[str]
    new: list[str]
    errored: list[str]
    unscored: list[str]
    still_failing: list[str]
    open: list[str]
    waived: list[str]
    slices: list[Slice]
    highlights: list[Highlight]


class WaiverUse(msgspec.Struct):
    waiver: Waiver
    status: Literal["applied", "expired", "needless"]


class Verdict(msgspec.Struct, kw_only=True):
    format: str = FORMAT
    verdict: Level
    reasons: list[Reason]
    # What the base commit's gate would have said, where this change alters the gate.
    verdict_without_gate_changes: Level | None
    notes: list[str]
    fingerprint: str
    risk_score: float | None
    suites: list[SuiteVerdict]
    waivers: list[WaiverUse]
    lint: list[Finding]
    qa: dict[str, CheckResult]
    base: str | None
    as_of: str
    version: str
    command: str


def worst_level(reasons: list[Reason]) -> Level:
    return max((reason.level for reason in reasons), key=LEVELS.index, default="pass")
