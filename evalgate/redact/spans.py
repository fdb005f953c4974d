"""Stretches of a text that are to be replaced."""

from collections.abc import Callable, Iterable, Iterator

from evalgate.redact.dress import Undressed, compiled, undressed
from evalgate.redact.placeholders import MARK, PLACEHOLDER, UNGUESSABLE

# The start, the end, and the kind of value.
Span = tuple[int, int, str]


def search_plainly(text: str, search: Callable[[str], Iterable[Span]]) -> list[Span]:
    """Search around the placeholders that the text has already."""
    masked = text
    if MARK in text:
        masked = compiled(PLACEHOLDER).sub(lambda placeholder: "\0" * len(placeholder[0]), text)
    spans = _search_both_ways(masked, search)
    if masked != text:
        spans = [part for span in spans for part in _outside_placeholders(masked, span)]
    return merged(spans)


def _search_both_ways(text: str, search: Callable[[str], Iterable[Span]]) -> list[Span]:
    """Without the dress and, since a password may look like dress, with it too."""
    as_written = list(search(text))
    plain = Undressed(text)
    if plain.text == text:
        return as_written
    spans = [(*plain.original_span(start, end), kind) for start, end, kind in search(plain.text)]
    # Colour codes and closing tags around a value are not part of it.
    values = {undressed(text[start:end]) for start, end, _ in spans}
    for start, end, kind in as_written:
        if undressed(text[start:end]) not in values:
            spans.append((start, end, kind))
    return spans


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
    for start, end, kind in sorted(spans, key=_precedence):
        if not result or start >= result[-1][1]:
            result.append((start, end, kind))
        elif end > result[-1][1]:
            first, _, first_kind = result[-1]
            result[-1] = first, end, "secret" if first_kind in UNGUESSABLE else first_kind
    return result


def _precedence(span: Span) -> tuple[int, int, bool, str]:
    """The earliest first, then the longest, then any kind that says more than `secret`."""
    start, end, kind = span
    return start, -end, kind == "secret", kind
