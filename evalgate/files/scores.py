"""The values of a result as people write them. Each function raises ValueError with what it expected."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evalgate.files import values
from evalgate.files.names import field_name

Scale = tuple[float, float]

# A cosine can be this far outside its range, as a share of the range.
_ROUNDING = 0.01
_PASSES = ("correct", "success", "successful", "succeeded", "ok", "resolved", "solved", "✅", "✓", "✔")
_FAILURES = ("incorrect", "wrong", "failure", "unresolved", "unsolved", "error", "errored", "timeout", "❌", "✗", "✘")
_WORDS: dict[str, float | None] = {
    **{word: float(holds) for word, holds in values.BOOLEANS.items() if word.isalpha()},
    **dict.fromkeys(_PASSES, 1.0),
    **dict.fromkeys(_FAILURES, 0.0),
    **dict.fromkeys(("partial", "partially_correct"), 0.5),
    **dict.fromkeys(("nan", "skip", "skipped"), None),
}
_NUMBER = r"-?\d+(?:\.\d+)?"
_OUT_OF = re.compile(r"(\d+(?:\.\d+)?) ?/ ?([1-9]\d*)")
_SCALE = re.compile(rf"\[?({_NUMBER}) ?(?:,|:|-|\.\.|to) ?({_NUMBER})\]?")


@dataclass(frozen=True)
class ReadBy:
    """In a field's `Annotated`: what converts a written value, in place of the converter for its type."""

    convert: Callable[[Any], Any]


def is_missing(value: Any) -> bool:
    """A blank, or the NaN that pandas and Python write for one."""
    return values.is_blank(value) or value != value or (isinstance(value, str) and value.lower() == "nan")


def on_scale(value: Any, scale: Scale | None = None) -> float | None:
    """A number as a share of its scale, which it may exceed. A verdict, `85%` and `4/5` bring their own scale."""
    if is_missing(value):
        return None
    low, high = scale or (0, 1)
    if isinstance(value, bool):
        return float(value)
    if isinstance(value, str) and not value[-1].isdigit():
        if (word := field_name(value)) in _WORDS:
            return _WORDS[word]
        if value.rstrip().endswith("%"):
            low, high = 0, 1
    if isinstance(value, str) and "/" in value and (parts := _OUT_OF.fullmatch(value.strip())):
        value, low, high = parts[1], 0, float(parts[2])
    share = (values.to_number(value) - low) / (high - low)
    if -_ROUNDING <= share <= 1 + _ROUNDING:
        return min(max(share, 0.0), 1.0)
    return share


def _plain_number(value: Any) -> float:
    """NaN for anything else. Nearly every cell is one, and needs none of the slower readings."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def to_score(value: Any) -> float | None:
    if 0 <= (number := _plain_number(value)) <= 1:
        return number
    score = on_scale(value)
    if score is not None and not 0 <= score <= 1:
        raise ValueError("a number from 0 to 1, or give the range of the scores with `--scale LOW,HIGH`")
    return score


def to_verdict(value: Any) -> bool | None:
    if is_missing(value):
        return None
    if (word := field_name(str(value))) not in _WORDS:
        return values.to_boolean(value)
    return None if _WORDS[word] is None else _WORDS[word] == 1


def to_criteria(written: Any) -> dict[str, float | None] | None:
    """Scores by name. A text or a list under this name says what was asked for, and is no score."""
    with suppress(ValueError):
        written = values.to_json(written)
    if not isinstance(written, dict):
        return None
    criteria = {name: value for name, value in written.items() if not isinstance(value, dict | list)}
    for name, value in criteria.items():
        # What is no score is left for the model, whose error names it.
        with suppress(ValueError):
            criteria[name] = on_scale(value)
    return criteria


def to_amount(value: Any) -> float | None:
    """A cost, also with its currency's sign, or a time, also in `s` or `ms`. An object is another tool's field."""
    if math.isfinite(number := _plain_number(value)):
        return number
    if is_missing(value) or isinstance(value, dict | list):
        return None
    if not isinstance(value, str):
        return values.to_number(value)
    text = value.strip("$€£¥ ")
    if text.endswith("ms"):
        return values.to_number(text[:-2]) / 1000
    return values.to_number(text.removesuffix("s"))


def to_scale(written: Any) -> Scale:
    """`1,5`, `1-5` or a list of the two ends."""
    if isinstance(written, str) and (ends := _SCALE.fullmatch(written.strip())):
        written = [float(ends[1]), float(ends[2])]
    if isinstance(written, list | tuple) and len(written) == 2 and all(type(end) in (int, float) for end in written):
        low, high = map(values.to_number, written)
        if low < high:
            return low, high
    raise ValueError("the lowest score and then the highest, such as [1, 5]")
