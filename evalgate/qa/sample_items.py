"""The items that a sample is drawn from, and the figures by which they can be ranked."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from math import fsum
from typing import Any, ClassVar, NamedTuple

from evalgate.files.names import field_name
from evalgate.files.records import read_batches
from evalgate.files.rows import column_names, keys_named, mapped, read_numbered, to_rows
from evalgate.files.source import ABSENT, Record, Source, dig
from evalgate.files.values import to_error, to_text
from evalgate.model.label import FIELD_NAMES, ITEM_NAMES, VERDICTS, read_label
from evalgate.validation import Finite, Id, RowModel


class _ItemRow(RowModel):
    ALIASES: ClassVar[dict[str, str]] = dict.fromkeys(ITEM_NAMES, "item_id")

    item_id: Id


class _TextRow(_ItemRow):
    ALIASES: ClassVar[dict[str, str]] = {
        **_ItemRow.ALIASES,
        **dict.fromkeys(("response", "prediction", "answer", "completion", "text", "prompt", "input"), "output"),
    }

    output: Any = None


class _ScoredRow(_ItemRow):
    ALIASES: ClassVar[dict[str, str]] = {**_ItemRow.ALIASES, "error_score": "failure_score"}

    criterion_id: Id | None = None
    score: Any = None
    passed: bool | None = None
    error: Any = None
    failure_score: Finite | None = None
    judge_disagreement: Finite | None = None
    uncertainty: Finite | None = None
    confidence: Finite | None = None
    regression_delta: Finite | None = None

    def outcome(self) -> float | None:
        """The score as a number, with 0 for a crash."""
        if to_error(self.error):
            return 0.0
        label = read_label(self.passed if self.score is None else self.score)
        return VERDICTS.get(label) if isinstance(label, str) else label


def read_ids(source: Source) -> set[str]:
    return {row.item_id for _, row in read_numbered(source, _ItemRow)}


def read_outputs(source: Source) -> dict[str, list[Any]]:
    """Each item's outputs, one for each of its rows."""
    outputs = defaultdict(list)
    for _, row in read_numbered(source, _TextRow):
        outputs[row.item_id].append(row.output)
    return outputs


def read_strata(source: Source, field: str) -> dict[str, set[str | None]]:
    """Each item's values of a field or dotted path, with None for a row that has none. A list gives its members."""
    names = FIELD_NAMES[field] if field == "criterion_id" else (field_name(field),)
    strata: defaultdict[str, set[str | None]] = defaultdict(set)
    for batch in read_batches(source, [*column_names(_ItemRow), *names]):
        batch = mapped(source, batch, _ItemRow)
        paths = [field, *keys_named(names, set().union(*batch.records))]
        for row, record in zip(to_rows(source, batch, _ItemRow), batch.records, strict=True):
            strata[row.item_id].update(_strata_of(record, paths))
    return strata


def _strata_of(record: Record, paths: list[str]) -> list[str | None]:
    """The labels at the first of these paths that has a value."""
    for path in paths:
        value = dig(record, path)
        if value is ABSENT or value is None:
            continue
        labels = map(read_label, value if isinstance(value, list) else [value])
        return [None if label is None else to_text(label) for label in labels]
    return [None]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fsum(known) / len(known) if known else None


def _failure(rows: list[_ScoredRow]) -> float | None:
    score = _mean(row.outcome() for row in rows)
    return None if score is None else 1 - score


def _disagreement(rows: list[_ScoredRow]) -> float | None:
    """The range of an item's scores from several judges or trials, on the criterion where it is widest."""
    by_criterion = defaultdict(list)
    for row in rows:
        score = row.outcome()
        if score is not None:
            by_criterion[row.criterion_id].append(score)
    return max((max(scores) - min(scores) for scores in by_criterion.values() if len(scores) > 1), default=None)


def _uncertainty(rows: list[_ScoredRow]) -> float | None:
    confidence = _mean(row.confidence for row in rows)
    return None if confidence is None else 1 - confidence


class Ranking(NamedTuple):
    """The field to rank by. For an item without it, `derive` works the figure out from what `alternative` names."""

    field: str
    derive: Callable[[list[_ScoredRow]], float | None]
    alternative: str


RANKINGS = {
    "failure-heavy": Ranking("failure_score", _failure, "a `score` or `passed`"),
    "judge-disagreement-heavy": Ranking("judge_disagreement", _disagreement, "several scores for an item"),
    "uncertainty": Ranking("uncertainty", _uncertainty, "a `confidence`"),
    "regression": Ranking("regression_delta", lambda _: None, "a run with its `--baseline`"),
}


def read_figures(source: Source, ranking: Ranking) -> dict[str, float | None]:
    """Each item's figure in a ranking, or None if its rows give none."""
    rows_by_item = defaultdict(list)
    for _, row in read_numbered(source, _ScoredRow):
        rows_by_item[row.item_id].append(row)
    figures = {}
    for item, rows in rows_by_item.items():
        stated = _mean(getattr(row, ranking.field) for row in rows)
        figures[item] = ranking.derive(rows) if stated is None else stated
    return figures
