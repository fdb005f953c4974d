"""How far reviewers agree: for each criterion, overall and for each reviewer."""

import math
from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import Input
from evalgate.files.values import to_text
from evalgate.qa.figures import Figures, number
from evalgate.qa.ratings import Ratings, read_ratings
from evalgate.stats import agreement as coefficients
from evalgate.stats.estimate import Estimate, average, mean_of
from evalgate.stats.groups import Array, firsts, group_by, means, ratio, spans, split, sums
from evalgate.text import quote

LEVELS = ("nominal", "ordinal", "interval", "ratio")
MAX_PAIRED_REVIEWERS = 50
MAX_LABEL_PAIRS = 2_000_000
DISPUTES_LISTED = 50

_NO_OVERLAP = "no item has labels from two reviewers"
_NO_VARIATION = "every label is the same, so agreement cannot be told from chance"
_KAPPAS = {"cohen_kappa": "nominal", "linear_kappa": "linear", "quadratic_kappa": "interval"}
_SHARED = ("percent_agreement", "krippendorff_alpha", "fleiss_kappa", "gwet_ac1")


class Pair(Figures):
    reviewers: tuple[str, str]
    item_count: int
    cohen_kappa: float | None = None
    linear_kappa: float | None = None
    quadratic_kappa: float | None = None


class Intraclass(Figures):
    """One-way, absolute agreement and consistency; each for one reviewer and for the mean of an item's reviewers."""

    icc_1_1: float | None = None
    icc_a_1: float | None = None
    icc_c_1: float | None = None
    icc_1_k: float | None = None
    icc_a_k: float | None = None
    icc_c_k: float | None = None


class _Coefficients(Figures):
    item_count: int
    reviewer_count: int
    annotation_count: int
    percent_agreement: float | None = None
    krippendorff_alpha: float | None = None
    cohen_kappa: float | None = None
    linear_kappa: float | None = None
    quadratic_kappa: float | None = None
    fleiss_kappa: float | None = None
    gwet_ac1: float | None = None


class CriterionAgreement(_Coefficients):
    level: str = "nominal"
    icc: Intraclass | None = None
    pairs: list[Pair] | None = None
    mean_by_reviewer: dict[str, float | None] | None = None


class ReviewerAgreement(Figures):
    total_annotations: int
    agreement_rate: float | None = None
    alpha_with_peers: float | None = None
    consistency: float | None = None


class Dispute(msgspec.Struct):
    item_id: str
    criterion_id: str
    disagreement: float  # 1 is as far apart as labels drawn at random
    labels: dict[str, str]


class Agreement(_Coefficients, kw_only=True):
    """The coefficients are means over the criteria: pooling would count the gaps between criteria as agreement."""

    adjudication_rate: float | None
    per_criterion: dict[str, CriterionAgreement]
    per_reviewer: dict[str, ReviewerAgreement]
    disputed_count: int
    needs_adjudication: list[Dispute]
    limitations: list[str]


def agreement(given: Input, *, level: str | None = None, reviewers: Sequence[str] = ()) -> Agreement:
    """Agreement in a long file or a wide sheet. Text is always nominal; numbers but 0 and 1 default to interval."""
    if level is not None and level not in LEVELS:
        raise EvalgateError(f"there is no level {quote(level)}", suggest(level, LEVELS))
    ratings = read_ratings(given, reviewers, as_text=level == "nominal")
    labels, rows = ratings.labels, ratings.rows
    if level not in (None, "nominal") and all(scale.labels for scale in ratings.scales):
        cause = f"has text labels, which have no {level} distances"
        raise labels.source.error(cause, "Write them as numbers in their order, or use the level nominal")
    if level == "ratio" and (negative := labels.lines[ratings.scores < 0]).size:
        raise labels.source.error("has a negative score", "Use the level interval, not ratio", int(negative.min()))

    study = _Study(ratings)
    per_criterion = dict.fromkeys(labels["criterion_id"].names, CriterionAgreement(0, 0, 0))
    per_criterion[next(iter(per_criterion))].lacks(_NO_OVERLAP, *_SHARED, *_KAPPAS, "icc", "pairs", "mean_by_reviewer")
    for code, own in split(labels["criterion_id"].codes[rows]):
        is_binary = np.isin(ratings.scores[rows[own]], (0, 1)).all()
        own_level = "nominal" if ratings.scales[code].labels else level or ("nominal" if is_binary else "interval")
        per_criterion[labels["criterion_id"].names[code]] = study.criterion(rows[own], own_level)
    if not study.peers.any():
        raise labels.source.error(_NO_OVERLAP, "Have two reviewers label the same items, under the same ids")

    items = labels["item_id"].codes
    flags = labels["adjudicated"]
    adjudicated = np.array(list(map(bool, flags.names)))[flags.codes]
    disputed_count, disputes = study.disputes(adjudicated)
    result = Agreement(
        *study.counts(rows),
        adjudication_rate=None,
        per_criterion=per_criterion,
        per_reviewer=study.per_reviewer(),
        disputed_count=disputed_count,
        needs_adjudication=disputes,
        limitations=ratings.notes,
    )
    rate = len(np.unique(items[adjudicated])) / (items.max() + 1) if flags.names != [None] else math.nan
    result.put("adjudication_rate", rate, "no row has an `adjudicated` field")
    for name in (*_SHARED, *_KAPPAS):
        if name in _KAPPAS and result.reviewer_count > 2:
            result.lacks("there are more than two reviewers; see each criterion's `pairs`", name)
        elif name in study.estimates:
            result.estimate(name, average(study.estimates[name]), _NO_VARIATION, _floor(name))
        else:
            result.lacks("the labels have no order", name)
    if len(np.unique(items[study.peers > 0])) < 30:
        result.limitations.append("Fewer than 30 items have two labels, so the intervals are rough.")
    return result


