"""One suite's head against its baseline, as a list of case changes."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from evalgate.config.settings import Config, Suite
from evalgate.gate.evidence import SuiteEvidence
from evalgate.gate.load import formula_of
from evalgate.model.run import Case, Run

# Scores are rounded to six places, so a smaller difference is no difference.
TOLERANCE = 1.5e-6
# Stands in on a side that does not have the case.
ABSENT = Case("", "")

ChangeKind = Literal[
    "worse",  # its mean score or pass rate fell
    "regressed",  # it always passed and now fails; in a deterministic suite, it is worse
    "fixed",
    "flaky",
    "still_failing",
    "new",
    "missing",
    "errored",
    "newly_errored",
    "unscored",
    "unproven",  # a pack's case that the run does not show passing
]
_NEEDING_A_WAIVER: tuple[ChangeKind, ...] = ("worse", "unproven", "missing", "unscored", "newly_errored")


@dataclass(slots=True)
class CaseChange:
    """One case on both sides. `drop` is the fall in its mean score; None unless both sides scored it."""

    id: str
    base: Case
    head: Case
    drop: float | None
    waived: bool


class Comparison:
    """How each case of a suite changed.

    `run` is the head as it was scored, for absolute limits. `base` and `head` are the two sides on the same scale,
    which differs from that only after a rubric's weights or the scorers changed.
    """

    def __init__(self, name: str, suite: Suite, evidence: SuiteEvidence, waived: Collection[str]) -> None:
        self.name, self.suite, self.evidence = name, suite, evidence
        self.severities = evidence.pack.severities if evidence.pack else {}
        last_known = evidence.new_baseline or evidence.baseline
        self.baseline_stands_in = bool(evidence.absent) and last_known is not None
        run = last_known if self.baseline_stands_in else evidence.run
        self.run = (run or Run()).at_threshold(suite.pass_threshold)
        self.has_both_sides = evidence.run is not None and evidence.baseline is not None
        self.base, self.head = Run(), self.run
        if evidence.baseline is not None and self.has_both_sides:
            self.base, self.head = on_one_scale(evidence.baseline, self.run, suite, evidence)

        self.changes: list[CaseChange] = []
        self._by_kind: dict[ChangeKind, list[CaseChange]] = defaultdict(list)
        for id in sorted(self.head.cases | self.base.cases | self.severities):
            self._add(id, id in waived)
        self.paired = [change for change in self.changes if change.drop is not None]
        self.tested = [change for change in self.paired if not change.waived]

    def of_kind(self, kind: ChangeKind) -> list[CaseChange]:
        """In the order of their ids."""
        return self._by_kind[kind]

    def unwaived(self, kind: ChangeKind) -> list[CaseChange]:
        return [change for change in self._by_kind[kind] if not change.waived]

    def needing_a_waiver(self) -> list[CaseChange]:
        """The cases that would count against the change, were they not waived."""
        by_id = {change.id: change for kind in _NEEDING_A_WAIVER for change in self._by_kind[kind]}
        return [by_id[id] for id in sorted(by_id)]

    def _add(self, id: str, waived: bool) -> None:
        base = self.base.cases.get(id, ABSENT)
        head = self.head.cases.get(id, ABSENT)
        before, after = base.tally, head.tally
        change = CaseChange(id, base, head, base.mean - head.mean if before.scored and after.scored else None, waived)
        self.changes.append(change)
        by_kind = self._by_kind

        worse = change.drop is not None and (change.drop > TOLERANCE or after.pass_rate < before.pass_rate)
        if worse:
            by_kind["worse"].append(change)
        if outcome := self._outcome(change, worse):
            by_kind[outcome].append(change)
        if base is ABSENT and head is not ABSENT and self.has_both_sides:
            by_kind["new"].append(change)
        if head is ABSENT and base is not ABSENT and self._is_still_expected(id):
            by_kind["missing"].append(change)
        if after.crashes:
            by_kind["errored"].append(change)
        if after.crashes and not before.crashes and not self.baseline_stands_in:
            by_kind["newly_errored"].append(change)
        if after.unscored:
            by_kind["unscored"].append(change)
        if id in self.severities and not self.run.cases.get(id, ABSENT).tally.always_passes:
            by_kind["unproven"].append(change)

    def _outcome(self, change: CaseChange, worse: bool) -> ChangeKind | None:
        before, after = change.base.tally, change.head.tally
        broke = before.always_passes and after.failures > 0
        if worse if self.suite.deterministic else broke:
            return "regressed"
        if after.scored and (before.flickers or after.flickers):
            return "flaky"
        if before.always_fails and after.always_passes:
            return "fixed"
        is_new = change.base is ABSENT and self.has_both_sides
        return "still_failing" if after.always_fails and not is_new else None

    def _is_still_expected(self, id: str) -> bool:
        """A case taken out of the baseline or the pack as well is a change to the gate, and is reported as one."""
        pack, new_baseline = self.evidence.pack, self.evidence.new_baseline
        if pack is not None and pack.retired(id):
            return False
        return new_baseline is None or id in new_baseline.cases or id in self.severities


def on_one_scale(base: Run, head: Run, suite: Suite, evidence: SuiteEvidence) -> tuple[Run, Run]:
    """Both sides scored by today's rubric or scorers, on the criteria that they share."""
    threshold = suite.pass_threshold
    formula = formula_of(suite, evidence.rubric)
    scored_alike = head.ruler is not None and base.ruler == head.ruler
    if formula and not scored_alike and _has_criteria(base) and _has_criteria(head):
        return base.rescored(formula, threshold, head), head.rescored(formula, threshold, base)
    return base.at_threshold(threshold), head.at_threshold(threshold)


def _has_criteria(run: Run) -> bool:
    return any(case.criteria for case in run.cases.values())


def waived_cases(config: Config, suite: str, as_of: date) -> set[str]:
    """The cases of a suite that a waiver covers on a day."""
    return {waiver.case for waiver in config.waivers if waiver.until >= as_of and waiver.suite in (None, suite)}


def ids(changes: Iterable[CaseChange]) -> list[str]:
    return [change.id for change in changes]


def clusters(changes: Iterable[CaseChange]) -> list[list[CaseChange]]:
    """The cases of each group together, and every other case by itself.

    Groups decide how much a failure counts, so they too come from the base commit.
    """
    together: list[list[CaseChange]] = []
    groups: dict[str, list[CaseChange]] = {}
    for change in changes:
        group = change.base.group
        if group in groups:
            groups[group].append(change)
            continue
        together.append([change])
        if group is not None:
            groups[group] = together[-1]
    return together
