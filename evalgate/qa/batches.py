"""Batch names and dates, as people type them, in the order in which they happened."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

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
_YEAR = re.compile(r"(19|20)\d\d")
_YEAR_PARTS = frozenset(("q", "h", "w", "wk", "kw", "week"))


class _NameKey(NamedTuple):
    stage: int
    year: int
    month: int
    parts: tuple[tuple[str, int], ...]  # each a word or a number
    stage_words: tuple[str, ...]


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
    # In `Jan-24` and `Q1 24` the number is a year; in `Jan 24` it is a day.
    short_years = all(re.fullmatch(r"(?i)([a-z]{3,9}\s*[-']|[qh]\d\W*)2\d", name) for name in names)
    keys = [_name_key(own, start, short_years) for own in tokens]
    if len({tuple(word for word, _ in key.parts if word) for key in keys if not key.stage}) <= 1:
        return keys, True
    # `wk 2` belongs between `week 1` and `week 3`, if the numbers alone tell all batches apart.
    by_number = [key._replace(parts=tuple(part for part in key.parts if not part[0])) for key in keys]
    return by_number if len(set(by_number)) == len(set(keys)) else keys, False


def _name_key(tokens: list[str], first_month: int, short_year: bool) -> _NameKey:
    month = next((token for token in tokens if token in _MONTH_NUMBERS), None)
    year = None
    if month or _YEAR_PARTS.intersection(tokens) or (len(tokens) == 2 and tokens[0].isdecimal()):
        year = tokens[-1] if short_year else next((token for token in tokens if _YEAR.fullmatch(token)), None)
    rest = [token for token in tokens if token not in _STAGES]
    for taken in filter(None, (year, month)):
        rest.remove(taken)
    numbers = [int(token) if token.isdecimal() else _COUNTED.get(token) for token in rest]
    stages = tuple(token for token in tokens if token in _STAGES)
    return _NameKey(
        stage=min(map(_STAGES.__getitem__, stages), default=0),
        year=int(year or 0),
        month=(_MONTH_NUMBERS[month] - (1 if year else first_month)) % 12 if month else 0,
        parts=tuple(
            (token, 0) if number is None else ("", number) for token, number in zip(rest, numbers, strict=True)
        ),
        stage_words=stages,
    )
