"""Texts as sets of hashed words or character 5-grams, many at a time. No hash depends on the machine or the run."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evalgate.stats.groups import Array
from evalgate.text import fold, words

GRAM_CHARS = 5
RUN_WORDS = 13

_BLOCK_CELLS = 1 << 18
_GOLDEN = 0x9E3779B97F4A7C15
_BYTE_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_HASHED_WORD_BYTES = 256
# Thai, Lao, Myanmar and Khmer have no spaces and few letters, so that any two long texts share most of theirs.
# Starting a "word" at every fourth letter of the alphabet gives pieces of a word's length, wherever a text begins.
_ALPHABETS = (*range(0xE00, 0xF00), *range(0x1000, 0x10A0), *range(0x1780, 0x1800))
_INSIDE_PIECE = re.compile(
    f"(?<=[{''.join(map(chr, _ALPHABETS))}]) (?=[{''.join(chr(code) for code in _ALPHABETS if code % 4)}])"
)


def normalise(text: str) -> str:
    """The words joined by spaces; for a text of only symbols or emoji, those."""
    joined = " ".join(words(text)) or "".join(fold(text).split())
    return joined if joined.isascii() else _INSIDE_PIECE.sub("", joined)


def gram_set(text: str) -> set[str]:
    return {text[start : start + GRAM_CHARS] for start in range(len(text) - GRAM_CHARS + 1)} or {text}


class Tokens(NamedTuple):
    """The hashes of text `i` are `hashes[starts[i] : starts[i] + counts[i]]`. Room for the longest follows the last."""

    hashes: Array
    starts: Array
    counts: Array

    def rows(self, texts: Array) -> Array:
        """A row for each text, filled up by repeating a token, which leaves the set as it is."""
        counts = self.counts[texts, None]
        rows: Array = sliding_window_view(self.hashes, counts.max())[self.starts[texts]]
        shortest = counts.min()
        np.copyto(rows[:, shortest:], rows[:, :1], where=np.arange(shortest, counts.max()) >= counts)
        return rows

    def blocks(self, texts: Array | None = None) -> Iterator[tuple[Array, Array]]:
        """The numbers and rows of all texts, or of some, a block at a time."""
        texts = np.arange(len(self.counts)) if texts is None else texts
        return ((texts[block], self.rows(texts[block])) for block in _blocks(self.counts[texts]))

    def union_sizes(self, texts: Array, other: "Tokens", others: Array) -> Array:
        sizes = np.empty(len(texts), int)
        for pairs in _blocks(self.counts[texts] + other.counts[others]):
            sizes[pairs] = sort_and_mark(np.hstack([self.rows(texts[pairs]), other.rows(others[pairs])])).sum(axis=1)
        return sizes


def _blocks(lengths: Array) -> Iterator[Array]:
    """Rows of about one length, few enough for the processor's cache."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        block, order = np.split(order, [max(1, _BLOCK_CELLS // lengths[order[0]])])
        yield block


def sort_and_mark(rows: Array) -> Array:
    """Sorts each row in place, and says where it has a token for the first time."""
    rows.sort()
    is_new = np.ones(rows.shape, bool)
    np.not_equal(rows[:, 1:], rows[:, :-1], out=is_new[:, 1:])
    return is_new


def word_tokens(texts: Sequence[str]) -> Tokens:
    counts = np.array([text.count(" ") + 1 for text in texts])
    hashes = [_word_hashes(" ".join(piece).encode(errors="replace")) for piece in _pieces(texts)]
    return Tokens(np.concatenate([*hashes, np.zeros(counts.max(), np.uint32)]), np.cumsum(counts) - counts, counts)


def _word_hashes(text: bytes) -> Array:
    """All words are hashed together, eight bytes at a time."""
    padded = text + b" " + bytes(7)
    eights = np.ndarray(len(text) + 1, "<u8", padded, strides=(1,))
    ends = np.flatnonzero(np.frombuffer(padded, np.uint8) == ord(" "))
    starts = np.append(0, ends[:-1] + 1)
    hashes = (eights[starts] & _BYTE_MASKS.take(ends - starts, mode="clip")) * _GOLDEN
    longer = np.flatnonzero(ends - starts > 8)
    for offset in range(8, _HASHED_WORD_BYTES, 8):
        if not len(longer):
            break
        left, so_far = ends[longer] - starts[longer] - offset, hashes[longer]
        more = eights[starts[longer] + offset] & _BYTE_MASKS.take(left, mode="clip")
        hashes[longer], longer = ((so_far ^ so_far >> 32) + more) * _GOLDEN, longer[left > 8]
    return mix((hashes >> 32).astype(np.uint32))


def gram_tokens(texts: Sequence[str]) -> Tokens:
    padded = [text.ljust(GRAM_CHARS) for text in texts]
    lengths = np.array(list(map(len, padded)))
    hashes, start = np.empty(lengths.sum() + lengths.max(), np.uint32), 0
    for piece in _pieces(padded):
        codes = np.frombuffer("".join(piece).encode("utf-32-le", "replace"), "<u4")
        hashes[start : start + len(codes) - GRAM_CHARS + 1] = mix(_rolling(codes, GRAM_CHARS, _GOLDEN >> 32))
        start += len(codes)
    return Tokens(hashes, np.cumsum(lengths) - lengths, lengths - GRAM_CHARS + 1)


def _pieces(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return (texts[start : start + 400] for start in range(0, len(texts), 400))


def word_runs(tokens: Tokens) -> tuple[Array, Array, Array]:
    """A hash of each run of 13 words, the text that it is in, and the word at which it starts."""
    texts = np.repeat(np.arange(len(tokens.counts)), tokens.counts)
    places = np.arange(len(texts)) - tokens.starts[texts]
    whole = np.flatnonzero(places + RUN_WORDS <= tokens.counts[texts])
    return _rolling(tokens.hashes.astype(np.uint64), RUN_WORDS, _GOLDEN)[whole], texts[whole], places[whole]


def _rolling(values: Array, width: int, factor: int) -> Array:
    count = max(0, len(values) - width + 1)
    hashes = values[:count].copy()
    for offset in range(1, width):
        hashes *= factor
        hashes += values[offset : offset + count]
    return hashes


def mix(hashes: Array) -> Array:
    """Spreads every bit of 32-bit values over all the others, in place. The constants are MurmurHash3's."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        hashes ^= hashes >> shift
        hashes *= factor
    hashes ^= hashes >> 16
    return hashes
