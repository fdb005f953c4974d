"""Where in a text the secrets are."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from evalgate.redact.dress import may_be_disguised, undressed
from evalgate.redact.hints import hint_words
from evalgate.redact.labels import labelled_values
from evalgate.redact.patterns import Pattern
from evalgate.redact.placeholders import MARK
from evalgate.redact.shapes import as_hinted, evident_shapes, shaped_values
from evalgate.redact.spans import Span, search_plainly


class Finder:
    def __init__(self, patterns: Sequence[str], allow: Sequence[str]) -> None:
        self.patterns, self._allow = list(map(Pattern, patterns)), list(map(Pattern, allow))
        # Keys, tool names and statuses come again and again.
        self._in_short_text = lru_cache(maxsize=4096)(self._spans)

    def may_find(self, text: str) -> bool:
        """A quick look. True only means that the text deserves a closer one."""
        if self.patterns or _has_hints(text):
            return True
        return may_be_disguised(text) and _has_hints(undressed(text))

    def suspect_lines(self, text: str) -> list[int]:
        """`may_find` for each line, and those with a placeholder. It is far quicker than a line at a time."""
        if self.patterns or may_be_disguised(text):
            return [number for number, line in enumerate(text.split("\n")) if MARK in line or self.may_find(line)]
        plain = _without_escapes(text)
        encoded = plain.encode("ascii", "replace")
        suspects = _lines_with(plain, ["@", MARK, *hint_words(plain, encoded)])
        for shape in evident_shapes(encoded):
            suspects |= _lines_with(as_hinted(shape, encoded), shape.hints)
        return sorted(suspects)

    def spans(self, text: str) -> list[Span] | None:
        """In order, with those that overlap as one. None if the text has not even a hint."""
        return self._in_short_text(text) if len(text) < 100 else self._spans(text)

    def allows(self, value: str) -> bool:
        return any(pattern.spans(value, whole=True) for pattern in self._allow)

    def _spans(self, text: str) -> list[Span] | None:
        if not self.may_find(text):
            return None
        return search_plainly(text, self._matches)

    def _matches(self, text: str) -> Iterator[Span]:
        for start, end, kind in self._candidates(text):
            if start < end and not (self._allow and self.allows(undressed(text[start:end]))):
                yield start, end, kind

    def _candidates(self, text: str) -> Iterator[Span]:
        for pattern in self.patterns:
            for start, end in pattern.spans(text):
                yield start, end, "secret"
        encoded = text.encode("ascii", "replace")
        yield from shaped_values(text, encoded)
        yield from labelled_values(text, hint_words(text, encoded))


def _lines_with(text: str, hints: Sequence[str]) -> set[int]:
    numbers = set()
    for hint in hints:
        number = 0
        for before in text.split(hint)[:-1]:
            number += before.count("\n")
            numbers.add(number)
    return numbers


def _without_escapes(text: str) -> str:
    """The letter of an escape would hide the start of the next word."""
    return text.replace("\\n", " ").replace("\\t", " ").replace("\\r", " ") if "\\" in text else text


def _has_hints(text: str) -> bool:
    text = _without_escapes(text)
    encoded = text.encode("ascii", "replace")
    return "@" in text or bool(hint_words(text, encoded) or evident_shapes(encoded))
