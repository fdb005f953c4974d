"""How QA results hold statistics: a plain number under its name, with its interval or the reason it is null beside."""

import math
from typing import Any

import msgspec

from evalgate.stats.estimate import Estimate, Interval


def number(value: Any) -> float | None:
    """Rounded, so that the last bits of floating point, which differ between processors, do not show."""
    return round(float(value), 9) + 0.0 if math.isfinite(value) else None


class Figures(msgspec.Struct, kw_only=True):
    intervals: dict[str, Interval] = {}  # 95%
    undefined: dict[str, str] = {}

    def put(self, name: str, value: float, reason: str, interval: Interval | None = None) -> None:
        """Set a field; the reason is kept if the value is NaN."""
        setattr(self, name, number(value))
        if not math.isfinite(value):
            self.undefined[name] = reason
        elif interval:
            self.intervals[name] = (round(float(interval[0]), 9) + 0.0, round(float(interval[1]), 9) + 0.0)

    def estimate(self, name: str, found: Estimate, reason: str, low: float = -1) -> None:
        self.put(name, found.value, reason, found.interval(low))

    def lacks(self, reason: str, *names: str) -> None:
        self.undefined.update(dict.fromkeys(names, reason))
