"""A dataset card, as the Markdown with front matter that the Hugging Face Hub reads."""

import yaml

from evalgate.qa.card import Card
from evalgate.qa.card_counts import FieldCount
from evalgate.report.document import Document, Table
from evalgate.report.markdown import render_markdown
from evalgate.report.templating import template
from evalgate.text import quote


def document(card: Card) -> Document:
    """What was counted in the data. The rest of a card is its author's own Markdown, which a document cannot hold."""
    files = Table(("File", "Rows"), [(quote(name), f"{rows:,}") for name, rows in card.files.items()])
    fields = Table(("Field", "Rows with it", "Values"), [_field_row(field) for field in card.fields])
    return Document("Contents", [files, fields])


def _field_row(field: FieldCount) -> tuple[str, str, str]:
    values = [f"{quote(value)} ({rows:,})" for value, rows in (field.values or {}).items()]
    return quote(field.name), f"{field.rows:,}", ", ".join(values)


def _markdown(card: Card) -> bytes:
    page = template("evalgate.report", "card.md").render(
        card=card,
        front_matter=yaml.safe_dump(card.front_matter, allow_unicode=True, sort_keys=False),
        contents=render_markdown(document(card)) if card.files else "",
    )
    return page.encode()


FORMATS = {"markdown": _markdown}
