"""The acceptance that was just written."""

from evalgate.gate.accept import Accepted
from evalgate.report.document import Block, Document, Paragraph
from evalgate.text import quote, quote_some


def document(result: Accepted) -> Document:
    entry = result.entry
    what = "this change" if entry.max_drop is None else f"a drop of up to {entry.max_drop:g}"
    where = f"in {quote(entry.suite)}" if entry.suite else "in every suite"
    blocks: list[Block] = [
        Paragraph(f"Commit {quote(result.file)} with this change. The entry counts in no later one.")
    ]
    if result.baselines:
        advice = f"If the results changed for good, also record {quote_some(result.baselines)} again"
        blocks.append(Paragraph(f"{advice}, with `evalgate baseline`."))
    return Document(f"Accepted {what} {where}", blocks)
