"""Gold labels that stand apart from the verdicts: in rows of their own, or in another file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from evalgate.files.records import read_batches
from evalgate.files.rows import keys_named
from evalgate.files.source import Source
from evalgate.importers.labels.columns import LabelBatch, Reading
from evalgate.importers.labels.read import read_labels
from evalgate.model.label import FIELD_NAMES, GOLD_AUTHORS, ITEM_NAMES, VERDICTS, plain_text, read_label
from evalgate.qa.labels import join_batches
from evalgate.text import count, quote, quote_some

_READING = Reading(
    fields=("criterion_id", "item_id", "output_id", "score", "gold_score", "adjudicated"),
    required=("item_id",),
    preferred={"item_id": ITEM_NAMES},
)
_GOLD_AUTHORS = (*GOLD_AUTHORS, "human")
_NAME_THE_GOLD = "Name the field that holds the gold with `--map gold_score=FIELD`"

# A criterion, an item and its output.
_Unit = tuple[str | None, str, str | None]


def fold_gold_rows(source: Source, labels: LabelBatch) -> LabelBatch:
    """The verdicts, with the gold of rows that hold nothing else. Such a row would count as a verdict that is null."""
    scores, gold = labels.columns["score"], labels.columns["gold_score"]
    gold_rows = _gold_rows(labels)
    if not gold_rows or len(gold_rows) == len(scores):
        return labels

    units = _units(labels)
    by_unit = _agreed(source, ((labels.lines[row], units[row], label) for row, label in gold_rows.items()))
    kept = [row for row in range(len(scores)) if row not in gold_rows]
    verdicts = labels.take(kept)
    verdicts.columns["gold_score"] = [by_unit.get(units[row]) if gold[row] is None else gold[row] for row in kept]
    return verdicts


def _gold_rows(labels: LabelBatch) -> dict[int, Any]:
    """The gold label of each row that is no verdict. With no `gold_score`, it is the `score` of a gold author."""
    columns = labels.columns
    authors = [judge or reviewer for judge, reviewer in zip(columns["judge_id"], columns["reviewer_id"], strict=True)]
    gold_authors = {name for name in set(authors) if name and plain_text(name) in _GOLD_AUTHORS}
    if _is_empty(columns["gold_score"]) and gold_authors and gold_authors != set(authors):
        return {row: columns["score"][row] for row, author in enumerate(authors) if author in gold_authors}
    return {row: columns["gold_score"][row] for row in _rows_of_only_gold(labels, gold_authors, authors)}


def _rows_of_only_gold(labels: LabelBatch, gold_authors: set[str], authors: list[str | None]) -> list[int]:
    """Rows with gold and no score, that name no judge where others do, or whose item has a verdict without gold."""
    scores, gold, judges = labels.columns["score"], labels.columns["gold_score"], labels.columns["judge_id"]
    unscored = [row for row, score in enumerate(scores) if score is None and gold[row] is not None]
    if not unscored:
        return []
    if any(judges):
        return [row for row in unscored if judges[row] is None or authors[row] in gold_authors]
    units = _units(labels)
    awaiting_gold = {unit for unit, label in zip(units, gold, strict=True) if label is None}
    return [row for row in unscored if units[row] in awaiting_gold]


def add_gold_file(source: Source, labels: LabelBatch, gold_file: Source, notes: list[str]) -> None:
    """Give each verdict the file's `gold_score`, or else its `score`. An adjudicated label outranks the others."""
    gold = join_batches(gold_file, read_labels(gold_file, _READING))
    field = "score" if _is_empty(gold.columns["gold_score"]) else "gold_score"
    if field == "score":
        _require_plain_gold(source, gold_file)
    if _is_empty(gold.columns[field]):
        raise gold_file.error("has no `gold_score`", _NAME_THE_GOLD)

    # What only one of the files tells apart cannot be matched on.
    by_criterion = any(labels.columns["criterion_id"]) or len(set(gold.columns["criterion_id"])) > 1
    by_output = any(labels.columns["output_id"]) and any(gold.columns["output_id"])
    by_unit = _agreed(gold_file, _deciding_labels(gold, field, _units(gold, by_criterion, by_output)))

    units = _units(labels, by_criterion, by_output)
    unjudged = sorted(by_unit.keys() - set(units), key=str)
    names = quote_some([item for _, item, _ in unjudged], 3)
    if len(unjudged) == len(by_unit):
        cause = f"labels nothing that {quote(source.name)} judges (it has {names})"
        raise gold_file.error(cause, "Give both files the same `item_id` and `criterion_id`")
    if unjudged:
        notes.append(f"Left out {count(len(unjudged), 'gold label')} without a verdict: {names}.")
    labels.columns["gold_score"] = [by_unit.get(unit) for unit in units]
    notes.append(f"Read the gold from the `{field}` of {quote(gold_file.name)}.")


def _deciding_labels(gold: LabelBatch, field: str, units: list[_Unit]) -> Iterator[tuple[int, _Unit, Any]]:
    """The line, unit and label of each row, except those that an adjudicated one outranks."""
    adjudicated = gold.columns["adjudicated"]
    settled = {unit for unit, is_final in zip(units, adjudicated, strict=True) if is_final}
    for line, unit, label, is_final in zip(gold.lines, units, gold.columns[field], adjudicated, strict=True):
        if is_final or unit not in settled:
            yield line, unit, label


def _require_plain_gold(source: Source, gold_file: Source) -> None:
    """A file of gold is often a copy of the verdicts with a column added, and then its `score` is the judge's."""
    if gold_file.same_content(source):
        raise gold_file.error("would be compared with itself", _NAME_THE_GOLD)
    keys = set().union(*next(read_batches(gold_file, _READING.names)).records)
    scores = keys_named(FIELD_NAMES["score"], keys)
    if len(scores) > 1 or gold_file.fields.paths.get("score") in keys:
        raise gold_file.error("has no `gold_score`, and may hold the judge's scores too", _NAME_THE_GOLD)


def _is_empty(column: list[Any]) -> bool:
    return column.count(None) == len(column)


def _units(labels: LabelBatch, by_criterion: bool = True, by_output: bool = True) -> list[_Unit]:
    columns = labels.columns
    units = []
    for criterion, item, output in zip(columns["criterion_id"], columns["item_id"], columns["output_id"], strict=True):
        name = plain_text(criterion) if criterion and by_criterion else None
        units.append((name, item, output if by_output else None))
    return units


def _agreed(source: Source, labels: Iterable[tuple[int, _Unit, Any]]) -> dict[_Unit, Any]:
    """The one gold label of each unit."""
    written: dict[_Unit, Any] = {}
    meanings = defaultdict(set)
    for line, unit, label in labels:
        if (meaning := read_label(label)) is None:
            continue
        written[unit] = label
        meanings[unit].add(VERDICTS.get(str(meaning), meaning))
        if len(meanings[unit]) > 1:
            cause = f"{quote(unit[1])} has two different gold labels"
            raise source.error(cause, "Keep one, or in a file of gold mark one as `adjudicated`", line)
    return written
