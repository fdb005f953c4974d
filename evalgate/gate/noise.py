"""Is the harm more than the suite's own noise? docs/method.md explains the test."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from evalgate.gate.compare import CaseChange, Comparison, clusters
from evalgate.model.run import CRASH, FAIL, PASS, Scores, Tally
from evalgate.stats.permutation import Block, permutation_tails

# How a suite's false-block rate is split among the three questions. Where the baseline's scores say no more than
# pass or fail, the question about scores adds little. The choice ignores the head, so that a worse head cannot move it.
_PASS_FAIL_SHARES = {"failures": 0.85, "scores": 0.05, "crashes": 0.1}
_GRADED_SHARES = {"failures": 0.45, "scores": 0.45, "crashes": 0.1}

# A failure weighs from 30% of the top weight, in a case that often fails, to all of it, in one that never did.
_TOP_WEIGHT = 16
_LEAST_SHARE = 0.3
_SHARPNESS = 2.5
# With several trials on each side, a case that was fixed weighs as much as one that broke, and must not cancel it.
_GAIN = 0.3

# A value for each trial of a case's two sides, with None where the trial was not scored.
_Measure = Callable[[CaseChange], tuple[Scores, Scores]]


class Harm(NamedTuple):
    """P-values for each question, already divided by its share, so that each is held against `rate`."""

    failures: float
    scores: float
    crashes: float
    p_better: float
    rate: float
    failures_share: float

    @property
    def p_value(self) -> float:
        return min(self.failures, self.scores, self.crashes)

    def trials_to_decide(self, broken: int) -> int:
        """The fewest clean baseline trials at which so many failures in one head trial could be beyond noise."""
        return math.ceil(math.pow(self.rate * self.failures_share, -1 / broken)) - 1


def measure_harm(comparison: Comparison, rate: float) -> Harm | None:
    """If nothing changed, it is chance which of a case's trials are the head's. None if no case can be compared."""
    if not comparison.tested:
        return None
    shares = _GRADED_SHARES if comparison.base.graded else _PASS_FAIL_SHARES
    varying = clusters(change for change in comparison.tested if _varies(change))
    weight_of = _weights(comparison.tested)

    def failures(change: CaseChange) -> tuple[Scores, Scores]:
        weight = weight_of(change.base.tally, change.head.tally)
        return _marked(change.base.trials, FAIL + CRASH, weight), _marked(change.head.trials, FAIL + CRASH, weight)

    def crashes(change: CaseChange) -> tuple[Scores, Scores]:
        return _marked(change.base.trials, CRASH, 1), _marked(change.head.trials, CRASH, 1)

    def scores(change: CaseChange) -> tuple[Scores, Scores]:
        return change.base.trial_scores, change.head.trial_scores

    failing = [cluster for cluster in varying if any(map(_has_failures, cluster))]
    crashing = [cluster for cluster in failing if any(map(_has_crashes, cluster))]
    score_tails = permutation_tails(_blocks(varying, scores))
    return Harm(
        failures=min(1.0, permutation_tails(_blocks(failing, failures), _GAIN).upper / shares["failures"]),
        scores=min(1.0, score_tails.lower / shares["scores"]),
        crashes=min(1.0, permutation_tails(_blocks(crashing, crashes)).upper / shares["crashes"]),
        p_better=score_tails.upper,
        rate=rate,
        failures_share=shares["failures"],
    )


def _varies(change: CaseChange) -> bool:
    """Most cases come out the same in every trial, and so say nothing either way."""
    base, head = change.base, change.head
    return bool(base.scores or head.scores) or len(set(base.trials + head.trials) - {"U", "-"}) > 1


def _has_failures(change: CaseChange) -> bool:
    return change.base.tally.failures + change.head.tally.failures > 0


def _has_crashes(change: CaseChange) -> bool:
    return CRASH in change.base.trials or CRASH in change.head.trials


@lru_cache(maxsize=4096)
def _marked(outcomes: str, marked: str, value: float) -> Scores:
    """`value` for each trial with one of the `marked` outcomes, and 0 for the other scored trials."""
    values = dict.fromkeys(PASS + FAIL + CRASH, 0.0) | dict.fromkeys(marked, value)
    return tuple(values.get(outcome) for outcome in outcomes)


def _blocks(case_clusters: Sequence[Sequence[CaseChange]], measure: _Measure) -> Iterator[Block]:
    for cluster in case_clusters:
        if len(cluster) == 1:
            base, head = measure(cluster[0])
            yield _known(base), _known(head)
        else:
            yield _group_block(cluster, measure)


def _known(values: Scores) -> tuple[float, ...]:
    if None in values:
        return tuple(value for value in values if value is not None)
    return tuple(values)  # type: ignore[arg-type]


def _group_block(group: Sequence[CaseChange], measure: _Measure) -> Block:
    """A group's trials move together, so it has one value for each trial: the sum over its cases."""
    base_sums: dict[int, float] = defaultdict(float)
    head_sums: dict[int, float] = defaultdict(float)
    for change in group:
        base, head = measure(change)
        # Centred, so that a trial that one case of the group lacks counts for nothing.
        pooled = _known(base) + _known(head)
        centre = sum(pooled) / len(pooled)
        for values, sums in ((base, base_sums), (head, head_sums)):
            for position, value in enumerate(values):
                if value is not None:
                    sums[position] += value - centre
    return tuple(base_sums.values()), tuple(head_sums.values())


def _weights(changes: Sequence[CaseChange]) -> Callable[[Tally, Tally], int]:
    """A weight depends on how often a case failed in all, never on which side it failed, which keeps the test exact."""
    letters = {(change.base.trials, change.head.trials): change for change in changes}
    shapes = {(change.base.tally.scored, change.head.tally.scored) for change in letters.values()}
    top = max(_surprise(base, head, head) for base, head in shapes)

    @cache
    def weight_of(base: Tally, head: Tally) -> int:
        share = min(1.0, _surprise(base.scored, head.scored, base.failures + head.failures) / top)
        return round(_TOP_WEIGHT * (_LEAST_SHARE + (1 - _LEAST_SHARE) * math.pow(share, _SHARPNESS)))

    return weight_of


def _surprise(base_trials: int, head_trials: int, failures: int) -> float:
    """How unlikely, for each failure that could move, it is that all of them fall to the head by chance."""
    most, least = min(failures, head_trials), max(0, failures - base_trials)
    trials = base_trials + head_trials
    ways = _log_ways(failures, most) + _log_ways(trials - failures, head_trials - most)
    return max(0.0, _log_ways(trials, head_trials) - ways) / max(1, most - least)


def _log_ways(items: int, chosen: int) -> float:
    return math.lgamma(items + 1) - math.lgamma(chosen + 1) - math.lgamma(items - chosen + 1)
