"""What `inspect` found in its inputs."""

from typing import Any

from evalgate.inspection import Counts, InspectedFile, Inspection
from evalgate.report.document import Block, Bullets, Document, Heading, Paragraph, Table
from evalgate.text import count, quote, quote_some

# The counts that are totals, each with its singular.
_TOTALS = {"rows": "row", "cases": "case", "criteria": "criterion", "items": "item"}
_WORDINGS = {"need_expectation": "without an expectation"}


def document(result: Inspection) -> Document:
    blocks: list[Block] = [Bullets([_file_line(file) for file in result.files]), *_trace_findings(result)]
    if len(result.entrypoints) > 1:
        busiest_first = sorted(result.entrypoints.items(), key=lambda entry: -entry[1])
        blocks.append(Table(["Entrypoint", "Traces"], [[quote(name), f"{traces:,}"] for name, traces in busiest_first]))
    if result.traces > len(result.sample):
        blocks.append(Heading(f"The first {len(result.sample)} traces"))
    if result.sample:
        blocks.append(_sample_table(result))
    if result.traces > result.failing:
        blocks.append(Paragraph("A wrong answer shows no error: use `--mark TRACE_ID` or `--map score=FIELD`."))
    return Document(count(len(result.files), "input"), blocks)


def _file_line(file: InspectedFile) -> Paragraph:
    text = f"{quote(file.file)}: {file.format}"
    if file.counts:
        text += f"; {_counts_text(file.counts)}"
    return Paragraph(text)


def _trace_findings(result: Inspection) -> list[Paragraph]:
    findings = []
    if result.cases:
        failing = f"{result.failing:,} failing" if result.failing else "none marked as failing"
        traces = f"{count(result.traces, 'trace')} ({failing}, {result.golden:,} golden)"
        incidents = count(result.incidents, "incident")
        findings.append(Paragraph(f"{traces} and {incidents} would compile to {_counts_text(result.cases)}."))
    if result.passed_with_tool_errors:
        findings.append(Paragraph(f"{count(result.passed_with_tool_errors, 'trace')} passed despite a tool error."))
    if result.incidents_without_trace:
        findings.append(Paragraph(f"No input has the traces of {quote_some(result.incidents_without_trace)}.", "warn"))
    return findings


def _sample_table(result: Inspection) -> Table:
    rows = []
    for trace in result.sample:
        ending = trace.error or trace.actual
        rows.append([_cell(trace.trace_id), quote(trace.entrypoint), trace.outcome, _cell(trace.input), _cell(ending)])
    return Table(["Trace", "Entrypoint", "Outcome", "Input", "Error or output"], rows)


def _cell(value: Any) -> str:
    return "" if value is None else quote(value)


def _counts_text(counts: Counts) -> str:
    """The totals, and then in brackets the other counts that are not 0."""
    totals = [count(counts[plural], singular, plural) for plural, singular in _TOTALS.items() if plural in counts]
    details = []
    for name, number in counts.items():
        if number and name not in _TOTALS:
            details.append(f"{number:,} {_WORDINGS.get(name, name)}")
    text = " of ".join(totals)
    return f"{text} ({', '.join(details)})" if details else text
