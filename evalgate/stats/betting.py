"""A bet that the head's values are lower than the base's, which is fair if nothing changed.

The payouts of fair bets can be multiplied, however each was chosen from what came before it, and their product ever
reaches `1 / rate` with a chance of at most `rate` (Ville's inequality).
"""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Generic, TypeVar

Bettor = TypeVar("Bettor")


class Purse(Generic[Bettor]):
    """It starts at 1. Each round, it is shared among those who bet, in proportion to how each has done so far."""

    def __init__(self) -> None:
        self.log_wealth = 0.0
        self.log_winnings: dict[Bettor, float] = {}

    def collect(self, log_payouts: Mapping[Bettor, float]) -> None:
        if not log_payouts:
            return
        self.log_wealth -= reduce(_log_of_sum, [self.log_winnings.get(bettor, 0) for bettor in log_payouts])
        for bettor, payout in log_payouts.items():
            self.log_winnings[bettor] = self.log_winnings.get(bettor, 0) + payout
        self.log_wealth += reduce(_log_of_sum, [self.log_winnings[bettor] for bettor in log_payouts])


def log_payout(base: Sequence[float], head: Sequence[float], stake: float) -> float:
    """The payout is `exp(-stake * sum(head))`, over its average across all ways of dealing the values to the sides.

    For passes and failures it is the conditional likelihood ratio of an odds ratio of `exp(stake)`.
    """
    # For each number of values that the head may have been dealt so far, the logarithm of the total over those deals.
    totals = [0.0] + [-math.inf] * len(head)
    for value in (*base, *head):
        for dealt in reversed(range(len(head))):
            totals[dealt + 1] = _log_of_sum(totals[dealt + 1], totals[dealt] - stake * value)
    deals = math.comb(len(base) + len(head), len(head))
    return math.log(deals) - stake * sum(head) - totals[-1]


def _log_of_sum(one: float, other: float) -> float:
    low, high = sorted((one, other))
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))
