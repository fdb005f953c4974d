"""Batch names and dates, as people type them, in the order in which they happened."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from evalgate.files import values
from evalgate.qa.labels import Column, Labels
from evalgate.stats.groups import Array, group_by, means
from evalgate.text import fold, quote

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:end]: month for month, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, 9)}
_SEQUENCES = (
    "one two three four five six seven eight nine ten eleven twelve",
    "first second third fourth fifth sixth seventh eighth ninth tenth",
    "monday tuesday wednesday thursday friday saturday sunday",
    "mon tue wed thu fri sat sun",
)
_COUNTED = {word: place for sequence in _SEQUENCES for place, word in enumerate(sequence.split(), 1)}
_EARLY = dict.fromkeys(("baseline", "pilot", "calibration", "initial", "before", "pre", "previous", "old", "early"), -1)
_STAGES = _EARLY | dict.fromkeys(("current", "after", "post", "final", "last", "latest", "new", "late"), 1)
_CLOCK = re.compile(r"(?i),?\s+(\d{1,2}):(\d\d)(?::(\d\d))?(?:\.\d+)?\s*([ap]m)?(?:\s*(?:utc|gmt|z))?$")
_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d\d)")


def order_batches(labels: Labels) -> tuple[Column, bool]:
    """Each row's batch, numbered in order, and whether that order is more than alphabetical.

    Named batches follow their rows' timestamps where all have some. Timestamps alone make a batch of each day.
    """
    named, stamps = labels["batch_id"], labels["timestamp"]
    if named.names == [None]:
        return _by_period(labels) if stamps.names != [None] else named, True
    labels.require("batch_id")
    times = moments(labels, "batch_id")
    keys, certain = _name_keys(named.names) if times is None else (times.tolist(), True)
    place = {key: index for index, key in enumerate(sorted(set(keys)))}
    order = np.array([place[key] for key in keys])
    if times is None and stamps.names != [None] and (stamped := moments(labels, "timestamp")) is not None:
        dated = ~np.isnan(stamped[stamps.codes])
        middles = means(order[named.codes][dated], stamped[stamps.codes][dated], len(place))
        if not np.isnan(middles).any() and len(set(np.round(middles))) > 1:
            order, certain = group_by(np.round(middles[order]), order), True
    shown = dict(zip(order.tolist(), named.names, strict=True))
    return Column([shown[index] for index in range(len(shown))], order[named.codes]), certain


def _by_period(labels: Labels) -> Column:
    labels.require("timestamp")
    stamps = labels["timestamp"]
    if (times := moments(labels, "timestamp")) is None:
        row = next(row for row in np.argsort(labels.lines) if _moment(stamps.of(row), True) is None)
        remedy = "Write it as 2027-03-01 or 2027-03-01T14:30:00Z, or read names with `--map batch_id=timestamp`"
        raise labels.source.error(f"`timestamp` is {quote(stamps.of(row))}", remedy, int(labels.lines[row]))
    for unit in "Dhms":
        periods, codes = np.unique(times.astype("datetime64[s]").astype(f"datetime64[{unit}]"), return_inverse=True)
        if len(periods) > 1:
            break
    return Column([str(period) for period in periods], codes[stamps.codes])


def moments(labels: Labels, field: str) -> Array | None:
    """Seconds for each of a column's values, if all are times. The whole column settles whether days come first."""
    names = labels[field].names
    readings = []
    for day_first in (True, False) if any(_NUMERIC_DATE.match(name or "") for name in names) else (True,):
        found = [np.nan if name is None else _moment(name, day_first, field == "timestamp") for name in names]
        if None not in found:
            readings.append(np.array(found))
    if len(readings) == 2 and (np.argsort(readings[0], stable=True) != np.argsort(readings[1], stable=True)).any():
        row = next(row for row in np.argsort(labels.lines) if _NUMERIC_DATE.match(labels[field].of(row) or ""))
        cause = f"the order of dates such as {quote(labels[field].of(row))} depends on whether day or month is first"
        raise labels.source.error(cause, "Write them as YYYY-MM-DD", int(labels.lines[row]))
    return readings[0] if readings else None


