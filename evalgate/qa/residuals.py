"""How far each label lies from gold, or from what peers gave the same item, with the items' difficulty taken out."""

from typing import NamedTuple

import numpy as np

from evalgate.stats.agreement import distance_sums
from evalgate.stats.groups import Array, extremes, group_by, means, midranks, ratio, split, sums

_LEVELS = 8
_SMALLEST_STRATUM = 4
_FIT_ROUNDS = 100


class Observations(NamedTuple):
    """A column each. A unit is what peers have in common: an item and a criterion."""

    criteria: Array
    units: Array
    reviewers: Array
    scores: Array
    gold: Array
    is_text: Array


class Residuals(NamedTuple):
    """A row for the signed gap and one for its size, in typical errors of the criterion; NaN without a reference."""

    rows: Array
    gaps: Array
    tested: Array  # the gaps, less what is usual for this reviewer on items of this level
    disagreement: Array  # the size of the gap, without allowing for how far others were off


def against_gold(seen: Observations) -> Residuals:
    rows = np.flatnonzero(~np.isnan(seen.gold))
    own = Observations(*(column[rows] for column in seen))
    gaps = own.scores - own.gold
    sizes = np.where(own.is_text, gaps != 0, abs(gaps))
    return _standardised(rows, own, gaps, sizes, sizes, own.gold)


def against_peers(seen: Observations, allowed: Array) -> Residuals:
    """Each reviewer's steady severity and noise are fitted first, so that a change of partners is not drift."""
    rows = np.flatnonzero(allowed)
    rows = rows[np.less(*extremes(seen.units[rows], seen.reviewers[rows]))[seen.units[rows]]]
    own = Observations(*(column[rows] for column in seen))
    units, raters = group_by(own.units), group_by(own.criteria, own.reviewers)
    size = sums(units)[units]
    numbers = np.where(own.is_text, 0, own.scores)
    gaps, level = _fit(numbers, units, raters)
    gaps *= size / (size - 1)
    raw = (numbers - means(units, numbers)[units]) * size / (size - 1)
    sizes = np.where(own.is_text, distance_sums(own.scores, units, "nominal") / (size - 1), abs(raw))
    excess = _fit(sizes, units, raters)[0] * size / (size - 1)
    return _standardised(rows, own, gaps, excess, sizes, np.where(own.is_text, means(units, sizes)[units], level))


def _fit(values: Array, units: Array, raters: Array) -> tuple[Array, Array]:
    """Residuals from the least-squares fit of an effect for each unit and each rater, and the units' plain means."""
    unit_sizes, rater_sizes = sums(units), sums(raters)
    level = (sums(units, values) / unit_sizes)[units]
    residuals = values - level
    # Conjugate gradients, which also settle quickly when teams overlap only in a chain.
    slope = sums(raters, residuals)
    direction = slope / rater_sizes
    left = start = (slope * direction).sum()
    for _ in range(_FIT_ROUNDS):
        if left <= 1e-20 * (start + (values**2).sum()):
            break
        step = direction[raters] - (sums(units, direction[raters]) / unit_sizes)[units]
        residuals = residuals - left / (step**2).sum() * step
        slope = sums(raters, residuals)
        left, previous = (slope**2 / rater_sizes).sum(), left
        direction = slope / rater_sizes + left / previous * direction
    return residuals, level


def _standardised(rows: Array, own: Observations, gaps: Array, excess: Array, sizes: Array, level: Array) -> Residuals:
    typical = np.sqrt(means(own.criteria, sizes**2))[own.criteria]
    found = np.nan_to_num(ratio(np.array([gaps, excess, sizes]), np.round(typical, 12)))
    strata = np.zeros(len(rows), int)
    for _, part in split(own.criteria):
        levels = np.round(level[part], 9)
        codes = group_by(levels)
        strata[part] = codes if codes.max() < 2 * _LEVELS else midranks(levels) * _LEVELS // len(part)
    cells = group_by(own.criteria, own.reviewers, strata)
    large = sums(cells)[cells] >= _SMALLEST_STRATUM
    tested = np.array(
        [gap - np.where(large, means(cells, gap)[cells], means(own.reviewers, gap)[own.reviewers]) for gap in found[:2]]
    )
    found[0, own.is_text] = tested[0, own.is_text] = np.nan
    return Residuals(rows, found[:2], tested, found[2])
