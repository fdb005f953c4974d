"""How packs differ from their sources."""

from evalgate.pack.drift import Drift, PackDrift
from evalgate.report.document import Block, Bullets, Document, Paragraph
from evalgate.text import quote, quote_some

_MOST_IDS = 50


def document(result: PackDrift) -> Document:
    if result.ok:
        return Document(f"Up to date: {quote_some(list(result.packs))}", [], result.level)
    blocks = []
    for path, drift in result.packs.items():
        if drift:
            blocks += _drift_blocks(path, drift)
    return Document("Pack drift", blocks, result.level)


def _drift_blocks(path: str, drift: Drift) -> list[Block]:
    totals = []
    items = []
    omitted = 0
    for change, ids in (("added", drift.added), ("removed", drift.removed), ("changed", drift.changed)):
        if ids:
            totals.append(f"{len(ids):,} {change}")
            items += [Paragraph(f"{change} {quote(id)}") for id in ids[:_MOST_IDS]]
            omitted += len(ids[_MOST_IDS:])
    summary = f"{quote(path)} differs from what its sources compile to: {', '.join(totals)}."
    return [Paragraph(summary), Bullets(items, omitted)]
