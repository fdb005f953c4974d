"""Runs of 13 words that indexed texts share with other texts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evalgate.qa.similar.shingles import MULTIPLIER, Tokens, window_hashes
from evalgate.qa.similar.tables import look_up
from evalgate.stats.groups import Array, firsts, group_by, spans, split, sums

RUN_WORDS = 13
# A run that more texts than this have is boilerplate, and proves nothing.
BOILERPLATE_TEXTS = 20
_SIEVE_BITS = 22


class _Runs(NamedTuple):
    """Each run's hash, the text that it is in, and the word at which it starts."""

    hashes: Array
    texts: Array
    places: Array


class SharedRuns(NamedTuple):
    """`places` are the words of the indexed text at which the runs start, in order."""

    indexed: int
    other: int
    places: list[int]


class RunIndex:
    def __init__(self, words: Tokens) -> None:
        runs = _runs_of(words)
        run_numbers = group_by(runs.hashes)
        once_per_text = firsts(group_by(run_numbers, runs.texts))
        is_boilerplate = sums(run_numbers[once_per_text]) > BOILERPLATE_TEXTS
        self.boilerplate_count = int(is_boilerplate.sum())
        kept = once_per_text[~is_boilerplate[run_numbers[once_per_text]]]
        # In the order of their hashes.
        self._runs = _Runs(runs.hashes[kept], runs.texts[kept], runs.places[kept])
        # Nearly all of a corpus's runs are absent, and the sieve says so sooner than a search.
        self._sieve = np.zeros(1 << _SIEVE_BITS, bool)
        self._sieve[_sieve_slots(self._runs.hashes)] = True

    def shared_with(self, words: Tokens) -> Iterator[SharedRuns]:
        """Each pair of an indexed text and one of these that have runs with equal hashes."""
        runs = _runs_of(words)
        is_possible = self._sieve.take(_sieve_slots(runs.hashes))
        hits = look_up(self._runs.hashes, runs.hashes[is_possible], runs.texts[is_possible])
        distinct = firsts(group_by(hits.texts, hits.starts))
        entries = spans(hits.starts[distinct], hits.counts[distinct])
        others = np.repeat(hits.texts[distinct], hits.counts[distinct])
        indexed, places = self._runs.texts[entries], self._runs.places[entries]
        for _, rows in split(group_by(others, indexed)):
            yield SharedRuns(int(indexed[rows[0]]), int(others[rows[0]]), sorted(places[rows].tolist()))


def _runs_of(words: Tokens) -> _Runs:
    texts = np.repeat(np.arange(len(words.counts)), words.counts)
    places = np.arange(len(texts)) - words.starts[texts]
    within_a_text = np.flatnonzero(places + RUN_WORDS <= words.counts[texts])
    hashes = window_hashes(words.hashes.astype(np.uint64), RUN_WORDS, MULTIPLIER)
    return _Runs(hashes[within_a_text], texts[within_a_text], places[within_a_text])


def _sieve_slots(hashes: Array) -> Array:
    return hashes >> (64 - _SIEVE_BITS)
