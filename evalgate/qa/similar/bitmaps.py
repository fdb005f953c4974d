"""A quick test of candidate pairs: by a bitmap of each text first, and then by its tokens' hashes."""

import numpy as np

from evalgate.qa.similar.shingles import Tokens, sort_and_mark
from evalgate.qa.similar.tables import pack, unpack
from evalgate.stats.groups import Array

_ROUNDING = 1e-6


class Bitmaps:
    """A bit is the parity of the tokens that hash to it, so what two texts share cancels out, however much it is.

    Each has `2**bits` bits. They are made when first needed, since most texts are never a candidate.
    """

    def __init__(self, tokens: Tokens, bits: int) -> None:
        self.tokens, self.bits = tokens, bits
        # Each text's number of distinct tokens, or 0 until its bitmap is made.
        self.sizes = np.zeros(len(tokens.counts), int)
        self.maps = np.zeros((len(self.sizes), (1 << bits) // 64), np.uint64)

    def make(self, wanted: Array) -> None:
        lacking = np.unique(wanted[self.sizes.take(wanted) == 0])
        for texts, rows in self.tokens.blocks(lacking):
            is_new = sort_and_mark(rows)
            row_starts = np.arange(len(texts)) << self.bits
            places = row_starts[:, None] + (rows >> (32 - self.bits))
            tallies = np.zeros(len(texts) << self.bits, np.uint8)
            np.add.at(tallies, places.ravel(), is_new.view(np.uint8).ravel())
            self.maps[texts] = np.packbits(tallies & 1).view(np.uint64).reshape(len(texts), -1)
            self.sizes[texts] = is_new.sum(axis=1)


def bits_for(tokens: Tokens) -> int:
    """The `bits` that give nine texts in ten at least three bits for every two tokens, within limits."""
    usual_count = int(np.sort(tokens.counts)[len(tokens.counts) * 9 // 10])
    return min(max((usual_count * 3 // 2).bit_length(), 7), 13)


def similar_pairs(left: Bitmaps, lefts: Array, right: Bitmaps, rights: Array, threshold: float) -> tuple[Array, Array]:
    """Of pairs of text numbers, those whose hashes reach a Jaccard similarity, each once."""
    left.make(lefts)
    right.make(rights)
    # Each bit in which two bitmaps differ stands for at least one token that only one text has.
    differing_bits = np.bitwise_count(left.maps.take(lefts, 0) ^ right.maps.take(rights, 0))
    unshared = np.einsum("ij->i", differing_bits, dtype=np.int32)
    most_unshared = (left.sizes.take(lefts) + right.sizes.take(rights)) * ((1 - threshold) / (1 + threshold))
    is_possible = unshared <= most_unshared + _ROUNDING
    rights, lefts = unpack(np.unique(pack(rights[is_possible], lefts[is_possible])))

    union = left.tokens.union_sizes(lefts, right.tokens, rights)
    shared = left.sizes[lefts] + right.sizes[rights] - union
    is_similar = shared >= threshold * union - _ROUNDING
    return lefts[is_similar], rights[is_similar]
