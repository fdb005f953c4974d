"""Doubt where any fall blocks: in a pack's cases, and in a deterministic suite. Only the base can excuse one."""

from evalgate.gate.compare import TOLERANCE, Comparison, ids
from evalgate.gate.reruns.facts import Round
from evalgate.model.run import Case, mean_of

_PACK_TRIALS = 5
_CASES_AT_FIRST = 10


class StrictCases:
    """A case stands if the change does worse than the base. It is excused otherwise, and waits until both are rerun."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        fallen = ids(comparison.unwaived("regressed"))
        if comparison.suite.deterministic:
            self.waiting = sorted({*fallen, *ids(comparison.unwaived("criterion_worse"))})
        else:
            self.waiting = [id for id in fallen if id in comparison.severities]
        self.standing: list[str] = []
        self.excused: list[str] = []

    def asked(self) -> dict[str, int]:
        """A few at first, since one that stands is enough."""
        cases = self.waiting if self.excused else self.waiting[:_CASES_AT_FIRST]
        return dict.fromkeys(cases, 1 if self._comparison.suite.deterministic else _PACK_TRIALS)

    def learn(self, fresh: Round) -> None:
        # A deterministic suite's one run is all that there is to know of the change.
        head = self._comparison.run if self._comparison.suite.deterministic else fresh.head
        for id in self.waiting:
            if fresh.base and id in fresh.base.cases and id in head.cases:
                is_worse = self._is_worse(fresh.base.cases[id], head.cases[id])
                (self.standing if is_worse else self.excused).append(id)
        settled = {*self.standing, *self.excused}
        self.waiting = [id for id in self.waiting if id not in settled]

    def _is_worse(self, base: Case, head: Case) -> bool:
        """A base that has no result, or has only crashed where the change has not, excuses nothing."""
        if not base.tally.scored or not head.tally.scored or base.tally.crashes > head.tally.crashes:
            return True
        falls = [base.tally.pass_rate - head.tally.pass_rate]
        if self._comparison.suite.deterministic:
            falls.append(base.mean - head.mean)
            for name in base.criteria or ():
                is_low = name in self._comparison.lower_is_better
                before, after = (mean_of(case.criterion_values(name, is_low)) or 0 for case in (base, head))
                falls.append(before - after)
        return max(falls) > TOLERANCE
