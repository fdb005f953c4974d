"""One judge's scores and their gold as classes that can be equal or not, such as pass and fail."""

from typing import NamedTuple

import numpy as np

from evalgate.model.row import PASS_THRESHOLD
from evalgate.qa.scales import Scale
from evalgate.stats.groups import Array

PASS_OR_FAIL = [0.0, 1.0]

_MOST_CLASSES = 11


class Classes(NamedTuple):
    """`values` is empty where the scores make no classes."""

    values: list[float]
    pass_threshold: float | None = None
    why_none: str = "the scores are continuous or not on gold's scale; set `--pass-threshold`"

    def of(self, scores: Array) -> Array:
        """The class of each score. NaN stays NaN."""
        # A side that is pass or fail already is not cut again. Only 1s may be the bottom of a scale instead.
        if self.pass_threshold is None or _distinct(scores) in ({0}, {0, 1}):
            return scores
        return np.where(np.isnan(scores), np.nan, scores >= self.pass_threshold)


def choose_classes(scores: Array, gold: Array, scale: Scale, pass_threshold: float | None) -> Classes:
    score_values, gold_values = _distinct(scores), _distinct(gold)
    if scale.is_text:
        return Classes(sorted(score_values | gold_values))
    if pass_threshold is None:
        return _natural_classes(score_values, gold_values)
    if gold_values == {1} and pass_threshold > 1:
        return Classes([], why_none="every gold label is 1, which may be a pass or the bottom of the scale")
    values = score_values | gold_values
    if gold_values - {0, 1} and not min(values) < pass_threshold <= max(values):
        reason = f"every score and gold label is on one side of the pass threshold {pass_threshold:g}"
        return Classes([], why_none=reason)
    return Classes(PASS_OR_FAIL, pass_threshold)


def _natural_classes(score_values: set[float], gold_values: set[float]) -> Classes:
    """The classes when the user gives no threshold."""
    values = score_values | gold_values
    if values <= {0, 1}:
        return Classes(PASS_OR_FAIL)
    gold_is_binary = gold_values <= {0, 1}
    in_few_steps = len(values) <= _MOST_CLASSES and all((4 * value).is_integer() for value in values)
    are_fractions = min(values) >= 0 and max(values) <= 1
    # Fractions pass at the gate's own threshold, unless judge and gold use the same few steps.
    if are_fractions and (gold_is_binary or not in_few_steps):
        return Classes(PASS_OR_FAIL, PASS_THRESHOLD)
    if gold_values and gold_is_binary and max(values) > 2:
        return Classes([])
    return Classes(sorted(values) if in_few_steps else [])


def _distinct(scores: Array) -> set[float]:
    return set(np.unique(scores[~np.isnan(scores)]).tolist())
