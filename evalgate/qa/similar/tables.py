"""Sorted arrays as look-up tables."""

from typing import NamedTuple

import numpy as np

from evalgate.stats.groups import Array


class Hits(NamedTuple):
    """For each key that was found: the text that sought it, and where and how often the table has it."""

    texts: Array
    starts: Array
    counts: Array


def look_up(table: Array, keys: Array, texts: Array) -> Hits:
    """Find keys in a sorted table. `texts` says whose each key is."""
    starts = np.searchsorted(table, keys)
    if not len(table):
        return Hits(texts[:0], starts[:0], starts[:0])
    present = np.flatnonzero(table.take(starts, mode="clip") == keys)
    ends = np.searchsorted(table, keys[present], "right")
    return Hits(texts[present], starts[present], ends - starts[present])


def pack(high: Array, low: Array) -> Array:
    """Pairs of 32-bit numbers as single numbers, which sort by the first and then by the second."""
    packed = high.astype(np.uint64)
    packed <<= 32
    packed |= low.astype(np.uint64)
    return packed


def unpack(packed: Array) -> tuple[Array, Array]:
    low, high = packed.astype("<u8", copy=False).view("<u4").reshape(-1, 2).T
    # Tables are searched by the first, which is much faster when it is contiguous.
    return high.copy(), low
