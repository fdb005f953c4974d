"""Documents for a terminal or a CI log."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import click

from evalgate.report.difference import lines_of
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
            if not isinstance(previous, Heading) and not (
                isinstance(previous, Paragraph) and type(block) in (Command, Cards)
            ):
                yield ""
            yield from lines
            previous = block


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
            yield from (line for card in cards for line in _card_lines(card))
            yield from _left_out(omitted)
        case Link(text, address):
            yield f"{text}: {address}"
        case Command(text):
            yield inert("  " + text)
        case Fold(title, blocks, in_terminal):
            if in_terminal:
                yield click.style(sentence(title), bold=True)
                yield from list(_lines(blocks))[1:]
            else:
                yield sentence(title) + click.style(" (see --format markdown)", dim=True)


def _card_lines(card: Card) -> Iterator[str]:
    yield f"  {click.style(sentence(card.title).replace('`', ''), bold=True)}  {card.summary}".rstrip()
    lines = [(label, sentence(fact).replace("`", "")) for label, fact in card.facts]
    for reply in card.replies:
        for label, pieces in lines_of(reply, _REPLY_CHARS):
            texts = [re.sub(r"\s+", " ", inert(piece.text)) for piece in pieces]
            # The whole is checked too, since two pieces could make a runner's command between them.
            if inert("".join(texts)) == "".join(texts):
                texts = [
                    click.style(text, underline=piece.is_changed) for text, piece in zip(texts, pieces, strict=True)
                ]
                lines.append((label, "".join(texts)))
            else:
                lines.append((label, inert("".join(texts))))
    indent = max((len(label) for label, _ in lines), default=0)
    for label, text in lines:
        yield f"    {click.style(label.ljust(indent), dim=True)}  {text}"


def _table_lines(table: Table) -> Iterator[str]:
    """Columns where they fit the screen; else each row as a short list, of which fewer are shown."""
    header, *rows = (
        [shorten(inert(" ".join(cell.replace("`", "").split())), _CELL_CHARS) for cell in row]
        for row in (table.columns, *table.rows[:_TABLE_ROWS])
    )
    widths = [max(map(_width, column)) for column in zip(header, *rows, strict=True)]
    if sum(widths) + 2 * len(widths) <= _SCREEN_CHARS or len(widths) < 3:
        for row in (header, *rows):
            cells = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
            line = ("  " + "  ".join(cells)).rstrip()
            yield click.style(line, dim=True) if row is header else line
    else:
        rows, indent = rows[:_LISTED_ROWS], max(map(len, header[1:]))
        for first, *rest in rows:
            yield "  " + click.style(first, bold=True)
            named = zip(header[1:], rest, strict=True)
            yield from (f"    {click.style(name.ljust(indent), dim=True)}  {cell}" for name, cell in named if cell)
    yield from _left_out(table.omitted + len(table.rows) - len(rows))


def _left_out(omitted: int) -> Iterator[str]:
    if omitted:
        yield f"  … and {omitted:,} more; --format json lists them all"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)
