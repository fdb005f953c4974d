"""One suite's head against its baseline, as a list of case changes."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import permutations
from typing import Literal

from evalgate.config.settings import Config, Suite
from evalgate.gate.evidence import SuiteEvidence
from evalgate.gate.load import formula_of
from evalgate.model.matching import Matching, match_runs
from evalgate.model.run import FAIL, Case, Run, Tally, mean_of, tally_of
from evalgate.stats.failures import Counts, binomial_tail

# Scores are rounded to six places, so a smaller difference is no difference.
TOLERANCE = 1.5e-6
# Stands in on a side that does not have the case.
ABSENT = Case("", "")
# What is less likely than this at one side's pass rate is not explained by it.
_EXPLAINED = 1 / 15
_EXPLAINED_AMONG_FLAKY = 0.25

ChangeKind = Literal[
    "worse",  # its mean score or pass rate fell
    "regressed",  # it looks broken; in a pack, it now fails at all; in a deterministic suite, it is worse
    "fixed",
    "flaky",
    "still_failing",
    "new",
    "edited",  # it has another input or expectation than the baseline's case of that id
    "missing",
    "errored",
    "newly_errored",
    "unscored",
    "unproven",  # a pack's case that the run does not show passing
    "below_floor",  # under `min_case_pass_rate`
    "criterion_worse",  # a criterion fell, or no longer has a value
    "base_fails",  # in reruns, the base commit fails it too
]
_NEEDING_A_WAIVER: tuple[ChangeKind, ...] = (
    *("worse", "criterion_worse", "unproven", "below_floor"),
    *("missing", "unscored", "newly_errored", "edited"),
)


@dataclass(slots=True)
class CaseChange:
    """One case on both sides. `drop` is the fall in its mean score; None unless both sides scored it."""

    id: str
    base: Case
    head: Case
    before: Tally
    after: Tally
    base_mean: float
    head_mean: float
    drop: float | None
    waived: bool


class Comparison:
    """How each case of a suite changed.

    `run` is the head as it was scored, for absolute limits. `base` and `head` are the two sides on the same scale,
    which differs from that only after a rubric's weights or the scorers changed.
    """

    def __init__(self, name: str, suite: Suite, evidence: SuiteEvidence, waived: Collection[str]) -> None:
        self.name, self.suite, self.evidence, self.waived = name, suite, evidence, waived
        self.severities = evidence.pack.severities if evidence.pack else {}
        self.lower_is_better = frozenset(evidence.lower_is_better)
        last_known = evidence.new_baseline or evidence.baseline
        self.baseline_stands_in = bool(evidence.absent) and last_known is not None
        run = last_known if self.baseline_stands_in else evidence.run
        self.run = (run or Run()).at_threshold(suite.pass_threshold)
        self.has_both_sides = evidence.run is not None and evidence.baseline is not None
        self.base, self.head = Run(), self.run
        self.matching = Matching()
        if evidence.baseline is not None and self.has_both_sides:
            self.matching = match_runs(evidence.baseline, self.run)
            baseline = self.matching.carried_over(evidence.baseline)
            self.base, self.head = on_one_scale(baseline, self.run, suite, evidence)

        ids = sorted(self.head.cases | self.base.cases | self.severities)
        self.changes = [self._change(id) for id in ids]
        self.paired = [change for change in self.changes if change.drop is not None]
        self.unsettled = self._unsettled()
        self.tested = [change for change in self.paired if not change.waived and change.id not in self.unsettled]
        self._by_kind: dict[ChangeKind, list[CaseChange]] = defaultdict(list)
        self._classify()
        # After reruns: whether both commits' trials left no doubt, and each case's letters on the base and the head.
        self.was_settled = False
        self.reruns: dict[str, tuple[str, str]] = {}

    def reclassify(self, kind: ChangeKind, cases: Iterable[str]) -> None:
        chosen = set(cases)
        self._by_kind[kind] = [change for change in self.changes if change.id in chosen]

    def _unsettled(self) -> set[str]:
        history = self.evidence.history
        return self._from_history(history.unsettled) if history else set()

    def _from_history(self, ids: Iterable[str]) -> set[str]:
        """Cases that the history names, under this change's ids. A pack's cases have rules of their own."""
        return {self._later_ids.get(id, id) for id in ids} - self.severities.keys()

    @cached_property
    def _later_ids(self) -> dict[str, str]:
        return {old: new for new, old in self.matching.earlier_ids.items()}

    @property
    def base_moved_lately(self) -> bool:
        return bool(self.evidence.history and self.evidence.history.restarts)

    @cached_property
    def recent_gains(self) -> list[set[str]]:
        """For each time that the default branch got better, the newest first, the cases that had been failing."""
        restarts = self.evidence.history.restarts if self.evidence.history else []
        return [self._from_history(restart.were_failing) for restart in restarts if restart.were_failing]

    @property
    def mending(self) -> dict[str, int]:
        """The cases that have just begun to pass on the default branch, with their passes since."""
        passes = self.evidence.history.mending if self.evidence.history else {}
        return {self._later_ids.get(id, id): number for id, number in passes.items()}

    def of_kind(self, kind: ChangeKind) -> list[CaseChange]:
        """In the order of their ids."""
        return self._by_kind[kind]

    def unwaived(self, kind: ChangeKind) -> list[CaseChange]:
        return [change for change in self._by_kind[kind] if not change.waived]

    def needing_a_waiver(self) -> list[CaseChange]:
        """The cases that would count against the change, were they not waived."""
        by_id = {change.id: change for kind in _NEEDING_A_WAIVER for change in self._by_kind[kind]}
        return [by_id[id] for id in sorted(by_id)]

    @property
    def flaky_in_baseline(self) -> int:
        return sum(cases for tally, cases in self.base.tallies.items() if tally.flickers)

    def used_waivers(self) -> list[CaseChange]:
        return [change for change in self.needing_a_waiver() if change.waived] if self.waived else []

    @cached_property
    def shared_criteria(self) -> dict[str, list[CaseChange]]:
        """The baseline's criteria that still count, each with the paired cases that have it on either side.

        A criterion that only one of several cases has is that case's own check, as those of a pack's cases are.
        """
        members = defaultdict(list)
        for change in self.paired:
            if (change.base.criteria or change.head.criteria) and change.id not in self.severities:
                for name in (change.base.criteria or {}) | (change.head.criteria or {}):
                    members[name].append(change)
        least = min(2, len(self.paired))
        shared = {}
        for name in sorted(members):
            in_baseline = sum(name in (change.base.criteria or ()) for change in members[name])
            if in_baseline >= least:
                shared[name] = members[name]
        return shared

    def worse_criteria(self, change: CaseChange) -> list[str]:
        """The shared criteria on which a case fell, or has no value any more."""
        names = [name for name in change.base.criteria or () if name in self.shared_criteria]
        return [name for name in names if change.drop is not None and self._criterion_is_worse(name, change)]

    def _change(self, id: str) -> CaseChange:
        base = self.base.cases.get(id, ABSENT)
        head = self.head.cases.get(id, ABSENT)
        before, after = tally_of(base.trials), tally_of(head.trials)
        base_mean = base.mean if base.scores else before.pass_rate
        head_mean = head.mean if head.scores else after.pass_rate
        drop = base_mean - head_mean if before.scored and after.scored else None
        return CaseChange(id, base, head, before, after, base_mean, head_mean, drop, id in self.waived)

    def _classify(self) -> None:
        # Among many flaky cases, some will have had a lucky baseline.
        explained = min(_EXPLAINED, _EXPLAINED_AMONG_FLAKY / max(1, self.flaky_in_baseline))
        for change in self.changes:
            for kind in self._kinds(change, explained):
                self._by_kind[kind].append(change)
        if self.baseline_stands_in:
            self._by_kind["newly_errored"] = []
        self._classify_edited()
        self._classify_criteria()
        if self.severities or self.suite.min_case_pass_rate:
            self._classify_by_run()

    def _classify_edited(self) -> None:
        edited = self.matching.other_cases()
        self._by_kind["edited"] = [change for change in self._by_kind["new"] if change.id in edited]
        self._by_kind["new"] = [change for change in self._by_kind["new"] if change.id not in edited]

    def _classify_criteria(self) -> None:
        lowered: dict[str, CaseChange] = {}
        for name, changes in self.shared_criteria.items():
            lowered |= {change.id: change for change in changes if self._criterion_is_worse(name, change)}
        self._by_kind["criterion_worse"] = [lowered[id] for id in sorted(lowered)]

    def _classify_by_run(self) -> None:
        """The kinds that do not depend on the baseline."""
        floor = self.suite.min_case_pass_rate or 0
        for change in self.changes:
            tally = self.run.cases.get(change.id, ABSENT).tally
            if change.id in self.severities and (tally.unscored or not tally.always_passes):
                self._by_kind["unproven"].append(change)
            if change.id in self.run.cases and tally.pass_rate * tally.share_scored < floor - TOLERANCE:
                self._by_kind["below_floor"].append(change)

    def _kinds(self, change: CaseChange, explained: float) -> Iterable[ChangeKind]:
        base, head = change.base, change.head
        if head is ABSENT:
            return ["missing"] if base is not ABSENT and self._is_still_expected(change.id) else []
        worse = regressed = False
        if change.drop is not None and change.id not in self.unsettled:
            worse = change.drop > TOLERANCE or change.after.pass_rate < change.before.pass_rate
            regressed = worse and self._has_regressed(change, explained)
        # Only the baseline's mark counts, so that a change cannot excuse what it breaks.
        if regressed and base.flaky and head.trials == FAIL and not self.suite.deterministic:
            return ["worse", "flaky"]
        return _kinds_by_trials(base.trials, head.trials, worse, regressed, base is ABSENT and self.has_both_sides)

    def _has_regressed(self, change: CaseChange, explained: float) -> bool:
        if self.suite.deterministic:
            return True
        if change.id in self.severities:
            return change.before.always_passes and change.after.failures > 0
        return _looks_broken(change.base.trials, change.head.trials, explained) or _scores_look_broken(change)

    def _criterion_is_worse(self, name: str, change: CaseChange) -> bool:
        lower_is_better = name in self.lower_is_better
        before = mean_of(change.base.criterion_values(name, lower_is_better))
        after = mean_of(change.head.criterion_values(name, lower_is_better))
        return before is not None and (after is None or after < before - TOLERANCE)

    def _is_still_expected(self, id: str) -> bool:
        """A case taken out of the baseline or the pack as well is a change to the gate, and is reported as one."""
        pack, new_baseline = self.evidence.pack, self.evidence.new_baseline
        if pack is not None and pack.retired(id):
            return False
        return new_baseline is None or id in new_baseline.cases or id in self.severities


@lru_cache(maxsize=4096)
def _kinds_by_trials(base: str, head: str, worse: bool, regressed: bool, is_new: bool) -> tuple[ChangeKind, ...]:
    """The kinds of a case that the run has."""
    before, after = tally_of(base), tally_of(head)
    flaky = bool(after.scored) and (before.flickers or after.flickers) and not regressed
    holds: dict[ChangeKind, object] = {
        "worse": worse,
        "regressed": regressed,
        "flaky": flaky,
        "fixed": before.always_fails and after.always_passes and not regressed,
        "still_failing": after.always_fails and not (regressed or flaky or is_new),
        "new": is_new,
        "errored": after.crashes,
        "newly_errored": after.crashes and not before.crashes,
        "unscored": after.unscored,
    }
    return tuple(kind for kind, is_so in holds.items() if is_so)


@lru_cache(maxsize=4096)
def _looks_broken(base: str, head: str, explained: float) -> bool:
    """Whether a case lost over half of its trials, and neither side's pass rate explains the other side's trials.

    A case that is merely flaky stops looking broken as it gets more trials.
    """
    before, after = tally_of(base), tally_of(head)
    drop = before.pass_rate - after.pass_rate
    if drop < 0.5 - TOLERANCE or (drop < 0.5 + TOLERANCE and before.failures):
        return False
    as_good_a_baseline = binomial_tail(before.scored - before.failures, before.scored, after.pass_rate)
    as_bad_a_head = binomial_tail(after.failures, after.scored, 1 - before.pass_rate)
    return max(as_good_a_baseline, as_bad_a_head) < explained


def _scores_look_broken(change: CaseChange) -> bool:
    """Whether a case with graded scores lost over half of the scale, with every trial below every earlier one."""
    if not change.base.scores or (change.drop or 0) <= 0.5:
        return False
    return scores_are_apart(change)


def has_moved(before: Case, after: Case) -> bool:
    """Whether a case looks broken or mended, by its passes or by over half of the scale."""
    if not before.tally.scored or not after.tally.scored:
        return bool(after.tally.scored)
    flipped = any(_looks_broken(one.trials, other.trials, _EXPLAINED) for one, other in permutations((before, after)))
    return flipped or (bool(before.scores or after.scores) and abs(before.mean - after.mean) > 0.5)


def scores_are_apart(change: CaseChange) -> bool:
    best_now = max(score for score in change.head.trial_scores if score is not None)
    return all(score > best_now for score in change.base.trial_scores if score is not None)


def counts_of(base_trials: str, head_trials: str) -> Counts:
    before, after = tally_of(base_trials), tally_of(head_trials)
    return Counts(before.scored, before.failures, after.scored, after.failures)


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
