"""Where the marks of a chart go.

Positions are percentages of the plot, so that a chart fills any width while its text keeps its size.
"""

import math
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import NamedTuple

from evalgate.report.document import Chart, Point, figure

_MOST_ROWS = 40
_MOST_SERIES = 8
_MOST_COLUMNS = 200
_LABEL_CHARS = 14
# How many characters fit along the x axis.
_PAGE_CHARS, _PHONE_CHARS = 80, 30


class Tick(NamedTuple):
    at: float
    label: str
    on_phone: bool = True


class Mark(NamedTuple):
    """`at`, `low` and `high` are along the axis of values; `across` is along the other."""

    point: Point
    text: str
    at: float
    low: float
    high: float
    across: float


class Plot(NamedTuple):
    series: dict[str, list[Mark]]
    ticks: list[Tick]
    zero: float | None
    labels: list[Tick]
    column_width: float
    omitted: int


def plot(chart: Chart) -> Plot | None:
    """None where there is nothing to draw."""
    shown = _shown_series(chart)
    if not shown:
        return None
    is_lines = chart.kind == "lines"
    values = [value for points in shown.values() for point in points for value in _extent(point)]
    whole = all(value == int(value) for value in values)
    steps = _steps(values if is_lines else [0, *values], whole and chart.kind == "histogram")
    spec = ",.0f" if whole and chart.kind != "intervals" else ".3f"
    columns, series = _marks(shown, steps, spec, is_lines)
    return Plot(
        series=series,
        ticks=[Tick(_place(step, steps), f"{step:,.10g}") for step in steps],
        zero=_place(0, steps) if steps[0] <= 0 <= steps[-1] else None,
        labels=_column_labels(_centres(len(columns)), columns),
        column_width=round(100 / len(columns), 2),
        omitted=sum(map(len, chart.series.values())) - sum(map(len, shown.values())),
    )


def _shown_series(chart: Chart) -> dict[str, list[Point]]:
    """The first rows, or the last columns, of as many series as the kind of chart has room for."""
    shown: dict[str, list[Point]] = {}
    for name, points in chart.series.items():
        drawable = [point for point in points if _is_finite(point)]
        if drawable and len(shown) < (_MOST_SERIES if chart.kind == "lines" else 1):
            shown[name] = drawable[:_MOST_ROWS] if chart.kind in ("bars", "intervals") else drawable[-_MOST_COLUMNS:]
    return shown


def _marks(
    shown: dict[str, list[Point]], steps: list[float], spec: str, share_columns: bool
) -> tuple[list[str], dict[str, list[Mark]]]:
    """The labels of the columns, and each series' marks."""
    first = next(iter(shown.values()))
    columns = _shared_order(shown.values()) if share_columns else [point.label for point in first]
    centres = _centres(len(columns))
    centre_of = dict(zip(columns, centres, strict=True))
    series: dict[str, list[Mark]] = {name: [] for name in shown}
    for name, points in shown.items():
        for index, point in enumerate(points):
            places = [_place(value, steps) for value in _extent(point)]
            across = centre_of[point.label] if share_columns else centres[index]
            text = figure(point.value, point.interval, spec)
            series[name].append(Mark(point, text, places[0], min(places), max(places), across))
    return columns, series


def _place(value: float, steps: Sequence[float]) -> float:
    return round(100 * (value - steps[0]) / (steps[-1] - steps[0]), 2)


def _centres(columns: int) -> list[float]:
    return [round(100 * (index + 0.5) / columns, 2) for index in range(columns)]


def _column_labels(centres: Sequence[float], columns: Sequence[str]) -> list[Tick]:
    """As many as fit, evenly spaced."""
    needed = len(columns) * (1 + min(_LABEL_CHARS, max(len(label.replace("`", "")) for label in columns)))
    step = math.ceil(needed / _PAGE_CHARS)
    phone_step = step * math.ceil(needed / _PHONE_CHARS / step)
    return [Tick(centres[at], columns[at], at % phone_step == 0) for at in range(0, len(columns), step)]


def _extent(point: Point) -> tuple[float, ...]:
    return (point.value, *(point.interval or ()))


def _is_finite(point: Point) -> bool:
    return all(abs(value) < 1e300 for value in _extent(point))


def _steps(values: Sequence[float], whole: bool) -> list[float]:
    """A few round numbers, evenly spaced, that enclose the values."""
    low, high = min(values), max(values)
    span = high - low
    if span <= 1e-9 * max(1, abs(high)):
        span = abs(high) if abs(high) > 1e-9 else 1
    power = 10.0 ** math.floor(math.log10(span / 5))
    step = max(next(size * power for size in (1, 2, 5, 10) if size * power * 5 >= span * (1 - 1e-9)), whole)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [index * step for index in range(first, max(last, first + 1) + 1)]


def _shared_order(series: Iterable[Sequence[Point]]) -> list[str]:
    """The labels of all series on one axis, in an order that each agrees with, if there is one."""
    labels = [[point.label for point in points] for points in series]
    earlier: dict[str, list[str]] = {label: [] for own in labels for label in own}
    for before, after in chain.from_iterable(map(pairwise, labels)):
        earlier[after].append(before)
    try:
        return list(TopologicalSorter(earlier).static_order())
    except CycleError:
        return list(earlier)
