"""Batches in the order in which they happened: by their dates, or by the numbers in their names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from evalgate.qa.dates import read_times, to_time
from evalgate.qa.labels import Column, LabelTable
from evalgate.stats.groups import Array, group_by, means
from evalgate.text import fold, quote, quote_some

_PART = re.compile(r"\d{1,30}|[^\W\d_]+")
_ORDINAL = re.compile(r"\d+|[a-z]")
_SHORT_YEAR = re.compile(r"^\D*\d\d?\D+[23]\d$")
_YEAR = re.compile(r"(19|20)\d\d")
# NumPy's units for a day, an hour, a minute and a second.
_PERIODS = "Dhms"


def order_batches(table: LabelTable) -> Column:
    """Each row's batch, numbered in order. Timestamps alone make a batch of each day."""
    batches = table["batch_id"]
    if batches.is_empty:
        return batches if table["timestamp"].is_empty else _periods(table)
    table.require_on_all_rows("batch_id")
    places = _places(table)
    names = dict(zip(places.tolist(), batches.names, strict=True))
    return Column([names[place] for place in sorted(names)], places[batches.codes])


def _places(table: LabelTable) -> Array:
    """The place in the order of each batch name. Names such as `week 1` and `Week_01` share one."""
    dates = read_times(table, "batch_id")
    if dates is not None:
        return group_by(dates)
    names = table["batch_id"].names
    by_name = _natural_places(names)
    times = _mean_times(table, by_name)
    if times is not None:
        return group_by(times, by_name)
    if len({_words(name) for name in names}) > 1 or _may_end_in_years(names, by_name):
        remedy = "Name them alike and number them, as in `week 1` and `week 2`, or give each row a `timestamp`"
        raise table.source.error(f"the batches {quote_some(names)} have no clear order", remedy)
    return by_name


def _natural_places(names: Sequence[str]) -> Array:
    keys: list[Any] = [_natural_key(name) for name in names]
    with suppress(ValueError):
        numbers = [float(name) for name in names]
        # `1.1` and `1.10` are versions.
        if len(set(numbers)) == len(names) and np.isfinite(numbers).all():
            keys = numbers
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return np.array([places[key] for key in keys])


def _natural_key(name: str) -> tuple[tuple[str, int], ...]:
    """A name's words and numbers. A closing year goes first, so that `Q4 2026` is before `Q1 2027`."""
    parts = _PART.findall(fold(name))
    numbers = [part for part in parts if part.isdecimal()]
    if len(numbers) > 1 and _YEAR.fullmatch(numbers[-1]):
        parts.insert(0, numbers[-1])
    return tuple(("", int(part)) if part.isdecimal() else (part, 0) for part in parts)


def _words(name: str) -> tuple[str, ...]:
    """A name without its numbers and lone letters. Where names differ in this, only their meaning could order them."""
    return tuple(part for part in _PART.findall(fold(name)) if not _ORDINAL.fullmatch(part))


def _may_end_in_years(names: Sequence[str], places: Array) -> bool:
    """Whether names such as `Q4 26` and `Q1 27` have another order if their last numbers are years."""
    if not all(_SHORT_YEAR.search(name) for name in names):
        return False
    years = [name[-2:] for _, name in sorted(zip(places, names, strict=True))]
    return years != sorted(years)


def _mean_times(table: LabelTable, places: Array) -> Array | None:
    """For each batch name, the mean time of its rows, if every batch has one and they are not all the same."""
    times = read_times(table, "timestamp")
    if times is None:
        return None
    row_times, row_places = times[table["timestamp"].codes], places[table["batch_id"].codes]
    is_dated = ~np.isnan(row_times)
    mean_times = np.round(means(row_places[is_dated], row_times[is_dated], places.max() + 1))
    if np.isnan(mean_times).any() or not np.ptp(mean_times):
        return None
    return np.asarray(mean_times[places])


def _periods(table: LabelTable) -> Column:
    """A batch for each day, or for each shorter period if all the times are on one day."""
    table.require_on_all_rows("timestamp")
    names, codes = table["timestamp"]
    times = read_times(table, "timestamp")
    if times is None:
        unread = next(code for code, name in enumerate(names) if to_time(name) is None)
        remedy = "Write it as 2027-03-01 or 2027-03-01T14:30:00Z, or read names with `--map batch_id=timestamp`"
        raise table.error(f"`timestamp` is {quote(names[unread])}", remedy, codes == unread)
    for unit in _PERIODS:
        periods, places = np.unique(times.astype("datetime64[s]").astype(f"datetime64[{unit}]"), return_inverse=True)
        if len(periods) > 1:
            break
    return Column([str(period) for period in periods], places[codes])
