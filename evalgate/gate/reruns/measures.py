"""The values by which reruns are compared, and how a group's are put together."""

from collections.abc import Sequence
from typing import NamedTuple

from evalgate.gate.parts import Part
from evalgate.model.run import CRASH, Case, Run, Scores, implied_scores
from evalgate.text import quote


class Measure(NamedTuple):
    """Passes, scores or one criterion. Higher is better.

    Unless the first run had new crashes, one in a rerun is an outage, and has no value on either side.
    """

    name: str
    is_criterion: bool
    lower_is_better: bool
    counts_crashes: bool

    @classmethod
    def of(cls, part: Part, counts_crashes: bool) -> "Measure":
        is_criterion = part.by == "criterion"
        return cls(part.name if is_criterion else part.measure, is_criterion, part.lower_is_better, counts_crashes)

    def values(self, run: Run | None, id: str) -> Scores:
        """With None for each trial that has none, so that the cases of a group stay in step."""
        case = run.cases.get(id) if run else None
        if case is None:
            return ()
        values = self._values(case)
        if CRASH in case.trials and not self.counts_crashes:
            return [None if outcome == CRASH else value for outcome, value in zip(case.trials, values, strict=True)]
        return values

    def describe_bar(self, bar: float) -> str:
        if self.lower_is_better:
            return f"{quote(self.name)} of at most {1 - bar:.2g}"
        return f"{quote(self.name) if self.is_criterion else 'a score'} of at least {bar:.2g}"

    def _values(self, case: Case) -> Scores:
        if self.is_criterion:
            return case.criterion_values(self.name, self.lower_is_better)
        return implied_scores(case.trials) if self.name == "pass rate" else case.trial_scores


def known(values: Scores) -> list[float]:
    return [value for value in values if value is not None]


def totals(members: Sequence[Scores]) -> list[float]:
    """Cases that share their luck count as one: their sum, in each trial that all of them have."""
    return [sum(known(trial)) for trial in zip(*members, strict=False) if None not in trial]
