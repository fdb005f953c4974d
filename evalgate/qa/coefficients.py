"""The coefficients of agreement on one criterion."""

import math
from typing import NamedTuple

import numpy as np

from evalgate.qa.agreement_result import Coefficients, CriterionAgreement, Intraclass, MeasurementLevel, Pair
from evalgate.qa.figures import figure_of
from evalgate.qa.ratings import Ratings
from evalgate.stats.agreement import (
    Disagreements,
    categorical,
    cohen_kappa,
    disagreements,
    intraclass,
    krippendorff_alpha,
    pair_kappas,
)
from evalgate.stats.estimate import Estimate
from evalgate.stats.groups import Array, firsts, group_by, means, ratio, spans, sums

MAX_PAIRED_REVIEWERS = 50
MAX_LABEL_PAIRS = 2_000_000

NO_OVERLAP = "no item has labels from two reviewers"
NO_VARIATION = "every label is the same, so agreement cannot be told from chance"
NO_ORDER = "the labels have no order"

FOR_ANY_REVIEWERS = ("percent_agreement", "krippendorff_alpha", "fleiss_kappa", "gwet_ac1")
# The coefficients for two reviewers, each with the distance that it uses.
KAPPAS = {"cohen_kappa": "nominal", "linear_kappa": "linear", "quadratic_kappa": "interval"}


class Measured(NamedTuple):
    """A criterion's figures, and what the figures across criteria need of it."""

    figures: CriterionAgreement
    estimates: dict[str, Estimate]
    # The rows whose item has another label too, and their disagreements.
    shared_rows: Array
    disagreements: Disagreements


def measure_criterion(ratings: Ratings, rows: Array, level: MeasurementLevel, is_text: bool) -> Measured:
    items, reviewers = ratings.table["item_id"].codes, ratings.table["reviewer_id"].codes
    figures = CriterionAgreement(
        item_count=len(np.unique(items[rows])),
        reviewer_count=len(np.unique(reviewers[rows])),
        annotation_count=len(rows),
        level=level,
    )
    if is_text:
        figures.mark_undefined("the labels are text", "mean_by_reviewer")
    else:
        figures.mean_by_reviewer = _mean_by_reviewer(ratings, rows)

    units = group_by(items[rows])
    shared_rows = rows[sums(units)[units] > 1]
    if not len(shared_rows):
        figures.mark_undefined(NO_OVERLAP, *FOR_ANY_REVIEWERS, *KAPPAS, "icc", "pairs")
        return Measured(figures, {}, shared_rows, Disagreements(np.zeros(0), np.zeros(0)))

    estimates = {}
    for name, estimate in categorical(ratings.scores[rows], units)._asdict().items():
        estimates[name] = _by_item(estimate, items[rows])
    values, units = ratings.scores[shared_rows], group_by(items[shared_rows])
    distances = disagreements(values, units, level)
    estimates["krippendorff_alpha"] = _by_item(krippendorff_alpha(values, units, *distances), items[shared_rows])
    if level == "nominal":
        figures.mark_undefined(NO_ORDER, "icc", "linear_kappa", "quadratic_kappa")
    else:
        figures.icc = _intraclass(values, units, reviewers[shared_rows])
    estimates |= _compare_pairs(figures, ratings, shared_rows, units)
    for name, estimate in estimates.items():
        record_coefficient(figures, name, estimate)
    return Measured(figures, estimates, shared_rows, distances)


def unlabelled_criterion() -> CriterionAgreement:
    figures = CriterionAgreement(item_count=0, reviewer_count=0, annotation_count=0)
    figures.mark_undefined(NO_OVERLAP, *FOR_ANY_REVIEWERS, *KAPPAS, "icc", "pairs", "mean_by_reviewer")
    return figures


def record_coefficient(figures: Coefficients, name: str, estimate: Estimate) -> None:
    figures.record_estimate(name, estimate, NO_VARIATION, low=0 if name == "percent_agreement" else -1)


