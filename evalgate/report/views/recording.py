"""What `evalgate record` did."""

from evalgate.gate.history.facts import short
from evalgate.gate.history.recording import Recording
from evalgate.report.document import Block, Bullets, Document, Paragraph, Table
from evalgate.text import count, quote

_STATUSES = {
    "recorded": "recorded",
    "repeat": "the same results are recorded already",
    "skipped": "skipped, as it has no results",
    "refused": "not recorded",
}


def document(recording: Recording) -> Document:
    blocks: list[Block] = []
    if recording.reasons:
        reasons = [Paragraph(f"{quote(r.suite)}: {r.message} {r.remedy}", r.level) for r in recording.reasons]
        blocks.append(Bullets(reasons))
    rows = []
    for suite in recording.suites:
        passing = f"{suite.passing:,} of {suite.cases:,}" if suite.cases else ""
        rows.append([quote(suite.name), passing, _STATUSES[suite.status]])
    blocks += [Table(["Suite", "Passing", "History"], rows), *map(Paragraph, recording.notes)]
    if not recording.pushed:
        blocks.append(Paragraph("It is in this clone only. To publish it, add `--push`."))
    recorded = count(sum(suite.status == "recorded" for suite in recording.suites), "suite")
    done = f"{recorded} recorded at {quote(short(recording.commit))}"
    title = f"evalgate: {recording.level} ({done})" if recording.reasons else f"evalgate: {done}"
    return Document(title, blocks, recording.level)
