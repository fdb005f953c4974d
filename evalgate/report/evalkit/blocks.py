"""The parts of a v1 report as blocks of a document."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evalgate.report.document import Block, Bullets, Chart, Command, Heading, Paragraph, Point, Table, Tone
from evalgate.report.evalkit import v1
from evalgate.text import quote

_MOST_LISTED = 50
_MOST_ROWS = 200
_MOST_COLUMNS = 8
_TONES: dict[str, Tone] = {
    **dict.fromkeys(("pass", "passed"), "pass"),
    **dict.fromkeys(("review", "warning", "not_run"), "warn"),
    **dict.fromkeys(("fail", "failed", "danger", "blocked"), "block"),
    "info": "",
}
_WORST_FIRST = ("blocked", "danger", "warning", "review", "info")


def prose(text: str) -> str:
    """A report's own sentences are shown whole. Renderers escape them like any other; a stray backtick is text."""
    if text.count("`") % 2:
        text = text.replace("`", "ˋ")
    return " ".join(text.split())


def tone_of(decision: v1.Decision) -> Tone:
    return _TONES[decision.status] if decision.is_made else ""


def identity(report: v1.Report) -> Paragraph:
    metadata = report.metadata
    facts = report.source | {
        "run": metadata.run_id,
        "commit": metadata.commit,
        "generated": metadata.generated_at,
        "artifact": metadata.artifact_sha256,
    }
    known = {name.replace("_", " "): value for name, value in facts.items() if _cell(value)}
    return Paragraph(f"{prose(report.title)}: {_facts(known)}." if known else f"{prose(report.title)}.")


def decision(report: v1.Report) -> Iterator[Block]:
    made = report.decision
    yield Paragraph(f"{_sentence(made.label)} {_sentence(made.detail)}".strip(), tone_of(made))
    if made.status == "pass" and any(gate.status == "failed" for gate in report.gates):
        yield Paragraph("This decision was supplied with the input. At least one of its gates failed.", "warn")


def summary(report: v1.Report) -> Iterator[Block]:
    if report.summary.headline:
        yield Paragraph(prose(report.summary.headline))
    metrics = report.summary.metrics
    rows = [[prose(metric.label), _cell(metric.value), prose(metric.detail)] for metric in metrics[:_MOST_ROWS]]
    if rows:
        yield Table(["Metric", "Value", "Note"], rows, len(metrics) - len(rows)).without_empty_columns()


def gates(report: v1.Report) -> list[Block]:
    return _bullets([_gate(gate) for gate in report.gates])


def _gate(gate: v1.Gate) -> Paragraph:
    status = gate.status.replace("_", " ")
    figures = {"observed": _cell(gate.observed), "threshold": _cell(gate.threshold)}
    known = [f"{name} {value}" for name, value in figures.items() if value]
    if known:
        status += f" ({', '.join(known)})"
    return Paragraph(f"{prose(gate.label)}: {status}. {_sentence(gate.detail)}".strip(), _TONES[gate.status])


def findings(report: v1.Report) -> list[Block]:
    worst_first = sorted(report.findings, key=lambda finding: _WORST_FIRST.index(finding.severity))
    items = []
    for finding in worst_first[:_MOST_LISTED]:
        text = f"{finding.severity.title()}: {_sentence(finding.title)} {_sentence(finding.detail)}".strip()
        if finding.criterion_id:
            text += f" Criterion {quote(finding.criterion_id)}."
        items.append(Paragraph(text, _TONES[finding.severity]))
    return [Bullets(items, len(worst_first) - len(items))] if items else []


def evidence(report: v1.Report) -> Iterator[Block]:
    rows = []
    for item in report.evidence[:_MOST_ROWS]:
        rows.append([prose(item.label), *map(_cell, (item.id, item.value, item.href, item.sha256))])
    if rows:
        table = Table(["Record", "Id", "Value", "Link", "SHA-256"], rows, len(report.evidence) - len(rows))
        yield table.without_empty_columns()
    for name, title in v1.SECTIONS.items():
        section: Any = report.sections.get(name)
        if name == "limitations" or v1.is_empty(section) or section == report.summary.headline:
            continue
        yield Heading(title.capitalize())
        if name == "score_breakdown" and _is_numbers_by_name(section):
            yield Chart("bars", "Scores", {"": [Point(quote(key), score) for key, score in section.items()]})
        yield from _any_json(section)


def reproduction(report: v1.Report) -> Iterator[Block]:
    if report.reproduce.command:
        yield Command(report.reproduce.command)
    if report.reproduce.inputs:
        yield Paragraph(f"Inputs: {_facts(report.reproduce.inputs)}.")
    if report.reproduce.environment:
        yield Paragraph(f"Environment: {_facts(report.reproduce.environment)}.")


def limitations(report: v1.Report) -> list[Block]:
    return [*_any_json(report.sections.get("limitations")), Paragraph(prose(report.disclosure))]


def omitted(report: v1.Report) -> Iterator[Block]:
    if report.omitted_evidence:
        yield Paragraph("Not in this report: " + _sentence("; ".join(map(prose, report.omitted_evidence))))


def _is_numbers_by_name(section: Any) -> bool:
    return isinstance(section, dict) and set(map(type, section.values())) <= {int, float}


def _facts(facts: Mapping[str, Any]) -> str:
    return "; ".join(f"{prose(name)} {_cell(value)}" for name, value in facts.items())


def _sentence(text: str) -> str:
    text = prose(text)
    return text if not text or text[-1] in ".!?:。" else f"{text}."


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.6g}" if abs(value) < 1e5 else f"{value:,.0f}"
    if isinstance(value, list) and not any(isinstance(member, dict | list) for member in value):
        listed = ", ".join(map(_cell, value[:_MOST_LISTED]))
        return f"{listed}, …" if len(value) > _MOST_LISTED else listed
    return quote(value)


def _bullets(items: list[Paragraph]) -> list[Block]:
    return [Bullets(items[:_MOST_ROWS], len(items[_MOST_ROWS:]))] if items else []


def _any_json(value: Any) -> list[Block]:
    """A JSON value in the plainest form that fits it."""
    if v1.is_empty(value):
        return []
    if isinstance(value, dict):
        return [_object_table(value)]
    if not isinstance(value, list):
        return [_paragraph(value)]
    if all(isinstance(member, dict) and member for member in value):
        return [_records_table(value[:_MOST_ROWS], len(value))]
    return _bullets([_paragraph(member) for member in value])


def _paragraph(value: Any) -> Paragraph:
    return Paragraph(prose(value) if isinstance(value, str) else _cell(value))


def _object_table(members: dict[str, Any]) -> Table:
    shown = list(members.items())[:_MOST_ROWS]
    if all(isinstance(member, dict) and "" not in member for _, member in shown):
        return _records_table([{"": key} | member for key, member in shown], len(members))
    return Table(["Name", "Value"], [[quote(key), _cell(member)] for key, member in shown], len(members) - len(shown))


def _records_table(records: Sequence[Mapping[str, Any]], total: int) -> Table:
    """The empty key holds each record's name."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > _MOST_COLUMNS:
        return Table(["Record"], [[quote(record)] for record in records], total - len(records))
    rows = [[_cell(record.get(key)) for key in keys] for record in records]
    return Table([quote(key) if key else "Name" for key in keys], rows, total - len(rows))
