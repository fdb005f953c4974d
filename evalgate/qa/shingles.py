"""Texts as sets of hashed words or character 5-grams, many at a time. No hash depends on the machine or the run."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evalgate.stats.groups import Array
from evalgate.text import fold, words

GRAM_CHARS = 5
RUN_WORDS = 13

_BLOCK_CELLS = 1 << 18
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
    """The hashes of text `i` are `hashes[starts[i] : starts[i] + counts[i]]`."""

    hashes: Array
    starts: Array
    counts: Array

    def blocks(self) -> Iterator[tuple[Array, Array]]:
        """Texts of about one length, small enough for the processor's cache: their numbers, and a sorted row each.

        Rows are filled up by repeating a token, which leaves the set as it is.
        """
        order = np.argsort(-self.counts, kind="stable")
        while len(order):
            width = int(self.counts[order[0]])
            texts, order = np.split(order, [max(1, _BLOCK_CELLS // width)])
            places = np.minimum(np.arange(width), self.counts[texts, None] - 1)
            places += self.starts[texts, None]
            rows = self.hashes.take(places)
            rows.sort()
            yield texts, rows


def word_tokens(texts: Sequence[str]) -> Tokens:
    counts = np.array([text.count(" ") + 1 for text in texts])
    pieces = (
        " ".join(texts[start : start + 1000]).encode(errors="replace").split(b" ")
        for start in range(0, len(texts), 1000)
    )
    hashes = np.concatenate([mix(np.fromiter(map(zlib.crc32, piece), np.uint32, len(piece))) for piece in pieces])
    return Tokens(hashes, np.cumsum(counts) - counts, counts)


def gram_tokens(texts: Sequence[str]) -> Tokens:
    padded = [text.ljust(GRAM_CHARS) for text in texts]
    lengths = np.array(list(map(len, padded)))
    codes = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), "<u4")
    hashes = np.empty(len(codes) - GRAM_CHARS + 1, np.uint32)
    for start in range(0, len(hashes), _BLOCK_CELLS):
        piece = codes[start : start + _BLOCK_CELLS + GRAM_CHARS - 1]
        hashes[start : start + _BLOCK_CELLS] = mix(_rolling(piece, GRAM_CHARS, 0x9E3779B1))
    return Tokens(hashes, np.cumsum(lengths) - lengths, lengths - GRAM_CHARS + 1)


def word_runs(tokens: Tokens) -> tuple[Array, Array, Array]:
    """A hash of each run of 13 words, the text that it is in, and the word at which it starts."""
    texts = np.repeat(np.arange(len(tokens.counts)), tokens.counts)
    places = np.arange(len(texts)) - tokens.starts[texts]
    whole = np.flatnonzero(places + RUN_WORDS <= tokens.counts[texts])
    return _rolling(tokens.hashes.astype(np.uint64), RUN_WORDS, 0x9E3779B97F4A7C15)[whole], texts[whole], places[whole]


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
