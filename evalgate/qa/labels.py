"""A file's labels as columns of integer codes, for the statistics."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.files.write import canonical
from evalgate.importers.labels.columns import LabelBatch
from evalgate.model.label import DEFAULT_CRITERION, plain_text, read_label
from evalgate.stats.groups import Array, sums

# Fields whose values people type, and which are the same in any letter case.
_TYPED_NAMES = ("reviewer_id", "judge_id", "criterion_id")
_TEXTS = ("input", "output")


class Column(NamedTuple):
    """The distinct values in sorted order, and each row's position among them."""

    names: list[Any]
    codes: Array

    def of(self, row: Any) -> Any:
        return self.names[self.codes[row]]

    @property
    def is_empty(self) -> bool:
        return self.names == [None]


class LabelTable:
    """The rows are sorted by the fields in the order of `columns`, so their order in the file changes no result."""

    def __init__(self, source: Source, labels: LabelBatch) -> None:
        self.source = source
        columns = {}
        for field, cells in labels.columns.items():
            columns[field] = _coded(list(map(_as_text, cells)) if field in _TEXTS else cells)
        self.columns, self.lines = columns, np.array(labels.lines)
        self.require_on_all_rows("criterion_id")
        if columns["criterion_id"].is_empty:
            columns["criterion_id"].names[0] = DEFAULT_CRITERION
        for field in columns.keys() & _TYPED_NAMES:
            columns[field] = _in_one_spelling(columns[field])

        order = np.lexsort([column.codes for column in reversed(columns.values())])
        self.columns = {field: Column(names, codes[order]) for field, (names, codes) in columns.items()}
        self.lines = self.lines[order]

    def __getitem__(self, field: str) -> Column:
        return self.columns[field]

    def error(self, cause: str, remedy: str, rows: Any) -> EvalgateError:
        """An error at the earliest line of some rows."""
        return self.source.error(cause, remedy, int(np.min(self.lines[rows])))

    def require_on_all_rows(self, field: str) -> None:
        """Refuse a field that only some rows have."""
        names, codes = self[field]
        if None in names and len(names) > 1:
            raise self.error(f"a row has no `{field}`, though others do", "Fill it in", codes == names.index(None))


def join_batches(source: Source, batches: Iterable[LabelBatch]) -> LabelBatch:
    lines: list[int] = []
    columns: dict[str, list[Any]] = {}
    for batch in batches:
        lines += batch.lines
        for field, cells in batch.columns.items():
            columns.setdefault(field, []).extend(cells)
    if not lines:
        raise source.error("has no labels", "Give a file with a row for each label")
    return LabelBatch(lines, columns)


def tell_outputs_apart(labels: LabelBatch, reviewer_field: str) -> list[str]:
    """Make each of an item's outputs an item, drop `output_id`, and return any note on it.

    An `output_id` that no two reviewers share may only number the labels, and so changes nothing.
    """
    items, outputs = labels.columns["item_id"], labels.columns.pop("output_id")
    if not any(outputs):
        return []
    reviewers_by_output = defaultdict(set)
    for item, output, reviewer in zip(items, outputs, labels.columns[reviewer_field], strict=True):
        if output is not None:
            reviewers_by_output[item, output].add(reviewer)
    item_count = len({item for item, _ in reviewers_by_output})
    if item_count == len(reviewers_by_output) or all(len(names) == 1 for names in reviewers_by_output.values()):
        return []
    for row, output in enumerate(outputs):
        if output is not None:
            items[row] += f"/{output}"
    return ["Some items have several outputs, so each `output_id` of an item counts as an item of its own."]


def _coded(cells: list[Any]) -> Column:
    if not {list, dict}.isdisjoint(map(type, cells)):
        cells = [_as_one_label(cell) for cell in cells]
    # 1, 1.0 and true are one value, written as it first came. Text sorts after all the others.
    names = sorted(dict.fromkeys(cells), key=lambda name: name if isinstance(name, str) else f"\0{read_label(name)}")
    codes = {name: code for code, name in enumerate(names)}
    return Column(names, np.array([codes[cell] for cell in cells]))


def _as_text(cell: Any) -> str:
    if cell is None:
        return ""
    return cell if isinstance(cell, str) else canonical(cell).decode()


def _as_one_label(cell: Any) -> Any:
    """A list or an object as text. The members of a list are a set, whatever their order."""
    if isinstance(cell, list):
        members = {str(read_label(_as_one_label(member))) for member in cell}
        return "[" + ", ".join(sorted(members)) + "]"
    return canonical(cell).decode() if isinstance(cell, dict) else cell


def _in_one_spelling(column: Column) -> Column:
    """Names that differ only as `plain_text` ignores become the commonest of them."""
    commonest = {}
    for code in np.argsort(sums(column.codes), kind="stable"):
        commonest[plain_text(column.names[code])] = column.names[code]
    merged = _coded([commonest[plain_text(name)] for name in column.names])
    return Column(merged.names, merged.codes[column.codes])
