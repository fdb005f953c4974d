"""A criterion's scale, from the many ways of writing one. Each function raises ValueError with what it expected."""

import re
from typing import Any

from evalgate.files import values
from evalgate.files.records import field_name
from evalgate.rubric.model import Level

_BINARY = ("binary", "pass_fail", "pass/fail", "yes_no", "yes/no", "boolean", "bool")
_OPEN_TYPES = ("graded", "ordinal", "likert", "continuous")
_BEST = ("excellent", "outstanding", "best", "good", "correct", "complete", "met", "strongly agree")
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
    if not (found := _LEVEL_NAME.fullmatch(name.strip())):
        return None
    word = found["name"] or found["name_first"] or ""
    return Level(float(found["value"] or found["value_last"]), word.strip(), _described(description))


def read_levels(given: Any) -> list[Level]:
    """From a mapping of values to descriptions, a list of anchors, or `0: poor; 1: good` in a cell."""
    if isinstance(given, str) and given.lstrip().startswith(("[", "{")):
        given = values.to_json(given)
    elif isinstance(given, str):
        pieces = re.split(rf"(?:^|[;|\n,])\s*({_NUMBER})\s*[:=]", given)
        given = None if pieces[0].strip() else dict(zip(pieces[1::2], pieces[2::2], strict=True))
    if isinstance(given, dict):
        return [
            level_named(str(name), text) or Level(_value(name), str(name), _described(text))
            for name, text in given.items()
        ]
    if not isinstance(given, list):
        raise ValueError('levels as {"0": "what earns 0", "1": "what earns 1"}')
    anchors = [anchor if isinstance(anchor, dict) else {"value": anchor} for anchor in given]
    written = [anchor.get("value", anchor.get("score", anchor.get("label"))) for anchor in anchors]
    numbers = [_value(value) for value in written]
    if named := None in numbers:
        # Names give no order. They are taken as lowest first, unless the first is plainly the best.
        step = -1 if _is_true(written[0]) or str(written[0]).lower() in _BEST else 1
        anchors, written = anchors[::step], written[::step]
    return [
        Level(
            float(position) if named else number,
            _described(value if named else anchor.get("label")),
            _described(anchor.get("description") or (anchor.get("label") if named else "")),
        )
        for position, (anchor, value, number) in enumerate(zip(anchors, written, numbers, strict=True))
    ]


def is_binary(scoring_type: str | None) -> bool:
    return field_name(scoring_type or "") in _BINARY


def _declared_range(scoring_type: str | None) -> tuple[float, float] | None:
    """The ends that a type such as `scale_0_5` or `1-5` names."""
    found = _RANGE.fullmatch((scoring_type or "").strip().lower())
    return (float(found[1]), float(found[2])) if found else None


def read_range(
    scoring_type: str | None, levels: list[Level], least: float | None, most: float | None
) -> tuple[float, float]:
    """The lowest and highest label: as stated, or else as the levels imply, or else 0 and 1."""
    kind = field_name(scoring_type or "graded")
    numbers = {level.value for level in levels if level.value is not None}
    if declared := _declared_range(scoring_type):
        low, high = declared
    elif kind not in (*_BINARY, *_OPEN_TYPES):
        raise ValueError("binary, graded, ordinal, likert, continuous, or a range such as scale_0_5")
    elif len(numbers) > 1 and not all(0 <= number <= 1 for number in numbers):
        low, high = min(numbers), max(numbers)
    else:
        low, high = (1.0, 5.0) if kind == "likert" and len(numbers) < 2 else (0.0, 1.0)
    low, high = low if least is None else least, high if most is None else most
    if low >= high:
        raise ValueError("a scale whose highest score is above its lowest")
    return low, high


def _is_true(written: Any) -> bool:
    return str(written).isalpha() and _value(written) == 1


def _value(written: Any) -> float | None:
    try:
        return values.to_number(values.BOOLEANS.get(str(written).strip().lower(), written))
    except ValueError:
        return None


def _described(text: Any) -> str:
    if isinstance(text, dict):
        text = text.get("description", text.get("label"))
    return "" if text is None else " ".join(str(text).split())
