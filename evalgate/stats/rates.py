"""How cases' chances of passing are spread, as a beta distribution."""

import math
from collections.abc import Sequence
from typing import NamedTuple

# From cases that hardly ever change their outcome, to cases that nearly all do.
_LEAST_WEIGHT, _MOST_WEIGHT = 0.05, 4.0


class Beta(NamedTuple):
    passes: float
    failures: float

    @classmethod
    def fitted(cls, counts: Sequence[tuple[int, int]]) -> "Beta":
        """From each case's passes and failures, by how often two trials of a case agree. One case is imagined."""
        total_rate, total_disagreement, cases = 0.5, 0.5, 1
        for passes, failures in counts:
            trials = passes + failures
            if trials > 1:
                total_rate += passes / trials
                total_disagreement += 2 * passes * failures / (trials * (trials - 1))
                cases += 1
        mean, disagreement = total_rate / cases, total_disagreement / cases
        correlation = 1 - disagreement / (2 * mean * (1 - mean))
        weight = 1 / max(correlation, 1 / (1 + _MOST_WEIGHT)) - 1
        weight = max(weight, _LEAST_WEIGHT)
        return cls(mean * weight, (1 - mean) * weight)

    def after(self, passes: float, failures: float) -> "Beta":
        return Beta(self.passes + passes, self.failures + failures)

    def log_chance(self, passes: int, failures: int) -> float:
        """Of these outcomes in a given order."""
        return self.after(passes, failures)._log_area() - self._log_area()

    def _log_area(self) -> float:
        return math.lgamma(self.passes) + math.lgamma(self.failures) - math.lgamma(self.passes + self.failures)
