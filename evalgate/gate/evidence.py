"""Everything that a verdict depends on, parsed. Judging it needs no file, clock or git."""

from datetime import date
from typing import Annotated

import msgspec

from evalgate.gate.config import Config
from evalgate.gate.results import Results
from evalgate.gate.verdict import CaseText
from evalgate.pack.drift import Drift
from evalgate.pack.model import CASE_ID
from evalgate.pack.risk import RiskPolicy
from evalgate.qa.checks import CheckResult
from evalgate.rubric.finding import Finding
from evalgate.rubric.model import Rubric
from evalgate.trace import Severity


class PackFacts(msgspec.Struct, omit_defaults=True):
    severities: dict[str, Severity]
    policy: RiskPolicy

    def retired(self, case: str) -> bool:
        """Whether a baseline's case is one that the pack no longer has, rather than an ordinary case beside it."""
        return case not in self.severities and CASE_ID.fullmatch(case) is not None


class SuiteInputs(msgspec.Struct, omit_defaults=True):
    run: Results | None = None
    absent: list[str] = []  # configured result files that only CI makes
    broken_rubric: bool = False  # nothing could be scored, and lint says why
    baseline: Results | None = None
    new_baseline: Results | None = None  # this change's own, where it differs from the base commit's
    baseline_gone: bool = False  # configured, but not part of this change
    pack: PackFacts | None = None
    base_pack: PackFacts | None = None
    drift: Drift | None = None
    # Kept only where some side has to be scored anew.
    rubric: Rubric | None = None
    base_rubric: Rubric | None = None
    texts: dict[str, CaseText] = {}


class Evidence(msgspec.Struct, kw_only=True, omit_defaults=True):
    as_of: date
    config: Config
    suites: dict[str, SuiteInputs]
    base: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{40,64}$")] | None = None
    base_config: Config | None = None
    rubric_changes: dict[str, list[str]] = {}
    unreadable_at_base: list[str] = []
    lint: list[Finding] = []
    qa: dict[str, CheckResult] = {}
    notes: list[str] = []
