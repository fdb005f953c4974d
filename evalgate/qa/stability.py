"""How stable judges' verdicts are, between judges and between prompts. None of this needs gold or null verdicts."""

from itertools import combinations

import numpy as np

from evalgate.qa.figures import figure_of
from evalgate.qa.scales import Scale
from evalgate.qa.verdicts import Verdicts
from evalgate.stats.distances import distance_sums
from evalgate.stats.groups import Array, extremes, firsts, group_by, means, ratio, split, sums, varies


class _Meetings:
    """Counts the pairs of verdicts, one from each of two judges, that fall in the same group."""

    def __init__(self, groups: Array, judges: Array, judge_count: int) -> None:
        self.tallies = [np.unique(groups[judges == judge], return_counts=True) for judge in range(judge_count)]

    def between(self, first: int, second: int) -> int:
        (groups, counts), (other_groups, other_counts) = self.tallies[first], self.tallies[second]
        _, places, other_places = np.intersect1d(groups, other_groups, assume_unique=True, return_indices=True)
        return int((counts[places] * other_counts[other_places]).sum())


def pairwise_agreement(verdicts: Verdicts, judge_names: list[str]) -> dict[str, float | None]:
    """Verdicts are compared under the same prompt and order or, for judges that share none, on the same item."""
    groupings = []
    for groups in (group_by(verdicts.units, verdicts.prompts, verdicts.orders), verdicts.units):
        comparable = _Meetings(groups, verdicts.judges, len(judge_names))
        equal = _Meetings(group_by(groups, verdicts.scores), verdicts.judges, len(judge_names))
        groupings.append((comparable, equal))
    shares = {}
    for first, second in combinations(range(len(judge_names)), 2):
        for comparable, equal in groupings:
            share = figure_of(ratio(equal.between(first, second), comparable.between(first, second)))
            if share is not None:
                break
        shares[f"{judge_names[first]}::{judge_names[second]}"] = share
    return shares


def spread_by_judge(verdicts: Verdicts, scales: list[Scale], judge_names: list[str]) -> dict[str, float | None]:
    """The standard deviation of each judge's numeric scores."""
    is_text = np.array([scale.is_text for scale in scales])[verdicts.criteria]
    numeric = verdicts.take(~is_text)
    spreads: dict[str, float | None] = dict.fromkeys(judge_names)
    for code, rows in split(numeric.judges):
        if len(rows) > 1:
            spreads[judge_names[code]] = figure_of(numeric.scores[rows].std())
    return spreads


def disagreement(verdicts: Verdicts, scale: Scale) -> float | None:
    """On one criterion, the mean standard deviation of an item's verdicts under one prompt."""
    cells = group_by(verdicts.units, verdicts.prompts)
    sizes = sums(cells)
    if not (sizes > 1).any():
        return None
    # From distances, which text labels have too.
    distances = sums(cells, distance_sums(verdicts.scores, cells, "nominal" if scale.is_text else "interval"))
    spreads = np.sqrt(distances / 2) / sizes
    return figure_of(spreads[sizes > 1].mean())


def prompt_sensitivity(verdicts: Verdicts, scale: Scale) -> float | None:
    """On one criterion, the mean range of an item's score over prompts."""
    # Only a judge that saw several prompts can show a prompt's effect, as opposed to its own.
    varied = verdicts.take(varies(group_by(verdicts.units, verdicts.judges), verdicts.prompts))
    if scale.is_text or not len(varied.scores):
        return None
    cells = group_by(varied.units, varied.prompts)
    low, high = extremes(group_by(varied.units[firsts(cells)]), means(cells, varied.scores))
    return figure_of((high - low).mean())


def half_step(scores: Array, scale: Scale) -> float:
    """The disagreement at which a criterion is unstable: half a point, or an eighth of a wider range."""
    if scale.is_text or not len(scores):
        return 0.5
    return max(0.5, float(np.ptp(scores)) / 8)
