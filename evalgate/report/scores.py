"""What the views of scores share."""

from collections import Counter
from collections.abc import Iterable

from evalgate.report.document import Chart, Point

RESULTS = {True: "pass", False: "fail", None: "unscored"}

_BINS = 10


def distribution(scores: Iterable[float]) -> Chart:
    """A histogram of scores from 0 to 1."""
    counts = Counter(min(int(score * _BINS + 1e-9), _BINS - 1) for score in scores)
    points = [Point(f"{index / _BINS:g}–{(index + 1) / _BINS:g}", counts[index]) for index in range(_BINS)]
    return Chart("histogram", "Score distribution", {"outputs": points})
