"""Asking for trials of one suite until its doubts are settled, or no more can be had."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from evalgate.errors import EvalgateError
from evalgate.gate.compare import Comparison
from evalgate.gate.noise import Noise
from evalgate.gate.reruns.facts import Reruns, Round
from evalgate.gate.reruns.inquiry import Inquiry, Request
from evalgate.gate.reruns.side import Side
from evalgate.gate.rules.regressions import regression_reasons
from evalgate.model.run import Run
from evalgate.text import count, quote_some

# The cap when none is given, in full runs. A harness that ignores the list of cases needs more to settle anything.
_RUNS_ALLOWED, _RUNS_ALLOWED_WITHOUT_LIST = 10, 20
_LEAST_ALLOWED = 300
_CONTROLS = 3


class BaseUnfit(EvalgateError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Make the base commit runnable")


@dataclass
class Budget:
    """`most` is `--max-extra`, less what other suites have spent."""

    most: int | None
    reruns: Reruns
    head: Side
    base: Side

    def allows(self, price: int) -> bool:
        most = self.most
        if most is None:
            runs = _RUNS_ALLOWED_WITHOUT_LIST if self.head.least_calls or self.base.least_calls else _RUNS_ALLOWED
            most = max(_LEAST_ALLOWED, runs * self.head.full_price)
        return self.reruns.spent.trials + price <= most


@dataclass
class Loop:
    """It adds to `budget.reruns` as it goes."""

    noise: Noise
    false_block_rate: float
    budget: Budget
    tell: Callable[[str], None]

    def run(self) -> None:
        reruns = self.budget.reruns
        inquiry = Inquiry(self.noise, reruns)
        while not (reruns.base_problem and self._baseline_blocks):
            request = inquiry.request(self._is_affordable)
            if request is None:
                reruns.stopped = None if inquiry.is_settled else "cap"
                return
            try:
                fresh = self._round(request)
            except EvalgateError as error:
                reruns.stopped, reruns.problem = "failed", error.cause
                return
            reruns.rounds.append(fresh)
            inquiry.add(fresh)
            if inquiry.has_base and reruns.environment and self._base_excuses(inquiry):
                changed = quote_some(reruns.environment, 3)
                reruns.base_problem = f"it fails too, but was run with this change's {changed}, which may be the cause"
            if inquiry.has_base and reruns.base_problem:
                inquiry = Inquiry(self.noise, reruns)

    @cached_property
    def _baseline_blocks(self) -> bool:
        return any(reason.level == "block" for reason in regression_reasons(self.noise, self.false_block_rate, False))

    def _base_excuses(self, inquiry: Inquiry) -> bool:
        if inquiry.is_confirmed or self.budget.reruns.base_is_baseline:
            return False
        lifts_a_block = inquiry.is_settled and inquiry.has_compared and self._baseline_blocks
        return lifts_a_block or bool(inquiry.strict.excused) or any(each.fell_on_both for each in inquiry.suspects.all)

    def _is_affordable(self, request: Request) -> bool:
        return self.budget.allows(self.budget.head.price(request.head) + self.budget.base.price(request.base))

    def _round(self, request: Request) -> Round:
        """The base goes first, so that nothing is spent on trials that have nothing to be compared with."""
        budget = self.budget
        base = None
        if request.base:
            try:
                base = self._base_trials(request)
            except EvalgateError as error:
                budget.reruns.base_problem = error.cause
                return Round.model_construct(head=Run())
        self._announce("this change", request.head)
        head = budget.head.rerun(request.head, budget.allows)
        _require_results(head, request.head, self.noise.comparison)
        return Round.model_construct(head=head, base=base)

    def _base_trials(self, request: Request) -> Run:
        """A base that can do nothing here, for want of a key say, would seem to fail whatever the change fails."""
        budget, comparison = self.budget, self.noise.comparison
        reserved = budget.head.price(request.head)
        self._announce("the base", request.base)
        base = budget.base.rerun(request.base, lambda price: budget.allows(price + reserved))
        _require_results(base, request.base, comparison)
        if _holds_any(base, comparison) or any(_holds_any(each.base, comparison) for each in budget.reruns.rounds):
            return base
        controls = _controls(comparison, request.base)
        if controls and budget.allows(budget.base.price(controls) + reserved):
            self._announce("the base, as a check", controls)
            checked = budget.base.rerun(controls, budget.allows)
            if _holds_any(checked, comparison):
                return Run(checked.cases | base.cases, base.pass_threshold)
        raise BaseUnfit("it passed nothing that it used to")

    def _announce(self, side: str, trials: Mapping[str, int]) -> None:
        self.tell(f"Rerunning {count(len(trials), 'case')} on {side} ({count(sum(trials.values()), 'trial')})")


def _controls(comparison: Comparison, asked: Mapping[str, int]) -> dict[str, int]:
    """A trial each of the other cases that did best on both sides."""
    sound = [change for change in comparison.tested if change.id not in asked and change.base_mean > 0]
    sound.sort(key=lambda change: -min(change.base_mean, change.head_mean))
    return {change.id: 1 for change in sound[:_CONTROLS]}


def _require_results(fresh: Run, wanted: Mapping[str, int], comparison: Comparison) -> None:
    """Of the cases that had one in the first run. The others may well crash or go unscored again."""
    first = comparison.run.cases
    if not wanted.keys() & fresh.cases.keys():
        raise EvalgateError("it gave none of the cases that were asked for", "Check the command")
    had_results = [id for id in wanted if id in first and first[id].tally.scored > first[id].tally.crashes]
    tallies = [fresh.cases[id].tally for id in had_results if id in fresh.cases]
    if had_results and not any(tally.scored > tally.crashes for tally in tallies):
        raise EvalgateError("every trial crashed or went unscored", "Run this again")


def _holds_any(base: Run | None, comparison: Comparison) -> bool:
    """Whether any trial has at least half of its case's score in the baseline."""
    if base is None:
        return False
    for id, case in base.cases.items():
        before = comparison.base.cases[id].mean if id in comparison.base.cases else 0
        if before > 0 and any(score >= before / 2 for score in case.trial_scores if score is not None):
            return True
    return False
