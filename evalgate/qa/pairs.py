"""The search for items that match each other or a reference text. Every pair is verified on the texts themselves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain, combinations, product
from typing import Literal, NamedTuple

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.qa.similar.index import Index, Pairs
from evalgate.qa.similar.runs import BOILERPLATE_TEXTS, RUN_WORDS, RunIndex
from evalgate.qa.similar.shingles import gram_set, gram_tokens, normalise, word_tokens
from evalgate.qa.texts import Text
from evalgate.text import count

# Both limits on pairs grow by two for each item.
MAX_PAIRS = 100_000
MAX_CORPUS_PAIRS = 500_000
MAX_CANDIDATES = 2_000_000_000

# Unrelated texts share far more words than 5-grams, so the words' bands must be the choosier.
_WORD_SELECTIVITY = 0.13
_GRAM_SELECTIVITY = 0.25
_TEMPLATE_REMEDY = "If the items share a template, compare only the part that varies, with `--map prompt=FIELD`"

# The worst first.
Risk = Literal["exact_duplicate", "near_duplicate", "contained"]
Measure = Literal["words", "characters", "shared_run"]


class Match(NamedTuple):
    risk: Risk
    similarity: float
    measure: Measure
    shared_run: str = ""


class Pair(NamedTuple):
    """An item, and a later item or a reference text."""

    item: Text
    other: Text
    match: Match


_EXACT = Match("exact_duplicate", 1.0, "words")


class PairSearch:
    """Items with the same words are searched as one text, and are that text's `copies`.

    `complete` turns false if the items make too many pairs to list. `notes` say what else was left out.
    """

    def __init__(self, source: Source, items: list[Text], threshold: float) -> None:
        self.source, self.threshold = source, threshold
        self.complete = True
        self.notes: list[str] = []
        self._most_pairs = MAX_PAIRS + 2 * len(items)
        self._corpus_pairs_left = MAX_CORPUS_PAIRS + 2 * len(items)

        copies_by_text: defaultdict[str, list[Text]] = defaultdict(list)
        for item in sorted(items):
            copies_by_text[normalise(item.text)].append(item)
        if empty := copies_by_text.pop("", None):
            self.notes.append(f"Left out {count(len(empty), 'item')} without text.")
        if not copies_by_text:
            raise source.error("has no text", "Name the field that holds it with `--map prompt=FIELD`")
        self._texts = list(copies_by_text)
        self._copies = list(copies_by_text.values())
        self._repeated = [copies for copies in self._copies if len(copies) > 1]

        # NumPy lets go of the interpreter's lock, so the two indexes are built side by side.
        with ThreadPoolExecutor() as pool:
            by_words = pool.submit(lambda: Index(word_tokens(self._texts), threshold, _WORD_SELECTIVITY))
            self._by_grams = Index(gram_tokens(self._texts), threshold, _GRAM_SELECTIVITY)
        self._by_words = by_words.result()
        self._runs: RunIndex | None = None
        self._token_sets = lru_cache(2048)(_token_sets)

    def among_items(self) -> Iterator[Pair]:
        matches = self._verified(self._candidates_among_items(), self._texts)
        pair_count = sum(len(copies) * (len(copies) - 1) // 2 for copies in self._repeated)
        pair_count += sum(len(self._copies[first]) * len(self._copies[second]) for first, second in matches)
        if pair_count > self._most_pairs:
            self.complete = False
        if self.complete:
            return self._every_pair(matches)
        self.notes.append(
            f"The items make more than {self._most_pairs:,} similar pairs, so each is listed with only a few of its "
            f"matches. {_TEMPLATE_REMEDY}."
        )
        return self._linking_pairs(matches)

    def _candidates_among_items(self) -> list[tuple[int, int]]:
        """All pairs of texts with similar hashes. Of too many, only one for each text, with an earlier one."""
        too_slow = max(self._by_words.candidate_count, self._by_grams.candidate_count) > MAX_CANDIDATES
        if not too_slow:
            candidates = _distinct(self._batches_among_items(), self._most_pairs)
            if len(candidates) <= self._most_pairs:
                return candidates

        self.complete = False
        earliest: dict[int, int] = {}
        for earlier, later in _distinct(self._batches_among_items(most_per_key=1)):
            earliest.setdefault(later, earlier)
        if too_slow and not earliest:
            raise self.source.error(f"has over {MAX_CANDIDATES:,} pairs of items that look alike", _TEMPLATE_REMEDY)
        return [(earlier, later) for later, earlier in earliest.items()]

    def _batches_among_items(self, most_per_key: int | None = None) -> Iterator[Pairs]:
        return chain(self._by_words.pairs_within(most_per_key), self._by_grams.pairs_within(most_per_key))

    def _every_pair(self, matches: dict[tuple[int, int], Match]) -> Iterator[Pair]:
        for copies in self._repeated:
            for item, other in combinations(copies, 2):
                yield Pair(item, other, _EXACT)
        for (first, second), match in matches.items():
            for both in product(self._copies[first], self._copies[second]):
                yield Pair(min(both), max(both), match)

    def _linking_pairs(self, matches: dict[tuple[int, int], Match]) -> Iterator[Pair]:
        """Only the pairs of each text's first copy, which still show which items overlap."""
        for item, *others in self._repeated:
            for other in others:
                yield Pair(item, other, _EXACT)
        for (first, second), match in matches.items():
            yield Pair(self._copies[first][0], self._copies[second][0], match)

    def in_corpus(self, chunk: Sequence[Text]) -> Iterator[Pair]:
        """The pairs with some reference texts."""
        references, texts = [], []
        for reference in chunk:
            if text := normalise(reference.text):
                references.append(reference)
                texts.append(text)
        matches = self._corpus_matches(texts) if texts else {}
        self._corpus_pairs_left -= sum(len(self._copies[number]) for number, _ in matches)
        if self._corpus_pairs_left < 0:
            raise self._too_many_matches()
        for (number, place), match in matches.items():
            for item in self._copies[number]:
                yield Pair(item, references[place], match)

    def _corpus_matches(self, texts: list[str]) -> dict[tuple[int, int], Match]:
        words = word_tokens(texts)
        batches = chain(self._by_words.pairs_with(words), self._by_grams.pairs_with(gram_tokens(texts)))
        candidates = _distinct(batches, self._corpus_pairs_left)
        if len(candidates) > self._corpus_pairs_left:
            raise self._too_many_matches()
        matches = self._verified(candidates, texts)
        for number, place, run_starts in self._run_index().shared_with(words):
            if (number, place) in matches:
                continue
            if match := _contained(self._texts[number], texts[place], run_starts):
                matches[number, place] = match
        return matches

    def _too_many_matches(self) -> EvalgateError:
        return self.source.error(f"has more than {MAX_CORPUS_PAIRS:,} matches in the references", _TEMPLATE_REMEDY)

    def _run_index(self) -> RunIndex:
        """Made when the first reference needs it."""
        if self._runs is None:
            self._runs = RunIndex(self._by_words.tokens)
            if self._runs.boilerplate_count:
                self.notes.append(
                    f"Took {count(self._runs.boilerplate_count, 'run')} of {RUN_WORDS} words for boilerplate, since "
                    f"more than {BOILERPLATE_TEXTS} different items have each."
                )
        return self._runs

    def _verified(self, candidates: Iterable[tuple[int, int]], others: list[str]) -> dict[tuple[int, int], Match]:
        """The candidates that match. Each is the number of an item's text and a place in `others`."""
        matches = {}
        for number, place in candidates:
            if match := self._compare(self._texts[number], others[place]):
                matches[number, place] = match
        return matches

    def _compare(self, text: str, other: str) -> Match | None:
        if text == other:
            return _EXACT
        words, grams = self._token_sets(text)
        other_words, other_grams = self._token_sets(other)
        by_words, by_grams = _jaccard(words, other_words), _jaccard(grams, other_grams)
        if max(by_words, by_grams) < self.threshold:
            return None
        if by_words >= by_grams:
            return Match("near_duplicate", round(by_words, 6), "words")
        return Match("near_duplicate", round(by_grams, 6), "characters")


def _distinct(batches: Iterable[Pairs], most: int | None = None) -> list[tuple[int, int]]:
    """The pairs in order, each once. It stops as soon as there are more than `most`."""
    pairs: set[tuple[int, int]] = set()
    for lefts, rights in batches:
        pairs.update(zip(lefts.tolist(), rights.tolist(), strict=True))
        if most is not None and len(pairs) > most:
            break
    return sorted(pairs)


def _token_sets(text: str) -> tuple[set[str], set[str]]:
    return set(text.split(" ")), gram_set(text)


def _jaccard(first: set[str], second: set[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared)


def _contained(item: str, document: str, run_starts: list[int]) -> Match | None:
    """The match of an item whose runs at these words hash like the document's, if the first is really in it."""
    words = item.split(" ")
    first_run = " ".join(words[run_starts[0] : run_starts[0] + RUN_WORDS])
    if first_run not in document:
        return None
    covered: set[int] = set()
    for start in run_starts:
        covered.update(range(start, start + RUN_WORDS))
    return Match("contained", round(len(covered) / len(words), 6), "shared_run", first_run)
