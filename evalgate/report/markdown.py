"""Documents as GitHub Markdown, in which users' text can never mention, link, embed or break out."""

import re
from collections.abc import Sequence

from evalgate.report.difference import Piece, lines_of
from evalgate.report.document import Block, Bullets, Card, Cards, Document, Fold, Table
from evalgate.report.templating import template
from evalgate.text import inert, quote, shorten

_ICONS = {"pass": "✅ ", "warn": "⚠️ ", "block": "⛔ ", "": ""}
_QUOTE_CHARS = 200
_REASON_CHARS = 400
_REPLY_CHARS = 240
_JOINER = "\u2060"
# What GitHub would turn into a mention, an issue reference, a link or an emoji.
_AUTOLINKED = re.compile(r"(?i)(@|#|GH-(?=\d)|:(?=\S)|www(?=\.))")
_MARKUP = re.compile(r"[\\*_\[\]|~$]|^[-+=]|(?<=^\d)\.(?= )")


def render_markdown(document: Document, limit: int | None = None) -> str:
    """With `limit`, in UTF-8 bytes, lists and tables lose rows from the end until the whole fits."""
    most = None
    while True:
        blocks = document.blocks if most is None else _cut(document.blocks, most)
        text = template("evalgate.report", "document.md").render(
            document=document._replace(blocks=blocks),
            icons=_ICONS,
            inline=_inline,
            fenced=_fenced,
            card_lines=_card_lines,
        )
        if limit is None or len(text.encode()) <= limit:
            return text
        if most == 0:
            return text.encode()[: limit - 50].decode(errors="ignore").rpartition("\n")[0] + "\n\n(Cut to fit.)\n"
        most = 100 if most is None else most * 2 // 3


def _cut(blocks: Sequence[Block], most: int) -> list[Block]:
    def cut(block: Block) -> Block:
        match block:
            case Table(columns, rows, omitted):
                return Table(columns, rows[:most], omitted + len(rows[most:]))
            case Bullets(items, omitted):
                return Bullets(items[:most], omitted + len(items[most:]))
            case Cards(cards, omitted):
                return Cards(cards[:most], omitted + len(cards[most:]))
            case Fold():
                return block._replace(blocks=_cut(block.blocks, most // 2))
        return block

    return [cut(block) for block in blocks]


def _card_lines(card: Card) -> list[str]:
    lines = []
    for label, fact in card.facts:
        most = _REASON_CHARS if label == "Why" else _QUOTE_CHARS
        lines.append(f"{label}: {_inline(fact, most=most)}")
    for reply in card.replies:
        for label, pieces in lines_of(reply, _REPLY_CHARS):
            lines.append(f"{label}: {' '.join(map(_piece, pieces))}".rstrip())
    return lines


def _piece(piece: Piece) -> str:
    span = _inline(quote(piece.text), most=_REASON_CHARS)
    return f"**{span}**" if piece.is_changed else span


def _inline(text: str, cell: bool = False, most: int = _QUOTE_CHARS) -> str:
    parts = inert(text.replace("\n", " ")).split("`")
    for index, part in enumerate(parts):
        if index % 2:
            # A pipe ends a cell even inside a code span. The comment's own marker must not be quotable either.
            part = shorten(part, most).replace("<!--", f"<{_JOINER}!--") or " "
            parts[index] = "`" + (part.replace("|", "\\|") if cell else part) + "`"
        else:
            part = _MARKUP.sub(r"\\\g<0>", _AUTOLINKED.sub(rf"\1{_JOINER}", part))
            part = part.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
            # Two spans that touch would read as one longer run of backticks.
            parts[index] = part or (" " if 0 < index < len(parts) - 1 else "")
    return "".join(parts).strip()


def _fenced(command: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", command)), default=0))
    return f"{fence}sh\n{inert(command)}\n{fence}"
