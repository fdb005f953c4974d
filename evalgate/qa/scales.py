"""Labels as numbers. Each criterion has a scale of its own: numbers, verdicts, or categories without an order."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalgate.files.values import to_text
from evalgate.model.label import VERDICTS, read_label
from evalgate.qa.labels import LabelTable
from evalgate.stats.groups import Array, split
from evalgate.text import quote

# What `read_label` gives.
_Label = float | str | None
# Beside 0 and 1, `unsure` is a third category, but a spreadsheet's error or `about 1` is not.
_SPOILT_NUMBER = re.compile(r"^#|\d|^[-+]?inf(inity)?$")


class Scale(NamedTuple):
    """`categories` is empty for numbers. For text, a score is a position in it."""

    categories: list[str]

    @property
    def is_text(self) -> bool:
        return bool(self.categories)

    def show(self, score: float) -> str:
        return self.categories[int(score)] if self.is_text else to_text(float(score))


def read_scores(table: LabelTable, fields: Sequence[str], as_text: bool = False) -> tuple[Array, list[Scale]]:
    """A row of scores for each field, NaN where there is none, and the scale of each criterion.

    `as_text` lets words stand among many numbers.
    """
    labels = np.array([_labels_of(table, field) for field in fields])
    scores, scales = np.empty(labels.shape), []
    for _, rows in split(table["criterion_id"].codes):
        distinct = [set(field_labels) for field_labels in labels[:, rows]]
        verdicts = _verdict_words(distinct)
        used = set().union(*distinct)
        other_words = _words(used) - verdicts
        spoilt = set(filter(_SPOILT_NUMBER.search, other_words))
        if not other_words:
            scale, score_of = _as_numbers(used)
        elif as_text or not _numbers(used) or (len(_numbers(used)) <= 2 and not spoilt):
            scale, score_of = _as_categories(used, verdicts)
        else:
            word = min(spoilt or other_words)
            cause = f"has {quote(word)} among scores that are numbers"
            has_word = (labels[:, rows] == word).any(axis=0)
            raise table.error(cause, "Write a number, or leave it empty if there is no label", rows[has_word])
        scales.append(scale)
        for index, field_labels in enumerate(labels[:, rows]):
            scores[index, rows] = [score_of.get(label, math.nan) for label in field_labels]
    if np.isnan(scores[0]).all():
        remedy = f"Name the field that holds them with `--map {fields[0]}=FIELD`"
        raise table.source.error(f"no row has a `{fields[0]}`", remedy)
    return scores, scales


def _labels_of(table: LabelTable, field: str) -> Array:
    names, codes = table[field]
    return np.asarray(np.array([read_label(name) for name in names], object)[codes])


def _words(labels: set[_Label]) -> set[str]:
    """The text labels, apart from `none`, which is a label only beside others."""
    return {label for label in labels if isinstance(label, str)} - {"none"}


def _numbers(labels: set[_Label]) -> set[float]:
    return {label for label in labels if isinstance(label, float)}


def _verdict_words(labels_by_field: list[set[_Label]]) -> set[str]:
    """The words that stand for 1 or 0."""
    words = set()
    for labels in labels_by_field:
        # A judge may give 1 to 5 where gold says `pass`, but one field does not mix the two.
        if _words(labels) and not _numbers(labels) <= {0, 1}:
            return set()
        words |= _words(labels)
    # Together, `F` and `N` are two categories, such as false and neutral.
    return set() if {"f", "n"} <= words else words & VERDICTS.keys()


def _as_numbers(labels: set[_Label]) -> tuple[Scale, dict[_Label, float]]:
    scores: dict[_Label, float] = {number: number for number in _numbers(labels)}
    for word in _words(labels):
        scores[word] = VERDICTS[word]
    return Scale([]), scores


def _as_categories(labels: set[_Label], verdicts: set[str]) -> tuple[Scale, dict[_Label, float]]:
    """Beside a third label such as `unsure`, `yes` still equals `pass` and 1."""
    word_of_verdict: dict[_Label, str] = {VERDICTS[word]: word for word in sorted(verdicts)}
    categories: dict[_Label, str] = {}
    for label in labels - {None}:
        meaning = VERDICTS[str(label)] if label in verdicts else label
        categories[label] = word_of_verdict.get(meaning) or to_text(label)
    names = sorted(set(categories.values()))
    positions = {name: float(position) for position, name in enumerate(names)}
    return Scale(names), {label: positions[category] for label, category in categories.items()}
