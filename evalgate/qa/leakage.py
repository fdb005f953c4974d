"""Items that repeat each other, or that occur in a corpus. Every pair is verified on the texts themselves."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from itertools import combinations, product
from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.errors import EvalgateError
from evalgate.files.source import Input, Source
from evalgate.qa.checks import NEAR_DUPLICATE_THRESHOLD
from evalgate.qa.shingles import RUN_WORDS, Tokens, gram_set, gram_tokens, normalise, word_runs, word_tokens
from evalgate.qa.similar import Index, look_up
from evalgate.qa.texts import Text, files_in, read_corpus, read_items
from evalgate.stats.groups import Array, firsts, group_by, spans, split, sums
from evalgate.text import count

# Both limits grow by two for each item.
MAX_PAIRS = 100_000
MAX_CORPUS_PAIRS = 500_000
MAX_CANDIDATES = 2_000_000_000
BOILERPLATE_ITEMS = 20

_RISKS = ("exact_duplicate", "near_duplicate", "contained")
_CHUNK_CHARS = 1 << 21
_SIEVE_BITS = 22
_EVIDENCE_CHARS = 120
_TEMPLATE_REMEDY = "If the items share a template, compare only the part that varies, with `--map prompt=FIELD`"


class Finding(msgspec.Struct, gc=False):
    left_id: str
    right_id: str
    source: str  # internal or reference
    risk: str
    similarity: float  # for `contained`, the share of the item's words that are in shared runs
    measure: str
    evidence: tuple[str, str]
    file: str | None = None


class Leakage(msgspec.Struct):
    item_count: int
    reference_count: int
    finding_count: int
    affected_item_count: int
    complete: bool  # false if there were too many pairs among the items to list each
    findings: list[Finding]
    clusters: list[list[str]]
    limitations: list[str]


class _Match(NamedTuple):
    risk: str
    similarity: float
    measure: str
    shared: str = ""


_EXACT = _Match("exact_duplicate", 1.0, "words")


def leakage_check(
    items: Input,
    references: Sequence[Input] = (),
    *,
    near_duplicate_threshold: float = NEAR_DUPLICATE_THRESHOLD,
    reference_only: bool = False,
    advance: Callable[[int], None] = lambda _: None,
) -> Leakage:
    """The items are held in memory, and the references streamed past them. `advance` is told of each chunk read."""
    if not 0 < near_duplicate_threshold <= 1:
        raise EvalgateError(f"the near-duplicate threshold is {near_duplicate_threshold}", "Give one above 0, up to 1")
    source = Source.of(items)
    rows = sorted(read_items(source))
    search = _Search(source, rows, near_duplicate_threshold)
    findings = [] if reference_only else search.internal()
    seen = 0
    for chunk, size in _chunks(files_in(references)):
        findings += search.in_corpus(chunk)
        seen += size
        advance(size)
    on_a_line = {(found.left_id, found.file) for found in findings if found.right_id != found.file}
    findings = [
        found for found in findings if found.right_id != found.file or (found.left_id, found.file) not in on_a_line
    ]
    findings.sort(key=lambda f: (_RISKS.index(f.risk), -f.similarity, f.left_id, f.right_id, f.file or "", f.evidence))
    findings = _closest_of_each_row(findings)
    affected = {found.left_id for found in findings} | {found.right_id for found in findings if found.file is None}
    notes = ["Only shared wording is found: a paraphrase or a translation is not.", *search.notes]
    clusters = _clusters(findings, {row.id for row in rows})
    return Leakage(len(rows), seen, len(findings), len(affected), search.complete, findings, clusters, notes)


def _chunks(sources: Iterable[Source]) -> Iterator[tuple[list[tuple[str, Text]], int]]:
    """Texts with the names of their files, and the number of rows that they come from."""
    chunk, chars, rows = list[tuple[str, Text]](), 0, 0
    for source in sources:
        for texts in read_corpus(source):
            rows += 1
            for text in texts:
                chunk.append((source.name, text))
                chars += len(text.text) + 50
            if chars > _CHUNK_CHARS:
                yield chunk, rows
                chunk, chars, rows = [], 0, 0
    if chunk:
        yield chunk, rows


def _closest_of_each_row(findings: list[Finding]) -> list[Finding]:
    """An item can match several texts of one corpus row. The findings come closest first."""
    first = {(found.left_id, found.right_id, found.file): found for found in reversed(findings) if found.file}
    return [found for found in findings if not found.file or first[found.left_id, found.right_id, found.file] is found]


class _Search:
    """Items with the same words are searched as one text."""

    def __init__(self, source: Source, rows: list[Text], threshold: float) -> None:
        self.source, self.threshold, self.complete, self.notes = source, threshold, True, list[str]()
        groups: dict[str, list[Text]] = defaultdict(list)
        for row in rows:
            groups[normalise(row.text)].append(row)
        if empty := groups.pop("", None):
            self.notes.append(f"Left out {count(len(empty), 'item')} without text.")
        if not groups:
            raise source.error("has no text", "Name the field that holds it with `--map prompt=FIELD`")
        self.texts, self.copies, self.room = list(groups), list(groups.values()), MAX_PAIRS + 2 * len(rows)
        self.corpus_room = MAX_CORPUS_PAIRS + 2 * len(rows)
        # NumPy lets go of the interpreter's lock, so the two indexes are built side by side.
        with ThreadPoolExecutor() as pool:
            # Unrelated texts share far more words than 5-grams, so the words' bands must be the choosier.
            by_words = pool.submit(lambda: Index(word_tokens(self.texts), threshold, 0.13))
            by_grams = Index(gram_tokens(self.texts), threshold, 0.25)
        self.indexes = by_words.result(), by_grams
        self.sets = lru_cache(2048)(lambda text: (set(text.split(" ")), gram_set(text)))

    def internal(self) -> list[Finding]:
        too_many = max(index.plan.cost for index in self.indexes) > MAX_CANDIDATES
        if too_many or (candidates := self._candidates((None, None), self.room)) is None:
            # Each text is tied to one earlier text, which still shows which items overlap.
            candidates = self._candidates((None, None), math.inf, per_key=1) or []
            self.complete, candidates = False, list({b: (a, b) for a, b in reversed(candidates)}.values())
            if too_many and not candidates:
                raise self.source.error(f"has over {MAX_CANDIDATES:,} pairs of items that look alike", _TEMPLATE_REMEDY)
        matches = {(a, b): match for a, b in candidates if (match := self._compare(a, self.texts[b]))}
        pairs = sum(len(self.copies[a]) * len(self.copies[b]) for a, b in matches)
        pairs += sum(len(own) * (len(own) - 1) // 2 for own in self.copies)
        if pairs > self.room or not self.complete:
            self.complete = False
            self.notes.append(
                f"The items make more than {self.room:,} similar pairs, so each is listed with only a few of its "
                f"matches. {_TEMPLATE_REMEDY}."
            )
        findings = []
        for own in self.copies:
            couples = combinations(own, 2) if self.complete else product(own[:1], own[1:])
            findings += [_finding(*couple, _EXACT) for couple in couples]
        shown = slice(None if self.complete else 1)
        for (a, b), match in matches.items():
            couples = product(self.copies[a][shown], self.copies[b][shown])
            findings += [_finding(min(couple), max(couple), match) for couple in couples]
        return findings

    def _candidates(
        self, tokens: tuple[Tokens | None, Tokens | None], most: float, per_key: int | None = None
    ) -> list[tuple[int, int]] | None:
        """Pairs that are similar by either measure's hashes, in order; None as soon as there are too many."""
        pairs: set[tuple[int, int]] = set()
        for index, own in zip(self.indexes, tokens, strict=True):
            for lefts, rights in index.candidates(own, per_key):
                pairs.update(zip(lefts.tolist(), rights.tolist(), strict=True))
                if len(pairs) > most:
                    return None
        return sorted(pairs)

    def _compare(self, item: int, text: str) -> _Match | None:
        if text == self.texts[item]:
            return _EXACT
        by_words, by_grams = (
            (shared := len(a & b)) / (len(a) + len(b) - shared)
            for a, b in zip(self.sets(self.texts[item]), self.sets(text), strict=True)
        )
        if (best := max(by_words, by_grams)) < self.threshold:
            return None
        return _Match("near_duplicate", round(best, 6), "words" if by_words == best else "characters")

    def in_corpus(self, chunk: list[tuple[str, Text]]) -> Iterator[Finding]:
        normal = [normalise(text.text) for _, text in chunk]
        kept = [entry for entry, text in zip(chunk, normal, strict=True) if text]
        if not (texts := list(filter(None, normal))):
            return
        words = word_tokens(texts)
        if (candidates := self._candidates((words, gram_tokens(texts)), self.corpus_room)) is None:
            raise self._too_many()
        matches = {(item, at): match for item, at in candidates if (match := self._compare(item, texts[at]))}
        for item, at, places in self._shared_runs(words):
            if (item, at) not in matches and (match := _contained(self.texts[item], texts[at], places)):
                matches[item, at] = match
        self.corpus_room -= sum(len(self.copies[item]) for item, _ in matches)
        if self.corpus_room < 0:
            raise self._too_many()
        for (item, at), match in matches.items():
            yield from (_finding(copy, kept[at][1], match, kept[at][0]) for copy in self.copies[item])

    def _too_many(self) -> EvalgateError:
        return self.source.error(f"has more than {MAX_CORPUS_PAIRS:,} matches in the references", _TEMPLATE_REMEDY)

    @cached_property
    def _runs(self) -> tuple[Array, Array, Array, Array]:
        """The items' runs in the order of their hashes, without those that so many share that they prove nothing."""
        hashes, items, places = word_runs(self.indexes[0].own.tokens)
        runs = group_by(hashes)
        once = firsts(group_by(runs, items))
        users = sums(runs[once])
        if common := int((users > BOILERPLATE_ITEMS).sum()):
            self.notes.append(
                f"Took {count(common, 'run')} of {RUN_WORDS} words for boilerplate, since more than "
                f"{BOILERPLATE_ITEMS} different items have each."
            )
        once = once[users[runs[once]] <= BOILERPLATE_ITEMS]
        sieve = np.zeros(1 << _SIEVE_BITS, bool)
        sieve[hashes >> 64 - _SIEVE_BITS] = True
        return sieve, hashes[once], items[once], places[once]

    def _shared_runs(self, words: Tokens) -> Iterator[tuple[int, int, list[int]]]:
        sieve, table, items, places = self._runs
        hashes, documents, _ = word_runs(words)
        possible = sieve.take(hashes >> 64 - _SIEVE_BITS)
        hits = look_up(table, hashes[possible], documents[possible])
        once = firsts(group_by(hits.texts, hits.starts))
        entries, documents = spans(hits.starts[once], hits.counts[once]), np.repeat(hits.texts[once], hits.counts[once])
        for _, own in split(group_by(documents, items[entries])):
            yield int(items[entries[own[0]]]), int(documents[own[0]]), sorted(places[entries[own]].tolist())


