"""How far each label lies from gold, or from what peers gave the same item."""

from typing import NamedTuple

import numpy as np

from evalgate.qa.drift_result import Reference
from evalgate.stats.distances import distance_sums
from evalgate.stats.groups import Array, deviations, group_by, means, midranks, split, sums, varies

_GOLD_BANDS = 5
_SEVERITY_ROUNDS = 50


class Observations(NamedTuple):
    """Labels, a column each. Text has its category's position as its score, and gold is NaN where there is none."""

    criteria: Array
    # The labels whose gaps are comparable. That is a criterion's, unless it is used in only one batch.
    scales: Array
    # What peers have in common: an item on a criterion.
    units: Array
    # The labels that rise and fall together: those of one item, or of one item group, in one batch.
    clusters: Array
    reviewers: Array
    batches: Array
    scores: Array
    gold: Array
    is_text: Array

    def take(self, rows: Array) -> "Observations":
        return Observations(*(column[rows] for column in self))

    @property
    def numbers(self) -> Array:
        """The scores, with NaN for text."""
        return np.where(self.is_text, np.nan, self.scores)


class Gaps(NamedTuple):
    """The labels that have a reference, with each one's signed gap (NaN for text) and its size, in typical errors."""

    reference: Reference
    labels: Observations
    bias: Array
    error: Array
    # The labels that should have the same gap unless something changed.
    strata: Array
    # For each scale, the root mean square gap in the scores' own units.
    typical_errors: Array

    def take(self, rows: Array) -> "Gaps":
        columns = self.bias[rows], self.error[rows], self.strata[rows]
        return Gaps(self.reference, self.labels.take(rows), *columns, self.typical_errors)


def gaps_from_gold(labels: Observations) -> Gaps:
    labels = labels.take(~np.isnan(labels.gold))
    # A gap depends on the gold label, as nobody can err above the top of the scale, and the mix of those may change.
    bands = np.zeros(len(labels.gold), int)
    for _, rows in split(labels.scales):
        bands[rows] = midranks(labels.gold[rows]) * _GOLD_BANDS // len(rows)
    strata = group_by(labels.scales, labels.reviewers, bands)
    return _in_typical_errors("gold", labels, labels.numbers - labels.gold, gold_errors(labels), strata)


def gold_errors(labels: Observations) -> Array:
    """Each label's distance from gold in the scores' own units, which is 1 for text that differs."""
    distances = np.abs(labels.scores - labels.gold)
    return np.asarray(np.where(labels.is_text, np.sign(distances), distances))


def gaps_from_peers(labels: Observations, typical_errors: Array | None = None) -> Gaps:
    """For the labels without gold. Each reviewer's usual severity is taken out, so that new partners are not drift."""
    labels = labels.take(np.isnan(labels.gold))
    labels = labels.take(varies(labels.units, labels.reviewers))
    units, strata = group_by(labels.units), group_by(labels.scales, labels.reviewers)
    sizes = sums(units)[units]
    # Taking out the means of items and of reviewers by turns converges on their least-squares fit.
    residuals = deviations(units, labels.scores)
    for _ in range(_SEVERITY_ROUNDS):
        residuals = deviations(units, deviations(strata, residuals))
    # An item's mean includes the label itself. Scaled up, a residual is the gap to the mean of the others.
    signed = np.where(labels.is_text, np.nan, np.round(residuals * sizes / (sizes - 1), 9))
    share_differing = distance_sums(labels.scores, units, "nominal") / (sizes - 1)
    errors = np.where(labels.is_text, share_differing, np.abs(signed))
    return _in_typical_errors("peers", labels, signed, errors, strata, typical_errors)


def _in_typical_errors(
    reference: Reference,
    labels: Observations,
    signed: Array,
    errors: Array,
    strata: Array,
    typical_errors: Array | None = None,
) -> Gaps:
    if typical_errors is None:
        typical_errors = np.sqrt(means(labels.scales, errors**2))
    # Where no label errs, any divisor will do.
    divisors = np.where(typical_errors > 0, typical_errors, 1)[labels.scales]
    return Gaps(reference, labels, signed / divisors, errors / divisors, strata, typical_errors)
