"""Adding reruns to evidence that has just been gathered. `evalgate run` and `evalgate.settle` both end here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evalgate.errors import EvalgateError
from evalgate.gate.evidence import Evidence, SuiteEvidence
from evalgate.gate.reruns.facts import Reruns, Spent
from evalgate.gate.reruns.loop import BaseUnfit, Budget, Loop
from evalgate.gate.reruns.side import Harness, Side
from evalgate.gate.suite_rules import compared
from evalgate.harness.wanted import Wanted
from evalgate.model.run import Run


class Harnesses(NamedTuple):
    """`environment` names the files about what to install, where the change edits them."""

    head: Harness
    base: Harness
    environment: Sequence[str] = ()


def no_base(_: Sequence[Wanted] | None) -> Run:
    raise BaseUnfit("there is none to run")


@dataclass
class Settler:
    """`max_extra` is for all suites together."""

    max_extra: int | None
    tell: Callable[[str], None]

    def settle(self, evidence: Evidence, name: str, harnesses: Harnesses) -> None:
        suite = evidence.suites[name]
        if suite.run is None or not suite.run.is_scored or suite.run.is_outage():
            return
        reruns = Reruns(spent=Spent(), environment=list(harnesses.environment))
        head = Side(harnesses.head, suite.run, reruns.spent)
        base = Side(harnesses.base, suite.run, reruns.spent)
        head.knows_names = True
        budget = Budget(self.max_extra, reruns, head, base)
        if suite.baseline is None:
            self._run_base(suite, budget)
        comparison, noise = compared(evidence, name)
        # What is accepted can only warn, whatever reruns would show.
        if noise is not None and not any(entry.suite in (None, name) for entry in evidence.accepted):
            base.know_as(comparison.matching.earlier_ids)
            Loop(noise, evidence.config.gate.false_block_rate, budget, self.tell).run()
            reruns.is_judged = True
        suite.reruns = reruns
        if self.max_extra is not None:
            self.max_extra = max(0, self.max_extra - reruns.spent.trials)

    def _run_base(self, suite: SuiteEvidence, budget: Budget) -> None:
        try:
            if not budget.allows(budget.head.full_price):
                raise BaseUnfit("`--max-extra` leaves too few trials to run it")
            self.tell("Running the base in full, as there is no baseline")
            baseline = budget.base.in_full()
            if baseline.is_outage() or not any(case.mean for case in baseline.cases.values()):
                raise BaseUnfit("it passed nothing")
        except EvalgateError as error:
            budget.reruns.base_problem = error.cause
        else:
            suite.baseline, suite.new_baseline = baseline, None
            budget.reruns.base_is_baseline = True