def _floor(name: str) -> float:
    return 0 if name == "percent_agreement" else -1


class _Study:
    """Works through the criteria, and keeps for each row what the figures across criteria need."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings, self.labels = ratings, ratings.labels
        self.items, self.reviewers = self.labels["item_id"].codes, self.labels["reviewer_id"]
        self.estimates: dict[str, list[Estimate]] = defaultdict(list)
        # Distances to peers and to chance are in units of the criterion's mean distance.
        self.peers, self.matches, self.observed, self.expected, self.pull = np.zeros((5, len(self.items)))

    def counts(self, rows: Array) -> tuple[int, int, int]:
        return len(np.unique(self.items[rows])), len(np.unique(self.reviewers.codes[rows])), len(rows)

    def criterion(self, rows: Array, level: str) -> CriterionAgreement:
        found = CriterionAgreement(*self.counts(rows), level=level)
        scores = self.ratings.scores
        if self.ratings.scales[self.labels["criterion_id"].codes[rows[0]]].labels:
            found.lacks("the labels are text", "mean_by_reviewer")
        else:
            codes, raters = np.unique(self.reviewers.codes[rows], return_inverse=True)
            names = [self.reviewers.names[code] for code in codes]
            found.mean_by_reviewer = dict(zip(names, map(number, means(raters, scores[rows])), strict=True))
        items, units = np.unique(self.items[rows], return_inverse=True)
        if not (shared := sums(units)[units] > 1).any():
            found.lacks(_NO_OVERLAP, *_SHARED, *_KAPPAS, "icc", "pairs")
            return found
        names = ["percent_agreement", "fleiss_kappa", "gwet_ac1"]
        for name, estimate in zip(names, coefficients.categorical(scores[rows], units), strict=True):
            self._keep(found, name, estimate, items)

        rows = rows[shared]
        items, units = np.unique(self.items[rows], return_inverse=True)
        values, peers = scores[rows], sums(units)[units] - 1
        within, overall = coefficients.disagreements(values, units, level)
        self._keep(found, "krippendorff_alpha", coefficients.krippendorff_alpha(values, units, within, overall), items)
        self.peers[rows] = peers
        self.matches[rows] = peers - coefficients.distance_sums(values, units, "nominal")
        if overall.any():
            self.expected[rows] = overall / overall.mean()
            self.observed[rows] = within / peers * (len(rows) - 1) / overall.mean()
            # An item also sways what chance would give, through everyone's labels on it.
            raters = self.reviewers.codes[rows]
            self.pull[rows] = sums(units, self.expected[rows] - 1)[units] * sums(raters)[raters] / len(rows)
        if level == "nominal":
            found.lacks("the labels have no order", "icc", "linear_kappa", "quadratic_kappa")
        else:
            found.icc = _intraclass(values, units, self.reviewers.codes[rows])
        self._pair_up(found, rows, units)
        return found

    def _keep(self, found: CriterionAgreement, name: str, estimate: Estimate, items: Array) -> None:
        found.estimate(name, estimate, _NO_VARIATION, _floor(name))
        self.estimates[name].append(estimate._replace(items=items[estimate.items]))

    def _pair_up(self, found: CriterionAgreement, rows: Array, units: Array) -> None:
        kappas = {"cohen_kappa": "nominal"} if found.level == "nominal" else _KAPPAS
        later = np.cumsum(sums(units))[units] - np.arange(len(rows)) - 1
        if found.reviewer_count > 2:
            found.lacks("there are more than two reviewers; see `pairs`", *kappas)
            if found.reviewer_count > MAX_PAIRED_REVIEWERS or later.sum() > MAX_LABEL_PAIRS:
                limits = f"{MAX_PAIRED_REVIEWERS} reviewers and {MAX_LABEL_PAIRS:,} pairs of labels"
                found.lacks(f"pairs are listed for up to {limits}", "pairs")
                return
        left, right = np.repeat(rows, later), rows[spans(np.arange(len(rows)) + 1, later)]
        pairs = group_by(self.reviewers.codes[left], self.reviewers.codes[right])
        found.pairs = [
            Pair((self.reviewers.of(left[row]), self.reviewers.of(right[row])), size)
            for row, size in zip(firsts(pairs), sums(pairs).tolist(), strict=True)
        ]
        first, second = self.ratings.scores[left], self.ratings.scores[right]
        for name, level in kappas.items():
            figures = coefficients.pair_kappas(first, second, pairs, level)
            for pair, (kappa, interval) in zip(found.pairs, figures, strict=True):
                pair.put(name, kappa, _NO_VARIATION, interval)
            if found.reviewer_count == 2:
                self._keep(found, name, coefficients.cohen_kappa(first, second, units[::2], level), self.items[left])
        if found.level == "nominal":
            for pair in found.pairs:
                pair.lacks("the labels have no order", "linear_kappa", "quadratic_kappa")

    def per_reviewer(self) -> dict[str, ReviewerAgreement]:
        found = {}
        for code, own in split(self.reviewers.codes[self.ratings.rows]):
            rows = self.ratings.rows[own]
            one = found[self.reviewers.names[code]] = ReviewerAgreement(len(rows))
            rows, alone = rows[self.peers[rows] > 0], "no one else labelled the same items"
            one.estimate("agreement_rate", mean_of(self.matches[rows], self.items[rows], self.peers[rows]), alone, 0)
            apart = mean_of(self.observed[rows], self.items[rows], self.expected[rows])
            sway = ratio(sums(group_by(self.items[rows]), self.pull[rows]), self.expected[rows].sum())
            alpha = Estimate(1 - apart.value, apart.shifts + apart.value * sway, apart.items, 0.5)
            one.estimate("alpha_with_peers", alpha, _NO_VARIATION if len(rows) else alone)
            one.put("consistency", self.ratings.consistency[code], "no item was labelled again in a later round")
        return found

    def disputes(self, adjudicated: Array) -> tuple[int, list[Dispute]]:
        """How many disagreements are not adjudicated yet, and the widest of them."""
        rows, criteria = self.ratings.rows, self.labels["criterion_id"]
        units = group_by(criteria.codes, self.items)
        is_open = (sums(units, self.peers - self.matches) > 0) & (sums(units, adjudicated) == 0)
        widths = np.round(ratio(sums(units, self.observed), sums(units, self.peers > 0)), 9)
        disputes, units = [], units[rows]
        for unit in np.flatnonzero(is_open)[np.argsort(-widths[is_open], kind="stable")[:DISPUTES_LISTED]]:
            own = rows[slice(*np.searchsorted(units, [unit, unit + 1]))]
            written = {self.reviewers.of(row): self.labels["value"].of(row) for row in own}
            given = {name: cell if isinstance(cell, str) else to_text(float(cell)) for name, cell in written.items()}
            disputes.append(Dispute(self.labels["item_id"].of(own[0]), criteria.of(own[0]), float(widths[unit]), given))
        return int(is_open.sum()), disputes


def _intraclass(values: Array, units: Array, raters: Array) -> Intraclass:
    found, sizes = Intraclass(), sums(units)
    forms = coefficients.intraclass(values, units, raters)
    k = float(ratio(len(units) - (sizes**2).sum() / len(units), len(sizes) - 1))

    def for_mean(single: float) -> float:
        """Spearman and Brown's step from one reviewer to the mean of k."""
        return k * single / (1 + (k - 1) * single) if 1 + (k - 1) * single > 1e-9 else math.nan

    for form in "1AC":
        single, mean = f"icc_{form.lower()}_1", f"icc_{form.lower()}_k"
        if form not in forms:
            found.lacks("not every reviewer labelled every item", single, mean)
            continue
        found.estimate(single, forms[form], "the items do not differ")
        low, high = map(for_mean, forms[form].interval() or (math.nan, math.nan))
        found.put(mean, for_mean(forms[form].value), "the items do not differ", (low, high) if low <= high else None)
    return found
