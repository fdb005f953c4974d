"""Texts that are as unlike each other as can be."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalgate.qa.similar.shingles import sort_and_mark, word_tokens
from evalgate.qa.similar.tables import pack, unpack


def farthest_first(texts: Sequence[str], n: int) -> Iterator[tuple[int, float]]:
    """Pick up to `n` normalised texts by Gonzalez's greedy rule, starting with the first.

    Gives the place of each, with the Jaccard distance of its words to the nearest earlier pick.
    """
    hashes, starts, counts = word_tokens(texts)
    occurrences = pack(hashes[: counts.sum()], np.repeat(np.arange(len(texts), dtype=np.uint32), counts))
    is_new = sort_and_mark(occurrences)
    # Each word with each text that has it, in the order of the words.
    words, holders = unpack(occurrences[is_new])
    sizes = np.bincount(holders)

    distances = np.ones(len(texts))
    for _ in range(min(n, len(texts))):
        pick = int(distances.argmax())
        yield pick, float(distances[pick])
        its_words = np.unique(hashes[starts[pick] : starts[pick] + counts[pick]])
        firsts, ends = words.searchsorted(its_words), words.searchsorted(its_words, "right")
        sharers = np.concatenate([holders[first:end] for first, end in zip(firsts, ends, strict=True)])
        shared = np.bincount(sharers, minlength=len(texts))
        distances = np.minimum(distances, 1 - shared / (sizes + sizes[pick] - shared))
        distances[pick] = -1