def _by_item(estimate: Estimate, items: Array) -> Estimate:
    """An estimate with the items' own codes in place of the units' numbers, so that criteria can share items."""
    return estimate._replace(items=np.unique(items)[estimate.items])


def _mean_by_reviewer(ratings: Ratings, rows: Array) -> dict[str, float | None]:
    names, codes = ratings.table["reviewer_id"]
    mean_scores = means(codes[rows], ratings.scores[rows])
    return {names[code]: figure_of(mean_scores[code]) for code in np.unique(codes[rows])}


def _compare_pairs(figures: CriterionAgreement, ratings: Ratings, rows: Array, units: Array) -> dict[str, Estimate]:
    """Fill in `pairs`. With only two reviewers, their kappas are the criterion's too, and are returned."""
    kappas = {"cohen_kappa": "nominal"} if figures.level == "nominal" else KAPPAS
    # The rows are sorted by item, so each one pairs with those after it in its unit.
    next_rows = np.arange(len(rows)) + 1
    partner_counts = np.cumsum(sums(units))[units] - next_rows
    if figures.reviewer_count > 2:
        figures.mark_undefined("there are more than two reviewers; see `pairs`", *kappas)
        if figures.reviewer_count > MAX_PAIRED_REVIEWERS or partner_counts.sum() > MAX_LABEL_PAIRS:
            limits = f"{MAX_PAIRED_REVIEWERS} reviewers and {MAX_LABEL_PAIRS:,} pairs of labels"
            figures.mark_undefined(f"pairs are listed for up to {limits}", "pairs")
            return {}
    left, right = np.repeat(rows, partner_counts), rows[spans(next_rows, partner_counts)]
    figures.pairs = _pairs(ratings, left, right, kappas)
    if figures.reviewer_count > 2:
        return {}
    first, second, items = ratings.scores[left], ratings.scores[right], ratings.table["item_id"].codes[left]
    return {name: cohen_kappa(first, second, items, distance) for name, distance in kappas.items()}


def _pairs(ratings: Ratings, left: Array, right: Array, kappas: dict[str, str]) -> list[Pair]:
    """The kappas of each pair of reviewers, from the two rows of each item that they share."""
    reviewers = ratings.table["reviewer_id"]
    pair_codes = group_by(reviewers.codes[left], reviewers.codes[right])
    pairs = []
    for row, item_count in zip(firsts(pair_codes), sums(pair_codes).tolist(), strict=True):
        pair = Pair(reviewers=(reviewers.of(left[row]), reviewers.of(right[row])), item_count=item_count)
        pair.mark_undefined(NO_ORDER, *(name for name in KAPPAS if name not in kappas))
        pairs.append(pair)
    for name, distance in kappas.items():
        results = pair_kappas(ratings.scores[left], ratings.scores[right], pair_codes, distance)
        for pair, (kappa, interval) in zip(pairs, results, strict=True):
            pair.record(name, kappa, NO_VARIATION, interval)
    return pairs


def _intraclass(values: Array, units: Array, raters: Array) -> Intraclass:
    figures = Intraclass()
    forms = intraclass(values, units, raters)
    sizes = sums(units)
    raters_per_item = float(ratio(len(units) - (sizes**2).sum() / len(units), len(sizes) - 1))
    for form in "1AC":
        single, mean = f"icc_{form.lower()}_1", f"icc_{form.lower()}_k"
        if form not in forms:
            figures.mark_undefined("not every reviewer labelled every item", single, mean)
            continue
        estimate = forms[form]
        figures.record_estimate(single, estimate, "the items do not differ")
        low, high = (_spearman_brown(end, raters_per_item) for end in estimate.interval() or (math.nan, math.nan))
        interval = (low, high) if low <= high else None
        figures.record(mean, _spearman_brown(estimate.value, raters_per_item), "the items do not differ", interval)
    return figures


def _spearman_brown(single: float, raters: float) -> float:
    """The reliability of the mean of several raters, from that of one."""
    divisor = 1 + (raters - 1) * single
    return raters * single / divisor if divisor > 1e-9 else math.nan
