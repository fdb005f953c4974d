"""How far each label lies from gold, or from what peers gave the same item, with the items' difficulty taken out."""

from typing import NamedTuple

import numpy as np

from evalgate.stats.agreement import distance_sums
from evalgate.stats.groups import Array, extremes, group_by, means, midranks, ratio, split, sums
from evalgate.stats.shift import usual_wobble

_LEVELS = 8
_SMALLEST_STRATUM = 4
_FIT_ROUNDS = 100


class Observations(NamedTuple):
    """A column each. A unit is what peers have in common: an item and a criterion."""

    criteria: Array
    units: Array
    reviewers: Array
    batches: Array
    scores: Array
    gold: Array
    is_text: Array

    def numbers(self, rows: Array | slice = slice(None)) -> Array:
        """The scores, with NaN for text labels."""
        return np.where(self.is_text[rows], np.nan, self.scores[rows])


class Residuals(NamedTuple):
    """A row for the signed gap and one for its size, in typical errors of the criterion; NaN without a reference."""

    rows: Array
    gaps: Array
    # For each gap, versions of it without what the mix of items may explain. A drift shows in all of them.
    tested: list[Array]
    disagreement: Array  # the size of the gap, without allowing for how far others were off
    wobble: list[float]  # for each gap


def against_gold(seen: Observations) -> Residuals:
    """Each gap is tested against the reviewer's usual one for that gold label, as nobody can err above the top."""
    rows = np.flatnonzero(~np.isnan(seen.gold))
    own = Observations(*(column[rows] for column in seen))
    signed = own.scores - own.gold
    sizes = np.where(own.is_text, signed != 0, abs(signed))
    gaps = _in_typical_errors(own, signed, sizes)
    strata = np.zeros(len(rows), int)
    for _, part in split(own.criteria):
        codes = group_by(own.gold[part])
        strata[part] = codes if codes.max() < 2 * _LEVELS else midranks(codes) * _LEVELS // len(part)
    cells = group_by(own.criteria, own.reviewers, strata)
    cells = group_by(own.reviewers, own.is_text, np.where(sums(cells)[cells] < _SMALLEST_STRATUM, -1, cells))
    bias, error = (gap - means(cells, gap)[cells] for gap in gaps)
    # Errors that rise for the others too may come from harder items, and are left to the test of the criterion.
    others = _among_others(own, error, np.ones(len(rows)))
    return _residuals(own, rows, gaps, [bias[None], np.array([error - np.nan_to_num(others), error])], gaps[1])


def against_peers(seen: Observations, allowed: Array) -> Residuals:
    """Each reviewer's steady severity and noise are fitted first, so that a change of partners is not drift."""
    rows = np.flatnonzero(allowed)
    rows = rows[np.less(*extremes(seen.units[rows], seen.reviewers[rows]))[seen.units[rows]]]
    own = Observations(*(column[rows] for column in seen))
    units, raters = group_by(own.units), group_by(own.criteria, own.reviewers)
    size = sums(units)[units]
    numbers = np.where(own.is_text, 0, own.scores)
    gaps, level = _fit(numbers, units, raters)
    # A harsh reviewer's gap grows with how bad the item is. Slopes come from within batches, so as not to absorb drift.
    sittings = group_by(raters, own.batches)
    varied = level - means(sittings, level)[sittings]
    slopes = np.nan_to_num(ratio(sums(raters, varied * gaps), np.round(sums(raters, varied**2), 12)))
    levelled = gaps - slopes[raters] * (level - means(raters, level)[raters])
    raw = (numbers - means(units, numbers)[units]) * size / (size - 1)
    sizes = np.where(own.is_text, distance_sums(own.scores, units, "nominal") / (size - 1), abs(raw))
    excess = _fit(sizes, units, raters)[0]
    # In a batch on which the others disagree more, a careless reviewer's excess grows in step, and is no drift.
    calmed = _fit((sizes - means(units, sizes)[units]) / _unrest(own, units), units, raters)[0]
    # A unit's mean includes the label itself; scaled up, a gap is the one to the others' mean.
    found = _in_typical_errors(own, *(np.array([gaps, excess, levelled, calmed]) * size / (size - 1)), sizes)
    tested = [np.where(own.is_text, np.nan, found[[0, 2]]), found[[3]]]
    return _residuals(own, rows, found[:2], tested, found[4])


def _residuals(own: Observations, rows: Array, gaps: Array, tested: list[Array], disagreement: Array) -> Residuals:
    raters = group_by(own.criteria, own.reviewers)
    return Residuals(rows, gaps, tested, disagreement, [usual_wobble(one[-1], raters, own.batches) for one in tested])


def _among_others(own: Observations, totals: Array, counts: Array, times: int = 1) -> Array:
    """The mean on each label's criterion and batch, less its reviewer's part, which is in the totals `times` times."""
    periods = group_by(own.criteria, own.batches)
    sittings = group_by(periods, own.reviewers)
    above, below = (sums(periods, part)[periods] - times * sums(sittings, part)[sittings] for part in (totals, counts))
    return ratio(above, np.maximum(below, 0))


def _unrest(own: Observations, units: Array) -> Array:
    """How many times more than usual the other reviewers differ from each other in each label's batch; at least 1."""
    apart = np.where(own.is_text, *(distance_sums(own.scores, units, level) for level in ("nominal", "linear")))
    pairs = sums(units)[units] - 1
    usual = ratio(sums(own.criteria, apart), sums(own.criteria, pairs))[own.criteria]
    return np.asarray(np.fmax(ratio(_among_others(own, apart, pairs, times=2), np.round(usual, 12)), 1))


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


def _in_typical_errors(own: Observations, *gaps: Array) -> Array:
    """The first is the signed gap, and the last its plain size."""
    typical = np.round(np.sqrt(means(own.criteria, gaps[-1] ** 2)), 12)[own.criteria]
    found: Array = np.nan_to_num(ratio(np.array(gaps), typical))
    found[0, own.is_text] = np.nan
    return found
