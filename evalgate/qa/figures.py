"""How QA results hold statistics: a plain number under its name, with its interval or the reason it is null beside."""

import math
from typing import SupportsFloat

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from evalgate.model.result import OwnText
from evalgate.stats.estimate import Estimate, Interval
from evalgate.validation import Model


def rounded(value: SupportsFloat) -> float:
    """Without the last bits of floating point, which differ between processors, and without the sign of -0.0."""
    return round(float(value), 9) + 0.0


def figure_of(value: SupportsFloat) -> float | None:
    """A statistic as a result holds it: rounded, or None if it is undefined."""
    return rounded(value) if math.isfinite(value) else None


class Figures(Model):
    """Under the name of each statistic, `intervals` has its 95% interval and `undefined` the reason that it is null."""

    intervals: dict[OwnText, Interval] = Field(default_factory=dict)
    undefined: dict[OwnText, OwnText] = Field(default_factory=dict)

    def record(self, name: str, value: float, why_undefined: str, interval: Interval | None = None) -> None:
        """Set a statistic. The reason is kept if it is NaN."""
        setattr(self, name, figure_of(value))
        if not math.isfinite(value):
            self.undefined[name] = why_undefined
        elif interval:
            self.intervals[name] = rounded(interval[0]), rounded(interval[1])

    def record_estimate(self, name: str, estimate: Estimate, why_undefined: str = "", low: float = -1) -> None:
        """Set a statistic that lies between `low` and 1, with its interval."""
        self.record(name, estimate.value, why_undefined, estimate.interval(low))

    def mark_undefined(self, reason: str, *names: str) -> None:
        self.undefined.update(dict.fromkeys(names, reason))

    @model_serializer(mode="wrap")
    def _statistics_first(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # With a return type, pydantic would take that for the model's whole schema.
        written = serialize(self)
        for name in Figures.model_fields:
            if name in written:
                written[name] = written.pop(name)
        return written
