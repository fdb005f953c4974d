"""Everything that a verdict depends on, parsed. Judging it needs no file, clock or git."""

from datetime import date
from typing import Annotated

from pydantic import Field

from evalgate.config.settings import Acceptance, Config
from evalgate.gate.history.facts import HistoryFacts
from evalgate.gate.reruns.facts import Reruns
from evalgate.gate.verdict import CaseText
from evalgate.model.columns import StoredRun
from evalgate.model.gold import GoldItem
from evalgate.model.result import OwnText
from evalgate.model.severity import Severity
from evalgate.pack.drift import Drift
from evalgate.pack.model import CASE_ID, Pack
from evalgate.pack.risk import RiskPolicy
from evalgate.qa.checks import CheckResult
from evalgate.rubric.finding import Finding
from evalgate.rubric.model import Rubric
from evalgate.validation import Sparse


class PackFacts(Sparse):
    """What the gate needs of a pack: each case's severity, and how to weigh them."""

    severities: dict[str, Severity]
    policy: RiskPolicy
    without_expectation: list[str] = []

    @classmethod
    def of(cls, pack: Pack) -> "PackFacts":
        return cls(
            severities={case.case_id: case.severity for case in pack.cases},
            policy=pack.policy,
            without_expectation=sorted(case.case_id for case in pack.cases if case.needs_expectation),
        )

    def retired(self, case: str) -> bool:
        """Whether a baseline's case is one that the pack no longer has, rather than an ordinary case beside it."""
        return case not in self.severities and CASE_ID.fullmatch(case) is not None


class Staleness(Sparse):
    """Result files from before this change. `touched` are the files of `depends_on` that it changes."""

    unchanged: list[str] = []  # used, though they say nothing about the change
    is_whole_run: bool = False
    left_out: list[str] = []  # superseded by newer files
    touched: list[str] = []


class SuiteEvidence(Sparse):
    run: StoredRun | None = None
    absent: list[str] = []  # configured result files that only CI makes
    broken_rubric: bool = False  # nothing could be scored, and lint says why
    baseline: StoredRun | None = None
    new_baseline: StoredRun | None = None  # this change's own, where it differs from the base commit's
    baseline_gone: bool = False  # configured, but not part of this change
    run_is_baseline: bool = False  # the suite's run and its baseline name one file
    history: HistoryFacts | None = None  # where the baseline is from, if it is from the history
    skipped: bool = False  # this change touches nothing that the suite depends on
    stale: Staleness | None = None
    cached: int = 0  # the cases whose replies came from a cache
    reruns: Reruns | None = None
    lower_is_better: list[str] = []  # criteria
    gold: list[GoldItem] | None = None
    base_gold: list[GoldItem] | None = None  # the base commit's, where that differs
    pack: PackFacts | None = None
    base_pack: PackFacts | None = None
    drift: Drift | None = None
    # Kept only where some side has to be scored anew.
    rubric: Rubric | None = None
    base_rubric: Rubric | None = None
    # Only for the cases that a report shows.
    texts: dict[str, CaseText] = {}

    @property
    def is_from_history(self) -> bool:
        return self.history is not None and bool(self.history.records)

    def case_ids(self) -> set[str]:
        """The cases on either side."""
        ids: set[str] = set()
        for run in (self.run, self.baseline, self.new_baseline):
            ids.update(run.cases if run else ())
        for pack in (self.pack, self.base_pack):
            ids.update(pack.severities if pack else ())
        return ids


class Evidence(Sparse):
    as_of: date
    config: Config
    suites: dict[str, SuiteEvidence]
    base: Annotated[OwnText, Field(pattern="^[0-9a-f]{40,64}$")] | None = None
    base_config: Config | None = None
    # With `--suite`, how many of the others share the false-block rate with these.
    suites_elsewhere: Annotated[int, Field(ge=0)] | None = None
    accepted: list[Acceptance] = []  # those that this change adds
    # This change's files as the base commit's config reads them, where that differs.
    suites_as_before: dict[str, SuiteEvidence] = {}
    qa_as_before: dict[str, CheckResult] = {}
    lint_as_before: list[Finding] = []
    rubric_changes: dict[str, list[str]] = {}
    unreadable_at_base: list[str] = []
    lint: list[Finding] = []
    qa: dict[str, CheckResult] = {}
    notes: list[str] = []
