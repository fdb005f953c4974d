"""Texts as sets of hashed words or character 5-grams, many at a time. No hash depends on the machine or the run."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evalgate.stats.groups import Array
from evalgate.text import fold, words

GRAM_CHARS = 5
# Odd, and with evenly spread bits: 2**64 divided by the golden ratio.
MULTIPLIER = 0x9E3779B97F4A7C15

# Both keep the arrays that are worked on small enough for the processor's cache.
_BLOCK_CELLS = 1 << 18
_TEXTS_AT_ONCE = 400
_FIRST_BYTES_MASKS = np.array([(1 << (8 * size)) - 1 for size in range(9)], np.uint64)
_HASHED_WORD_BYTES = 256

# Thai, Lao, Myanmar and Khmer have no spaces and few letters, so that any two long texts share most of theirs.
# Starting a "word" at every fourth letter of the alphabet gives pieces of a word's length, wherever a text begins.
_UNSPACED_CODES = (*range(0xE00, 0xF00), *range(0x1000, 0x10A0), *range(0x1780, 0x1800))
_UNSPACED_LETTERS = "".join(map(chr, _UNSPACED_CODES))
_CONTINUING_LETTERS = "".join(chr(code) for code in _UNSPACED_CODES if code % 4)
_SPACE_INSIDE_A_PIECE = re.compile(f"(?<=[{_UNSPACED_LETTERS}]) (?=[{_CONTINUING_LETTERS}])")


def normalise(text: str) -> str:
    """The words joined by spaces; for a text of only symbols or emoji, those."""
    joined = " ".join(words(text)) or "".join(fold(text).split())
    return joined if joined.isascii() else _SPACE_INSIDE_A_PIECE.sub("", joined)


def gram_set(text: str) -> set[str]:
    return {text[start : start + GRAM_CHARS] for start in range(len(text) - GRAM_CHARS + 1)} or {text}


class Block(NamedTuple):
    """The numbers of some texts, and a row of token hashes for each."""

    texts: Array
    rows: Array


class Tokens(NamedTuple):
    """The hashes of text `i` are `hashes[starts[i] : starts[i] + counts[i]]`. Room for the longest follows the last."""

    hashes: Array
    starts: Array
    counts: Array

    def rows(self, texts: Array) -> Array:
        """A row for each text, filled up by repeating its first token, which leaves the set as it is."""
        counts = self.counts[texts]
        shortest, longest = counts.min(), counts.max()
        rows: Array = sliding_window_view(self.hashes, longest)[self.starts[texts]]
        is_past_the_end = np.arange(shortest, longest) >= counts[:, None]
        np.copyto(rows[:, shortest:], rows[:, :1], where=is_past_the_end)
        return rows

    def blocks(self, texts: Array | None = None) -> Iterator[Block]:
        """The rows of all texts, or of some, a block at a time."""
        if texts is None:
            texts = np.arange(len(self.counts))
        for places in _similar_lengths(self.counts[texts]):
            yield Block(texts[places], self.rows(texts[places]))

    def union_sizes(self, texts: Array, other: "Tokens", other_texts: Array) -> Array:
        """For each pair of a text here and one in `other`, how many distinct tokens the two have."""
        sizes = np.empty(len(texts), int)
        for pairs in _similar_lengths(self.counts[texts] + other.counts[other_texts]):
            both = np.hstack([self.rows(texts[pairs]), other.rows(other_texts[pairs])])
            sizes[pairs] = sort_and_mark(both).sum(axis=1)
        return sizes


def _similar_lengths(lengths: Array) -> Iterator[Array]:
    """The places of the lengths, in groups that each fill about one block."""
    longest_first = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(lengths):
        size = max(1, _BLOCK_CELLS // lengths[longest_first[start]])
        yield longest_first[start : start + size]
        start += size


def sort_and_mark(rows: Array) -> Array:
    """Sort each row in place, and mark where it has a token for the first time."""
    rows.sort()
    is_new = np.ones(rows.shape, bool)
    np.not_equal(rows[..., 1:], rows[..., :-1], out=is_new[..., 1:])
    return is_new


def word_tokens(texts: Sequence[str]) -> Tokens:
    """The words of normalised texts."""
    counts = np.array([text.count(" ") + 1 for text in texts])
    hashes = [_word_hashes(" ".join(batch).encode(errors="replace")) for batch in _batches(texts)]
    room = np.zeros(counts.max(), np.uint32)
    return Tokens(np.concatenate([*hashes, room]), np.cumsum(counts) - counts, counts)


def _word_hashes(text: bytes) -> Array:
    """Hash all the words of a text together, eight bytes of each at a time."""
    padded = text + b" " + bytes(7)
    eight_bytes_from = np.ndarray(len(text) + 1, "<u8", padded, strides=(1,))
    ends = np.flatnonzero(np.frombuffer(padded, np.uint8) == ord(" "))
    starts = np.append(0, ends[:-1] + 1)
    lengths = ends - starts

    hashes = (eight_bytes_from[starts] & _FIRST_BYTES_MASKS.take(lengths, mode="clip")) * MULTIPLIER
    unfinished = np.flatnonzero(lengths > 8)
    for offset in range(8, _HASHED_WORD_BYTES, 8):
        if not len(unfinished):
            break
        bytes_left = lengths[unfinished] - offset
        next_bytes = eight_bytes_from[starts[unfinished] + offset] & _FIRST_BYTES_MASKS.take(bytes_left, mode="clip")
        so_far = hashes[unfinished]
        hashes[unfinished] = ((so_far ^ (so_far >> 32)) + next_bytes) * MULTIPLIER
        unfinished = unfinished[bytes_left > 8]
    return mix((hashes >> 32).astype(np.uint32))


def gram_tokens(texts: Sequence[str]) -> Tokens:
    """The character 5-grams of texts. One that is shorter is a single gram."""
    padded = [text.ljust(GRAM_CHARS) for text in texts]
    lengths = np.array([len(text) for text in padded])
    hashes = np.empty(lengths.sum() + lengths.max(), np.uint32)
    start = 0
    for batch in _batches(padded):
        # The grams that span two texts are hashed too, and the counts leave them out.
        characters = np.frombuffer("".join(batch).encode("utf-32-le", "replace"), "<u4")
        grams = mix(window_hashes(characters, GRAM_CHARS, MULTIPLIER >> 32))
        hashes[start : start + len(grams)] = grams
        start += len(characters)
    return Tokens(hashes, np.cumsum(lengths) - lengths, lengths - GRAM_CHARS + 1)


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        yield texts[start : start + _TEXTS_AT_ONCE]


def window_hashes(values: Array, width: int, factor: int) -> Array:
    """A polynomial hash of each `width` values in a row."""
    windows = max(0, len(values) - width + 1)
    hashes = values[:windows].copy()
    for offset in range(1, width):
        hashes *= factor
        hashes += values[offset : offset + windows]
    return hashes


def mix(hashes: Array) -> Array:
    """Spread every bit of 32-bit values over all the others, in place. The constants are MurmurHash3's."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        hashes ^= hashes >> shift
        hashes *= factor
    hashes ^= hashes >> 16
    return hashes
