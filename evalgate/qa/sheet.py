"""Wide sheets: a row for each item and a column for each reviewer, among columns of other things."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Any

from evalgate.errors import suggest
from evalgate.files.names import field_name
from evalgate.files.source import Record, Source
from evalgate.qa.labels import PASS_WORDS, SCORE_NAMES, read_label
from evalgate.text import quote, quote_some, words

_ROLE = re.compile(r"(annotator|rater|reviewer|coder|grader|labell?er|worker|judge|expert|human)")
_NO_REVIEWER = frozenset(
    "id index note notes comment comments reason rationale explanation date time timestamp seconds duration gold truth "  # noqa: SIM905
    "expected final consensus majority adjudicated adjudication resolved mean average avg median total sum diff "
    "difference agree agreement match count length confidence difficulty priority weight version batch week round "
    "split category".split()
)
_CONTENT = frozenset(("text", "question", "prompt", "input", "output", "answer", "response", "model", "system"))


def reviewer_columns(source: Source, records: Sequence[Record], columns: list[str], named: Sequence[str]) -> list[str]:
    """The columns that are named, or else those that hold the same kind of label as another."""
    if named:
        spelt = {field_name(column): column for column in columns}
        for name in named:
            if field_name(name) not in spelt:
                raise source.error(f"has no column {quote(name)}", suggest(name, columns))
        return sorted({spelt[field_name(name)] for name in named})
    possible = [
        column
        for column in columns
        if _NO_REVIEWER.isdisjoint(words(column)) and field_name(column) not in {*_CONTENT, *SCORE_NAMES.split()}
    ]
    by_role = [column for column in possible if _ROLE.search(column.lower())]
    for candidates in (by_role, possible):
        if len(found := _alike({column: _labels(records, column) for column in candidates})) > 1:
            names = [words(column) for column in found]
            starts, endings = len({tuple(name[:-1]) for name in names}), len({tuple(name[-1:]) for name in names})
            if min(starts, endings) > 1 and starts * endings == len(found):
                cause = (
                    f"has columns such as {quote_some(found, 3)}, which seem to name both a reviewer and a criterion"
                )
                raise source.error(cause, "Give each criterion its own rows, or name one's columns with `--reviewers`")
            return found
    remedy = "Name the reviewer's field with `--map reviewer_id=FIELD`, or a sheet's columns with `--reviewers A,B`"
    raise source.error(f"has no `reviewer_id`, and no two columns of labels (it has {quote_some(columns, 8)})", remedy)


def _labels(records: Sequence[Record], column: str) -> Counter[Any]:
    labels: Counter[Any] = Counter()
    for cell, times in Counter(str(record[column]) for record in records if record.get(column) is not None).items():
        labels[read_label(cell)] += times
    del labels[None]
    return labels


def _alike(columns: dict[str, Counter[Any]]) -> list[str]:
    """The largest family of columns: those with numbers on about one scale, or those linked by shared labels."""
    ranges: dict[str, tuple[float, float, float]] = {}
    users: dict[Any, set[str]] = defaultdict(set)
    for column, labels in columns.items():
        numbers = sorted(label for label in labels.elements() if isinstance(label, float))
        counts_rows = len(numbers) > 5 and numbers == [numbers[0] + step for step in range(len(numbers))]
        is_prose = labels.total() > 5 and not numbers and len(labels) > 0.9 * labels.total()
        if counts_rows or is_prose:
            continue
        if 2 * len(numbers) > labels.total():
            ranges[column] = numbers[0], median(numbers), numbers[-1]
        if column not in ranges or labels.keys() <= {0, 1}:
            for label in labels:
                users[PASS_WORDS.get(label, label)].add(column)

    def near(a: tuple[float, float, float], b: tuple[float, float, float]) -> bool:
        """Generous, since dropping a harsh reviewer would flatter the rest."""
        reach = max(b[2] - b[0], 1)
        return b[0] - reach <= a[1] <= b[2] + reach

    found = {
        a for a in ranges if any(a != b and near(ranges[a], ranges[b]) and near(ranges[b], ranges[a]) for b in ranges)
    }
    families: list[set[str]] = []
    for sharing in users.values():
        linked = sharing.union(*(family for family in families if family & sharing))
        families = [linked, *(family for family in families if not family & sharing)]
    return max([sorted(found), *sorted(map(sorted, families))], key=len)
