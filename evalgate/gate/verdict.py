"""The gate's answer. Its JSON is this model."""

from typing import Annotated, Literal

from pydantic import Field

from evalgate.config.settings import Acceptance, Waiver
from evalgate.gate.history.facts import HistoryFacts
from evalgate.gate.reruns.facts import Spent
from evalgate.harness.wanted import Wanted
from evalgate.model.result import Level, OwnText, Result
from evalgate.qa.checks import CheckResult
from evalgate.rubric.finding import Finding
from evalgate.validation import Model, Sparse

FORMAT = "evalgate/verdict/v1"
# How many cases of each kind a verdict describes.
MOST_DETAILED = 200

Rule = Literal["gate", "pack", "regression", "evidence", "limits"]


class Reason(Model):
    """What happened, to which cases, and what to do. `code` is stable; the wording is not."""

    level: Level
    rule: Rule
    code: OwnText
    message: str
    remedy: str
    suite: str | None = None
    cases: list[str] = []
    command: str | None = None  # for the remedy, where it is too long to stand in a sentence


class Measure(Model):
    """With a baseline, all three figures are of the cases that both sides scored."""

    cases: int
    base: float | None = None
    head: float | None = None
    change: float | None = None
    interval: tuple[float, float] | None = None


class Slice(Sparse):
    by: Literal["tag", "criterion"]
    name: str
    mean: Measure
    lower_is_better: bool = False


class CaseText(Sparse):
    """Redacted and shortened. It explains a verdict and has no part in it."""

    title: str | None = None
    input: str | None = None
    expected: str | None = None
    output: str | None = None
    base_output: str | None = None
    error: str | None = None
    reason: str | None = None
    calls: str | None = None  # of tools, one a line
    base_calls: str | None = None


class CaseDetail(Sparse):
    """`base`, `head` and their reruns have a letter for each trial, as in a baseline."""

    id: str
    base: OwnText = ""
    head: OwnText = ""
    base_score: float | None = None
    head_score: float | None = None
    base_reruns: OwnText = ""
    head_reruns: OwnText = ""
    severity: OwnText | None = None
    worse_criteria: list[str] = []
    text: CaseText


class Highlight(Model):
    """Cases of one kind, as a report lists them: how many there are, and the worst. No case is under two kinds."""

    kind: OwnText
    count: int
    worst: list[CaseDetail]


class RerunSummary(Spent):
    """`odds` are those that the reruns give against noise; they block at 1 over the suite's `false_block_rate`."""

    odds: float = 1
    cleared: list[str] = []
    base_fails: list[str] = []


class SuiteVerdict(Model):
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
    edited: list[str] = []
    renamed: dict[str, str] = {}  # each one's id in the baseline
    errored: list[str]
    unscored: list[str]
    still_failing: list[str]
    open: list[str]
    waived: list[str]
    # False if its results are absent, or from before the change.
    evaluated: bool = True
    history: HistoryFacts | None = None
    reruns: RerunSummary | None = None
    to_rerun: list[Wanted] = []
    slices: list[Slice]
    highlights: list[Highlight]


class WaiverUse(Model):
    waiver: Waiver
    status: Literal["applied", "expired", "needless"]


class Verdict(Result):
    kind: Literal["verdict"] = "verdict"
    format: OwnText = FORMAT
    verdict: Level
    reasons: list[Reason]
    # What the base commit's gate would have said, where this change alters the gate.
    verdict_without_gate_changes: Level | None
    notes: list[str]
    fingerprint: OwnText
    risk_score: float | None
    suites: list[SuiteVerdict]
    accepted: list[Acceptance] = []  # those that this change adds
    waivers: list[WaiverUse]
    lint: list[Finding]
    qa: dict[str, CheckResult]
    base: OwnText | None
    as_of: OwnText
    version: OwnText
    command: str
    # In CI: the address of the job, and the command that fetches its evidence and judges that again.
    job: Annotated[OwnText, Field(pattern=r"^https?://[\w.:/-]+$")] | None = None
    replay_command: str | None = None

    @property
    def level(self) -> Level:
        return self.verdict
