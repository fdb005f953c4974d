"""Judges' verdicts, read from a file into columns."""

from typing import NamedTuple

import numpy as np

from evalgate.files.names import field_name
from evalgate.files.source import Source
from evalgate.importers.labels.columns import LabelBatch, Reading
from evalgate.importers.labels.read import read_labels
from evalgate.model.label import ITEM_NAMES, RATING_NAMES
from evalgate.qa.gold_labels import add_gold_file, fold_gold_rows
from evalgate.qa.judge_result import DEFAULT_PROMPT
from evalgate.qa.labels import LabelTable, join_batches, tell_outputs_apart
from evalgate.qa.scales import Scale, read_scores
from evalgate.stats.groups import Array, extremes, group_by
from evalgate.text import quote

_DEFAULT_JUDGE = "judge"
_READING = Reading(
    fields=(
        *("criterion_id", "judge_id", "prompt_version", "item_id", "order", "score", "gold_score"),
        *("reviewer_id", "output_id"),
    ),
    required=("item_id",),
    needs_score=True,
    preferred={
        "item_id": ITEM_NAMES,
        "score": ("score", "judge_score", "judge_label", "value", *RATING_NAMES, "passed"),
    },
)


class Verdicts(NamedTuple):
    """A column each: codes, and then scores that are NaN where there is none. A unit is an item on a criterion."""

    criteria: Array
    judges: Array
    prompts: Array
    items: Array
    units: Array
    orders: Array
    scores: Array
    gold: Array

    def take(self, rows: Array) -> "Verdicts":
        return Verdicts(*(column[rows] for column in self))


class VerdictFile(NamedTuple):
    table: LabelTable
    verdicts: Verdicts
    # For each criterion.
    scales: list[Scale]
    # For each code of `orders`.
    order_names: list[str | None]
    notes: list[str]


def read_verdicts(source: Source, gold_file: Source | None = None) -> VerdictFile:
    notes: list[str] = []
    labels = join_batches(source, read_labels(source, _READING, notes))
    labels = fold_gold_rows(source, labels)
    if gold_file is not None:
        add_gold_file(source, labels, gold_file, notes)
    _refuse_lists_of_gold(source, labels)
    notes += _take_reviewers_as_judges(labels)
    for field, default in (("judge_id", _DEFAULT_JUDGE), ("prompt_version", DEFAULT_PROMPT)):
        labels.columns[field] = [cell or default for cell in labels.columns[field]]
    notes += tell_outputs_apart(labels, "judge_id")
    table = LabelTable(source, labels)
    (scores, gold), scales = read_scores(table, ["score", "gold_score"])

    written_orders = [name and field_name(name) for name in table["order"].names]
    order_names = sorted(set(written_orders), key=str)
    order_codes = np.array([order_names.index(name) for name in written_orders])
    units = group_by(table["criterion_id"].codes, table["item_id"].codes)
    verdicts = Verdicts(
        criteria=table["criterion_id"].codes,
        judges=table["judge_id"].codes,
        prompts=table["prompt_version"].codes,
        items=table["item_id"].codes,
        units=units,
        orders=order_codes[table["order"].codes],
        scores=scores,
        gold=_shared_gold(table, units, gold),
    )
    return VerdictFile(table, verdicts, scales, order_names, notes)


def _refuse_lists_of_gold(source: Source, labels: LabelBatch) -> None:
    """Several people's ratings would be read as one category, which no verdict equals."""
    gold_types = list(map(type, labels.columns["gold_score"]))
    if list in gold_types and list not in map(type, labels.columns["score"]):
        remedy = "Give each item one gold label, such as their majority or mean"
        raise source.error("has a list of labels as gold", remedy, labels.lines[gold_types.index(list)])


def _take_reviewers_as_judges(labels: LabelBatch) -> list[str]:
    """Where no row names a judge, let a field such as `rater_id` do so. Drop `reviewer_id`, and return any note on it.

    Such a field may also name whoever gave the gold, so it counts only if it tells an item's verdicts apart.
    """
    columns = labels.columns
    reviewers = columns.pop("reviewer_id")
    if any(columns["judge_id"]) or not any(reviewers):
        return []
    units = list(zip(columns["criterion_id"], columns["item_id"], strict=True))
    if len(set(zip(units, reviewers, strict=True))) == len(set(units)):
        return []
    columns["judge_id"] = reviewers
    return ["No row has a `judge_id`, so each reviewer counts as a judge."]


def _shared_gold(table: LabelTable, units: Array, gold: Array) -> Array:
    """An item's gold on all its rows, since the file needs it on only one."""
    low, high = extremes(units, gold)
    conflicts = np.flatnonzero(gold > low[units])
    if len(conflicts):
        row = conflicts[table.lines[conflicts].argmin()]
        cause = f"{quote(table['item_id'].of(row))} has two different gold labels"
        raise table.error(cause, "Keep one. In a swapped order, number the outputs as in the original", row)
    return np.asarray(high[units])
