"""How far reviewers agree: for each criterion, overall and for each reviewer."""

from collections.abc import Sequence

import numpy as np

from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import Input, Source
from evalgate.importers.labels.sheet import Layout
from evalgate.model.label import FEWEST_ITEMS
from evalgate.qa.agreement_result import MEASUREMENT_LEVELS, Agreement, MeasurementLevel
from evalgate.qa.coefficients import (
    FOR_ANY_REVIEWERS,
    KAPPAS,
    NO_ORDER,
    NO_OVERLAP,
    Measured,
    measure_criterion,
    record_coefficient,
    unlabelled_criterion,
)
from evalgate.qa.peers import PeerComparison
from evalgate.qa.ratings import Ratings, read_ratings
from evalgate.stats.estimate import average
from evalgate.stats.groups import Array, split
from evalgate.text import quote

_DISPUTES_LISTED = 50


def agreement(
    labels: Input,
    *,
    level: MeasurementLevel | None = None,
    reviewers: Sequence[str] = (),
    criteria: Sequence[str] = (),
    all_disputes: bool = False,
) -> Agreement:
    """Agreement among reviewers. Text is always nominal; numbers but 0 and 1 default to interval.

    `reviewers` or `criteria` name a sheet's columns. `all_disputes` lists every open disagreement, with its texts.
    """
    if level is not None and level not in MEASUREMENT_LEVELS:
        raise EvalgateError(f"there is no level {quote(level)}", suggest(level, MEASUREMENT_LEVELS))
    ratings = read_ratings(Source.of(labels), Layout(reviewers, criteria), level == "nominal", all_disputes)
    table = ratings.table
    _require_level_fits(ratings, level)
    measured = _measure_criteria(ratings, level)
    peers = PeerComparison(ratings, list(measured.values()))
    if not peers.shared_item_count:
        raise table.source.error(NO_OVERLAP, "Have two reviewers label the same items, under the same ids")

    per_criterion = {}
    for name in table["criterion_id"].names:
        per_criterion[name] = measured[name].figures if name in measured else unlabelled_criterion()
    flags = table["adjudicated"]
    adjudicated = np.array(flags.names, bool)[flags.codes]
    disputed_count, disputes = peers.disputes(adjudicated, None if all_disputes else _DISPUTES_LISTED)
    result = Agreement(
        item_count=len(np.unique(table["item_id"].codes[ratings.rows])),
        reviewer_count=len(np.unique(table["reviewer_id"].codes[ratings.rows])),
        annotation_count=len(ratings.rows),
        per_criterion=per_criterion,
        per_reviewer=peers.per_reviewer(),
        disputed_count=disputed_count,
        needs_adjudication=disputes,
        limitations=ratings.notes,
    )
    result.record("adjudication_rate", _adjudication_rate(ratings, adjudicated), "no row has an `adjudicated` field")
    _record_means(result, list(measured.values()))
    if peers.shared_item_count < FEWEST_ITEMS:
        result.limitations.append(f"Fewer than {FEWEST_ITEMS} items have two labels, so the intervals are rough.")
    return result


def _require_level_fits(ratings: Ratings, level: MeasurementLevel | None) -> None:
    if level not in (None, "nominal") and all(scale.is_text for scale in ratings.scales):
        cause = f"has text labels, which have no {level} distances"
        raise ratings.table.source.error(cause, "Write them as numbers in their order, or use the level nominal")
    is_negative = ratings.scores < 0
    if level == "ratio" and is_negative.any():
        raise ratings.table.error("has a negative score", "Use the level interval, not ratio", is_negative)


def _measure_criteria(ratings: Ratings, chosen_level: MeasurementLevel | None) -> dict[str, Measured]:
    """Each criterion that has a label, by name."""
    names, codes = ratings.table["criterion_id"]
    criteria = {}
    for code, positions in split(codes[ratings.rows]):
        rows, is_text = ratings.rows[positions], ratings.scales[code].is_text
        is_binary = np.isin(ratings.scores[rows], (0, 1)).all()
        level = chosen_level or "interval"
        if is_text or (is_binary and chosen_level is None):
            level = "nominal"
        measured = measure_criterion(ratings, rows, level, is_text)
        measured.figures.shared_item_count = len(np.unique(ratings.table["item_id"].codes[measured.shared_rows]))
        criteria[names[code]] = measured
    return criteria


def _adjudication_rate(ratings: Ratings, adjudicated: Array) -> float:
    if ratings.table["adjudicated"].is_empty:
        return np.nan
    names, codes = ratings.table["item_id"]
    return len(np.unique(codes[adjudicated])) / len(names)


def _record_means(result: Agreement, criteria: list[Measured]) -> None:
    for name in (*FOR_ANY_REVIEWERS, *KAPPAS):
        estimates = [criterion.estimates[name] for criterion in criteria if name in criterion.estimates]
        if name in KAPPAS and result.reviewer_count > 2:
            result.mark_undefined("there are more than two reviewers; see each criterion's `pairs`", name)
        elif estimates:
            record_coefficient(result, name, average(estimates))
        else:
            result.mark_undefined(NO_ORDER, name)
