"""The search for drift: each reviewer's and each criterion's gaps from gold and from peers, tested for a shift."""

import math
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from evalgate.qa.batches import order_batches
from evalgate.qa.labels import Labels
from evalgate.qa.residuals import Observations, Residuals, against_gold, against_peers
from evalgate.stats.groups import Array, extremes, firsts, group_by, means, split, sums
from evalgate.stats.shift import Shift, find_shift
from evalgate.text import count, quote_some

# Together, the chance of any warning when nothing drifts.
REVIEWER_FALSE_ALARMS, CRITERION_FALSE_ALARMS = 0.04, 0.01
MIN_ITEMS = 8


class Finding(NamedTuple):
    """A shift in some rows' gaps from `gold` or from `peers`."""

    shift: Shift  # its p-value is NaN if there was too little to test
    reference: str
    rows: Array
    batches: Array
    gaps: Array
    criterion: int | None = None

    def change(self, values: Array) -> float:
        """The mean of a value for each row during the shift, less that before it."""
        known = ~np.isnan(values) & (self.batches <= self.shift.stop)
        before, during = means((self.batches >= self.shift.start)[known] * 1, values[known], 2)
        return round(float(during - before), 12)

    def score(self) -> float:
        bias, error = map(self.change, self.gaps)
        # A bias that changes while the error against gold falls is a reviewer getting better.
        improved = self.reference == "gold" and error < 0
        return round(max(error, 0) + (0 if math.isnan(bias) or improved else abs(bias)), 9)