def _moment(text: str, day_first: bool, numbers_too: bool = True) -> float | None:
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d+(\.\d+)?", text) and len(text) != len("20270301"):
            return _from_number(float(text)) if numbers_too else None
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        since_midnight = timedelta()
        if clock := _CLOCK.search(text):
            hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
            since_midnight = timedelta(hours=hour, minutes=int(clock[2]), seconds=int(clock[3] or 0))
            text = text[: clock.start()]
        if parts := _NUMERIC_DATE.fullmatch(text):
            day, month = (parts[1], parts[3]) if day_first or parts[2] == "." else (parts[3], parts[1])
            text = f"{parts[4] if len(parts[4]) == 4 else '20' + parts[4]} {month} {day}"
        return calendar.timegm(values.to_date(text).timetuple()) + since_midnight.total_seconds()
    return None


def _from_number(number: float) -> float | None:
    """A spreadsheet's day number, or Unix time in seconds or a thousandth or millionth of them."""
    if 30_000 < number < 80_000:
        return (number - 25_569) * 86_400
    return next((number / unit for unit in (1, 1e3, 1e6, 1e9) if 1e8 < number / unit < 1e10), None)


def _name_keys(names: Sequence[str]) -> tuple[list[Any], bool]:
    with suppress(ValueError):
        numbers = [float(name) for name in names]
        if len(set(numbers)) == len(names) and np.isfinite(numbers).all():
            return numbers, True
    tokens = [re.findall(r"\d{1,30}|[^\W\d_]+", fold(re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", name))) for name in names]
    months = sorted({_MONTH_NUMBERS[token] for own in tokens for token in own if token in _MONTH_NUMBERS})
    # Without years, November to February runs over the new year: start after the longest gap.
    gaps = [(month - months[index - 1]) % 12 for index, month in enumerate(months)]
    start = months[gaps.index(max(gaps))] if months else 1
    # In `Jan-24, Feb-24` and `Q4 23, Q1 24` the number is a year; in `Jan 24, Feb 3` it is a day.
    short_years = all(re.fullmatch(r"(?i)([a-z]{3,9}|[qh]\d)\W*2\d", name) for name in names)
    keys = []
    for own in tokens:
        year = next((token for token in own if re.fullmatch(r"(19|20)\d\d", token)), None)
        month = next((token for token in own if token in _MONTH_NUMBERS), None)
        in_calendar = month or len(own) == 2 and own[0].isdigit() or {"q", "h", "w", "wk", "week", "kw"} & {*own}  # noqa: RUF021
        year = (own[-1] if short_years else year) if in_calendar else None
        rest = [token for token in own if token not in _STAGES]
        for taken in filter(None, (year, month)):
            rest.remove(taken)
        parts = [
            ("", int(token)) if token.isdecimal() else ("", _COUNTED[token]) if token in _COUNTED else (token, 0)
            for token in rest
        ]
        place = (_MONTH_NUMBERS[month] - (1 if year else start)) % 12 if month else 0
        stage = min((_STAGES[token] for token in own if token in _STAGES), default=0)
        keys.append((stage, int(year or 0), place, tuple(parts), tuple(token for token in own if token in _STAGES)))
    stems = {tuple(word for word, _ in key[3] if word) for key in keys if key[0] == 0}
    if all(any(not word for word, _ in key[3]) for key in keys) and len(stems) > 1:
        # `wk 2` belongs between `week 1` and `week 3`, if the numbers alone tell all batches apart.
        by_number = [(*key[:3], tuple(number for word, number in key[3] if not word)) for key in keys]
        if len(set(by_number)) == len(set(keys)):
            return by_number, False
    return keys, len(stems) <= 1
