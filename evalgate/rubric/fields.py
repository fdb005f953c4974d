"""The fields of a criterion, under every name that a rubric file may give them."""

from functools import cache
from typing import Any, ClassVar

from evalgate.files.names import field_name
from evalgate.files.rows import column_names
from evalgate.files.source import Record
from evalgate.validation import Finite, Id, Names, RowModel

_TOTAL_WORDS = ("total", "subtotal", "sum", "grand total", "total points", "total weight")


class Fields(RowModel):
    """The fields that evalgate itself uses. A weight and a scale have too many forms for one type."""

    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("id", "key"), "criterion_id"),
        **dict.fromkeys(("text", "criterion_text", "requirements", "requirement", "criteria"), "criterion"),
        **dict.fromkeys(("name", "title"), "label"),
        **dict.fromkeys(("points", "weighting", "weight_(%)", "weight_%"), "weight"),
        **dict.fromkeys(("prompt_id", "case_id"), "item_id"),
        **dict.fromkeys(("scale_type", "scale"), "scoring_type"),
        **dict.fromkeys(("anchors", "levels"), "score_levels"),
        "question": "description",
        "parent": "parent_id",
    }

    criterion_id: Id | None = None
    criterion: str | None = None
    description: str | None = None
    label: str | None = None
    weight: Any = None
    effective_weight: Finite | None = None
    item_id: Id | None = None
    parent_id: Id | None = None
    scoring_type: Any = None
    score_levels: Any = None
    min_score: Finite | None = None
    max_score: Finite | None = None
    disable: Names = ()


@cache
def field_of(key: object) -> str | None:
    """The field of ours that a key in the file stands for."""
    return column_names(Fields).get(field_name(str(key)))


def is_total(row: Record) -> bool:
    """Whether a table's row only sums up the weights above it."""
    cells = [str(cell).strip(" :").lower() for key, cell in row.items() if cell and field_of(key) != "weight"]
    return not cells or (len(cells) == 1 and cells[0] in _TOTAL_WORDS)
