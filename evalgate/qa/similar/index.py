"""Pairs of texts whose Jaccard similarity may reach a threshold. Only texts that share a key are compared.

Which kind of key is used depends on the indexed texts alone, so a corpus gives the same pairs however it is ordered
or sharded.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evalgate.qa.similar.bitmaps import Bitmaps, bits_for, similar_pairs
from evalgate.qa.similar.keys import MOST_BANDS, Bands, RarestTokens
from evalgate.qa.similar.shingles import Block, Tokens, sort_and_mark
from evalgate.qa.similar.tables import Hits, look_up, pack, unpack
from evalgate.stats.groups import Array, spans

_SMALL_SET = 5000
_CHEAP_CANDIDATES_PER_TEXT = 200
_PAIRS_AT_ONCE = 1 << 15

# The numbers of indexed texts, and of the texts that they are paired with.
Pairs = tuple[Array, Array]


class _Table(NamedTuple):
    """The indexed texts under one kind of key. `internal_hits` has, for each text, the earlier ones with its keys."""

    scheme: Bands | RarestTokens
    keys: Array
    texts: Array
    internal_hits: Hits

    @property
    def candidate_count(self) -> int:
        return int(self.internal_hits.counts.sum())


class Index:
    """`selectivity` is that of the `Bands`, if those are used."""

    def __init__(self, tokens: Tokens, threshold: float, selectivity: float) -> None:
        self.tokens, self.threshold = tokens, threshold
        self._bitmaps = Bitmaps(tokens, bits_for(tokens))
        self._most_similar_tokens = tokens.counts.max() / threshold + 1

        cheap = _CHEAP_CANDIDATES_PER_TEXT * max(len(tokens.counts), _SMALL_SET)
        tables = []
        for scheme in self._schemes(Bands(threshold, selectivity)):
            tables.append(self._build_table(scheme))
            if tables[-1].candidate_count <= cheap:
                break
        self._table = min(tables, key=lambda table: table.candidate_count)

    @property
    def candidate_count(self) -> int:
        """How many pairs `pairs_within` has to look at."""
        return self._table.candidate_count

    def pairs_within(self, most_per_key: int | None = None) -> Iterator[Pairs]:
        """Indexed texts and later ones whose hashes are similar, in batches."""
        return self._pairs(self._table.internal_hits, self._bitmaps, most_per_key)

    def pairs_with(self, tokens: Tokens) -> Iterator[Pairs]:
        """Indexed texts and other texts whose hashes are similar, in batches."""
        keys, texts = unpack(self._table.scheme.keys(self._blocks(tokens)).sought)
        hits = look_up(self._table.keys, keys, texts)
        return self._pairs(hits, Bitmaps(tokens, self._bitmaps.bits), None)

    def _schemes(self, bands: Bands) -> Iterator[Bands | RarestTokens]:
        """The kinds of key, with the one first that is likely to be cheap for this many texts."""
        bands_fit = bands.count <= MOST_BANDS
        is_small = len(self.tokens.counts) <= _SMALL_SET
        if bands_fit and not is_small:
            yield bands
        yield RarestTokens(self.threshold, self.tokens)
        if bands_fit and is_small:
            yield bands

    def _blocks(self, tokens: Tokens) -> Iterator[Block]:
        """The texts, without those that have too many distinct tokens to be similar to any indexed one."""
        for block in tokens.blocks():
            if block.rows.shape[1] > self._most_similar_tokens:
                fits = sort_and_mark(block.rows).sum(axis=1) <= self._most_similar_tokens
                block = Block(block.texts[fits], block.rows[fits])
            if len(block.texts):
                yield block

    def _build_table(self, scheme: Bands | RarestTokens) -> _Table:
        sought, stored = scheme.keys(self._blocks(self.tokens))
        keys, texts = unpack(stored)
        if sought is stored:
            # The first text under a key finds nothing, and most keys have only one.
            sought = stored[1:][keys[1:] == keys[:-1]]
        sought_keys, seekers = unpack(sought)
        # The texts under a key are in order, and each need only meet those before it.
        starts = np.searchsorted(keys, sought_keys)
        counts = np.searchsorted(stored, sought) - starts
        is_hit = counts > 0
        return _Table(scheme, keys, texts, Hits(seekers[is_hit], starts[is_hit], counts[is_hit]))

    def _pairs(self, hits: Hits, seekers: Bitmaps, most_per_key: int | None) -> Iterator[Pairs]:
        texts, order = unpack(np.sort(pack(hits.texts, np.arange(len(hits.texts)))))
        starts, counts = hits.starts[order], hits.counts[order]
        if most_per_key is not None:
            counts = np.minimum(counts, most_per_key)
        for batch in _batches(texts, counts):
            lefts = self._table.texts[spans(starts[batch], counts[batch])]
            rights = np.repeat(texts[batch], counts[batch])
            yield similar_pairs(self._bitmaps, lefts, seekers, rights, self.threshold)


def _batches(texts: Array, counts: Array) -> Iterator[slice]:
    """Cut hits that are sorted by text into batches of few pairs. No text is split, so no pair comes twice."""
    batch_numbers = np.cumsum(counts) // _PAIRS_AT_ONCE
    first_hits = np.flatnonzero(np.diff(batch_numbers)) + 1
    cuts = np.unique(np.searchsorted(texts, texts[first_hits]))
    for start, end in pairwise([0, *cuts, len(texts)]):
        yield slice(start, end)
