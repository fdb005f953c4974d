"""One judge's scores and their gold as classes that can be equal or not, such as pass and fail."""

from typing import NamedTuple

import numpy as np

from evalgate.model.row import PASS_THRESHOLD
from evalgate.qa.labels import Scale
from evalgate.stats.groups import Array

_MOST_CLASSES = 11
_PASS_OR_FAIL = [0.0, 1.0]


class Classes(NamedTuple):
    values: list[float]
    pass_threshold: float | None = None
    why_none: str = "the scores are continuous or not on gold's scale; set `--pass-threshold`"


def to_classes(scores: Array, gold: Array, scale: Scale, threshold: float | None) -> tuple[Classes, Array, Array]:
    """The classes, and that of each score and each gold label. NaN stays NaN."""
    called, true = set(_distinct(scores)), set(_distinct(gold))
    values = sorted(called | true)
    if scale.labels:
        return Classes(values), scores, gold
    if threshold is None:
        if called | true <= {0, 1}:
            return Classes(_PASS_OR_FAIL), scores, gold
        in_steps = len(values) <= _MOST_CLASSES and all((4 * value).is_integer() for value in values)
        # Fractions pass at the gate's own threshold, unless judge and gold use the same few steps.
        if values[0] >= 0 and values[-1] <= 1 and (true <= {0, 1} or not in_steps):
            threshold = PASS_THRESHOLD
        else:
            other_scale = true and true <= {0, 1} and max(called, default=0) > 2
            return Classes(values if in_steps and not other_scale else []), scores, gold
    elif true == {1} and threshold > 1:
        reason = "every gold label is 1, which may be a pass or the bottom of the scale"
        return Classes([], why_none=reason), scores, gold
    elif true - {0, 1} and not values[0] < threshold <= values[-1]:
        reason = f"every score and gold label is on one side of the pass threshold {threshold:g}"
        return Classes([], why_none=reason), scores, gold
    return Classes(_PASS_OR_FAIL, threshold), _cut(scores, threshold), _cut(gold, threshold)


def _distinct(scores: Array) -> list[float]:
    return list(np.unique(scores[~np.isnan(scores)]).tolist())


def _cut(scores: Array, threshold: float) -> Array:
    """A side that is pass or fail already stays as it is. Only 1s may be the bottom of a scale instead."""
    if _distinct(scores) in ([0], _PASS_OR_FAIL):
        return scores
    return np.where(np.isnan(scores), np.nan, scores >= threshold)
