"""The items that were chosen for review."""

from evalgate.files.write import to_jsonl
from evalgate.qa.sample import Sample
from evalgate.report.document import Block, Bullets, Document, Paragraph, Table
from evalgate.text import count, quote


def document(result: Sample) -> Document:
    rows = [(quote(choice.item_id), quote(choice.rationale)) for choice in result.selected]
    blocks: list[Block] = [Table(("Item", "Why"), rows)]
    if notes := result.warnings + result.limitations:
        blocks.append(Bullets([Paragraph(note) for note in notes]))
    return Document(f"Sample: {len(rows):,} of {count(result.item_count, 'item')}, {result.summary}", blocks)


def _jsonl(result: Sample) -> bytes:
    """A line for each pick."""
    shared = {"strategy": result.strategy, "seed": result.seed}
    return to_jsonl(shared | choice.model_dump() for choice in result.selected)


FORMATS = {"jsonl": _jsonl}
