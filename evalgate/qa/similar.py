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
from typing import NamedTuple

import numpy as np

from evalgate.qa.shingles import Tokens, mix
from evalgate.stats.groups import Array, spans

_MISS_RATE = 0.002
_SMALL_SET = 20_000
_CHEAP_CANDIDATES_PER_TEXT = 400
_PAIRS_AT_ONCE = 1 << 16
_FREQUENCY_BITS = 22
_LOW_HALF = 0xFFFFFFFF


class Hits(NamedTuple):
    """Each probing text with a stretch of a sorted table that has one of its keys."""

    texts: Array
    starts: Array
    counts: Array


def look_up(table: Array, keys: Array, texts: Array) -> Hits:
    starts = np.searchsorted(table, keys)
    found = np.flatnonzero(table.take(starts, mode="clip") == keys) if len(table) else starts[:0]
    return Hits(texts[found], starts[found], np.searchsorted(table, keys[found], "right") - starts[found])


class _Sketches(NamedTuple):
    sizes: Array
    bitmaps: Array
    keys: Array  # to look up: a key in the high half, and its text in the low half
    entries: Array  # to be found under, in the same form


class Index:
    """`selectivity` is the chance that one band matches at the threshold: lower takes more bands, and errs less."""

    def __init__(self, tokens: Tokens, threshold: float, selectivity: float) -> None:
        self.threshold, self.largest = threshold, math.inf
        self.band_rows = max(1, min(16, int(math.log(selectivity) / math.log(min(threshold, 0.99)))))
        self.bands = math.ceil(math.log(_MISS_RATE) / math.log1p(-(min(threshold, 0.99) ** self.band_rows)))
        usual = int(np.sort(tokens.counts)[len(tokens.counts) * 9 // 10])
        self.bitmap_bits = min(13, max(7, (usual * 3 // 2).bit_length()))
        plans = []
        for by_rarity in (True, False) if len(tokens.counts) <= _SMALL_SET else (False, True):
            if by_rarity or self.bands <= 100:
                plans.append(self._plan(tokens, by_rarity))
                if plans[-1][0] <= _CHEAP_CANDIDATES_PER_TEXT * len(tokens.counts):
                    break
        self.cost, self.frequencies, self.own, self.table, self.members, self.own_hits = min(
            plans, key=lambda plan: plan[0]
        )
        self.largest = self.own.sizes.max() / threshold + 1

    def _plan(self, tokens: Tokens, by_rarity: bool) -> tuple[int, Array | None, _Sketches, Array, Array, Hits]:
        self.frequencies = None
        if by_rarity:
            self.frequencies = np.zeros(1 << _FREQUENCY_BITS, np.uint64)
            for _, rows in tokens.blocks():
                np.add.at(self.frequencies, rows[_distinct(rows)] >> 32 - _FREQUENCY_BITS, np.uint64(1))
        own = self._sketch(tokens)
        own.entries.sort()
        table, members = _halves(own.entries)
        keys = own.keys[1:][table[1:] == table[:-1]] if own.keys is own.entries else np.sort(own.keys)
        hits = look_up(table, *_halves(keys))
        # Of the texts under a key, which are in order, each need only meet those before it.
        hits = hits._replace(
            counts=np.searchsorted(own.entries, table[hits.starts].astype(np.uint64) << 32 | hits.texts) - hits.starts
        )
        return (
            int(hits.counts.sum()),
            self.frequencies,
            own._replace(keys=keys[:0], entries=keys[:0]),
            table,
            members,
            hits,
        )

    def _sketch(self, tokens: Tokens) -> _Sketches:
        sizes = np.zeros(len(tokens.counts), int)
        bitmaps = np.zeros((len(sizes), 1 << self.bitmap_bits - 6), np.uint64)
        keys, entries = [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
        for texts, rows in tokens.blocks():
            sizes[texts] = _distinct(rows).sum(axis=1)
            fits = sizes[texts] <= self.largest
            if not fits.all():
                texts, rows = texts[fits], rows[fits]
            if not len(texts):
                continue
            bits = np.zeros(len(texts) << self.bitmap_bits, bool)
            bits[(rows >> 32 - self.bitmap_bits) + (np.arange(len(texts)) << self.bitmap_bits)[:, None]] = True
            bitmaps[texts] = np.packbits(bits).view(np.uint64).reshape(len(texts), -1)
            if self.frequencies is None:
                keys.append((self._bands(rows).astype(np.uint64) << 32 | texts.astype(np.uint64)).ravel())
            else:
                sought, offered = self._rarest(rows, texts, sizes[texts], self.frequencies)
                keys += sought
                entries += offered
        joined = np.concatenate(keys)
        return _Sketches(sizes, bitmaps, joined, joined if self.frequencies is None else np.concatenate(entries))

    def _bands(self, rows: Array) -> Array:
        """Hashes of 16 bits fit twice as many to an instruction, and their collisions only add candidates."""
        short = (rows >> 16 | 1).astype(np.uint16, order="F" if len(rows) > 32 else "C")
        factors = mix(np.arange(1, self.bands * self.band_rows + 1, dtype=np.uint32)).astype(np.uint16) | 1
        least, product = np.empty((len(factors), len(rows)), np.uint16), np.empty_like(short)
        for factor, row in zip(factors, least, strict=True):
            np.minimum.reduce(np.multiply(short, factor, out=product), axis=1, out=row)
        keys = np.repeat(np.arange(self.bands, dtype=np.uint32)[:, None] << 16, len(rows), axis=1)
        for part in least.reshape(self.band_rows, self.bands, -1):
            keys = mix(keys + part)
        return keys

    def _rarest(self, rows: Array, texts: Array, sizes: Array, frequencies: Array) -> tuple[list[Array], list[Array]]:
        """Similar sets share a token between the smaller one's short prefix and the larger one's long prefix.

        The lowest bit of a key says that the indexed text has the token only in its long prefix.
        """
        ranked = np.where(_distinct(rows), frequencies[rows >> 32 - _FREQUENCY_BITS] << 32 | rows, ~np.uint64(0))
        ranked.sort()
        shares = (2 * self.threshold / (1 + self.threshold), self.threshold)
        short, long = (sizes - np.ceil(share * sizes - 1e-9) + 1 for share in shares)
        which, places = np.nonzero(np.arange(rows.shape[1]) < long[:, None])
        keys = (ranked[which, places] & _LOW_HALF - 1) << 32 | texts[which].astype(np.uint64)
        is_short = places < short[which]
        return [keys, keys[is_short] | 1 << 32], [keys[is_short], keys[~is_short] | 1 << 32]

    def candidates(self, tokens: Tokens | None, per_key: int | None = None) -> Iterator[tuple[Array, Array]]:
        """Indexed texts and the given ones (or else later indexed ones) that may be similar, each pair once."""
        other = self.own if tokens is None else self._sketch(tokens)
        hits = self.own_hits if tokens is None else look_up(self.table, *_halves(np.sort(other.keys)))
        order = np.argsort(hits.texts, kind="stable")
        texts, starts, counts = (column[order] for column in hits)
        counts = counts if per_key is None else np.minimum(counts, per_key)
        cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1
        for part in np.split(np.arange(len(texts)), np.unique(np.searchsorted(texts, texts[cuts]))):
            left, right = self.members[spans(starts[part], counts[part])], np.repeat(texts[part], counts[part])
            # Each bit in which two bitmaps differ stands for at least one token that only one text has.
            a, b = self.own.sizes[left], other.sizes[right]
            apart = np.bitwise_count(self.own.bitmaps.take(left, 0) ^ other.bitmaps.take(right, 0))
            least_apart = np.maximum(np.einsum("ij->i", apart, dtype=np.int32), abs(a - b))
            close = least_apart <= (a + b) * (1 - self.threshold) / (1 + self.threshold) + 1e-6
            right, left = _halves(np.unique(right[close].astype(np.uint64) << 32 | left[close]))
            yield left, right


def _distinct(rows: Array) -> Array:
    distinct = np.ones(rows.shape, bool)
    np.not_equal(rows[:, 1:], rows[:, :-1], out=distinct[:, 1:])
    return distinct


def _halves(packed: Array) -> tuple[Array, Array]:
    return (packed >> 32).astype(np.uint32), packed.astype(np.uint32)
