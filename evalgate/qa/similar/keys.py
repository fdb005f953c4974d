"""Two ways to give texts keys, so that similar texts share one.

- Rarest tokens (prefix filtering). These miss nothing, and boilerplate is never among them, but in a large set with a
  small vocabulary even the rarest tokens are common.
- Bands of MinHashes. These cost the same on any vocabulary, and miss at most 1 in 500 pairs at the threshold, but
  boilerplate makes them collide.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from evalgate.qa.similar.shingles import Block, Tokens, mix, sort_and_mark
from evalgate.qa.similar.tables import pack
from evalgate.stats.groups import Array

_MISS_RATE = 0.002
_MOST_HASHES_PER_BAND = 16
_BAND_BITS = 7
MOST_BANDS = 1 << _BAND_BITS
_FREQUENCY_BITS = 22
# The lowest bit of a packed key.
_LONG_PREFIX_ONLY = 1 << 32


class Keys(NamedTuple):
    """The keys that texts look for, and those that they are found under. Each is packed with its text, and sorted."""

    sought: Array
    stored: Array


class Bands:
    """`selectivity` is the chance that one band matches at the threshold: lower takes more bands, and is choosier."""

    def __init__(self, threshold: float, selectivity: float) -> None:
        threshold = min(threshold, 0.99)
        hashes_per_band = int(math.log(selectivity) / math.log(threshold))
        self.hashes_per_band = min(max(hashes_per_band, 1), _MOST_HASHES_PER_BAND)
        band_matches = threshold**self.hashes_per_band
        self.count = math.ceil(math.log(_MISS_RATE) / math.log1p(-band_matches))

    def keys(self, blocks: Iterable[Block]) -> Keys:
        by_block = [pack(self._band_keys(rows), texts) for texts, rows in blocks]
        by_band = np.hstack([np.zeros((self.count, 0), np.uint64), *by_block])
        # A key starts with its band's number, so sorting each band sorts the whole.
        by_band.sort()
        keys = by_band.ravel()
        return Keys(keys, keys)

    def _band_keys(self, rows: Array) -> Array:
        """A row for each band, with each text's key in it."""
        keys = np.zeros((self.count, len(rows)), np.uint32)
        for one_of_each_band in self._min_hashes(rows).reshape(self.hashes_per_band, self.count, -1):
            keys += one_of_each_band
            keys *= 0x9E3779B1
        band_numbers = np.arange(self.count, dtype=np.uint32)[:, None]
        return (band_numbers << (32 - _BAND_BITS)) | (keys >> _BAND_BITS)

    def _min_hashes(self, rows: Array) -> Array:
        """A row for each hash function, which is a product with an odd number, with each text's least value."""
        # Hashes of 16 bits fit twice as many to an instruction, and their collisions only add candidates.
        tokens = np.asarray(rows.astype(np.uint16) | 1, order="F" if len(rows) > 32 else "C")
        seeds = np.arange(1, self.count * self.hashes_per_band + 1, dtype=np.uint32)
        factors = mix(seeds).astype(np.uint16) | 1
        least = np.empty((len(factors), len(rows)), np.uint16)
        products = np.empty_like(tokens)
        for number, factor in enumerate(factors):
            np.multiply(tokens, factor, out=products)
            np.minimum.reduce(products, axis=1, out=least[number])
        return least


class RarestTokens:
    """Rarity is counted among the `indexed` texts.

    With each set's tokens from the rarest on, two similar sets share a token between a short prefix of the smaller
    and a long prefix of the larger. So a token in one text's short prefix must meet any token
    of the other's long prefix, while tokens that both have only in their long prefixes need not meet.
    """

    def __init__(self, threshold: float, indexed: Tokens) -> None:
        self.threshold = threshold
        self.frequencies = np.zeros(1 << _FREQUENCY_BITS, np.uint32)
        for _, rows in indexed.blocks():
            is_new = sort_and_mark(rows)
            np.add.at(self.frequencies, _frequency_slots(rows[is_new]), np.uint32(1))

    def keys(self, blocks: Iterable[Block]) -> Keys:
        sought = [np.zeros(0, np.uint64)]
        stored = [np.zeros(0, np.uint64)]
        for block in blocks:
            keys, is_short = self._long_prefixes(block)
            sought += [keys, keys[is_short] | _LONG_PREFIX_ONLY]
            stored += [keys[is_short], keys[~is_short] | _LONG_PREFIX_ONLY]
        return Keys(np.sort(np.hstack(sought)), np.sort(np.hstack(stored)))

    def _long_prefixes(self, block: Block) -> tuple[Array, Array]:
        """The tokens of each long prefix, packed with their text, and which of them are in the short prefix too."""
        is_new = sort_and_mark(block.rows)
        by_rarity = pack(self.frequencies[_frequency_slots(block.rows)], block.rows)
        by_rarity[~is_new] = np.iinfo(np.uint64).max
        by_rarity.sort()

        sizes = is_new.sum(axis=1)
        long_lengths = _prefix_lengths(sizes, self.threshold)
        short_lengths = _prefix_lengths(sizes, 2 * self.threshold / (1 + self.threshold))
        rows, places = np.nonzero(np.arange(by_rarity.shape[1]) < long_lengths[:, None])
        tokens = by_rarity[rows, places].astype(np.uint32)
        without_lowest_bit = tokens >> 1 << 1
        return pack(without_lowest_bit, block.texts[rows]), places < short_lengths[rows]


def _frequency_slots(tokens: Array) -> Array:
    return tokens >> (32 - _FREQUENCY_BITS)


def _prefix_lengths(sizes: Array, shared_share: float) -> Array:
    """How many of a set's tokens must include a shared one, if at least this share of them is shared."""
    return np.asarray(sizes - np.ceil(shared_share * sizes - 1e-9) + 1)