def _contained(item: str, document: str, places: list[int]) -> _Match | None:
    words = item.split(" ")
    covered = sorted({place + step for place in places for step in range(RUN_WORDS)})
    run = " ".join(words[places[0] : places[0] + RUN_WORDS])
    return _Match("contained", round(len(covered) / len(words), 6), "shared_run", run) if run in document else None


def _finding(left: Text, right: Text, match: _Match, file: str | None = None) -> Finding:
    evidence = _snippet(left.text), match.shared or _snippet(right.text)
    return Finding(left.id, right.id, "reference" if file else "internal", *match[:3], evidence, file)


def _snippet(text: str) -> str:
    text = " ".join(text.lstrip()[: 10 * _EVIDENCE_CHARS].split())
    return text if len(text) <= _EVIDENCE_CHARS else text[: _EVIDENCE_CHARS - 3] + "..."


def _clusters(findings: list[Finding], item_ids: set[str]) -> list[list[str]]:
    """A corpus text that has an item's id is still another text, and is named with its file."""
    clusters: dict[tuple[str | None, str], list[tuple[str | None, str]]] = {}
    for found in findings:
        ends = (clusters.setdefault(end, [end]) for end in ((None, found.left_id), (found.file, found.right_id)))
        small, large = sorted(ends, key=len)
        if small is not large:
            large += small
            clusters.update(dict.fromkeys(small, large))
    distinct = {id(members): members for members in clusters.values()}.values()
    named = (
        [f"{file}:{name}" if file and name in item_ids else name for file, name in members] for members in distinct
    )
    return sorted(map(sorted, named))
