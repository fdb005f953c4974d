"""The times in a column of labels, as people and programs write them."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from evalgate.files.values import to_date
from evalgate.qa.labels import LabelTable
from evalgate.stats.groups import Array
from evalgate.text import quote

_CLOCK = re.compile(r"(?i),?\s+(\d{1,2}):(\d\d)(?::(\d\d))?(?:\.\d+)?\s*([ap]m)?(?:\s*(?:utc|gmt|z))?$")
_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d\d)")
_MONTH_AND_YEAR = re.compile(r"[A-Za-z]{3,9}\W+\d{4}")
# Eight digits are a date, such as 20270301.
_NUMBER = re.compile(r"(?!\d{8}$)\d+(\.\d+)?")
_SPREADSHEET_DAY_OF_1970 = 25_569
_SECONDS_A_DAY = 86_400


def read_times(table: LabelTable, field: str) -> Array | None:
    """Unix time for each of a column's names, NaN for a blank. None unless all the others are times.

    The whole column settles whether days or months come first.
    """
    names, codes = table[field]
    # A batch's number is no time.
    if field != "timestamp" and any(_NUMBER.fullmatch(name or "") for name in names):
        return None
    numeric_dates = [code for code, name in enumerate(names) if _NUMERIC_DATE.match(name or "")]
    day_first = _times(names, day_first=True)
    month_first = _times(names, day_first=False) if numeric_dates else None
    if day_first is None:
        return month_first
    if month_first is not None and (np.argsort(day_first, stable=True) != np.argsort(month_first, stable=True)).any():
        example = numeric_dates[0]
        cause = f"the order of dates such as {quote(names[example])} depends on whether day or month is first"
        raise table.error(cause, "Write them as YYYY-MM-DD", codes == example)
    return day_first


def _times(names: list[str | None], day_first: bool) -> Array | None:
    times = []
    for name in names:
        time = np.nan if name is None else to_time(name, day_first)
        if time is None:
            return None
        times.append(time)
    return np.array(times)


def to_time(text: str, day_first: bool = True) -> float | None:
    """Unix time, or None if the text is no time. One without a zone is in UTC."""
    if _NUMBER.fullmatch(text):
        return _time_of_number(float(text))
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    date_text, seconds = _without_clock(text)
    with suppress(ValueError, OverflowError):
        day = to_date(_unambiguous(date_text, day_first))
        return calendar.timegm(day.timetuple()) + seconds
    return None


def _time_of_number(number: float) -> float | None:
    """A spreadsheet's day number, or Unix time in seconds, milliseconds, microseconds or nanoseconds."""
    if 30_000 < number < 80_000:
        return (number - _SPREADSHEET_DAY_OF_1970) * _SECONDS_A_DAY
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 < number / per_second < 1e10:
            return number / per_second
    return None


def _without_clock(text: str) -> tuple[str, int]:
    """The text before a time of day such as `1:05 PM`, and the seconds since midnight."""
    clock = _CLOCK.search(text)
    if clock is None:
        return text, 0
    hour, minute, second, half_of_day = int(clock[1]), int(clock[2]), int(clock[3] or 0), clock[4]
    if half_of_day:
        hour = hour % 12 + (12 if half_of_day.lower() == "pm" else 0)
    return text[: clock.start()], 3600 * hour + 60 * minute + second


def _unambiguous(text: str, day_first: bool) -> str:
    """A date in a form that `to_date` reads."""
    if _MONTH_AND_YEAR.fullmatch(text):
        return f"1 {text}"
    parts = _NUMERIC_DATE.fullmatch(text)
    if parts is None:
        return text
    day, separator, month, year = parts.groups()
    if not day_first and separator != ".":
        day, month = month, day
    century = "20" if len(year) == 2 else ""
    return f"{century}{year} {month} {day}"
