"""A one-sided permutation test, computed by convolution, so that it needs no random numbers."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

# The blocks that vary most are convolved; the sum of any others is close to normal.
_EXACT_BLOCKS = 256
_EXACT_WORK = 50_000
_GRID_POINTS = 4096
_NEGLIGIBLE = 1e-9


def upper_tail(values: Floats, block: Indices, chosen: Mask, offset: float = 1.0) -> float:
    """The chance that the chosen values sum to at least what they do, were the choice random within each block.

    `block` numbers the blocks in rising order. Each block keeps its count of chosen values. A block whose sum is
    below its average counts for `offset` of that shortfall, where it has two or more values on each side and is among
    those that are convolved. Neither depends on which values were chosen, so the test stays exact.
    """
    if not len(values):
        return 1.0
    starts = np.flatnonzero(np.diff(block, prepend=-1))
    sizes = np.diff(starts, append=len(values))
    values = values - np.repeat(np.minimum.reduceat(values, starts), sizes)
    drawn = np.add.reduceat(chosen.astype(np.intp), starts)
    average = np.add.reduceat(values, starts) / sizes
    squares = np.add.reduceat((values - np.repeat(average, sizes)) ** 2, starts)
    variance = drawn * (sizes - drawn) * squares / np.maximum(sizes * (sizes - 1), 1)
    varying = variance > _NEGLIGIBLE**2
    if not varying.any():
        return 1.0

    spans = np.maximum.reduceat(values, starts) * np.minimum(drawn, sizes - drawn)
    candidates = np.flatnonzero(varying & (sizes * drawn <= _EXACT_WORK))
    exact = candidates[np.argsort(-variance[candidates], kind="stable")[:_EXACT_BLOCKS]]
    lattice = _lattice(values[np.repeat(varying, sizes)])
    step = max(float(spans[exact].sum()) / _GRID_POINTS, lattice)
    if offset < 1 and (np.minimum(drawn, sizes - drawn)[exact] > 1).any():
        # Bent sums fall between the lattice's points.
        step, lattice = float(spans[exact].sum()) / _GRID_POINTS, 0.0
    if step > lattice:
        exact = exact[spans[exact] >= 4 * step]

    chances, observed = np.ones(1), 0
    for index in exact:
        cells = slice(starts[index], starts[index] + sizes[index])
        steps = np.rint(values[cells] / step).astype(int)
        least, own = _sum_chances(tuple(sorted(steps.tolist())), int(drawn[index]))
        seen = int(steps[chosen[cells]].sum()) - least
        if offset < 1 and 1 < drawn[index] < sizes[index] - 1:
            sums = np.arange(len(own))
            bent = np.rint(sums - (1 - offset) * np.minimum(sums, own @ sums) + _NEGLIGIBLE).astype(int)
            own, seen = np.bincount(bent, own).astype(float), int(bent[seen])
        chances = np.convolve(chances, own)
        observed += seen

    varying[exact] = False
    if not varying.any():
        return min(1.0, float(chances[observed:].sum()))
    excess = np.add.reduceat(values * chosen, starts) - drawn * average
    # Half a lattice step is the continuity correction.
    needed = (observed - np.arange(len(chances))) * step + excess[varying].sum() - lattice / 2
    scaled = needed / math.sqrt(2 * variance[varying].sum())
    return min(1.0, float(chances @ np.array([math.erfc(z) / 2 for z in scaled.tolist()])))


def _lattice(values: Floats) -> float:
    """The step of which every value is a whole multiple, or 0."""
    whole = np.rint(values)
    return float(np.gcd.reduce(whole.astype(np.int64))) if np.abs(values - whole).max() < _NEGLIGIBLE else 0.0


@lru_cache(maxsize=1024)
def _sum_chances(values: tuple[int, ...], drawn: int) -> tuple[int, Floats]:
    """The least sum of `drawn` of the sorted values, and the chance of each sum from there up."""
    if 2 * drawn > len(values):
        least, left = _sum_chances(values, len(values) - drawn)
        return sum(values) - (least + len(left) - 1), left[::-1]
    least, most = sum(values[:drawn]), sum(values[-drawn:])
    ways = np.zeros((drawn + 1, most + 1))
    ways[0, 0] = 1
    for value in values:
        ways[1:, value:] += ways[:-1, : most + 1 - value].copy()
    return least, ways[drawn, least:] / ways[drawn].sum()
