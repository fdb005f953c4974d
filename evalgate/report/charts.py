"""Where the marks of a chart go.

Positions are percentages of the plot, so that a chart fills any width while its text keeps its size.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from evalgate.report.document import Chart, Point, figure

_MOST_ROWS = 40
_MOST_SERIES = 8
_MOST_COLUMNS = 200
_MOST_COLUMN_LABELS = 6


class Tick(NamedTuple):
    at: float
    label: str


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
    in_rows = chart.kind in ("bars", "intervals")
    drawable = {name: [point for point in points if _is_finite(point)] for name, points in chart.series.items()}
    named = [(name, points) for name, points in drawable.items() if points][:_MOST_SERIES]
    shown = {name: points[:_MOST_ROWS] if in_rows else points[-_MOST_COLUMNS:] for name, points in named}
    if not shown:
        return None
    values = [value for points in shown.values() for point in points for value in _extent(point)]
    whole = all(value == int(value) for value in values)
    steps = _steps(values if chart.kind == "lines" else [0, *values], whole and chart.kind == "histogram")
    spec = ",.0f" if whole and chart.kind != "intervals" else ".3f"

    def place(value: float) -> float:
        return round(100 * (value - steps[0]) / (steps[-1] - steps[0]), 2)

    lines = chart.kind == "lines"
    columns = _shared_order(shown.values()) if lines else [point.label for point in next(iter(shown.values()))]
    centres = [round(100 * (index + 0.5) / len(columns), 2) for index in range(len(columns))]
    centre_of = dict(zip(columns, centres, strict=True))

    def mark(index: int, point: Point) -> Mark:
        places = [place(value) for value in _extent(point)]
        text = figure(point.value, point.interval, spec)
        return Mark(
            point, text, places[0], min(places), max(places), centre_of[point.label] if lines else centres[index]
        )

    return Plot(
        series={name: [mark(*numbered) for numbered in enumerate(points)] for name, points in shown.items()},
        ticks=[Tick(place(step), f"{step:,.10g}") for step in steps],
        zero=place(0) if steps[0] <= 0 <= steps[-1] else None,
        labels=list(map(Tick, centres, columns))[:: math.ceil(len(columns) / _MOST_COLUMN_LABELS)],
        column_width=round(100 / len(columns), 2),
        omitted=sum(map(len, chart.series.values())) - sum(map(len, shown.values())),
    )


def _extent(point: Point) -> tuple[float, ...]:
    return (point.value, *(point.interval or ()))


def _is_finite(point: Point) -> bool:
    return all(abs(value) < 1e300 for value in _extent(point))


def _steps(values: Sequence[float], whole: bool) -> list[float]:
    """A few round numbers, evenly spaced, that enclose the values."""
    low, high = min(values), max(values)
    span = high - low if high - low > 1e-9 * max(1, abs(high)) else max(1, abs(high))
    power = 10.0 ** math.floor(math.log10(span / 5))
    step = max(next(size * power for size in (1, 2, 5, 10) if size * power * 5 >= span * (1 - 1e-9)), whole)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [index * step for index in range(first, max(last, first + 1) + 1)]


def _shared_order(series: Iterable[Sequence[Point]]) -> list[str]:
    """The labels of all series on one axis. A label that others lack goes before the one that follows it."""
    order: list[str] = []
    for points in sorted(series, key=len, reverse=True):
        for following, label in pairwise([None, *(point.label for point in reversed(points))]):
            if label is not None and label not in order:
                order.insert(len(order) if following is None else order.index(following), label)
    return order
