"""A criterion's scale, from the many ways of writing one. Each function raises ValueError with what it expected."""

import re
from collections.abc import Iterable
from typing import Any

from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.source import Record
from evalgate.rubric.model import Level

_BINARY = ("binary", "pass_fail", "pass/fail", "yes_no", "yes/no", "boolean", "bool")
_OPEN_TYPES = ("graded", "ordinal", "likert", "continuous")
_BEST = re.compile(
    r"(?i)(?:very )?(?:excellent|outstanding|exemplary|best|great|good|high|strong|correct|complete|full|always"
    r"|proficient|advanced|met|meets|exceeds|(?:strongly )?agree|fully|pass|passed|yes|true)\b"
)
_WORST = re.compile(
    r"(?i)(?:very )?(?:poor|bad|worst|low|weak|wrong|in(?:correct|complete|adequate)|un(?:met|acceptable|satisfactory)"
    r"|missing|beginning|novice|needs (?:improvement|work)"
    r"|absent|never|none|not|no|does not|(?:strongly )?disagree|fail|fails|failed|false)\b"
)
_ANCHOR_VALUE_KEYS = ("value", "score", "points", "level", "label", "name")
_NUMBER = r"-?\d{1,6}(?:\.\d{1,6})?"
_RANGE = re.compile(rf"(?:(?:scale|likert)[_ ]?)?({_NUMBER}) ?(?:_|-|–|\.\.|to) ?({_NUMBER})")
# `3`, `Score 3`, `score3_description`, `3 - Good` or `Good (3)`, as the name of a column.
_LEVEL_NAME = re.compile(
    rf"(?i)(?:(?:score|level)[_ ]?)?(?P<value>{_NUMBER})(?:_description| ?(?:points?|pts?))?"
    rf"(?: ?[-–—:=(] ?(?P<name>[^\d()]+)\)?)?"
    rf"|(?P<name_first>[^\d()]+)\((?P<value_last>{_NUMBER})(?: ?(?:points?|pts?))?\)"
)


def level_named(name: str, description: Any) -> Level | None:
    """The level that a column's or key's name stands for, if any."""
    match = _LEVEL_NAME.fullmatch(name.strip())
    if not match:
        return None
    value = float(match["value"] or match["value_last"])
    word = match["name"] or match["name_first"] or ""
    return Level(value=value, name=word.strip(), description=_text_of(description))


def read_levels(written: Any) -> list[Level]:
    """The levels of a mapping of values to descriptions, a list of anchors, or `0: poor; 1: good` in a cell."""
    if values.is_blank(written):
        return []
    if isinstance(written, str):
        written = _parse_cell(written)
    if isinstance(written, dict):
        return _levels_of_mapping(written)
    if isinstance(written, list):
        return _levels_of_anchors(written)
    raise ValueError('levels as {"0": "what earns 0", "1": "what earns 1"}')


def _parse_cell(text: str) -> Any:
    """The JSON or the mapping that a cell holds. None if it holds neither."""
    if text.lstrip().startswith(("[", "{")):
        return values.to_json(text)
    before_first, *pieces = re.split(rf"(?:^|[;|\n,])\s*({_NUMBER})\s*[:=]", text)
    if before_first.strip():
        return None
    return dict(zip(pieces[0::2], pieces[1::2], strict=True))


def _levels_of_mapping(descriptions: Record) -> list[Level]:
    levels = []
    for name, description in descriptions.items():
        level = level_named(str(name), description)
        levels.append(level or Level(value=_to_value(name), name=str(name), description=_text_of(description)))
    if all(level.value is None for level in levels):
        return _ranked(levels)
    return levels


