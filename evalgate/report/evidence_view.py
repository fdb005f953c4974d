"""A report as a reader sees it, under the same eight headings whatever it is about."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from evalgate.report import v1
from evalgate.report.document import (
    Block,
    Bullets,
    Chart,
    Command,
    Document,
    Fold,
    Heading,
    Paragraph,
    Point,
    Table,
    Tone,
)
from evalgate.report.part import Part
from evalgate.text import quote

_LISTED = 50
_TABLE_ROWS = 200
_TABLE_COLUMNS = 8
_TONES: dict[str, Tone] = {
    **dict.fromkeys(("pass", "passed"), "pass"),
    **dict.fromkeys(("review", "warning", "not_run"), "warn"),
    **dict.fromkeys(("fail", "failed", "danger", "blocked"), "block"),
    "info": "",
}
_WORST_FIRST = ("blocked", "danger", "warning", "review", "info")


def report_document(report: v1.Report, parts: Sequence[Part]) -> Document:
    def each(view: Callable[[Part], Sequence[Block]]) -> Iterator[Block]:
        for part in parts:
            if (blocks := view(part)) and len(parts) > 1:
                yield Heading(_prose(part.report.title))
            yield from blocks

    sections = {
        "Identity": _identity(parts),
        "Decision": [*_decision(report), *each(_summary)],
        "Gates": _bullets([_gate(gate) for gate in report.gates]),
        "Findings": each(lambda part: _findings(part.report) if part.findings is None else part.findings),
        "Evidence": each(lambda part: [*_evidence(part.report)] if part.evidence is None else part.evidence),
        "Reproduction": _reproduction(report.reproduce),
        "Limitations": [*_value(report.sections["limitations"]), Paragraph(_prose(report.disclosure))],
        "Omitted evidence": _omitted(report.omitted_evidence),
    }
    blocks: list[Block] = []
    for title, content in sections.items():
        blocks += [Heading(title), *(list(map(_nested, content)) or [Paragraph("None.")])]
    if report.decision == v1.UNDECIDED:
        return Document(_prose(report.title), blocks)
    return Document(f"{_prose(report.title)}: {_prose(report.decision.label)}", blocks, _TONES[report.decision.status])


def _nested(block: Block) -> Block:
    if isinstance(block, Fold):
        return block._replace(blocks=list(map(_nested, block.blocks)))
    return block._replace(minor=True) if isinstance(block, Heading) else block


def _prose(text: str) -> str:
    """A report's own sentences are shown whole. Renderers escape them like any other; a stray backtick is text."""
    return " ".join((text.replace("`", "ˋ") if text.count("`") % 2 else text).split())


def _sentence(text: str) -> str:
    text = _prose(text)
    return text if not text or text[-1] in ".!?:。" else f"{text}."


def _cell(value: Any) -> str:
    if isinstance(value, bool) or value is None:
        return {True: "yes", False: "no", None: ""}[value]
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.6g}" if abs(value) < 1e5 else f"{value:,.0f}"
    if isinstance(value, list) and not any(isinstance(member, dict | list) for member in value):
        return ", ".join(map(_cell, value[:_LISTED])) + (", …" if value[_LISTED:] else "")
    return quote(value)


def _bullets(items: list[Paragraph]) -> list[Block]:
    return [Bullets(items[:_TABLE_ROWS], len(items[_TABLE_ROWS:]))] if items else []


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> Table:
    """Without the columns that hold nothing."""
    kept = [index for index in range(len(columns)) if any(row[index] for row in rows)]
    return Table([columns[at] for at in kept], [[row[at] for at in kept] for row in rows], total - len(rows))


def _identity(parts: Sequence[Part]) -> Iterator[Block]:
    for report in (part.report for part in parts):
        known = report.metadata
        facts = report.source | {
            "run": known.run_id,
            "commit": known.commit,
            "generated": known.generated_at,
            "artifact": known.artifact_sha256,
        }
        told = "; ".join(f"{_prose(name.replace('_', ' '))} {cell}" for name, v in facts.items() if (cell := _cell(v)))
        yield Paragraph(_prose(report.title) + (f": {told}." if told else "."))


