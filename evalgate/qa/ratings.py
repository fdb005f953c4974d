"""Reviewers' ratings from a long file or a wide sheet, one for each reviewer, item and criterion."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from evalgate.files.names import field_name
from evalgate.files.records import read_batches
from evalgate.files.source import Input, Record, Source
from evalgate.files.struct_rows import Id, column_names, read_rows, typed_batches
from evalgate.files.write import canonical
from evalgate.qa.batches import moments, order_batches
from evalgate.qa.labels import (
    CRITERION_NAMES,
    DEFAULT_CRITERION,
    ITEM_NAMES,
    REVIEWER_NAMES,
    SCORE_NAMES,
    Labels,
    Scale,
    aliases,
)
from evalgate.qa.sheet import reviewer_columns
from evalgate.stats.groups import Array, extremes, firsts, group_by, means, sums
from evalgate.text import count, quote, quote_some

BATCH_ALIASES = aliases(batch_id="batch window round week period trial", timestamp="date created_at time")


class Rating(msgspec.Struct, gc=False, kw_only=True):
    ALIASES: ClassVar[dict[str, str]] = BATCH_ALIASES | aliases(
        item_id=ITEM_NAMES, criterion_id=CRITERION_NAMES, reviewer_id=REVIEWER_NAMES, value=SCORE_NAMES
    )

    criterion_id: Id = DEFAULT_CRITERION
    item_id: Id
    reviewer_id: Id
    value: Any = None
    adjudicated: bool | None = None
    batch_id: Id | None = None
    timestamp: Id | None = None


class _SheetRow(msgspec.Struct):
    ALIASES: ClassVar[dict[str, str]] = aliases(item_id=ITEM_NAMES, criterion_id=CRITERION_NAMES)

    criterion_id: Id = DEFAULT_CRITERION
    item_id: Id | None = None
    adjudicated: bool | None = None


class _Reviewed(msgspec.Struct):
    """Enough of a row to tell a long file from a sheet."""

    ALIASES: ClassVar[dict[str, str]] = aliases(reviewer_id=REVIEWER_NAMES, item_id=ITEM_NAMES)

    reviewer_id: Any = None
    item_id: Any = None


class Ratings(NamedTuple):
    labels: Labels
    rows: Array  # the rows that count, sorted by criterion, item and reviewer
    scores: Array
    scales: list[Scale]
    consistency: Array  # for each reviewer, the share of items rated again that got the same label
    notes: list[str]


def read_ratings(given: Input, reviewers: Sequence[str] = (), as_text: bool = False) -> Ratings:
    source, notes = Source.of(given), list[str]()
    _, first = next(read_rows(source, _Reviewed), ((), [_Reviewed("")]))
    is_long = not reviewers and any(row.reviewer_id is not None for row in first)
    labels = Labels(source, read_rows(source, Rating) if is_long else _from_sheet(source, reviewers, notes))
    (scores,), scales = labels.scores("value", as_text=as_text)
    rows = np.flatnonzero(~np.isnan(scores))
    if empty := len(scores) - len(rows):
        notes.append(f"Left out {count(empty, 'empty label')}.")
    reviewer = labels["reviewer_id"]
    cells = group_by(*(labels[field].codes[rows] for field in ("criterion_id", "item_id", "reviewer_id")))
    consistency = np.full(len(reviewer.names), np.nan)
    if repeats := len(rows) - len(sums(cells)):
        notes.append(f"Left out {count(repeats, 'repeated label')}; a reviewer's latest counts, once.")
        low, high = extremes(cells, scores[rows])
        when = _occasions(labels)[rows]
        earliest, latest = extremes(cells, when)
        retested = latest > earliest
        consistency = means(reviewer.codes[rows[firsts(cells)]][retested], (low == high)[retested], len(consistency))
        rows, cells = rows[when == latest[cells]], cells[when == latest[cells]]
        kept = rows[firsts(cells)]
        if (torn := np.flatnonzero(scores[rows] != scores[kept][cells])).size:
            row = rows[torn[0]]
            earlier, later = sorted(labels.lines[[row, kept[cells[torn[0]]]]].tolist())
            cause = f"{quote(reviewer.of(row))} gave {quote(labels['item_id'].of(row))} another label on line {earlier}"
            raise source.error(cause, "Keep one, or tell them apart with `criterion_id`, `round` or `timestamp`", later)
        rows = kept
    return Ratings(labels, rows, scores, scales, consistency, notes)


def _occasions(labels: Labels) -> Array:
    if labels["batch_id"].names == [None] and (times := moments(labels, "timestamp")) is not None:
        return np.nan_to_num(times)[labels["timestamp"].codes]
    return order_batches(labels)[0].codes


def _from_sheet(source: Source, named: Sequence[str], notes: list[str]) -> Iterator[tuple[list[int], list[Rating]]]:
    known = column_names(_SheetRow)
    batches = list(read_batches(source, {*known, *map(field_name, named)}))
    records = list(chain.from_iterable(batch.records for batch in batches))
    taken = {*known, *map(field_name, source.fields.paths.values())}
    columns = sorted(column for column in set().union(*records) if field_name(column) not in taken)
    reviewers = reviewer_columns(source, records, columns, named)
    others = [column for column in columns if column not in reviewers]
    ignored = f", and not {quote_some(others, 12)}" if others else ""
    notes.append(f"Read the columns {quote_some(reviewers, 12)} as reviewers{ignored}.")

    rows = [row for _, typed in typed_batches(source, batches, _SheetRow) for row in typed]
    lines = [line for batch in batches for line in batch.lines]
    if all(row.item_id is None for row in rows):
        distinct = (name for name in others if len({str(record.get(name)) for record in records}) == len(records))
        key = min(distinct, key=lambda name: max(len(str(record.get(name))) for record in records), default="")
        for row, record in zip(rows, records, strict=True):
            row.item_id = str(record.get(key, "")) or None
    ids = Counter((row.criterion_id, row.item_id) for row in rows)
    numbered: Counter[Any] = Counter()
    ratings: list[Rating] = []
    places: list[int] = []
    # Every row is an item of its own. Those that share an id are numbered by content, not by position.
    for line, row, record in sorted(zip(lines, rows, records, strict=True), key=lambda entry: canonical(entry[2])):
        item = row.item_id or f"line {line}"
        if row.item_id and ids[row.criterion_id, item] > 1:
            numbered[row.criterion_id, item] += 1
            item += f" ({numbered[row.criterion_id, item]})"
        shared: Record = {"criterion_id": row.criterion_id, "item_id": item, "adjudicated": row.adjudicated}
        ratings += [Rating(reviewer_id=name, value=record[name], **shared) for name in reviewers if name in record]
        places += [line] * (len(ratings) - len(places))
    yield places, ratings
