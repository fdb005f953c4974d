"""Scores from predictions and references."""

from heapq import nsmallest
from statistics import fmean
from typing import cast

from evalgate.files.write import to_csv, to_jsonl
from evalgate.report.document import Block, Chart, Document, Heading, Paragraph, Point, Table, figure
from evalgate.report.scores import distribution
from evalgate.score.predictions import TextScores
from evalgate.text import count, quote, quote_some

_ROWS_SHOWN = 10


def document(result: TextScores) -> Document:
    means = {**result.means, "mean": fmean(result.means.values())}
    points = [Point(quote(name), mean) for name, mean in result.means.items()]
    blocks: list[Block] = [
        Table(("Scorer", "Mean"), [(quote(name), figure(mean, spec=".4f")) for name, mean in means.items()]),
        Chart("bars", "Mean by scorer", {"mean": points}),
        distribution(_column(result, "mean")),
        *_without_reference(result),
        Heading("Lowest records"),
        _lowest_table(result),
    ]
    return Document(f"Score: {count(result.count, 'record')}", blocks)


def _column(result: TextScores, name: str) -> list[float]:
    """Every record's value from one scorer, or its `mean`."""
    return cast(list[float], [row[name] for row in result.rows])


def _without_reference(result: TextScores) -> list[Paragraph]:
    names = []
    for number, row in enumerate(result.rows, 1):
        if row.get("no_reference"):
            names.append(row.get("id") or f"record {number}")
    if not names:
        return []
    have = count(len(names), "record has", "records have")
    return [Paragraph(f"{have} no reference, and so can match none: {quote_some(names)}.", "warn")]


def _lowest_table(result: TextScores) -> Table:
    columns = {name: _column(result, name) for name in (*result.means, "mean")}
    rows = []
    for index in nsmallest(_ROWS_SHOWN, range(len(result.rows)), key=columns["mean"].__getitem__):
        record_id = result.rows[index].get("id")
        name = f"record {index + 1}" if record_id is None else quote(record_id)
        rows.append([name, *(figure(column[index]) for column in columns.values())])
    return Table(("Id", *map(quote, columns)), rows, len(result.rows) - len(rows))


def _jsonl(result: TextScores) -> bytes:
    return to_jsonl(result.rows)


def _csv(result: TextScores) -> bytes:
    optional = [name for name in ("trial", "error") if any(name in row for row in result.rows)]
    return to_csv(["id", *result.means, "mean", *optional], result.rows)


FORMATS = {"jsonl": _jsonl, "csv": _csv}
