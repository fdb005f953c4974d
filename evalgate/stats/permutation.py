"""A one-sided permutation test, computed by convolution, so that it needs no random numbers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

# Values that are interchangeable if nothing changed: first those that were not chosen, then those that were.
Block = tuple[tuple[float, ...], tuple[float, ...]]

# The blocks that vary most are convolved; the sum of any others is close to normal.
_EXACT_BLOCKS = 256
# So is the sum of one block with many draws from many different values.
_MOST_DRAWS_TIMES_STEPS = 200
_GRID_POINTS = 4096
_NEGLIGIBLE = 1e-9
_FINEST_LATTICE = 1000
# Scores are kept to six places.
_SCORE_ROUNDING = 2e-6
# From this many products on, a convolution is worth importing NumPy for.
_NUMPY_PRODUCTS = 4000


class _Spread(NamedTuple):
    """A block whose sum can vary."""

    variance: float
    excess: float  # of the chosen values' sum over its average
    block: Block


class Tails(NamedTuple):
    """The chances of a sum at least as high, and at least as low, as the one observed."""

    upper: float
    lower: float


def permutation_tails(blocks: Iterable[Block], offset: float = 1.0) -> Tails:
    """How unusual the sum of the chosen values is, were the choice random within each block.

    Each block keeps its count of chosen values. A block whose sum is below its average counts for `offset` of that
    shortfall, where it has two or more values on each side and is among those that are convolved. Neither depends on
    which values were chosen, so the test stays exact.
    """
    spreads = [spread for spread in map(_spread, blocks) if spread]
    if not spreads:
        return Tails(1.0, 1.0)
    # Rounded, so that the order in which a block's values were added up cannot decide a tie.
    spreads.sort(key=lambda spread: -round(spread.variance, 12))
    countable = (index for index, spread in enumerate(spreads) if _is_countable(spread.block))
    exact = {index: spreads[index].block for index in islice(countable, _EXACT_BLOCKS)}

    lattice = _lattice(spread.block for spread in spreads)
    if offset < 1 and any(_free_draws(block) > 1 for block in exact.values()):
        # Discounted sums fall between the lattice's points.
        lattice = 0.0
    step = max(sum(map(_span, exact.values())) / _GRID_POINTS, lattice)
    if step > lattice:
        exact = {index: block for index, block in exact.items() if _span(block) >= 4 * step}

    chances, observed = [1.0], 0
    for block in exact.values():
        block_chances, block_sum = _on_grid(block, step, offset)
        chances = _convolve(chances, block_chances)
        observed += block_sum
    rest = [spread for index, spread in enumerate(spreads) if index not in exact]
    if not rest:
        return Tails(min(1.0, sum(chances[observed:])), min(1.0, sum(chances[: observed + 1])))

    excess = sum(spread.excess for spread in rest)
    scale = math.sqrt(2 * sum(spread.variance for spread in rest))
    upper = lower = 0.0
    for position, chance in enumerate(chances):
        needed = (observed - position) * step + excess
        # Half a lattice step is the continuity correction.
        upper += chance * math.erfc((needed - lattice / 2) / scale) / 2
        lower += chance * math.erfc((-needed - lattice / 2) / scale) / 2
    return Tails(min(1.0, upper), min(1.0, lower))


@lru_cache(maxsize=1024)
def _spread(block: Block) -> _Spread | None:
    others, chosen = block
    values = others + chosen
    if not others or not chosen:
        return None
    size = len(values)
    average = sum(values) / size
    deviation = math.dist(values, (average,) * size)
    if deviation < _NEGLIGIBLE:
        return None
    variance = len(chosen) * len(others) * deviation * deviation / (size * (size - 1))
    return _Spread(variance, sum(chosen) - len(chosen) * average, block)


def _is_countable(block: Block) -> bool:
    others, chosen = block
    return _free_draws(block) * (len({*others, *chosen}) - 1) <= _MOST_DRAWS_TIMES_STEPS


def _free_draws(block: Block) -> int:
    return min(map(len, block))


def _span(block: Block) -> float:
    """How far the block's sum can move, at most."""
    values = block[0] + block[1]
    return (max(values) - min(values)) * _free_draws(block)


def _lattice(blocks: Iterable[Block]) -> float:
    """The simple fraction of which every difference within a block is a multiple, or 0.

    On any other grid, rounding would break the ties between sums of scores such as quarters or thirds.
    """
    step = Fraction(0)
    seen: set[float] = set()
    for others, chosen in blocks:
        for difference in {value - chosen[0] for value in others + chosen} - seen:
            seen.add(difference)
            simple = Fraction(difference).limit_denominator(_FINEST_LATTICE)
            denominator = math.lcm(step.denominator, simple.denominator)
            if abs(simple - difference) > _SCORE_ROUNDING or denominator > _FINEST_LATTICE:
                return 0.0
            step = Fraction(math.gcd(int(step * denominator), int(simple * denominator)), denominator)
    return float(step)


def _on_grid(block: Block, step: float, offset: float) -> tuple[Sequence[float], int]:
    """The chance of each sum of a block, in steps from the least one, and the sum that was observed."""
    least_value = min(block[0] + block[1])
    others, chosen = ([round((value - least_value) / step) for value in side] for side in block)
    least_sum, chances = _sum_chances(tuple(sorted(others + chosen)), len(chosen))
    observed = sum(chosen) - least_sum
    if offset == 1 or _free_draws(block) == 1:
        return chances, observed

    average = sum(total * chance for total, chance in enumerate(chances))

    def discounted(total: int) -> int:
        return round(total - (1 - offset) * min(total, average) + _NEGLIGIBLE)

    bent = [0.0] * (discounted(len(chances) - 1) + 1)
    for total, chance in enumerate(chances):
        bent[discounted(total)] += chance
    return bent, discounted(observed)


@lru_cache(maxsize=1024)
def _sum_chances(values: tuple[int, ...], drawn: int) -> tuple[int, Sequence[float]]:
    """The least sum of `drawn` of the sorted values, and the chance of each sum from there up."""
    if 2 * drawn > len(values):
        least, left = _sum_chances(values, len(values) - drawn)
        return sum(values) - (least + len(left) - 1), left[::-1]

    # The number of ways to reach each count of values and sum.
    ways = {(0, 0): 1}
    remaining = len(values)
    for value, copies in Counter(values).items():
        remaining -= copies
        reached: dict[tuple[int, int], int] = defaultdict(int)
        for (count, total), number in ways.items():
            for taken in range(max(0, drawn - count - remaining), min(copies, drawn - count) + 1):
                reached[count + taken, total + taken * value] += number * math.comb(copies, taken)
        ways = reached
    least, most = sum(values[:drawn]), sum(values[-drawn:])
    arrangements = math.comb(len(values), drawn)
    return least, [ways.get((drawn, total), 0) / arrangements for total in range(least, most + 1)]


def _convolve(chances: list[float], other: Sequence[float]) -> list[float]:
    """The chances of the sum of two independent counts."""
    possible = [(shift, chance) for shift, chance in enumerate(other) if chance]
    if len(chances) * len(possible) > _NUMPY_PRODUCTS:
        import numpy as np

        return np.convolve(chances, other).tolist()  # type: ignore[no-any-return]
    summed = [0.0] * (len(chances) + len(other) - 1)
    for shift, factor in possible:
        end = shift + len(chances)
        summed[shift:end] = [
            so_far + factor * chance for so_far, chance in zip(summed[shift:end], chances, strict=True)
        ]
    return summed
