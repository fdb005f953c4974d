"""Documents as one offline HTML file, with no script and nothing to fetch."""

import re
from functools import cache

import jinja2
from markupsafe import Markup, escape

from evalgate import __version__
from evalgate.redact import Redactor
from evalgate.report.charts import plot
from evalgate.report.document import Document, Heading, Table
from evalgate.text import shorten

MOST_ROWS = 500
_QUOTE_CHARS = 1000
# Controls have no place in HTML, and a direction override would reorder our words as well as the user's.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FIGURE = re.compile(r"n/a|[-–—]?|[-+−<$]?\d[\d.,]*(%| s)?( .{0,40})?")


def render_html(document: Document, redactor: Redactor) -> str:
    def clean(text: str) -> str:
        return _CONTROLS.sub(" ", redactor.text(text))

    def inline(text: str) -> Markup:
        parts = clean(text).split("`")
        return Markup("").join(_quoted(part) if index % 2 else escape(part) for index, part in enumerate(parts))

    def plain(text: str, most: int = 120) -> str:
        return shorten(clean(text).replace("`", ""), most)

    headings = [
        (index, block) for index, block in enumerate(document.blocks) if isinstance(block, Heading) and not block.minor
    ]
    return _template().render(document=document, headings=headings, clean=clean, inline=inline, plain=plain)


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


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("evalgate.report")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    helpers: dict[str, object] = {"plot": plot, "figure_columns": _figure_columns, "is_wide": _is_wide}
    return environment.get_template(
        "document.html.jinja", globals=helpers | {"most": MOST_ROWS, "version": __version__}
    )
