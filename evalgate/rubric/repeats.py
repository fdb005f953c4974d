"""Lint checks for criteria that repeat each other. Only siblings count: another item or group may well repeat one."""

import re
from collections.abc import Iterator
from functools import lru_cache

from evalgate.rubric.draft import Draft
from evalgate.rubric.entries import Entry, Problem
from evalgate.rubric.wording.grammar import FILLER
from evalgate.text import fold, quote, words

# The stems of a criterion's words of substance, in order.
_Gist = tuple[str, ...]

# In a shorter text one more word is a real difference, and trying each word of a longer one is slow.
_LENGTHS_WITH_A_SPARE_WORD = range(6, 60)
_SAME_MEANING = {
    **dict.fromkeys(("mention", "mentions", "state", "states", "note", "notes", "says", "indicates"), "say"),
    **dict.fromkeys(("advise", "advises", "suggest", "suggests", "recommends"), "recommend"),
    **dict.fromkeys(("include", "includes", "contain", "contains", "provide", "provides", "gives"), "give"),
    **dict.fromkeys(("each", "all"), "every"),
}
_NUMBER_OR_NEGATION = re.compile(r"\d|(?:no|not|never|non|t|without|only|fail|avoid|un\w+|in\w+|omit|neglect)$")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|s|ly)$")


def duplicate_text(draft: Draft) -> Iterator[Problem]:
    for entry, earlier in _repeats(draft):
        message = f"the text is the same as that of {quote(earlier.criterion.id)} on line {earlier.line}"
        yield Problem(entry, message, entry.criterion.text)


def inconsistent_severity(draft: Draft) -> Iterator[Problem]:
    for entry, earlier in _repeats(draft):
        here, there = _severity(entry), _severity(earlier)
        if here != there:
            message = f"the severity is {quote(here)}, but {quote(there)} for the same text on line {earlier.line}"
            yield Problem(entry, message, here)


def _severity(entry: Entry) -> str:
    return str(entry.criterion.details.get("severity", "none")).lower()


def _repeats(draft: Draft) -> Iterator[tuple[Entry, Entry]]:
    """Each criterion whose text an earlier one has, with that one."""
    for members in draft.siblings.values():
        first_by_text: dict[str, Entry] = {}
        for entry in members:
            if not entry.criterion.text:
                continue
            first = first_by_text.setdefault(_folded_text(entry), entry)
            if first is not entry:
                yield entry, first


def _folded_text(entry: Entry) -> str:
    return fold(entry.criterion.text).rstrip(".?")


def near_duplicate(draft: Draft) -> Iterator[Problem]:
    """Criteria with the same words of substance, or one more. One word for another makes a parallel criterion."""
    for members in draft.siblings.values():
        gists = {entry: _gist(entry.criterion.text) for entry in members}
        first_by_gist = {gists[entry]: entry for entry in reversed(members)}
        for entry, gist in gists.items():
            twin: Entry | None = first_by_gist[gist]
            if twin is entry:
                twin = _with_one_word_less(gist, first_by_gist)
            if twin and len(gist) > 1 and _folded_text(twin) != _folded_text(entry):
                message = f"the text is nearly that of {quote(twin.criterion.id)} on line {twin.line}"
                yield Problem(entry, message, entry.criterion.text)


def _with_one_word_less(gist: _Gist, entries: dict[_Gist, Entry]) -> Entry | None:
    """The entry that lacks one word of this gist, unless that word can turn its meaning."""
    if len(gist) not in _LENGTHS_WITH_A_SPARE_WORD:
        return None
    for place, word in enumerate(gist):
        entry = entries.get(gist[:place] + gist[place + 1 :])
        if entry and not _NUMBER_OR_NEGATION.match(word):
            return entry
    return None


def _gist(text: str) -> _Gist:
    return tuple(_stem(word) for word in words(text) if word not in FILLER)


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    """A word without its ending, in one spelling for British and American English."""
    stem = _ENDING.sub("", _SAME_MEANING.get(word, word))
    return stem.replace("iz", "is").replace("our", "or")
