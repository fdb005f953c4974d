"""Where two replies differ, word by word."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from evalgate.report.document import Reply
from evalgate.text import both_ends

# Changes with no more words than this between them read as one.
_BRIDGED_WORDS = 2
_CONTEXT_WORDS = 6
_GAP = "…"
# With the spaces after it. In scripts that are written without spaces, each character is one.
_WORD = re.compile(r"[\u2e80-\ud7ff]\s*|[^\s\u2e80-\ud7ff]{1,60}\s*|\s+")


class Piece(NamedTuple):
    text: str
    is_changed: bool = False


class _Span(NamedTuple):
    """The same stretch of both texts, as their words with the spaces after them."""

    before: list[str]
    after: list[str]
    is_changed: bool


def whole(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    spans = _spans(before, after)
    return _pieces(spans, "before"), _pieces(spans, "after")


def excerpts(before: str, after: str, most: int) -> tuple[list[Piece], list[Piece]]:
    """The largest changes that fit in about `most` characters a side, each with a few words around it."""
    spans = _spans(before, after)
    changes = [index for index, span in enumerate(spans) if span.is_changed]
    if not changes:
        return [Piece(both_ends(before, most))], [Piece(both_ends(after, most))]
    if max(len(before), len(after)) <= most // 2:
        return _pieces(spans, "before"), _pieces(spans, "after")
    shown = _largest_changes(spans, changes, most)
    return _around(spans, shown, "before", most), _around(spans, shown, "after", most)


def _largest_changes(spans: Sequence[_Span], changes: list[int], most: int) -> set[int]:
    """The largest, and as many of the others as there is room for."""
    shown: set[int] = set()
    room = most
    for index in sorted(changes, key=lambda index: -_size(spans[index])):
        size = _size(spans[index])
        if not shown or size <= room:
            shown.add(index)
            # The words around a change take room too.
            room -= size + most // 4
    return shown


def _spans(before: str, after: str) -> list[_Span]:
    from rapidfuzz.distance import Indel

    old, new = (_WORD.findall(text) for text in (before, after))
    spans: list[_Span] = []
    steps = Indel.opcodes([word.strip() for word in old], [word.strip() for word in new])
    for number, step in enumerate(steps):
        span = _Span(old[step.src_start : step.src_end], new[step.dest_start : step.dest_end], step.tag != "equal")
        is_bridge = len(span.before) <= _BRIDGED_WORDS and 0 < number < len(steps) - 1
        if spans and spans[-1].is_changed and (span.is_changed or is_bridge):
            spans[-1].before.extend(span.before)
            spans[-1].after.extend(span.after)
        else:
            spans.append(span)
    return spans


def _size(span: _Span) -> int:
    return max(len("".join(span.before)), len("".join(span.after)))


def _pieces(spans: Sequence[_Span], side: str) -> list[Piece]:
    return [Piece("".join(getattr(span, side)), span.is_changed) for span in spans if getattr(span, side)]


def _around(spans: Sequence[_Span], shown: set[int], side: str, most: int) -> list[Piece]:
    pieces: list[Piece] = []
    unshown: list[str] = []
    for index, span in enumerate(spans):
        words = getattr(span, side)
        if index in shown:
            pieces.append(_context(unshown, follows_change=bool(pieces), precedes_change=True))
            pieces.append(Piece(both_ends("".join(words), most), is_changed=True))
            unshown = []
        else:
            unshown += words
    pieces.append(_context(unshown, follows_change=True, precedes_change=False))
    return [piece for piece in pieces if piece.text]


def _context(words: list[str], follows_change: bool, precedes_change: bool) -> Piece:
    opening = words[:_CONTEXT_WORDS] if follows_change else []
    ending = words[len(opening) :][-_CONTEXT_WORDS:] if precedes_change else []
    gap = _GAP if len(opening) + len(ending) < len(words) else ""
    return Piece("".join([*opening, gap, *ending]))


def lines_of(reply: Reply, most: int | None = None) -> list[tuple[str, list[Piece]]]:
    """Each side that a reply has, under its label: whole, or cut to about `most` characters."""
    before, after = reply.before, reply.after
    if before is not None and after is not None and before != after:
        old, new = excerpts(before, after, most) if most else whole(before, after)
        return [(f"{reply.label} before", old), (f"{reply.label} now", new)]
    if after is None:
        label, text = f"{reply.label} before", before or ""
    else:
        label, text = reply.label, after
    if before == after:
        label += ", unchanged"
    if most:
        text = both_ends(text, most)
    return [(label, [Piece(text)])]
