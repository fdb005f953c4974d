"""Pairs of texts whose Jaccard similarity may reach a threshold, found without trying every pair.

Texts get keys, and those that share a key are candidates. There are two kinds of key:

- Rarest tokens (prefix filtering). These miss nothing, and boilerplate is never among them, but in a large set with a
  small vocabulary even the rarest tokens are common.
- Bands of MinHashes. These cost the same on any vocabulary, and miss at most 1 in 500 pairs at the threshold, but
  boilerplate makes them collide.

The choice depends on the indexed texts alone, so a corpus gives the same pairs however it is ordered or sharded.
"""

import math
from collections.abc import Iterator
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from evalgate.qa.shingles import Tokens, mix, sort_and_mark
from evalgate.stats.groups import Array, spans

_MISS_RATE = 0.002
_SMALL_SET = 5000
_CHEAP_CANDIDATES_PER_TEXT = 200
_PAIRS_AT_ONCE = 1 << 15
_FREQUENCY_BITS = 22
_MOST_BANDS = 128


class Hits(NamedTuple):
    """Each probing text with a stretch of a sorted table that has one of its keys."""

    texts: Array
    starts: Array
    counts: Array


def look_up(table: Array, keys: Array, texts: Array) -> Hits:
    starts = np.searchsorted(table, keys)
    found = np.flatnonzero(table.take(starts, mode="clip") == keys) if len(table) else starts[:0]
    return Hits(texts[found], starts[found], np.searchsorted(table, keys[found], "right") - starts[found])


class _Bitmaps:
    """A bit is the parity of the tokens that hash to it, so what two texts share cancels out, however much it is.

    They are made when first needed, since most texts are never a candidate.
    """

    def __init__(self, tokens: Tokens, bits: int) -> None:
        self.tokens, self.bits, self.sizes = tokens, bits, np.zeros(len(tokens.counts), int)
        self.maps = np.zeros((len(self.sizes), 1 << bits - 6), np.uint64)

    def of(self, wanted: Array) -> tuple[Array, Array]:
        """The texts' numbers of distinct tokens, and their bitmaps."""
        for texts, rows in self.tokens.blocks(np.unique(wanted[self.sizes.take(wanted) == 0])):
            is_new = sort_and_mark(rows)
            tallies = np.zeros(len(texts) << self.bits, np.uint8)
            places = (rows >> 32 - self.bits) + (np.arange(len(texts)) << self.bits)[:, None]
            np.add.at(tallies, places.ravel(), is_new.view(np.uint8).ravel())
            self.maps[texts] = np.packbits(tallies & 1).view(np.uint64).reshape(len(texts), -1)
            self.sizes[texts] = is_new.sum(axis=1)
        return self.sizes.take(wanted), self.maps.take(wanted, 0)


class _Plan(NamedTuple):
    cost: int  # candidates among the indexed texts
    frequencies: Array | None  # of tokens; null if the keys are bands
    table: Array
    members: Array
    own_hits: Hits