class Study:
    """The labels with their gaps, and the tests on them."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.notes = labels, list[str]()
        (scores, gold), scales = labels.scores("score", "gold_score")
        (self.batch_names, batches), certain = order_batches(labels)
        if len(self.batch_names) < 2:
            remedy = "Give each row a `batch_id` or `timestamp`, with at least two values between them"
            raise labels.source.error("has only one batch", remedy)
        if not certain:
            order = quote_some(self.batch_names, 12)
            self.notes.append(
                f"The batch names give no clear order, and were taken as {order}. A `timestamp` settles it."
            )
        criteria, items, reviewers = (labels[name].codes for name in ("criterion_id", "item_id", "reviewer_id"))
        units = group_by(criteria, items)
        # An id that comes back to the same reviewer is another item, or the same one on another occasion.
        visits = group_by(units, reviewers)
        returns = sums(units, np.less(*extremes(visits, batches))[visits]) > 0
        units = group_by(units, batches * returns[units])
        low, high = extremes(units, gold)
        gold = np.where((low == high)[units], low[units], gold)
        rows = firsts(group_by(units, reviewers, scores))
        rows = rows[~np.isnan(scores[rows])]
        if left_out := len(scores) - len(rows):
            self.notes.append(f"Left out {count(left_out, 'empty or repeated label')}.")
        is_text = np.array([bool(scale.labels) for scale in scales])[criteria]
        self.seen = seen = Observations(
            *(column[rows] for column in (criteria, units, reviewers, batches, scores, gold, is_text))
        )
        groups = labels["item_group"]
        ungrouped = (groups.codes == 0) & (groups.names[0] is None)
        self.occasions = group_by(batches, groups.codes, items * ungrouped)[rows]
        self.gold, self.peers = against_gold(seen), against_peers(seen, np.isnan(seen.gold))
        if not ungrouped.all():
            self.notes.append("The items of one `item_group` in a batch count as one.")
        elif (wobble := max(*self.gold.wobble, *self.peers.wobble)) > 1:
            self.notes.append(
                f"Reviewers' gaps vary between batches {wobble:.1f} times as much as chance would give, so only larger "
                "changes are found. If items come in related sets, name each set in `item_group`."
            )

    def reviewer_findings(self, threshold: float) -> dict[int, Finding]:
        """One who drifts pulls at the peers' gaps too, so the clearest is set aside and the rest tested anew."""
        seen, peers = self.seen, self.peers
        by_gold = {
            code: list(self._series("gold", self.gold, part)) for code, part in split(seen.reviewers[self.gold.rows])
        }
        settled: dict[int, Finding] = {}
        while True:
            series = {code: own for code, own in by_gold.items() if code not in settled}
            for code, part in split(seen.reviewers[peers.rows]):
                series[code] = [*series.get(code, ()), *self._series("peers", peers, part)]
            found = _strongest(series, len(self.labels["reviewer_id"].names))
            strengths = np.full(len(self.labels["reviewer_id"].names), np.nan)
            for code, finding in found.items():
                if finding.shift.p_value <= REVIEWER_FALSE_ALARMS and finding.score() >= threshold:
                    strengths[code] = finding.shift.strength
            units, reviewers = seen.units[peers.rows], seen.reviewers[peers.rows]
            rivals = extremes(reviewers, extremes(units, strengths[reviewers])[1][units], len(strengths))[1]
            clearest = [code for code in np.unique(reviewers).tolist() if strengths[code] >= rivals[code] - 1e-4]
            if not clearest:
                return found | settled
            if len({round(strengths[code], 3) for code in clearest}) < len(clearest):
                self.notes.append("Two reviewers who only have each other as peers both get the warning if one drifts.")
            settled |= {code: found[code] for code in clearest}
            peers = against_peers(seen, np.isnan(seen.gold) & ~np.isin(seen.reviewers, list(settled)))

    def criterion_findings(self) -> dict[int, Finding]:
        series = {}
        disagreement = np.array([self.peers.disagreement * np.nan, self.peers.disagreement])
        for reference, residuals in (
            ("peers", self.peers._replace(gaps=disagreement, tested=list(disagreement[:, None]))),
            ("gold", self.gold._replace(tested=[versions[-1:] for versions in self.gold.tested])),
        ):
            for code, part in split(self.seen.criteria[residuals.rows]):
                if own := list(self._series(reference, residuals, part)):
                    series[code] = own
        return _strongest(series, len(series))

    def _series(self, reference: str, residuals: Residuals, part: Array) -> Iterator[tuple[float, Finding]]:
        """Findings for all criteria together and for each alone, with their shares of the chance of a false alarm."""
        alone = [(code, part[own]) for code, own in split(self.seen.criteria[residuals.rows[part]])]
        alone = [(code, own) for code, own in alone if MIN_ITEMS <= len(own) < len(part)]
        for criterion, own in [(None, part), *alone]:
            rows = residuals.rows[own]
            for is_error, versions in enumerate(residuals.tested):
                known = own[~np.isnan(versions[0, own])]
                # The labels of one item or group rise and fall together, so they count as one.
                _, first, items = np.unique(
                    self.occasions[residuals.rows[known]], return_index=True, return_inverse=True
                )
                batches, wobble = self.seen.batches[residuals.rows[known[first]]], residuals.wobble[is_error]
                if len(batches) and batches[0] != batches[-1]:
                    shifts = (
                        find_shift(means(items, gaps[known]), batches, bool(is_error), wobble) for gaps in versions
                    )
                    shift = min(shifts, key=attrgetter("strength"))
                    shift = shift if len(batches) >= MIN_ITEMS else shift._replace(p_value=math.nan)
                    share = 1 if criterion is None else 1 / len(alone)
                    yield (
                        share,
                        Finding(shift, reference, rows, self.seen.batches[rows], residuals.gaps[:, own], criterion),
                    )


def _strongest(series: dict[int, list[tuple[float, Finding]]], tested: int) -> dict[int, Finding]:
    """Each one's strongest finding, with Bonferroni's allowance for all the others."""
    found = {}
    for code, own in series.items():
        if own := [entry for entry in own if not math.isnan(entry[1].shift.p_value)] or own:
            share, finding = max(own, key=lambda entry: entry[1].shift.strength + 2 * math.log(entry[0]))
            p_value = finding.shift.p_value * tested * sum(share for share, _ in own) / share
            found[code] = finding._replace(shift=finding.shift._replace(p_value=min(p_value, 1.0)))
    return found