def _levels_of_anchors(written: list[Any]) -> list[Level]:
    """Anchors count by their values if all have a number for one, and otherwise by their names."""
    anchors = [anchor if isinstance(anchor, dict) else {"value": anchor} for anchor in written]
    levels = []
    for anchor in anchors:
        name = _text_of(anchor.get("label", anchor.get("name")))
        description = _text_of(anchor.get("description"))
        levels.append(Level(value=_to_value(_anchor_value(anchor)), name=name, description=description))
    if all(level.value is not None for level in levels):
        return levels
    named = [
        Level(value=None, name=_text_of(_anchor_value(anchor)), description=_text_of(anchor)) for anchor in anchors
    ]
    return _ranked(named)


def _anchor_value(anchor: Record) -> Any:
    for key in _ANCHOR_VALUE_KEYS:
        if key in anchor:
            return anchor[key]
    return None


def _ranked(levels: list[Level]) -> list[Level]:
    """Number named levels from 0 at the worse end. Where the names do not say which that is, they get no values."""
    if not levels or _merit(levels[0]) == _merit(levels[-1]):
        return levels
    rising = levels if _merit(levels[0]) < _merit(levels[-1]) else levels[::-1]
    return [level.model_copy(update={"value": float(place)}) for place, level in enumerate(rising)]


def _merit(level: Level) -> int:
    """1 for a name such as `excellent`, -1 for one such as `poor`, and otherwise 0."""
    name = level.name.replace("_", " ")
    return bool(_BEST.match(name)) - bool(_WORST.match(name))


def are_grades(levels: list[Level]) -> bool:
    """Whether names with numbers run from a grade such as `Poor (1)`, or from 0, up to one such as `Excellent (3)`."""
    if len({level.value for level in levels}) < max(2, len(levels)):
        return False
    worst, *_, best = in_order(levels)
    if worst.value == 0:
        return True
    return bool(_BEST.fullmatch(_bare_grade(best)) and _WORST.fullmatch(_bare_grade(worst) or worst.name))


def _bare_grade(level: Level) -> str:
    """`Exceeds` of `Exceeds expectations`, and `Does not` of `Does not meet`."""
    return re.sub(r"(?i)(?: meet| met)?(?: expectations)?$", "", level.name)


def in_order(levels: Iterable[Level]) -> tuple[Level, ...]:
    """The levels by value, and after them, by name, those without one."""
    return tuple(sorted(levels, key=lambda level: (level.value is None, level.value or 0, level.name)))


def is_binary(scoring_type: str | None) -> bool:
    return field_name(scoring_type or "") in _BINARY


def read_range(
    scoring_type: str | None, levels: list[Level], min_score: float | None, max_score: float | None
) -> tuple[float, float]:
    """The lowest and highest label: as stated, or else as the type and the levels imply."""
    low, high = _implied_range(scoring_type or "graded", levels)
    if min_score is not None:
        low = min_score
    if max_score is not None:
        high = max_score
    if low >= high:
        raise ValueError("a scale whose highest score is above its lowest")
    return low, high


def _implied_range(scoring_type: str, levels: list[Level]) -> tuple[float, float]:
    if ends := _RANGE.fullmatch(scoring_type):
        return float(ends[1]), float(ends[2])
    type_name = field_name(scoring_type)
    if type_name not in (*_BINARY, *_OPEN_TYPES):
        raise ValueError("binary, graded, ordinal, likert, continuous, or a range such as scale_0_5")
    numbers = {level.value for level in levels if level.value is not None}
    if len(numbers) < 2:
        return (1.0, 5.0) if type_name == "likert" else (0.0, 1.0)
    if min(numbers) >= 0 and max(numbers) <= 1:
        return 0.0, 1.0
    return min(numbers), max(numbers)


def _to_value(written: Any) -> float | None:
    """A number, or a word such as `yes` as one. None for anything else."""
    try:
        return values.to_number(values.BOOLEANS.get(str(written).strip().lower(), written))
    except ValueError:
        return None


def _text_of(written: Any) -> str:
    """A description on one line, also from an object that holds it."""
    if isinstance(written, dict):
        written = written.get("description", written.get("label"))
    return "" if written is None else " ".join(str(written).split())
