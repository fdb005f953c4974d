"""Documents as one offline HTML file, with no script and nothing to fetch."""

import re

from markupsafe import Markup, escape

from evalgate import __version__
from evalgate.report.charts import plot
from evalgate.report.difference import lines_of
from evalgate.report.document import Document, Heading, Table
from evalgate.report.templating import template
from evalgate.text import shorten

MOST_ROWS = 500
_QUOTE_CHARS = 1000
# Controls have no place in HTML, and a direction override would reorder our words as well as the user's.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FIGURE = re.compile(r"n/a|[-–—]?|[-+−<$]?\d[\d.,]*(%| s)?( .{0,40})?")


def render_html(document: Document) -> str:
    headings = []
    for index, block in enumerate(document.blocks):
        if isinstance(block, Heading) and not block.minor:
            headings.append((index, block))
    return template("evalgate.report", "document.html").render(
        document=document,
        headings=headings,
        most=MOST_ROWS,
        version=__version__,
        clean=_clean,
        inline=_inline,
        plain=_plain,
        plot=plot,
        lines_of=lines_of,
        figure_columns=_figure_columns,
        is_wide=_is_wide,
    )


def _clean(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def _inline(text: str) -> Markup:
    parts = _clean(text).split("`")
    return Markup("").join(_quoted(part) if index % 2 else escape(part) for index, part in enumerate(parts))


def _plain(text: str, most: int = 120) -> str:
    return shorten(_clean(text).replace("`", ""), most)


def _quoted(text: str) -> Markup:
    """A short name stays on one line; anything longer may break anywhere."""
    kind = "name" if len(text) <= 20 else "long"
    return Markup('<code class="{}">{}</code>').format(kind, shorten(text, _QUOTE_CHARS))


def _figure_columns(table: Table) -> list[bool]:
    rows = table.rows[:MOST_ROWS]
    return [any(column) and all(map(_FIGURE.fullmatch, column)) for column in zip(*rows, strict=True)]


def _is_wide(table: Table) -> bool:
    """Whether a phone had better show each row as a card."""
    widths = (max(map(len, column)) for column in zip(table.columns, *table.rows[:MOST_ROWS], strict=True))
    return len(table.columns) > 2 and sum(width + 3 for width in widths) > 52