class Index:
    """`selectivity` is the chance that one band matches at the threshold: lower takes more bands, and is choosier."""

    def __init__(self, tokens: Tokens, threshold: float, selectivity: float) -> None:
        self.threshold, self.largest, capped = threshold, tokens.counts.max() / threshold + 1, min(threshold, 0.99)
        self.band_rows = max(1, min(16, int(math.log(selectivity) / math.log(capped))))
        self.bands = math.ceil(math.log(_MISS_RATE) / math.log1p(-(capped**self.band_rows)))
        usual = int(np.sort(tokens.counts)[len(tokens.counts) * 9 // 10])
        self.own = _Bitmaps(tokens, min(13, max(7, (usual * 3 // 2).bit_length())))
        plans = []
        for by_rarity in (True, False) if len(tokens.counts) <= _SMALL_SET else (False, True):
            if by_rarity or self.bands <= _MOST_BANDS:
                plans.append(self._plan(tokens, by_rarity))
                if plans[-1].cost <= _CHEAP_CANDIDATES_PER_TEXT * max(len(tokens.counts), _SMALL_SET):
                    break
        self.plan = min(plans, key=lambda plan: plan.cost)

    def _plan(self, tokens: Tokens, by_rarity: bool) -> _Plan:
        frequencies = None
        if by_rarity:
            frequencies = np.zeros(1 << _FREQUENCY_BITS, np.uint32)
            for _, rows in tokens.blocks():
                np.add.at(frequencies, rows[sort_and_mark(rows)] >> 32 - _FREQUENCY_BITS, np.uint32(1))
        keys, entries = self._keys(tokens, frequencies)
        table, members = _halves(entries)
        if not by_rarity:
            keys = entries[1:][table[1:] == table[:-1]]
        # Of the texts under a key, which are in order, each need only meet those before it.
        starts = np.searchsorted(table, _halves(keys)[0])
        counts = np.searchsorted(entries, keys) - starts
        hits = Hits(*(column[counts > 0] for column in (_halves(keys)[1], starts, counts)))
        return _Plan(int(counts.sum()), frequencies, table, members, hits)

    def _keys(self, tokens: Tokens, frequencies: Array | None) -> tuple[Array, Array]:
        """In order, the keys to look up and those to be found under, with the text's number in the low half."""
        keys = [np.zeros((self.bands, 0) if frequencies is None else 0, np.uint64)]
        entries = keys.copy()
        for texts, rows in tokens.blocks():
            if rows.shape[1] > self.largest:
                fits = sort_and_mark(rows).sum(axis=1) <= self.largest
                texts, rows = texts[fits], rows[fits]
            if not len(texts):
                continue
            if frequencies is None:
                keys.append(_packed(self._bands(rows), texts))
            else:
                sought, offered = self._rarest(rows, texts, frequencies)
                keys += sought
                entries += offered
        joined = np.hstack(keys)
        joined.sort()
        return joined.ravel(), joined.ravel() if frequencies is None else np.sort(np.hstack(entries))

    def _bands(self, rows: Array) -> Array:
        """Hashes of 16 bits fit twice as many to an instruction, and their collisions only add candidates."""
        short = np.asarray(rows.astype(np.uint16) | 1, order="F" if len(rows) > 32 else "C")
        factors = mix(np.arange(1, self.bands * self.band_rows + 1, dtype=np.uint32)).astype(np.uint16) | 1
        least, product = np.empty((len(factors), len(rows)), np.uint16), np.empty_like(short)
        for factor, row in zip(factors, least, strict=True):
            np.minimum.reduce(np.multiply(short, factor, out=product), axis=1, out=row)
        keys = np.zeros((self.bands, len(rows)), np.uint32)
        for part in least.reshape(self.band_rows, self.bands, -1):
            keys += part
            keys *= 0x9E3779B1
        # With the band in the top bits, sorting each band's row sorts the whole.
        return keys >> 7 | np.arange(self.bands, dtype=np.uint32)[:, None] << 25

    def _rarest(self, rows: Array, texts: Array, frequencies: Array) -> tuple[list[Array], list[Array]]:
        """Similar sets share a token between the smaller one's short prefix and the larger one's long prefix.

        The lowest bit of a key says that the indexed text has the token only in its long prefix.
        """
        is_new = sort_and_mark(rows)
        ranked = np.sort(np.where(is_new, _packed(frequencies[rows >> 32 - _FREQUENCY_BITS], rows), ~np.uint64(0)))
        sizes = is_new.sum(axis=1)
        shares = (2 * self.threshold / (1 + self.threshold), self.threshold)
        short, long = (sizes - np.ceil(share * sizes - 1e-9) + 1 for share in shares)
        which, places = np.nonzero(np.arange(ranked.shape[1]) < long[:, None])
        keys = _packed(ranked[which, places].astype(np.uint32) >> 1 << 1, texts[which])
        is_short = places < short[which]
        return [keys, keys[is_short] | 1 << 32], [keys[is_short], keys[~is_short] | 1 << 32]

    def candidates(self, tokens: Tokens | None, per_key: int | None = None) -> Iterator[tuple[Array, Array]]:
        """Indexed texts and the given ones (or else later indexed ones) whose hashes are similar, each pair once."""
        own, other, hits = self.own, self.own, self.plan.own_hits
        if tokens is not None:
            other, (keys, _) = _Bitmaps(tokens, own.bits), self._keys(tokens, self.plan.frequencies)
            hits = look_up(self.plan.table, *_halves(keys))
        texts, order = _halves(np.sort(_packed(hits.texts, np.arange(len(hits.texts)))))
        starts, counts = hits.starts[order], np.minimum(hits.counts[order], per_key or len(own.sizes))
        cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1
        for part in starmap(slice, pairwise([0, *np.unique(np.searchsorted(texts, texts[cuts])), len(texts)])):
            left, right = self.plan.members[spans(starts[part], counts[part])], np.repeat(texts[part], counts[part])
            # Each bit in which two bitmaps differ stands for at least one token that only one text has.
            (left_sizes, left_maps), (right_sizes, right_maps) = own.of(left), other.of(right)
            apart = np.einsum("ij->i", np.bitwise_count(left_maps ^ right_maps), dtype=np.int32)
            close = apart <= (left_sizes + right_sizes) * ((1 - self.threshold) / (1 + self.threshold)) + 1e-6
            right, left = _halves(np.unique(_packed(right[close], left[close])))
            union = own.tokens.union_sizes(left, other.tokens, right)
            close = own.sizes[left] + other.sizes[right] - union >= self.threshold * union - 1e-6
            yield left[close], right[close]


def _packed(high: Array, low: Array) -> Array:
    packed = high.astype(np.uint64)
    packed <<= 32
    packed |= low.astype(np.uint64)
    return packed


def _halves(packed: Array) -> tuple[Array, Array]:
    low, high = packed.astype("<u8", copy=False).view("<u4").reshape(-1, 2).T
    return high.copy(), low
