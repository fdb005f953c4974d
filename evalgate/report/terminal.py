"""Documents for a terminal or a CI log."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import click

from evalgate.report.difference import Piece, lines_of
from evalgate.report.document import (
    Block,
    Bullets,
    Card,
    Cards,
    Command,
    Document,
    Fold,
    Heading,
    Link,
    Paragraph,
    Table,
)
from evalgate.text import inert, sentence, shorten

_COLOURS = {"pass": "green", "warn": "yellow", "block": "red", "": None}
_MARKS = {"pass": "ok", "warn": "warn", "block": "block", "": "-"}
_SCREEN_CHARS = 130
_CELL_CHARS = 110
_REPLY_CHARS = 200
_TABLE_ROWS = 50
_LISTED_ROWS = 15


def render_text(document: Document, colour: bool = False) -> str:
    title = click.style(sentence(document.title), fg=_COLOURS[document.tone], bold=True)
    text = "\n".join([title, *_lines(document.blocks)]) + "\n"
    return text if colour else click.unstyle(text)


def _lines(blocks: Sequence[Block]) -> Iterator[str]:
    previous = None
    for block in blocks:
        lines = list(_block_lines(block))
        if lines:
            if not _introduces(previous, block):
                yield ""
            yield from lines
            previous = block


def _introduces(previous: Block | None, block: Block) -> bool:
    """Whether the two belong together, with no blank line between them."""
    if isinstance(previous, Paragraph):
        return type(block) in (Command, Cards)
    return isinstance(previous, Heading)


def _block_lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield click.style(sentence(text), bold=True)
        case Paragraph(text, tone):
            yield click.style(sentence(text), fg=_COLOURS[tone])
        case Bullets(items, omitted):
            for item in items:
                yield f"  {click.style(_MARKS[item.tone], fg=_COLOURS[item.tone])} {sentence(item.text)}"
            yield from _left_out(omitted)
        case Table():
            yield from _table_lines(block)
        case Cards(cards, omitted):
            for card in cards:
                yield from _card_lines(card)
            yield from _left_out(omitted)
        case Link(text, address):
            yield f"{text}: {address}"
        case Command(text):
            yield inert("  " + text)
        case Fold():
            yield from _fold_lines(block)


def _fold_lines(fold: Fold) -> Iterator[str]:
    if fold.in_terminal:
        yield click.style(sentence(fold.title), bold=True)
        yield from list(_lines(fold.blocks))[1:]
    else:
        yield sentence(fold.title) + click.style(" (see --format markdown)", dim=True)


def _card_lines(card: Card) -> Iterator[str]:
    yield f"  {click.style(sentence(card.title).replace('`', ''), bold=True)}  {card.summary}".rstrip()
    lines = [(label, sentence(fact).replace("`", "")) for label, fact in card.facts]
    for reply in card.replies:
        for label, pieces in lines_of(reply, _REPLY_CHARS):
            lines.append((label, _with_changes_underlined(pieces)))
    indent = max((len(label) for label, _ in lines), default=0)
    for label, text in lines:
        yield _labelled(label, indent, text)


def _with_changes_underlined(pieces: Sequence[Piece]) -> str:
    pieces = [piece._replace(text=re.sub(r"\s+", " ", inert(piece.text))) for piece in pieces]
    # The whole is checked too, since two pieces could make a runner's command between them.
    whole = "".join(piece.text for piece in pieces)
    if inert(whole) != whole:
        return inert(whole)
    return "".join(click.style(piece.text, underline=piece.is_changed) for piece in pieces)


def _labelled(label: str, indent: int, text: str) -> str:
    return f"    {click.style(label.ljust(indent), dim=True)}  {text}"


def _table_lines(table: Table) -> Iterator[str]:
    """Columns where they fit the screen; else each row as a short list, of which fewer are shown."""
    header = list(map(_cell, table.columns))
    rows = [list(map(_cell, row)) for row in table.rows[:_TABLE_ROWS]]
    widths = [max(map(_width, column)) for column in zip(header, *rows, strict=True)]
    if sum(widths) + 2 * len(widths) <= _SCREEN_CHARS or len(widths) < 3:
        yield click.style(_aligned(header, widths), dim=True)
        for row in rows:
            yield _aligned(row, widths)
    else:
        rows = rows[:_LISTED_ROWS]
        for row in rows:
            yield from _listed(header, row)
    yield from _left_out(table.omitted + len(table.rows) - len(rows))


def _cell(text: str) -> str:
    one_line = " ".join(text.replace("`", "").split())
    return shorten(inert(one_line), _CELL_CHARS)


def _aligned(row: list[str], widths: list[int]) -> str:
    cells = [cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
    return ("  " + "  ".join(cells)).rstrip()


def _listed(header: list[str], row: list[str]) -> Iterator[str]:
    yield "  " + click.style(row[0], bold=True)
    indent = max(map(len, header[1:]))
    for name, cell in zip(header[1:], row[1:], strict=True):
        if cell:
            yield _labelled(name, indent, cell)


def _left_out(omitted: int) -> Iterator[str]:
    if omitted:
        yield f"  … and {omitted:,} more; --format json lists them all"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)
