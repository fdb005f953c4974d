"""How each label stands to the other labels of its item: the figures for each reviewer, and the open disputes."""

import numpy as np

from evalgate.files.values import to_text
from evalgate.qa.agreement_result import Dispute, ReviewerAgreement
from evalgate.qa.coefficients import NO_VARIATION, Measured
from evalgate.qa.ratings import Ratings
from evalgate.stats.distances import distance_sums
from evalgate.stats.estimate import ORDERED_SHARE, Estimate, mean_of
from evalgate.stats.groups import Array, group_by, ratio, split, sums

_NO_PEERS = "no one else labelled the same items"


class PeerComparison:
    """Columns with a value for each row of the table. Distances are in units of their criterion's mean distance."""

    def __init__(self, ratings: Ratings, criteria: list[Measured]) -> None:
        self.ratings, self.table = ratings, ratings.table
        self.items, self.reviewers = self.table["item_id"].codes, self.table["reviewer_id"].codes
        # How many other labels the item has, and how many of those are equal.
        self.peers, self.matches = np.zeros((2, len(self.items)))
        # The label's distance to those, and to labels drawn at random.
        self.observed, self.expected = np.zeros((2, len(self.items)))
        # How far the item moves its reviewer's expected distances, through everyone's labels on it.
        self.influence = np.zeros(len(self.items))
        for criterion in criteria:
            if len(criterion.shared_rows):
                self._add(criterion.shared_rows, *criterion.disagreements)

    def _add(self, rows: Array, within: Array, overall: Array) -> None:
        units, reviewers = group_by(self.items[rows]), self.reviewers[rows]
        peers = sums(units)[units] - 1
        self.peers[rows] = peers
        self.matches[rows] = peers - distance_sums(self.ratings.scores[rows], units, "nominal")
        if not overall.any():
            return
        self.expected[rows] = overall / overall.mean()
        self.observed[rows] = within / peers * (len(rows) - 1) / overall.mean()
        reviewer_shares = sums(reviewers)[reviewers] / len(rows)
        self.influence[rows] = sums(units, self.expected[rows] - 1)[units] * reviewer_shares

    @property
    def shared_item_count(self) -> int:
        return len(np.unique(self.items[self.peers > 0]))

    def per_reviewer(self) -> dict[str, ReviewerAgreement]:
        names = self.table["reviewer_id"].names
        by_name = {}
        for code, positions in split(self.reviewers[self.ratings.rows]):
            rows = self.ratings.rows[positions]
            figures = ReviewerAgreement(total_annotations=len(rows))
            shared = rows[self.peers[rows] > 0]
            agreement_rate = mean_of(self.matches[shared], self.items[shared], self.peers[shared])
            figures.record_estimate("agreement_rate", agreement_rate, _NO_PEERS, low=0)
            figures.record_estimate("alpha_with_peers", self._alpha(shared), NO_VARIATION if len(shared) else _NO_PEERS)
            figures.record("consistency", self.ratings.consistency[code], "no item was labelled again in a later round")
            by_name[names[code]] = figures
        return by_name

    def _alpha(self, rows: Array) -> Estimate:
        """Krippendorff's alpha from the disagreements of these rows alone."""
        disagreement = mean_of(self.observed[rows], self.items[rows], self.expected[rows])
        influence = ratio(sums(group_by(self.items[rows]), self.influence[rows]), self.expected[rows].sum())
        shifts = disagreement.shifts + disagreement.value * influence
        return Estimate(1 - disagreement.value, shifts, disagreement.items, ORDERED_SHARE)

    def disputes(self, adjudicated: Array, most: int | None) -> tuple[int, list[Dispute]]:
        """How many disagreements are not adjudicated yet, and the widest of them."""
        units = group_by(self.table["criterion_id"].codes, self.items)
        has_disagreement = sums(units, self.peers - self.matches) > 0
        open_units = np.flatnonzero(has_disagreement & (sums(units, adjudicated) == 0))
        widths = np.round(ratio(sums(units, self.observed), sums(units, self.peers > 0)), 9)
        widest = open_units[np.argsort(-widths[open_units], kind="stable")[:most]]
        rows = self.ratings.rows[np.isin(units[self.ratings.rows], widest)]
        rows_by_unit = {unit: rows[positions] for unit, positions in split(units[rows])}
        return len(open_units), [self._dispute(rows_by_unit[unit], widths[unit]) for unit in widest]

    def _dispute(self, rows: Array, width: float) -> Dispute:
        labels = {}
        for row in rows:
            written = self.table["score"].of(row)
            labels[self.table["reviewer_id"].of(row)] = written if isinstance(written, str) else to_text(float(written))
        return Dispute(
            item_id=self.table["item_id"].of(rows[0]),
            criterion_id=self.table["criterion_id"].of(rows[0]),
            disagreement=width,
            labels=labels,
            input=self._text("input", rows),
            output=self._text("output", rows),
        )

    def _text(self, field: str, rows: Array) -> str:
        """An item's text, which needs to be on only one of its rows. It is empty if texts were not read."""
        column = self.table.columns.get(field)
        return max(map(column.of, rows), key=len) if column else ""
