"""The rows of a file of responses or labels, and the ways of writing a score."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import msgspec

from evalgate.files import values
from evalgate.files.records import Batch, peek, read_batches
from evalgate.files.source import Record, Source
from evalgate.files.struct_rows import Id, column_names, typed_batches
from evalgate.rubric.model import Level
from evalgate.score.cases import Case

_OUTPUT_NAMES = {"response_id": "output_id", "prompt_id": "item_id", "case_id": "item_id"}
_REVIEWER_NAMES = ("reviewer", "annotator_id", "annotator", "rater_id", "rater", "judge_id", "judge")


class Response(Case, gc=False):
    ALIASES: ClassVar[dict[str, str]] = {
        **_OUTPUT_NAMES,
        **dict.fromkeys(("response", "completion", "prediction"), "output"),
        "id": "output_id",
        "prompt": "input",
        "reference": "expected",
    }

    output_id: Id | None = None
    item_id: Id | None = None
    output: Any = None
    expected: Any = None


class Label(msgspec.Struct, gc=False):
    ALIASES: ClassVar[dict[str, str]] = {
        **_OUTPUT_NAMES,
        **dict.fromkeys(_REVIEWER_NAMES, "reviewer_id"),
        **dict.fromkeys(("value", "criteria_met", "met"), "score"),
        "criterion": "criterion_id",
        "explanation": "rationale",
        "id": "row_id",
    }

    criterion_id: Id
    output_id: Id | None = None
    item_id: Id | None = None
    # `id` may number the labels themselves, so it names the output only when nothing else does.
    row_id: Id | None = None
    trial: int | None = None
    score: float | bool | str | None = None
    applicable: bool | None = None
    rationale: str | None = None
    reviewer_id: Id | None = None


def read_labels(source: Source) -> Iterator[tuple[Sequence[int], list[Label]]]:
    first, batches = peek(read_batches(source, column_names(Label)))
    if first is not None and "sub_tasks" in first:
        trees = (pair for batch in batches for pair in zip(batch.lines, batch.records, strict=True))
        leaves = ((line, list(_graded(source, line, tree, tree))) for line, tree in trees)
        batches = (Batch([line] * len(records), records) for line, records in leaves)
    return typed_batches(source, batches, Label)


def _graded(source: Source, line: int, root: Record, node: Any) -> Iterator[Record]:
    """The leaves of a graded PaperBench tree, as labels for one output that is named after the root."""
    if not isinstance(node, dict) or not isinstance(members := node.get("sub_tasks") or [], list):
        raise source.error("has `sub_tasks` that are not a list of objects", "Write the graded tree again", line)
    for member in members:
        yield from _graded(source, line, root, member)
    if not members:
        yield {
            "output_id": root.get("output_id", root.get("id")),
            "item_id": root.get("item_id"),
            "criterion_id": node.get("id"),
            "score": node.get("score") if node.get("valid_score", True) else None,
            "rationale": node.get("explanation") or None,
        }


@lru_cache(maxsize=1 << 12, typed=True)
def to_score(written: float | str | None, low: float, high: float, levels: tuple[Level, ...]) -> float | None:
    """A number, a share of the scale, yes or no, or a level's name. A blank is no label at all."""
    word = written.strip().lower() if isinstance(written, str) else ""
    by_name = {level.name.lower(): level.value for level in levels if level.name and level.value is not None}
    if word in by_name:
        score = by_name[word]
    elif values.is_blank(written):
        return None
    elif isinstance(written, bool) or (word.isalpha() and word in values.BOOLEANS):
        score = high if values.to_boolean(written) else low
    else:
        score = values.to_number(written)
        score = low + score * (high - low) if word.endswith("%") else score
    if not low <= score <= high:
        raise ValueError
    return score
