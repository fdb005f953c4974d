"""What one case's counts of passes and failures, on two sides, say about whether it broke."""

import math
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from evalgate.stats.permutation import hypergeometric
from evalgate.stats.sums import Term

# Each of the head's failures scores the first weight. The second is for failures that are as surprising as any can be.
_WEIGHTS = 5, 11
# With ten trials in the baseline for each of the head's, it is much surer which cases are stable.
_DEEP_WEIGHTS, _DEEP = (3, 13), 10
_SHARPNESS = 2.5
# What a failure scores where there is no telling how surprising it is.
MIDDLE_WEIGHT = 8


class Counts(NamedTuple):
    base_trials: int
    base_failures: int
    head_trials: int
    head_failures: int


def fisher_p_value(counts: Counts) -> float:
    """The chance that the head gets as many of the failures as it did, were they dealt at random."""
    return sum(chance for failures, chance in _deals(counts) if failures >= counts.head_failures)


def _deals(counts: Counts) -> list[tuple[int, float]]:
    trials = counts.base_trials + counts.head_trials
    return list(hypergeometric(trials, counts.base_failures + counts.head_failures, counts.head_trials))


def binomial_tail(at_least: int, trials: int, chance: float) -> float:
    """The chance of `at_least` so many events."""
    if chance in (0, 1):
        return float(at_least <= chance * trials)
    total = 0.0
    for events in range(at_least, trials + 1):
        logarithm = math.log(math.comb(trials, events)) + events * math.log(chance)
        total += math.exp(logarithm + (trials - events) * math.log1p(-chance))
    return total


def greatest_surprise(base_trials: int, head_trials: int) -> float:
    """How surprising it is that a case goes from always passing to always failing, for each failure that moved."""
    return math.log(math.comb(base_trials + head_trials, head_trials)) / min(base_trials, head_trials)


@lru_cache(maxsize=4096)
def harm_scores(base_trials: int, head_trials: int, failures: int, top_surprise: float) -> dict[int, tuple[int, float]]:
    """For each number of a case's failures that could be the head's, the harm that this scores, and its chance.

    A failure in a case that otherwise passes scores about three times one in a case that often fails.
    """
    movable = min(base_trials, head_trials)
    plain, surprising = _DEEP_WEIGHTS if base_trials >= _DEEP * head_trials else _WEIGHTS
    scores = {}
    p_value = 0.0
    for hits, chance in reversed(list(hypergeometric(base_trials + head_trials, failures, head_trials))):
        p_value = min(1.0, p_value + chance)
        share = -math.log(p_value) / (movable * top_surprise)
        scores[hits] = plain * hits + round(surprising * movable * share**_SHARPNESS), chance
    return scores


def harm_term(counts: Counts, top_surprise: float) -> Term:
    """By how much a random deal of a case's trials would score more harm than the observed one."""
    return _harm_terms(counts.base_trials, counts.base_failures, counts.head_trials, top_surprise)[counts.head_failures]


@lru_cache(maxsize=1024)
def _harm_terms(base_trials: int, base_failures: int, head_trials: int, top_surprise: float) -> list[Term]:
    """`harm_term` for each number of failures in the head.

    One more failure makes a case look flakier, and so could make it look less harmed. To rule that out, each term is
    raised to those of all worse outcomes. That can only raise a p-value, so the test stays valid.
    """
    worst_first = []
    for head_failures in range(head_trials, -1, -1):
        scores = harm_scores(base_trials, head_trials, base_failures + head_failures, top_surprise)
        observed = scores[head_failures][0]
        worst_first.append(tuple(sorted((score - observed, chance) for score, chance in scores.values())))
    return list(accumulate(worst_first, _upper_envelope))[::-1]


def _upper_envelope(one: Term, other: Term) -> Term:
    """The least term that reaches each value at least as often as either does."""
    envelope = []
    one_tail = other_tail = reached = 0.0
    one_chances, other_chances = dict(one), dict(other)
    for value in sorted(one_chances | other_chances, reverse=True):
        one_tail += one_chances.get(value, 0)
        other_tail += other_chances.get(value, 0)
        tail = max(one_tail, other_tail)
        if tail > reached:
            envelope.append((value, tail - reached))
            reached = tail
    return tuple(reversed(envelope))
