"""Views of packs, their drift, their inputs and their replays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from evalgate.model.severity import SEVERITIES
from evalgate.report.document import Block, Bullets, Document, Fold, Heading, Paragraph, Table
from evalgate.text import count, quote, quote_some

if TYPE_CHECKING:
    from evalgate.model.row import Row
    from evalgate.pack.drift import Drift
    from evalgate.pack.ingest import Ingested
    from evalgate.pack.inspection import Inspection
    from evalgate.pack.model import Case, Pack

_DRIFTED_IDS = 50


def pack_document(pack: Pack) -> Document:
    """The release report."""
    gate, policy = pack.without_run(), pack.policy
    thresholds = f"it warns from {policy.warn_threshold:g} and blocks from {policy.block_threshold:g}"
    reasons = [Paragraph(f"Risk is {gate.risk_score:.3f}; {thresholds}.", gate.by_risk)]
    if gate.serious:
        reasons.insert(0, Paragraph(f"{count(len(gate.serious), 'serious case')}: {quote_some(gate.serious)}.", "warn"))
    if gate.blocking:
        text = f"{count(len(gate.blocking), 'case')} at a blocking severity: {quote_some(gate.blocking)}."
        reasons.insert(0, Paragraph(text, "block"))
    rows = [
        [quote(case.case_id), case.severity, quote(case.entrypoint), _origin(case), _shown(case.given), _expects(case)]
        for case in pack.cases
    ]
    blocks: list[Block] = [
        Paragraph(f"{pack_summary(pack)} Each is open until a run shows it passing."),
        Bullets(reasons),
        Heading("Cases"),
        Table(["Case", "Severity", "Entrypoint", "Origin", "Input", "Expects"], rows),
    ]
    if needing := needs_expectation(pack):
        blocks.append(Paragraph(needing, "warn"))
    criteria = [
        [quote(rubric.entrypoint), quote(criterion.key), f"{criterion.weight:.3f}", quote(criterion.description)]
        for rubric in pack.rubrics
        for criterion in rubric.criteria
    ]
    if criteria:
        blocks.append(Fold("Rubrics", [Table(["Entrypoint", "Criterion", "Weight", "Asks"], criteria)]))
    return Document(f"Pack {quote(pack.name)}: {gate.verdict} without a run", blocks, gate.verdict)


def pack_summary(pack: Pack) -> str:
    severities = Counter(case.severity for case in pack.cases)
    split = ", ".join(f"{severities[name]:,} {name}" for name in SEVERITIES if severities[name])
    entrypoints = count(len({case.entrypoint for case in pack.cases}), "entrypoint")
    return f"{count(len(pack.cases), 'case')} ({split}) over {entrypoints}."


def needs_expectation(pack: Pack) -> str | None:
    if not (ids := [case.case_id for case in pack.cases if case.needs_expectation]):
        return None
    return (
        f"{count(len(ids), 'case has', 'cases have')} no expectation, so any answer without an error passes: "
        f"{quote_some(ids)}. Add `expected` or `checks` to the trace or incident."
    )


def _origin(case: Case) -> str:
    if case.incidents or case.title:
        return " ".join([quote_some(case.incidents, 3), quote(case.title) if case.title else ""]).strip()
    return {"trace-failure": "failing trace", "golden-path": "golden trace"}.get(case.origin) or quote(case.origin)


def _expects(case: Case) -> str:
    from evalgate.pack.checks import describe

    parts = [] if case.expect is None else [quote(case.expect)]
    return ", ".join([*parts, *(quote(describe(check)) for check in case.checks)]) or "no error"


def _shown(value: Any) -> str:
    return "" if value is None else quote(value)


def drift_document(drifts: Mapping[str, Drift]) -> Document:
    """By each pack's path."""
    blocks: list[Block] = []
    for path, drift in drifts.items():
        kinds = {"added": drift.added, "removed": drift.removed, "changed": drift.changed}
        if drift:
            totals = ", ".join(f"{len(ids):,} {kind}" for kind, ids in kinds.items() if ids)
            items = [Paragraph(f"{kind} {quote(name)}") for kind, ids in kinds.items() for name in ids[:_DRIFTED_IDS]]
            blocks.append(Paragraph(f"{quote(path)} differs from what its sources compile to: {totals}."))
            blocks.append(Bullets(items, sum(map(len, kinds.values())) - len(items)))
    if not blocks:
        return Document(f"Up to date: {quote_some(list(drifts))}", [], "pass")
    return Document("Pack drift", blocks, "block")


