"""Values as people type them. Each function raises ValueError with what it expected."""

import json
import math
import re
from datetime import date, datetime
from typing import Any

from evalgate.text import fold

BLANKS = frozenset({"", "null", "none", "na", "n/a", "#n/a", "-", "–", "—"})
BOOLEANS = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "pass", "passed", "wahr", "vrai"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "0.0", "fail", "failed", "falsch", "faux"), False
)
_NO_ERROR = BLANKS | {"false", "no", "0", "0.0", "nan", "{}", "[]", "nil", "ok", "success", "no error", "no errors"}
_NAMED_MONTH_DATES = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d %b %y", "%Y %m %d")


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in BLANKS)


def to_text(value: Any) -> str:
    """Numbers become their digits, so that `7`, `7.0` and `"7"` are one id."""
    if isinstance(value, str):
        return value
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    if isinstance(value, int | float) and value == value:
        return json.dumps(value)
    raise ValueError("text")


def to_number(value: Any) -> float:
    """A finite number, also with a decimal comma, thousands marks or a percent sign."""
    scale = 1
    if isinstance(value, str):
        value = fold(value).strip().replace("−", "-")
        if value.endswith("%"):
            value, scale = value[:-1].rstrip(), 100
        if "," in value or " " in value:
            if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", value):
                raise ValueError("a number without a comma, which here could mark thousands or decimals")
            if grouped := re.fullmatch(r"[-+]?[1-9]\d{0,2}([,. ])\d{3}(\1\d{3})*((?!\1)[,.]\d+)?", value):
                value = value.replace(grouped[1], "")
            value = value.replace(",", ".")
        value = {"true": 1, "false": 0}.get(value, value)
    try:
        number = float(value) / scale
    except (TypeError, ValueError, OverflowError):
        raise ValueError("a number") from None
    if not math.isfinite(number):
        raise ValueError("a finite number")
    return number


def to_integer(value: Any) -> int:
    if not (number := to_number(value)).is_integer():
        raise ValueError("a whole number")
    return int(number)


def to_boolean(value: Any) -> bool:
    if (answer := BOOLEANS.get(str(value).strip().lower())) is None:
        raise ValueError("true or false")
    return answer


def to_texts(value: Any) -> list[str]:
    """A list, a JSON array in a cell, or text separated by commas, semicolons or bars."""
    if isinstance(value, str):
        value = to_json(value) if value.lstrip().startswith("[") else re.split(r"[,;|\n]", value)
    return [
        text for member in (value if isinstance(value, list | tuple) else [value]) if (text := to_text(member).strip())
    ]


def to_error(value: Any) -> str | None:
    """Harnesses and spreadsheets have many ways to write that there was no error, and some write one as an object."""
    if not value or str(value).strip().lower() in _NO_ERROR:
        return None
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def to_json(value: Any) -> Any:
    """A list or object, which a table holds as JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("a JSON list or object") from None


def to_date(value: Any) -> date:
    """A date in any spelling that can be read only one way."""
    text = str(value).strip()
    if numeric := re.fullmatch(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4})", text):
        first, second = int(numeric[1]), int(numeric[3])
        if numeric[2] != "." and first != second and max(first, second) <= 12:
            raise ValueError("a date as YYYY-MM-DD, since day and month could be either way round")
        text = f"{numeric[4]} {first} {second}" if second > 12 else f"{numeric[4]} {second} {first}"
    try:
        return datetime.fromisoformat(text).date()
    except ValueError:
        spaced = " ".join(re.split(r"[\s,./-]+", text))
    for spelling in _NAMED_MONTH_DATES:
        try:
            return datetime.strptime(spaced, spelling).date()
        except ValueError:
            continue
    raise ValueError("a date as YYYY-MM-DD")
