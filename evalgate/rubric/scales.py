"""A criterion's scale, from the many ways of writing one. Each function raises ValueError with what it expected."""

import re
from typing import Any

from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.rubric.model import Level

_BINARY = ("binary", "pass_fail", "pass/fail", "yes_no", "yes/no", "boolean", "bool")
_OPEN_TYPES = ("graded", "ordinal", "likert", "continuous")
_BEST = re.compile(
    r"(?i)(?:very )?(?:excellent|outstanding|exemplary|best|great|good|high|strong|correct|complete|full|always"
    r"|met|meets|exceeds|(?:strongly )?agree|fully|pass|passed|yes|true)\b"
)
_WORST = re.compile(
    r"(?i)(?:very )?(?:poor|bad|worst|low|weak|wrong|in(?:correct|complete|adequate)|un(?:met|acceptable)|missing"
    r"|absent|never|none|not|no|does not|(?:strongly )?disagree|fail|fails|failed|false)\b"
)
_ANCHOR_KEYS = ("value", "score", "points", "level", "label", "name")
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
    return Level(
        value=float(found["value"] or found["value_last"]), name=word.strip(), description=_described(description)
    )


def read_levels(given: Any) -> list[Level]:
    """From a mapping of values to descriptions, a list of anchors, or `0: poor; 1: good` in a cell."""
    if isinstance(given, str) and given.lstrip().startswith(("[", "{")):
        given = values.to_json(given)
    elif isinstance(given, str):
        pieces = re.split(rf"(?:^|[;|\n,])\s*({_NUMBER})\s*[:=]", given)
        given = None if pieces[0].strip() else dict(zip(pieces[1::2], pieces[2::2], strict=True))
    if isinstance(given, dict):
        levels = [
            level_named(str(name), text) or Level(value=_value(name), name=str(name), description=_described(text))
            for name, text in given.items()
        ]
        return levels if any(level.value is not None for level in levels) else _ranked(levels)
    if not isinstance(given, list):
        raise ValueError('levels as {"0": "what earns 0", "1": "what earns 1"}')
    anchors = [anchor if isinstance(anchor, dict) else {"value": anchor} for anchor in given]
    written = [next((anchor[key] for key in _ANCHOR_KEYS if key in anchor), None) for anchor in anchors]
    pairs = list(zip(written, anchors, strict=True))
    if any(_value(value) is None for value in written):
        return _ranked(
            [Level(value=None, name=_described(value), description=_described(anchor)) for value, anchor in pairs]
        )
    return [
        Level(
            value=_value(value),
            name=_described(anchor.get("label", anchor.get("name"))),
            description=_described(anchor.get("description")),
        )
        for value, anchor in pairs
    ]


def _ranked(levels: list[Level]) -> list[Level]:
    """Named levels count from 0 at the worse end. Where the names do not say which that is, they get no values."""
    names = [level.name.replace("_", " ") for level in levels]
    merits = [bool(_BEST.match(name)) - bool(_WORST.match(name)) for name in names]
    if not merits or merits[0] == merits[-1]:
        return levels
    rising = levels if merits[0] < merits[-1] else levels[::-1]
    return [level.model_copy(update={"value": float(place)}) for place, level in enumerate(rising)]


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


def _value(written: Any) -> float | None:
    try:
        return values.to_number(values.BOOLEANS.get(str(written).strip().lower(), written))
    except ValueError:
        return None


def _described(text: Any) -> str:
    if isinstance(text, dict):
        text = text.get("description", text.get("label"))
    return "" if text is None else " ".join(str(text).split())
