"""A run's pass rate or mean score without its judge's errors, as gold labels show them.

From outputs other than the run's, only the judge's error rates carry over. Their own pass rate would go on meeting a
floor long after the system had changed.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalgate.files.source import Source
from evalgate.model.gold import GoldItem
from evalgate.model.label import DEFAULT_CRITERION, FEWEST_ITEMS
from evalgate.qa.verdicts import VerdictFile, read_verdicts
from evalgate.rubric.model import Rubric
from evalgate.score.labels import label_rows
from evalgate.stats.estimate import Interval
from evalgate.stats.groups import Array, split
from evalgate.stats.intervals import t95
from evalgate.stats.prevalence import looks_random, prediction_powered_within, rogan_gladen
from evalgate.text import count, quote_some

_BOTH = "Give each labelled output the judge's `score` and a `gold_score`, or use `map`"


class Corrected(NamedTuple):
    value: float
    interval: Interval


class Uncorrectable(Exception):
    """The gold labels cannot correct a figure. The argument says why."""


def read_gold(source: Source, rubric: Rubric | None) -> list[GoldItem]:
    """The outputs that have both labels, in an order that does not depend on the file's."""
    file = read_verdicts(source)
    verdicts = file.verdicts
    if len(judges := file.table["judge_id"].names) > 1:
        raise source.error(f"has several judges: {quote_some(judges)}", "Keep the one that scores the suite")
    rows = np.flatnonzero(~np.isnan(verdicts.scores) & ~np.isnan(verdicts.gold))
    if not len(rows):
        raise source.error("has no output with both a `score` and a `gold_score`", _BOTH)
    if rubric is not None and file.table["criterion_id"].names != [DEFAULT_CRITERION]:
        items = _scored_by_rubric(file, rubric)
    else:
        _require_whole_scores(file, rows)
        items = []
        for _, positions in split(verdicts.items[rows]):
            item_rows = rows[positions]
            items.append(GoldItem(gold=verdicts.gold[item_rows[0]], judged=sorted(verdicts.scores[item_rows].tolist())))
    return sorted(items, key=lambda item: (item.gold, item.judged))


def _require_whole_scores(file: VerdictFile, rows: Array) -> None:
    if len(file.scales) > 1:
        raise file.table.source.error("has several criteria", "Give one score for each output, or the suite a `rubric`")
    both = np.array([file.verdicts.scores[rows], file.verdicts.gold[rows]])
    is_off = ((both < 0) | (both > 1)).any(axis=0) | file.scales[0].is_text
    if is_off.any():
        remedy = "Write it from 0 to 1, or as a verdict such as `pass`"
        raise file.table.error("has a label that is no score of a run", remedy, rows[is_off])


def _scored_by_rubric(file: VerdictFile, rubric: Rubric) -> list[GoldItem]:
    """Each output's score from the judge's labels and from the gold ones, where it has them all."""
    judged = _rubric_scores(file, rubric, "score")
    gold = _rubric_scores(file, rubric, "gold_score")
    return [GoldItem(gold=gold[id], judged=[judged[id]]) for id in judged.keys() & gold.keys()]


def _rubric_scores(file: VerdictFile, rubric: Rubric, field: str) -> dict[str, float]:
    table = file.table
    labels = []
    for row in range(len(table.lines)):
        names = {"output_id": table["item_id"].of(row), "criterion_id": table["criterion_id"].of(row)}
        # As several reviewers, repeated verdicts are averaged.
        labels.append(names | {"score": table[field].of(row), "reviewer_id": str(row)})
    scored = label_rows(rubric, None, Source(table.source.name, records=labels))
    return {row.id: row.score for row in scored if row.score is not None}


def corrected_pass_rate(
    rates: Sequence[float], items: Sequence[GoldItem], pass_threshold: float, of_this_run: bool
) -> Corrected:
    """The mean of the cases' pass rates, corrected as `judge-calibrate` does it."""
    _require_enough(items)
    judged = np.array([np.mean(np.array(item.judged) >= pass_threshold) for item in items])
    gold = np.array([float(item.gold >= pass_threshold) for item in items])
    everything = np.array(rates)
    if of_this_run and looks_random(judged, everything):
        return Corrected(*prediction_powered_within(judged, gold, everything))
    if len(set(gold)) < 2:
        raise Uncorrectable("the gold labels need both passes and fails")
    estimate = rogan_gladen(judged, gold, everything)
    if estimate is None:
        raise Uncorrectable("the gold labels show the judge to be no better than chance")
    if of_this_run:
        # It was drawn by the true label or by the judge's, and each method is right for one of those.
        estimate = min(estimate, prediction_powered_within(judged, gold, everything))
    return Corrected(*estimate)


def corrected_mean(means: Sequence[float], items: Sequence[GoldItem], of_this_run: bool) -> Corrected:
    """The mean of the cases' scores, less the judge's mean bias. Scores of only 0 and 1 are a pass rate."""
    if all({item.gold, *item.judged} <= {0, 1} for item in items):
        return corrected_pass_rate(means, items, 1, of_this_run)
    _require_enough(items)
    biases = np.array([np.mean(item.judged) - item.gold for item in items])
    centre = np.mean(means) - biases.mean()
    margin = t95(len(items) - 1) * math.sqrt(biases.var(ddof=1) / len(items) + np.var(means) / len(means))
    value, low, high = np.clip([centre, centre - margin, centre + margin], 0, 1).tolist()
    return Corrected(value, (low, high))


def _require_enough(items: Sequence[GoldItem]) -> None:
    if len(items) < FEWEST_ITEMS:
        raise Uncorrectable(f"only {count(len(items), 'output has', 'outputs have')} gold, and it takes {FEWEST_ITEMS}")
