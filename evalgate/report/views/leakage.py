"""The items that overlap with each other or with a corpus."""

from evalgate.qa.leakage import Leakage, Overlap
from evalgate.report.document import Block, Bullets, Document, Fold, Paragraph, Table
from evalgate.text import count, quote, quote_some

_MOST_PAIRS = 500
_MOST_CLUSTERS = 10


def document(result: Leakage) -> Document:
    items = count(result.item_count, "item")
    if not result.findings:
        return Document(f"Leakage: no overlap in {items}", _notes(result), result.level)
    rows = [_row(finding) for finding in result.findings[:_MOST_PAIRS]]
    pairs = Table(("Item", "Matches", "Kind", "Similarity", "Matching text"), rows, result.finding_count - len(rows))
    title = f"Leakage: {result.affected_item_count:,} of {items} overlap, in {count(result.finding_count, 'pair')}"
    return Document(title, [pairs, *_largest_clusters(result.clusters), *_notes(result)], result.level)


def _row(finding: Overlap) -> tuple[str, ...]:
    other = quote(finding.right_id)
    if finding.file and finding.file not in finding.right_id:
        other += f" in {quote(finding.file)}"
    risk = finding.risk.replace("_", " ")
    return quote(finding.left_id), other, risk, f"{finding.similarity:.2f}", quote(finding.evidence[1])


def _largest_clusters(clusters: list[list[str]]) -> list[Block]:
    """Nothing if every cluster is just a pair."""
    large = sorted((cluster for cluster in clusters if len(cluster) > 2), key=len, reverse=True)
    if not large:
        return []
    rows = [(f"{len(cluster):,}", quote_some(cluster)) for cluster in large[:_MOST_CLUSTERS]]
    return [Fold("Largest clusters", [Table(("Size", "Members"), rows, len(large) - len(rows))])]


def _notes(result: Leakage) -> list[Block]:
    notes = [Paragraph(limitation) for limitation in result.limitations]
    if result.reference_count:
        notes.insert(0, Paragraph(f"Compared with {count(result.reference_count, 'reference text')}."))
    return [Bullets(notes)] if notes else []
