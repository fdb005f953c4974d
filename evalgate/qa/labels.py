"""Labels from reviewers and judges as columns of integer codes, with each criterion on a scale of its own."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from evalgate.files import values
from evalgate.files.source import Source
from evalgate.files.write import canonical
from evalgate.stats.groups import Array, split, sums
from evalgate.text import fold, quote

DEFAULT_CRITERION = "__default__"


def aliases(**fields: str) -> dict[str, str]:
    """A model's `ALIASES`, from the space-separated other names of each field."""
    return {name: field for field, names in fields.items() for name in names.split()}


ITEM_NAMES = "output_id response_id case_id id item task_id sample_id example_id"
CRITERION_NAMES = "criterion dimension aspect"
REVIEWER_NAMES = "annotator_id rater_id worker_id coder_id reviewer annotator rater worker coder labeler judge_id"
SCORE_NAMES = "score value label rating verdict grade"
GOLD_NAMES = "gold_label consensus_score gold human_score human_label human ground_truth"

PASS_WORDS = {word: float(truth) for word, truth in values.BOOLEANS.items()}
PASS_WORDS |= dict.fromkeys(("correct", "accept", "met"), 1.0)
PASS_WORDS |= dict.fromkeys(("incorrect", "reject", "unmet", "not met"), 0.0)
_LARGEST = 1e50


class Column(NamedTuple):
    """The distinct values in sorted order, and each row's position among them."""

    names: list[Any]
    codes: Array

    def of(self, row: Any) -> Any:
        return self.names[self.codes[row]]


class Scale(NamedTuple):
    """`labels` is empty for numbers; for text, a score is a position in it."""

    labels: list[str]

    def show(self, score: float) -> str:
        return self.labels[int(score)] if self.labels else values.to_text(float(score))


class Labels:
    """A file's rows, in an order that depends only on their content."""

    def __init__(self, source: Source, batches: Iterable[tuple[Sequence[int], Sequence[msgspec.Struct]]]) -> None:
        self.source = source
        seen: dict[str, dict[Any, int]] = defaultdict(lambda: defaultdict(count().__next__))
        parts: dict[str, list[Array]] = defaultdict(list)
        lines = []
        for numbers, rows in batches:
            lines.append(np.array(numbers, np.int32))
            for field in rows[0].__struct_fields__:
                cells = list(map(attrgetter(field), rows))
                if not {list, dict}.isdisjoint(map(type, cells)):
                    cells = list(map(_flat, cells))
                parts[field].append(np.fromiter(map(seen[field].__getitem__, cells), np.int32, len(cells)))
        if not lines:
            raise source.error("has no labels", "Give a file with a row for each label")
        columns = {field: _sorted(list(seen[field]), np.concatenate(codes)) for field, codes in parts.items()}
        for field in columns.keys() & {"reviewer_id", "judge_id", "criterion_id"}:
            columns[field] = _merged(columns[field])
        order = np.lexsort(
            [column.codes for column in reversed(columns.values()) if len(column.names) > 1] or [np.concatenate(lines)]
        )
        self.columns = {field: Column(names, codes[order]) for field, (names, codes) in columns.items()}
        self.lines = np.concatenate(lines)[order]
        self.require("criterion_id", DEFAULT_CRITERION)

    def require(self, field: str, absent: str | None = None) -> None:
        """Refuse a field that only some rows have."""
        names, codes = self[field]
        if len(names) > 1 and absent in names:
            line = int(self.lines[codes == names.index(absent)].min())
            raise self.source.error(f"a row has no `{field}`, though others do", "Fill it in", line)

    def __getitem__(self, field: str) -> Column:
        return self.columns[field]

    def scores(self, *fields: str, as_text: bool = False) -> tuple[Array, list[Scale]]:
        """A row of scores for each field, NaN where there is none, and the scale of each criterion."""
        cells = [read_label(name) for field in fields for name in self[field].names]
        starts = np.cumsum([0] + [len(self[field].names) for field in fields])
        codes = np.array([self[field].codes + start for field, start in zip(fields, starts, strict=False)])
        scores, scales = np.empty(codes.shape), []
        for _, rows in split(self["criterion_id"].codes):
            used, places = np.unique(codes[:, rows], return_inverse=True)
            own = [cells[code] for code in used.tolist()]
            texts = {cell for cell in own if isinstance(cell, str)} - {"none"}
            numbers = {cell for cell in own if isinstance(cell, float)}
            # A judge may give 1 to 5 where gold says `pass`, but one field does not mix the two.
            owners = np.searchsorted(starts, used, "right").tolist()
            worded = {owner for owner, cell in zip(owners, own, strict=True) if cell in texts}
            beside = numbers.intersection(cell for owner, cell in zip(owners, own, strict=True) if owner in worded)
            # Together, `F` and `N` are two categories, such as false and neutral.
            verdicts = texts & PASS_WORDS.keys() if beside <= {0, 1} and not texts >= {"f", "n"} else set()
            if texts == verdicts:
                scales.append(Scale([]))
                found = [cell if isinstance(cell, float) else PASS_WORDS.get(cell or "", math.nan) for cell in own]
            elif len(numbers) > 2 and not as_text:
                odd = min(texts - verdicts)
                line = self.lines[rows][(codes[:, rows] == used[own.index(odd)]).any(axis=0)].min()
                remedy = "Write a number, or leave it empty if there is no label"
                raise self.source.error(f"has {quote(odd)} among scores that are numbers", remedy, int(line))
            else:
                scale, found = _categories(own, verdicts)
                scales.append(scale)
            scores[:, rows] = np.array(found)[places].reshape(len(fields), -1)
        if np.isnan(scores[0]).all():
            remedy = f"Name the field that holds them with `--map {fields[0]}=FIELD`"
            raise self.source.error(f"no row has a `{fields[0]}`", remedy)
        return scores, scales


