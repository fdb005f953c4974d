"""An exact one-sided permutation test on whole numbers, which needs no random draws.

If nothing changed, it is chance which values of a block are the head's. Each block gives a `Term`: by how much the
head's sum would exceed the observed one, over every way of dealing the values. Raising one of the head's values
lowers that for every deal, so it can never raise the p-value.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from evalgate.stats.sums import Term, chance_of_zero_or_more

# The baseline's values, and the head's.
Block = tuple[tuple[int, ...], tuple[int, ...]]


def p_value_of_higher(blocks: Iterable[Block]) -> float:
    """The chance of the head's values adding up to as much as they do."""
    return chance_of_zero_or_more(terms_of(blocks))


def terms_of(blocks: Iterable[Block]) -> Counter[Term]:
    terms: Counter[Term] = Counter()
    for (base, head), copies in Counter(blocks).items():
        pooled = sorted(base + head)
        if pooled[0] < pooled[-1]:
            observed = sum(head) - pooled[0] * len(head)
            sums = _sum_chances(tuple(value - pooled[0] for value in pooled), len(head))
            terms[tuple((total - observed, chance) for total, chance in sums)] += copies
    return terms


@lru_cache(maxsize=4096)
def _sum_chances(values: tuple[int, ...], drawn: int) -> Term:
    """The chance of each sum of `drawn` of the values, which rise from zero."""
    if 2 * drawn > len(values):
        left_behind = _sum_chances(values, len(values) - drawn)
        return tuple((sum(values) - total, chance) for total, chance in reversed(left_behind))
    copies = Counter(values)
    if drawn == 1:
        return tuple((value, number / len(values)) for value, number in copies.items())
    if len(copies) == 2:
        return tuple(
            (high * values[-1], chance) for high, chance in hypergeometric(len(values), copies[values[-1]], drawn)
        )
    import numpy as np

    step = math.gcd(*values)
    most = sum(values[-drawn:]) // step
    # The share of all choices among the values so far that have each count and sum.
    shares = np.zeros((drawn + 1, most + 1))
    shares[0, 0] = 1
    taking = drawn / len(values)
    for value in values:
        taken = shares[:-1, : most + 1 - value // step] * taking
        shares *= 1 - taking
        shares[1:, value // step :] += taken
    chances = shares[drawn] / shares[drawn].sum()
    return tuple((total * step, chance) for total, chance in enumerate(chances.tolist()) if chance)


def hypergeometric(items: int, marked: int, drawn: int) -> Iterator[tuple[int, float]]:
    """Each number of marked items that a draw can hold, in rising order, with its chance."""
    draws = math.comb(items, drawn)
    for hits in range(max(0, drawn + marked - items), min(marked, drawn) + 1):
        yield hits, math.comb(marked, hits) * math.comb(items - marked, drawn - hits) / draws
