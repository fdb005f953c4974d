"""One entry's fields as a criterion: its text, its weight and its scale."""

import re
from typing import Any

from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.rubric import scales
from evalgate.rubric.entries import Entry, Problem
from evalgate.rubric.fields import Fields, field_of
from evalgate.rubric.model import Criterion
from evalgate.text import quote

MAX_WEIGHT = 1e12
_MOST_WORDS_IN_A_NAME = 4


def read_criterion(entry: Entry) -> Criterion:
    """The criterion without its weight and scale. Its id is empty if the file gives none."""
    fields = entry.fields
    text, name, description = _texts(fields)
    details = {field_name(str(key)): value for key, value in entry.record.items() if not field_of(key)}
    if name:
        details["label"] = name
    if description:
        details["description"] = description
    inherited_item = entry.parent.criterion.item if entry.parent else entry.item
    return Criterion(
        id=fields.criterion_id or "",
        text=text,
        item=fields.item_id or inherited_item,
        parent=fields.parent_id,
        details=details,
    )


def _texts(fields: Fields) -> tuple[str, str, str]:
    """The text to judge by, the short name, and any description besides."""
    text, name, description = map(_one_line, (fields.criterion, fields.label, fields.description))
    if description and _is_a_name(text):
        name = name or text
        text, description = description, ""
    text = text or name
    if not name and not fields.criterion_id and _is_a_name(text):
        name = text
    return text, name, description


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _is_a_name(text: str) -> bool:
    return len(text.split()) <= _MOST_WORDS_IN_A_NAME


def set_weight(entry: Entry) -> Problem | None:
    """Give the entry's criterion the weight that is written, or say what is wrong with that."""
    written = entry.fields.weight
    try:
        if entry.has_weight:
            entry.criterion.weight = _to_weight(written)
    except ValueError as expected:
        return Problem(entry, f"the weight is {quote(written)}", str(written), f"Write {expected}", "error")
    return None


def _to_weight(written: Any) -> float:
    if isinstance(written, str):
        written = re.sub(r"(?i)(points?|pts?)\s*$", "", written.replace("–", "-"))
    weight = values.to_number(written)
    if isinstance(written, bool) or abs(weight) > MAX_WEIGHT:
        raise ValueError("a number of ordinary size")
    return weight


def set_scale(entry: Entry) -> Problem | None:
    """Give the entry's criterion its type, levels and range, or say what is wrong with them."""
    criterion, fields = entry.criterion, entry.fields
    written_type, written_levels = _type_and_levels(fields)
    if not values.is_blank(written_type):
        criterion.scoring_type = str(written_type).strip().lower()

    try:
        levels = scales.read_levels(written_levels)
    except ValueError as expected:
        message = f"the levels are {quote(written_levels)}"
        return Problem(entry, message, str(written_levels), f"Write {expected}", "error")
    for key, description in entry.record.items():
        if level := scales.level_named(str(key), description):
            levels.append(level)
            criterion.details.pop(field_name(str(key)), None)
    criterion.levels = scales.in_order(levels)

    try:
        ends = scales.read_range(criterion.scoring_type, levels, fields.min_score, fields.max_score)
    except ValueError as expected:
        message = f"the scale is {quote(written_type or [fields.min_score, fields.max_score])}"
        return Problem(entry, message, str(written_type or ""), f"Write {expected}", "error")
    criterion.low, criterion.high = ends
    return None


def _type_and_levels(fields: Fields) -> tuple[Any, Any]:
    """The scale's type and its levels as written. A `scale` may hold either, or the two ends."""
    scale = fields.scoring_type
    if isinstance(scale, dict) and "max" in scale:
        return f"{scale.get('min', 0)} to {scale['max']}", fields.score_levels
    if isinstance(scale, list | dict) and fields.score_levels is None:
        return None, scale
    return scale, fields.score_levels