def _categories(cells: list[float | str | None], verdicts: set[str]) -> tuple[Scale, list[float]]:
    """Beside a third label such as `unsure`, `yes` still equals `pass` and 1."""
    word_for = {PASS_WORDS[word]: word for word in sorted(verdicts)}
    same: dict[Any, str] = {word: word_for[PASS_WORDS[word]] for word in verdicts}
    same.update(word_for)
    spelt = [None if cell is None else same.get(cell) or values.to_text(cell) for cell in cells]
    names = sorted({text for text in spelt if text is not None})
    position: dict[str | None, int] = {text: index for index, text in enumerate(names)}
    return Scale(names), [position.get(text, math.nan) for text in spelt]


def _flat(cell: Any) -> Any:
    """Several labels in one cell are one set, whatever their order."""
    if isinstance(cell, list):
        return "[" + ", ".join(sorted({str(read_label(_flat(member))) for member in cell})) + "]"
    return canonical(cell).decode() if isinstance(cell, dict) else cell


def _sorted(names: list[Any], codes: Array) -> Column:
    # 1, 1.0 and true are one key, spelt as it was first met.
    keys = [name if isinstance(name, str) else f"\0{read_label(name)}" for name in names]
    order = sorted(range(len(names)), key=keys.__getitem__)
    return Column([names[index] for index in order], np.argsort(order)[codes])


def _merged(column: Column) -> Column:
    """Names that people type are the same in any letter case. The commonest spelling stands for the rest."""
    keys = list(map(_plain, column.names))
    spelling = {keys[code]: column.names[code] for code in np.argsort(sums(column.codes), kind="stable")}
    position = {name: index for index, name in enumerate(sorted(spelling.values()))}
    return Column(list(position), np.array([position[spelling[key]] for key in keys])[column.codes])


def _plain(text: str) -> str:
    return " ".join(fold(text).split()).removesuffix(".")


def read_label(cell: Any) -> float | str | None:
    """`none` is kept for now: it is a gap among numbers, but a label beside `minor` and `major`."""
    if cell is None:
        return None
    text = _plain(cell) if isinstance(cell, str) else None
    try:
        score = values.to_number(cell)
        return score + 0.0 if abs(score) < _LARGEST else str(score)
    except ValueError:
        text = text if text is not None else str(cell)
        return None if text == "nan" or (text != "none" and values.is_blank(text)) else text
