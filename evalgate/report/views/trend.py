"""The history of each suite: its figures over commits, what happened to its cases, and what was accepted."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from evalgate.gate.history.facts import Recorded, short
from evalgate.gate.history.trend import GRID_RECORDS, SuiteTrend, Trend
from evalgate.gate.history.trend import Point as Figures
from evalgate.report.document import Block, Chart, Document, Grid, Heading, Paragraph, Point, Table
from evalgate.text import count, quote

_LISTED_RECORDS = 20
_MOST_EVENTS = 200
_MOST_CHART_POINTS = 120
_MOST_GRID_ROWS = 100
_CHARTS = {
    "pass_rate": "Pass rate",
    "mean": "Mean score",
    "cost": "Cost of a trial",
    "latency": "Median latency, seconds",
}
_GRID_LEGEND = {"P": "passed", "M": "passed some trials", "F": "failed", "-": "not scored"}


def document(trend: Trend) -> Document:
    blocks: list[Block] = []
    for suite in trend.suites:
        blocks += [Heading(quote(suite.name)), *_suite_blocks(suite)]
    records = count(sum(len(suite.points) for suite in trend.suites), "record")
    return Document(f"Trend: {records} of {count(len(trend.suites), 'suite')}", [*blocks, *map(Paragraph, trend.notes)])


def _suite_blocks(suite: SuiteTrend) -> Iterator[Block]:
    if not suite.points:
        yield Paragraph("There is no record yet. Run `evalgate record --push` on the default branch.")
        return
    first, last = suite.points[0], suite.points[-1]
    rates = f"{_cell(first.pass_rate, '.1%')} at {_where(first)} to {_cell(last.pass_rate, '.1%')} at {_where(last)}"
    yield Paragraph(f"Over {count(len(suite.points), 'record')}, the pass rate went from {rates}.")
    if suite.decay:
        yield Paragraph(f"It is below its last accepted level: {suite.decay.describe()}.", "block")
    is_graded = any(point.mean != point.pass_rate for point in suite.points)
    yield from _charts(suite.points, is_graded)
    yield _figures(suite.points, is_graded)
    if suite.accepted:
        yield Heading("Accepted", minor=True)
        yield _acceptances(suite)
    if suite.events:
        yield Heading("Cases that changed", minor=True)
        yield _events(suite)
    if suite.grid:
        yield _grid(suite)


def _where(record: Recorded) -> str:
    return f"{quote(short(record.commit))} ({record.date:%Y-%m-%d})"


def _cell(value: float | None, spec: str) -> str:
    return "" if value is None else format(value, spec)


def _figures(points: Sequence[Figures], is_graded: bool) -> Table:
    rows = []
    for point in reversed(points[-_LISTED_RECORDS:]):
        figures = [_cell(point.pass_rate, ".1%"), _cell(point.mean if is_graded else None, ".3f")]
        figures += [_cell(point.cost, ".3g"), _cell(point.latency, ".3g")]
        rows.append([_where(point), f"{point.cases:,}", *figures, quote(point.model) if point.model else ""])
    columns = ["Commit", "Cases", "Pass rate", "Mean", "Cost", "Latency", "Model"]
    return Table(columns, rows, len(points) - len(rows)).without_empty_columns()


def _acceptances(suite: SuiteTrend) -> Table:
    rows = []
    for accepted in suite.accepted:
        entry = accepted.entry
        rows.append([_where(accepted), quote(entry.owner), _cell(entry.max_drop, "g"), quote(entry.reason)])
    return Table(["Commit", "Owner", "Up to", "Reason"], rows).without_empty_columns()


def _events(suite: SuiteTrend) -> Table:
    rows = []
    for event in suite.events[:_MOST_EVENTS]:
        sides = [f"{passes:,} of {trials:,}" for passes, trials in (event.before, event.after)]
        rows.append([_where(event), quote(event.case), event.kind, *sides])
    return Table(["Commit", "Case", "Change", "Passed before", "Passed since"], rows, len(suite.events) - len(rows))


def _grid(suite: SuiteTrend) -> Grid:
    rows = [(quote(case), marks) for case, marks in list(suite.grid.items())[:_MOST_GRID_ROWS]]
    columns = [_where(point) for point in suite.points[-GRID_RECORDS:]]
    return Grid("Cases that did not always pass, by commit", columns, rows, _GRID_LEGEND, len(suite.grid) - len(rows))


def _charts(points: Sequence[Figures], is_graded: bool) -> Iterator[Block]:
    """A long history is drawn as the means of equal stretches."""
    size = math.ceil(len(points) / _MOST_CHART_POINTS)
    # They are counted back from the newest, so only the oldest can be short.
    ends = reversed(range(len(points), 0, -size))
    stretches = [points[max(0, end - size) : end] for end in ends]
    labels = _distinct([short(stretch[-1].commit) for stretch in stretches])
    for name, title in _CHARTS.items():
        line = []
        for label, stretch in zip(labels, stretches, strict=True):
            values = [getattr(point, name) for point in stretch if getattr(point, name) is not None]
            if values:
                line.append(Point(label, fmean(values)))
        if line and (is_graded or name != "mean"):
            yield Chart("lines", title if size == 1 else f"{title}, by {size:,} records", {"": line})


def _distinct(labels: list[str]) -> list[str]:
    uses = Counter[str]()
    distinct = []
    for label in labels:
        uses[label] += 1
        distinct.append(label if uses[label] == 1 else f"{label} ({uses[label]})")
    return distinct
