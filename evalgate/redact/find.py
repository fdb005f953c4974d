"""Where in a text the secrets are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from evalgate.redact.dress import Undressed, compiled, may_be_disguised, undressed
from evalgate.redact.labels import Span, labelled_values
from evalgate.redact.names import hint_words
from evalgate.redact.patterns import Pattern
from evalgate.redact.placeholders import MARK, PLACEHOLDER, UNGUESSABLE
from evalgate.redact.shapes import as_hinted, evident_shapes, shaped_values


class Finder:
    def __init__(self, patterns: Sequence[str], allow: Sequence[str]) -> None:
        self.patterns, self._allow = list(map(Pattern, patterns)), list(map(Pattern, allow))
        # Keys, tool names and statuses come again and again.
        self._in_short_text = lru_cache(maxsize=4096)(self._spans)

    def may_find(self, text: str) -> bool:
        """A quick look. True only means that the text deserves a closer one."""
        return bool(self.patterns) or _has_hints(text) or (may_be_disguised(text) and _has_hints(undressed(text)))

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
            yield from ((start, end, "secret") for start, end in pattern.spans(text))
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


def search_plainly(text: str, search: Callable[[str], Iterable[Span]]) -> list[Span]:
    """Search around the placeholders, without the dress and, since a password may look like dress, with it too."""
    masked = text
    if MARK in text:
        masked = compiled(PLACEHOLDER).sub(lambda found: "\0" * len(found[0]), text)
    spans = list(search(masked))
    plain = Undressed(masked)
    if plain.text != masked:
        as_written = spans
        spans = [(*plain.original_span(start, end), kind) for start, end, kind in search(plain.text)]
        # Colour codes and closing tags around a value are not part of it.
        found = {undressed(masked[start:end]) for start, end, _ in spans}
        spans += [span for span in as_written if undressed(masked[span[0] : span[1]]) not in found]
    if masked != text:
        spans = [part for span in spans for part in _outside_placeholders(masked, span)]
    return merged(spans)


def _outside_placeholders(masked: str, span: Span) -> Iterator[Span]:
    """What is joined to a placeholder by punctuation is the next thing, and no part of the value."""
    start, end, kind = span
    if "\0" not in masked[start:end]:
        yield span
        return
    for part in compiled(r"[^\0]+").finditer(masked, start, end):
        if compiled(r"[A-Za-z0-9]").match(part[0]):
            yield *part.span(), kind


def merged(spans: Iterable[Span]) -> list[Span]:
    """A value keeps the most telling of its kinds. With more around it than a key, it may be guessable."""
    result: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1], span[2] == "secret", span[2])):
        if not result or start >= result[-1][1]:
            result.append((start, end, kind))
        elif end > result[-1][1]:
            first, _, first_kind = result[-1]
            result[-1] = first, end, "secret" if first_kind in UNGUESSABLE else first_kind
    return result
