"""Reviewers' ratings from a long file or a wide sheet, one for each reviewer, item and criterion."""

from typing import NamedTuple

import numpy as np

from evalgate.files.source import Source
from evalgate.importers.labels.columns import LabelBatch, Reading
from evalgate.importers.labels.read import read_labels
from evalgate.importers.labels.sheet import Layout
from evalgate.model.label import GOLD_AUTHORS, ITEM_NAMES, RATING_NAMES, plain_text
from evalgate.qa.batches import order_batches
from evalgate.qa.dates import read_times
from evalgate.qa.labels import LabelTable, join_batches, tell_outputs_apart
from evalgate.qa.scales import Scale, read_scores
from evalgate.stats.groups import Array, extremes, firsts, group_by, means, varies
from evalgate.text import count, quote, quote_some

_READING = Reading(
    fields=("criterion_id", "item_id", "reviewer_id", "score", "adjudicated", "batch_id", "timestamp", "output_id"),
    required=("item_id", "reviewer_id"),
    preferred={"item_id": ITEM_NAMES, "score": ("value", "score", *RATING_NAMES)},
)


class Ratings(NamedTuple):
    table: LabelTable
    # The rows that count, sorted by criterion, item and reviewer.
    rows: Array
    scores: Array
    scales: list[Scale]
    # For each reviewer, the share of items rated again that got the same label.
    consistency: Array
    notes: list[str]


def read_ratings(source: Source, layout: Layout, as_text: bool, with_texts: bool) -> Ratings:
    reading = _READING._replace(fields=(*_READING.fields, "input", "output")) if with_texts else _READING
    notes: list[str] = []
    labels = join_batches(source, read_labels(source, reading, notes, layout))
    if not layout.reviewers:
        labels = _without_gold(labels, notes)
    notes += tell_outputs_apart(labels, "reviewer_id")
    table = LabelTable(source, labels)
    (scores,), scales = read_scores(table, ["score"], as_text)
    rows = np.flatnonzero(~np.isnan(scores))
    if len(rows) < len(scores):
        notes.append(f"Left out {count(len(scores) - len(rows), 'empty label')}.")

    # A cell is one reviewer's place for one item and criterion.
    cells = group_by(*(table[field].codes[rows] for field in ("criterion_id", "item_id", "reviewer_id")))
    times = _times(table, rows, cells)
    latest = _latest_rows(table, scores, rows, cells, times)
    if len(latest) < len(rows):
        notes.append(f"Left out {count(len(rows) - len(latest), 'repeated label')}; a reviewer's latest counts, once.")
    return Ratings(table, latest, scores, scales, _consistency(table, scores, rows, cells, times), notes)


def _without_gold(labels: LabelBatch, notes: list[str]) -> LabelBatch:
    """Gold is often made from the reviewers' own labels, so among two or more of them it would flatter them."""
    reviewers = labels.columns["reviewer_id"]
    gold = {name for name in set(reviewers) if plain_text(name) in GOLD_AUTHORS}
    if not gold or len(set(reviewers) - gold) < 2:
        return labels
    notes.append(f"Left out {quote_some(sorted(gold))}, which is no reviewer; `qa judge-calibrate` compares with it.")
    return labels.take([row for row, name in enumerate(reviewers) if name not in gold])


def _times(table: LabelTable, rows: Array, cells: Array) -> Array:
    """A number for each of the rows that is greater for a later label of the same cell."""
    batches, timestamps = table["batch_id"], table["timestamp"]
    occasions = timestamps if batches.is_empty else batches
    if not varies(cells, occasions.codes[rows]).any():
        return np.zeros(len(rows))
    times = read_times(table, "timestamp") if batches.is_empty else None
    if times is not None:
        return np.asarray(np.nan_to_num(times)[timestamps.codes[rows]])
    return np.asarray(order_batches(table).codes[rows])


def _latest_rows(table: LabelTable, scores: Array, rows: Array, cells: Array, times: Array) -> Array:
    """The row of each cell's latest label. Two that differ with nothing to tell them apart are an error."""
    is_latest = times == extremes(cells, times)[1][cells]
    rows, cells = rows[is_latest], cells[is_latest]
    kept = rows[firsts(cells)]
    conflicts = np.flatnonzero(scores[rows] != scores[kept][cells])
    if len(conflicts):
        row, other = rows[conflicts[0]], kept[cells[conflicts[0]]]
        earlier, later = sorted(table.lines[[row, other]].tolist())
        reviewer, item = table["reviewer_id"].of(row), table["item_id"].of(row)
        cause = f"{quote(reviewer)} gave {quote(item)} another label on line {earlier}"
        raise table.source.error(
            cause, "Keep one, or tell them apart with `criterion_id`, `round` or `timestamp`", later
        )
    return np.asarray(kept)


def _consistency(table: LabelTable, scores: Array, rows: Array, cells: Array, times: Array) -> Array:
    first_rows = firsts(cells)
    is_rated_again = varies(cells, times)[first_rows]
    is_same = ~varies(cells, scores[rows])[first_rows]
    names, codes = table["reviewer_id"]
    return means(codes[rows[first_rows]][is_rated_again], is_same[is_rated_again], len(names))
