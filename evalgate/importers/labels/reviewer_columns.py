"""Which columns of a wide sheet are reviewers, when the user has not said."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import median
from typing import NamedTuple

from evalgate.files.names import field_name
from evalgate.files.source import Record
from evalgate.model.label import RATING_NAMES, VERDICTS, read_label
from evalgate.text import words

_ROLE = re.compile(r"annotator|rater|reviewer|coder|grader|labell?er|worker|judge|expert|human")
# A column with one of these words in its name is no reviewer.
_OTHER_WORDS = {
    *("id", "index", "note", "notes", "comment", "comments", "reason", "rationale", "explanation"),
    *("date", "time", "timestamp", "seconds", "duration", "version", "batch", "week", "round", "split", "category"),
    *("gold", "truth", "expected", "final", "consensus", "majority", "adjudicated", "adjudication", "resolved"),
    *("mean", "average", "avg", "median", "total", "sum", "diff", "difference", "agree", "agreement", "match"),
    *("count", "length", "confidence", "difficulty", "priority", "weight"),
}
# Nor is one with exactly one of these names.
_OTHER_NAMES = {
    *("text", "question", "prompt", "input", "output", "answer", "response", "model", "system"),
    *("score", "value", *RATING_NAMES),
}

_Labels = Counter[float | str]


class _Range(NamedTuple):
    low: float
    middle: float
    high: float

    def reaches(self, number: float) -> bool:
        """Generous, since dropping a harsh reviewer would flatter the rest."""
        margin = max(self.high - self.low, 1)
        return self.low - margin <= number <= self.high + margin


def likely_reviewers(records: Sequence[Record], columns: list[str]) -> list[str]:
    """The largest family of columns with the same kind of label, or none. Names such as `rater_a` are tried first."""
    possible = [
        name for name in columns if _OTHER_WORDS.isdisjoint(words(name)) and field_name(name) not in _OTHER_NAMES
    ]
    named_by_role = [name for name in possible if _ROLE.search(name.lower())]
    for candidates in (named_by_role, possible):
        family = _largest_family({name: _labels(records, name) for name in candidates})
        if len(family) > 1:
            return family
    return []


def names_form_a_grid(columns: list[str]) -> bool:
    """Whether the names pair several starts with several ends, as `ana_tone`, `ana_fact`, `bo_tone`, `bo_fact` do."""
    names = [words(column) for column in columns]
    starts = {tuple(name[:-1]) for name in names}
    endings = {tuple(name[-1:]) for name in names}
    return len(starts) > 1 and len(endings) > 1 and len(starts) * len(endings) == len(columns)


def _labels(records: Sequence[Record], column: str) -> _Labels:
    cells = Counter(str(record[column]) for record in records if record.get(column) is not None)
    labels: _Labels = Counter()
    for cell, times in cells.items():
        label = read_label(cell)
        if label is not None:
            labels[label] += times
    return labels


def _largest_family(columns: dict[str, _Labels]) -> list[str]:
    """Of the columns with numbers on about one scale, and each set of columns linked by shared labels."""
    ranges: dict[str, _Range] = {}
    categorical: dict[str, _Labels] = {}
    for name, labels in columns.items():
        numbers = sorted(label for label in labels.elements() if isinstance(label, float))
        if _is_row_number_or_prose(labels, numbers):
            continue
        if 2 * len(numbers) > labels.total():
            ranges[name] = _Range(numbers[0], median(numbers), numbers[-1])
        if name not in ranges or labels.keys() <= {0, 1}:
            categorical[name] = labels
    return max([_on_one_scale(ranges), *_linked_by_labels(categorical)], key=len)


def _is_row_number_or_prose(labels: _Labels, numbers: list[float]) -> bool:
    if numbers:
        return len(numbers) > 5 and numbers == [numbers[0] + step for step in range(len(numbers))]
    return labels.total() > 5 and len(labels) > 0.9 * labels.total()


def _on_one_scale(ranges: dict[str, _Range]) -> list[str]:
    family = set()
    for first, second in combinations(ranges, 2):
        if ranges[first].reaches(ranges[second].middle) and ranges[second].reaches(ranges[first].middle):
            family |= {first, second}
    return sorted(family)


def _linked_by_labels(columns: dict[str, _Labels]) -> list[list[str]]:
    users: defaultdict[float | str, set[str]] = defaultdict(set)
    for name, labels in columns.items():
        for label in labels:
            users[VERDICTS.get(str(label), label)].add(name)
    families: list[set[str]] = []
    for sharing in users.values():
        touching = [family for family in families if family & sharing]
        families = [family for family in families if family not in touching]
        families.append(sharing.union(*touching))
    return sorted(map(sorted, families))