def _decision(report: v1.Report) -> Iterator[Block]:
    decision = report.decision
    tone = "" if decision == v1.UNDECIDED else _TONES[decision.status]
    yield Paragraph(f"{_sentence(decision.label)} {_sentence(decision.detail)}".strip(), tone)
    if decision.status == "pass" and any(gate.status == "failed" for gate in report.gates):
        yield Paragraph("This decision was supplied with the input. At least one of its gates failed.", "warn")


def _summary(part: Part) -> list[Block]:
    summary = part.report.summary
    blocks: list[Block] = [Paragraph(_prose(summary.headline))] if summary.headline else []
    if rows := [[_prose(m.label), _cell(m.value), _prose(m.detail)] for m in summary.metrics[:_TABLE_ROWS]]:
        blocks.append(_table(["Metric", "Value", "Note"], rows, len(summary.metrics)))
    return blocks


def _gate(gate: v1.Gate) -> Paragraph:
    figures = {"observed": _cell(gate.observed), "threshold": _cell(gate.threshold)}
    told = ", ".join(f"{name} {value}" for name, value in figures.items() if value)
    status = gate.status.replace("_", " ") + (f" ({told})" if told else "")
    return Paragraph(f"{_prose(gate.label)}: {status}. {_sentence(gate.detail)}".strip(), _TONES[gate.status])


def _findings(report: v1.Report) -> list[Block]:
    items = [
        Paragraph(
            f"{finding.severity.title()}: {_sentence(finding.title)} {_sentence(finding.detail)}".strip()
            + (f" Criterion {quote(finding.criterion_id)}." if finding.criterion_id else ""),
            _TONES[finding.severity],
        )
        for finding in sorted(report.findings, key=lambda finding: _WORST_FIRST.index(finding.severity))[:_LISTED]
    ]
    return [Bullets(items, len(report.findings) - len(items))] if items else []


def _evidence(report: v1.Report) -> Iterator[Block]:
    rows = [
        [_prose(item.label), *map(_cell, (item.id, item.value, item.href, item.sha256))]
        for item in report.evidence[:_TABLE_ROWS]
    ]
    if rows:
        yield _table(["Record", "Id", "Value", "Link", "SHA-256"], rows, len(report.evidence))
    for name, title in v1.SECTIONS.items():
        value = report.sections[name]
        if name != "limitations" and not v1.is_empty(value) and value != report.summary.headline:
            yield Heading(title.capitalize())
            if name == "score_breakdown" and isinstance(value, dict) and set(map(type, value.values())) <= {int, float}:
                yield Chart("bars", "Scores", {"": [Point(quote(key), score) for key, score in value.items()]})
            yield from _value(value)


def _value(value: Any) -> list[Block]:
    """Any JSON value, in the plainest form that fits it."""
    if v1.is_empty(value):
        return []
    if isinstance(value, dict):
        shown = list(value.items())[:_TABLE_ROWS]
        if all(isinstance(member, dict) and "" not in member for _, member in shown):
            return _records([{"": key} | member for key, member in shown], len(value))
        return [
            Table(["Name", "Value"], [[quote(key), _cell(member)] for key, member in shown], len(value) - len(shown))
        ]
    if isinstance(value, list) and all(isinstance(member, dict) and member for member in value):
        return _records(value[:_TABLE_ROWS], len(value))
    texts = [_prose(one) if isinstance(one, str) else _cell(one) for one in (value if type(value) is list else [value])]
    return _bullets(list(map(Paragraph, texts))) if isinstance(value, list) else [Paragraph(texts[0])]


def _records(records: Sequence[Mapping[str, Any]], total: int) -> list[Block]:
    keys = list({key: None for record in records for key in record})
    if len(keys) > _TABLE_COLUMNS:
        return [Table(["Record"], [[quote(record)] for record in records], total - len(records))]
    rows = [[_cell(record.get(key)) for key in keys] for record in records]
    return [Table([quote(key) if key else "Name" for key in keys], rows, total - len(rows))]


def _reproduction(reproduce: v1.Reproduce) -> Iterator[Block]:
    if reproduce.command:
        yield Command(reproduce.command)
    for name, facts in (("Inputs", reproduce.inputs), ("Environment", reproduce.environment)):
        if facts:
            yield Paragraph(f"{name}: " + "; ".join(f"{_prose(key)} {_cell(v)}" for key, v in facts.items()) + ".")


def _omitted(names: list[str]) -> list[Block]:
    return [Paragraph("Not in this report: " + _sentence("; ".join(map(_prose, names))))] if names else []