def ingest_summary(result: Ingested, into: str) -> str:
    kinds = {"failing": result.failing, "golden": result.golden, "named by an incident": result.named}
    kept = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items() if number)
    there = f"; {count(result.already_there, 'was', 'were')} already there" if result.already_there else ""
    summary = f"Found {kept}. Added {count(result.added, 'trace')} to {into}{there}."
    if not kept:
        summary = "No trace failed or is golden. Mark failures with `--mark TRACE_ID` or `--map score=FIELD`."
    if result.incidents:
        left = count(result.incidents, "incident is", "incidents are")
        summary += f" {left} not copied: `evalgate compile` needs the file of incidents too."
    return summary


def replay_lines(rows: Sequence[Row], most: int = 20) -> Iterator[str]:
    from evalgate.pack.checks import unmet

    failed = {row.id: row for row in rows if not row.passed}
    for row in list(failed.values())[:most]:
        yield f"  failed {row.id}: " + "; ".join(map(quote, unmet(row)))
    if len(failed) > most:
        yield f"  … and {len(failed) - most:,} more"
    cases = len({row.id for row in rows})
    trials = f" all {len(rows) // cases} trials" if len(rows) > cases else ""
    yield f"{cases - len(failed):,} of {count(cases, 'case')} passed{trials}."


def inspection_document(found: Inspection) -> Document:
    files = [
        Paragraph(f"{quote(file.file)}: {file.format}" + (f"; {_counts(file.counts)}" if file.counts else ""))
        for file in found.files
    ]
    blocks: list[Block] = [Bullets(files)]
    if found.cases:
        traces = f"{count(found.traces, 'trace')} ({found.failing:,} failing, {found.golden:,} golden)"
        text = f"{traces} and {count(found.incidents, 'incident')} would compile to {_counts(found.cases)}."
        blocks.append(Paragraph(text))
    if found.passed_with_tool_errors:
        blocks.append(Paragraph(f"{count(found.passed_with_tool_errors, 'trace')} passed despite a tool error."))
    if found.incidents_without_trace:
        blocks.append(Paragraph(f"No input has the traces of {quote_some(found.incidents_without_trace)}.", "warn"))
    if len(found.entrypoints) > 1:
        busiest = sorted(found.entrypoints.items(), key=lambda pair: -pair[1])
        blocks.append(Table(["Entrypoint", "Traces"], [[quote(name), f"{number:,}"] for name, number in busiest]))
    if found.sample:
        rows = [
            [_shown(t.trace_id), quote(t.entrypoint), t.outcome, _shown(t.input), _shown(t.error or t.actual)]
            for t in found.sample
        ]
        if found.traces > len(rows):
            blocks.append(Heading(f"The first {len(rows)} traces"))
        blocks.append(Table(["Trace", "Entrypoint", "Outcome", "Input", "Error or output"], rows))
    if found.traces > found.failing:
        blocks.append(Paragraph("A wrong answer shows no error: use `--mark TRACE_ID` or `--map score=FIELD`."))
    return Document(count(len(files), "input"), blocks)


def _counts(counts: Mapping[str, int]) -> str:
    """The totals, and then in brackets the kinds that occur."""
    nouns = {"rows": "row", "cases": "case", "criteria": "criterion", "items": "item"}
    totals = [count(counts[key], noun, key) for key, noun in nouns.items() if key in counts]
    names = {"need_expectation": "without an expectation"}
    kinds = [f"{n:,} {names.get(key, key)}" for key, n in counts.items() if n and key not in nouns]
    return " of ".join(totals) + (f" ({', '.join(kinds)})" if kinds else "")
