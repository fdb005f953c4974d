"""Views of leakage, samples and dataset cards."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalgate.report.document import Block, Document, Fold, Table
from evalgate.report.qa_figures import notes
from evalgate.report.unported import unported_redacted
from evalgate.text import count, quote, quote_some

if TYPE_CHECKING:
    from evalgate.qa.card import Card
    from evalgate.qa.leakage import Leakage
    from evalgate.qa.sample import Sample
    from evalgate.redact import Redactor

_ROWS = 500


def leakage_document(result: Leakage) -> Document:
    scope = count(result.item_count, "item")
    corpus = f"Compared with {count(result.reference_count, 'reference text')}."
    closing = notes([corpus] * bool(result.reference_count) + result.limitations)
    if not result.findings:
        return Document(f"Leakage: no overlap in {scope}", closing, "pass")
    shown = result.findings[:_ROWS]
    rows = [
        [
            quote(found.left_id),
            quote(found.right_id)
            + (f" in {quote(found.file)}" if found.file and found.file not in found.right_id else ""),
            found.risk.replace("_", " "),
            f"{found.similarity:.2f}",
            quote(found.evidence[1]),
        ]
        for found in shown
    ]
    blocks: list[Block] = [
        Table(["Item", "Matches", "Kind", "Similarity", "Matching text"], rows, result.finding_count - len(rows))
    ]
    if large := sorted((cluster for cluster in result.clusters if len(cluster) > 2), key=len, reverse=True):
        members = [[f"{len(cluster):,}", quote_some(cluster)] for cluster in large[:10]]
        blocks.append(Fold("Largest clusters", [Table(["Size", "Members"], members, len(large) - len(members))]))
    pairs = count(result.finding_count, "pair")
    return Document(f"Leakage: {result.affected_item_count:,} of {scope} overlap, in {pairs}", blocks + closing, "warn")


def sample_document(result: Sample) -> Document:
    table = Table(["Item", "Why"], [[quote(one.item_id), quote(one.rationale)] for one in result.selected])
    title = f"Sample: {len(result.selected):,} of {count(result.item_count, 'item')}, {result.summary}"
    return Document(title, [table, *notes(result.warnings + result.limitations)])


def render_card(card: Card, redactor: Redactor) -> str:
    import jinja2
    import yaml

    from evalgate.report.markdown import render_markdown

    files = Table(["File", "Rows"], [[quote(name), f"{rows:,}"] for name, rows in card.files.items()])
    fields = [
        [
            quote(field.name),
            f"{field.rows:,}",
            ", ".join(f"{quote(value)} ({n:,})" for value, n in (field.values or {}).items()),
        ]
        for field in card.fields
    ]
    contents = Document("Contents", [files, Table(["Field", "Rows with it", "Values"], fields)])
    environment = jinja2.Environment(loader=jinja2.PackageLoader("evalgate.report"), trim_blocks=True)
    return environment.get_template("card.md.jinja").render(
        card=card,
        front_matter=yaml.safe_dump(card.front_matter, allow_unicode=True, sort_keys=False),
        contents=render_markdown(unported_redacted(contents, redactor)) if card.files else "",
    )
